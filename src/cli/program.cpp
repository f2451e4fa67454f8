#include "cli/program.hpp"

#include <cstdio>
#include <kiln/debugger.hpp>
#include <kiln/inspect.hpp>
#include <thread>

#include <kiln/unloading.hpp>
#include "cli/input.hpp"
#include "cli/watcher.hpp"
#include "os/cache_folder.hpp"
#include "os/files.hpp"
#include "os/surroundings.hpp"
#include "os/whole_process.hpp"
#include "support/error.hpp"

namespace kiln::cli {
namespace {

constexpr int crash_status = 134;
constexpr int timeout_status = 124;

const Runtime* reported_runtime = nullptr;

double milliseconds(std::chrono::nanoseconds time) { return double(time.count()) / 1e6; }

void print_statistics() {
    const Statistics figures = reported_runtime->statistics();
    constexpr double mebibyte = 1 << 20;
    fmt::print(stderr,
               "interpreted  {} methods, prepared in {:.1f} ms\n"
               "compiled     {} methods and {} loops, {} bytes of CIL to {} of code, in {:.1f} ms\n"
               "collected    {} young and {} full, in {:.1f} ms; longest pause {:.2f} ms\n"
               "allocated    {:.1f} MiB; heap {:.1f} MiB\n",
               figures.interpreted_methods, milliseconds(figures.prepare_time), figures.compiled_methods,
               figures.replaced_loops, figures.compiled_il_bytes, figures.code_bytes,
               milliseconds(figures.compile_time), figures.young_collections, figures.full_collections,
               milliseconds(figures.collection_time), milliseconds(figures.longest_pause),
               double(figures.allocated_bytes) / mebibyte, double(figures.heap_bytes) / mebibyte);
    if (figures.cached_interpreted_methods + figures.cached_compiled_methods != 0) {
        fmt::print(stderr, "cached       {} more methods interpreted and {} compiled\n",
                   figures.cached_interpreted_methods, figures.cached_compiled_methods);
    }
    if (figures.failed_compilations == 0) return;
    fmt::print(stderr, "failed       {} compilations; KILN_DEBUG=log-methods says why\n", figures.failed_compilations);
}

int report(int status, std::string_view message) {
    fmt::print(stderr, "{}\n", message);
    return status;
}

[[noreturn]] void crash(std::string_view message) { exit_at_once(report(crash_status, message)); }

int report_timeout(double seconds) {
    return report(timeout_status, fmt::format("kiln: timed out after {} s", seconds));
}

/// Enforces the timeout on a program that blocks in native code, such as for input, where an interruption cannot reach
/// it.
void start_watchdog(const Runtime& runtime, double seconds) {
    std::thread([&runtime, seconds] {
        using Seconds = std::chrono::duration<double>;
        constexpr double grace = 0.3, longest = 1e9;
        std::this_thread::sleep_for(Seconds(std::min(seconds + grace, longest)));
        if (runtime.is_cleaning_up()) std::this_thread::sleep_for(Options().cleanup_time);
        exit_at_once(report_timeout(seconds));
    }).detach();
}

bool has_packed_compiler() {
    const std::string framework = packed_framework();
    return !framework.empty() && files::is_directory(framework + "/compiler");
}

/// Beside this executable, or in `lib/kiln` if that is installed in a `bin`.
std::string framework_cache() {
    if (std::string named = environment_variable("KILN_FRAMEWORK_CACHE"); !named.empty()) return named;
    const std::string folder = files::parent(files::executable_path());
    return (files::name(folder) == "bin" ? files::parent(folder) + "/lib/kiln" : folder) + "/framework.kiln-code";
}

/// A cache fails in silence, so this makes an empty file first, which reports a folder that cannot be written.
void clear_framework_cache() {
    const std::string path = framework_cache();
    files::make_directories(files::parent(path));
    files::write(path, "");
}

}  // namespace

std::string packed_framework() {
    std::string folder = files::parent(files::executable_path()) + "/framework";
    return files::is_file(folder + "/System.Private.CoreLib.dll") ? folder : "";
}

ProgramRunner::ProgramRunner(Arguments& arguments) {
    arguments.add("--tier", &tier_, "Interpret cold code and compile hot code, or do only one")
        .one_of({"auto", "interp", "jit"});
    arguments.add("--timeout SECONDS", &timeout_, "Stop after this many seconds, with status 124");
    arguments.add("--heap-limit MIB", &heap_mebibytes_, "The most that the managed heap may use");
    arguments.add("--memory-limit MIB", &memory_mebibytes_,
                  "The most that the heap, types, code, stacks and native memory may use");
    arguments.add("--max-pause MS", &max_pause_milliseconds_,
                  "The length of pause that the collector aims for; 0 for no aim");
    arguments.add("--no-cache", &skips_cache_, "Neither read nor write prepared and compiled code");
    arguments.add("--fill-framework-cache", &fills_framework_cache_,
                  "Keep the framework methods that this program runs, for every program to start from");
    arguments.add("--stats", &statistics_, "Print what was compiled and collected, on standard error");
    arguments.add("--why-loaded", &why_loaded_, "At the end, print what keeps each unloaded context alive");
    arguments.add("--symbols", &symbols_, "Name compiled methods to perf and gdb");
    arguments.add("--debuggable", &debuggable_, "Let `kiln debug` attach");
    arguments.add("--wait-for-debugger SECONDS", &debugger_wait_,
                  "The same, with a Debug build that starts only once it has; fail after this long, unless 0");
    arguments.add("PROGRAM", &program_, program_help).required();
}

void ProgramRunner::offer_watching(Arguments& arguments) {
    arguments.add("--watch", &watches_, "Apply each saved change to the running program");
}

Options ProgramRunner::options_for(const std::string& assembly) const {
    auto properties = properties_of(assembly, packed_framework());
    if (debugger_wait_) properties.emplace_back("Kiln.Configuration", "Debug");
    if (watches_) properties.emplace_back("System.Reflection.Metadata.MetadataUpdater.IsSupported", "true");
    const std::string cache = skips_cache_ ? "" : cache_folder();
    return {
        .framework = packed_framework(),
        .heap_limit = std::min(heap_mebibytes_, SIZE_MAX >> 21) << 20,
        .call_timeout = std::chrono::duration<double>(timeout_),
        .tier = tier_ == "interp" ? Tier::interpreter
                : tier_ == "jit"  ? Tier::jit
                                  : Tier::automatic,
        .properties = std::move(properties),
        .owns_process = true,
        .publish_symbols = symbols_,
        .memory_limit = std::min(memory_mebibytes_, SIZE_MAX >> 21) << 20,
        .max_pause = std::chrono::duration<double, std::milli>(max_pause_milliseconds_),
        .debuggable = debuggable_ || debugger_wait_,
        .code_cache = cache.empty() ? cache : cache + "/code",
        .code_cache_name = files::stem(assembly),
        .framework_cache = skips_cache_ ? "" : framework_cache(),
        .fills_framework_cache = fills_framework_cache_,
    };
}

void ProgramRunner::run(const std::function<int(const Assembly&)>& action) const {
    prefer_large_pages_for_malloc();
    if (!skips_cache_) avoid_low_addresses();
    if (fills_framework_cache_ && skips_cache_) fail("--fill-framework-cache cannot go with --no-cache");
    const bool is_file_of_source = files::has_extension(program_, ".cs");
    const bool compiles_itself = (is_file_of_source || files::is_directory(program_)) && has_packed_compiler();
    const std::string path = compiles_itself ? program_ : assembly_from(program_, debugger_wait_.has_value());
    Runtime runtime(options_for(application_.empty() ? path : application_));
    if (fills_framework_cache_) clear_framework_cache();
    if (!application_.empty()) runtime.load(application_);
    // Loading a file of source by its own name makes the assemblies beside it available.
    const Assembly assembly = compiles_itself ? runtime.compile({.sources = {path}})
                                              : runtime.load(is_file_of_source || watches_ ? program_ : path);
    if (compiles_itself && !watches_) release_compiler();
    if (watches_) watch(program_, assembly);
    inspect::offer_listings(assembly);
    if (debugger_wait_ && !wait_for_debugger(runtime, std::chrono::duration<double>(*debugger_wait_)))
        fail("no debugger attached within {} s", *debugger_wait_);
    if (timeout_ > 0 && !debuggable_ && !debugger_wait_) start_watchdog(runtime, timeout_);
    reported_runtime = &runtime;
    if (statistics_) before_exit(print_statistics);

    int status = 0;
    try {
        status = action(assembly);
        if (why_loaded_) {
            for (const LingeringContext& context : lingering_contexts(runtime))
                fmt::print(stderr, "{}", context.to_string());
        }
    } catch (const ScriptError& error) {
        crash("Unhandled exception. " + error.trace());
    } catch (const StackOverflow& overflow) {
        crash("Stack overflow.\n" + overflow.trace());
    } catch (const OutOfMemory&) {
        crash("Unhandled exception. System.OutOfMemoryException: Out of memory.");
    } catch (const Interrupted&) {
        status = report_timeout(timeout_);
    } catch (const Exited& exited) {
        status = exited.code();
    }
    // Background threads are still running, and tearing the runtime down would only take time.
    exit_process(status);
}

}  // namespace kiln::cli
