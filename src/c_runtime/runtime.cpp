// Runtimes, their options, and loading.

#include <kiln/debugger.hpp>

#include "c_runtime/declarations.hpp"
#include "c_runtime/handles.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

using Seconds = std::chrono::duration<double>;

static_assert(KILN_TIER_JIT == int(Tier::jit) && KILN_PAUSE_MEMORY_LIMIT == int(Pause::Cause::memory_limit));

/// For a time whose default is not zero.
template <class Time>
void set_time(Time& time, double seconds) {
    if (seconds != 0) time = Seconds(seconds < 0 ? 0 : seconds);
}

std::function<void(std::string_view)> sink_of(void (*write)(void*, const char*, size_t), void* data) {
    if (write == nullptr) return nullptr;
    return [=](std::string_view text) { write(data, text.data(), text.size()); };
}

Options options_from(const kiln_options& given) {
    Options options;
    if (given.framework != nullptr) options.framework = given.framework;
    if (given.compiler != nullptr) options.compiler = given.compiler;
    if (given.code_cache != nullptr) options.code_cache = given.code_cache;
    if (given.code_cache_name != nullptr) options.code_cache_name = given.code_cache_name;
    options.properties = pairs_at(given.properties, "properties");
    options.heap_limit = given.heap_limit;
    options.memory_limit = given.memory_limit;
    options.call_timeout = Seconds(given.call_timeout);
    set_time(options.cleanup_time, given.cleanup_time);
    set_time(options.max_pause, given.max_pause);
    if (given.tier > KILN_TIER_JIT) fail("{} is not a tier", given.tier);
    options.tier = static_cast<Tier>(given.tier);
    options.owns_process = given.owns_process;
    options.publish_symbols = given.publish_symbols;
    options.debuggable = given.debuggable;
    options.output = sink_of(given.output, given.data);
    options.error_output = sink_of(given.error_output, given.data);
    if (given.unhandled_exception != nullptr) {
        options.unhandled_exception = [report = given.unhandled_exception,
                                       data = given.data](const ScriptError& thrown) {
            const kiln_error error{nullptr, &thrown};
            report(data, &error);
        };
    }
    if (given.on_pause != nullptr) {
        options.on_pause = [report = given.on_pause, data = given.data](const Pause& pause) {
            const kiln_pause described{sizeof described,     static_cast<uint32_t>(pause.cause),
                                       pause.finished_full,  Seconds(pause.duration).count(),
                                       pause.promoted_bytes, pause.moved_bytes,
                                       pause.object_bytes};
            report(data, &described);
        };
    }
    return options;
}

std::span<const uint8_t> bytes_at(const void* data, size_t size, const char* parameter) {
    if (data == nullptr && size != 0) fail_null(parameter);
    return {static_cast<const uint8_t*>(data), size};
}

}  // namespace

kiln_runtime::kiln_runtime(const Options& options) : runtime(options) {
    types = std::make_shared<HostTypes>(detail::Reflection::state_of(runtime));
}

kiln_runtime* kiln_runtime_new(const kiln_options* options, kiln_error** error) {
    return guard(error, [&] { return new kiln_runtime(options_from(read_struct(options, "kiln_options"))); });
}

void kiln_runtime_free(kiln_runtime* runtime) { delete runtime; }

bool kiln_runtime_statistics(const kiln_runtime* runtime, kiln_statistics* statistics, kiln_error** error) {
    return guard(error, [&] {
        required(statistics, "statistics");
        const Statistics figures = required(runtime, "runtime").runtime.statistics();
        write_struct(statistics,
                     {.interpreted_methods = figures.interpreted_methods,
                      .compiled_methods = figures.compiled_methods,
                      .code_bytes = figures.code_bytes,
                      .compile_time = Seconds(figures.compile_time).count(),
                      .young_collections = figures.young_collections,
                      .full_collections = figures.full_collections,
                      .collection_time = Seconds(figures.collection_time).count(),
                      .longest_pause = Seconds(figures.longest_pause).count(),
                      .allocated_bytes = figures.allocated_bytes,
                      .heap_bytes = figures.heap_bytes,
                      .cached_interpreted_methods = figures.cached_interpreted_methods,
                      .cached_compiled_methods = figures.cached_compiled_methods},
                     "kiln_statistics");
    });
}

bool kiln_runtime_memory_use(const kiln_runtime* runtime, kiln_memory_use* use, kiln_error** error) {
    return guard(error, [&] {
        const MemoryUse now = required(runtime, "runtime").runtime.memory_use();
        write_struct(&required(use, "use"),
                     {0, now.total(), now.heap, now.handles, now.types, now.code, now.stacks, now.native},
                     "kiln_memory_use");
    });
}

bool kiln_runtime_collect_step(kiln_runtime* runtime, double budget, bool* has_more, kiln_error** error) {
    return guard(error, [&] {
        const bool is_unfinished = required(runtime, "runtime").runtime.collect_step(Seconds(budget));
        if (has_more != nullptr) *has_more = is_unfinished;
    });
}

bool kiln_runtime_wait_for_debugger(kiln_runtime* runtime, double timeout, bool* has_attached, kiln_error** error) {
    return guard(error, [&] {
        const bool has_come = wait_for_debugger(required(runtime, "runtime").runtime, Seconds(timeout));
        if (has_attached != nullptr) *has_attached = has_come;
    });
}

kiln_assembly* kiln_load(kiln_runtime* runtime, const char* path, kiln_error** error) {
    return guard(error, [&] {
        return intern(required(runtime, "runtime").runtime.load(std::string(required_text(path, "path"))));
    });
}

kiln_assembly* kiln_load_bytes(kiln_runtime* runtime, const void* image, size_t image_size, const void* pdb,
                               size_t pdb_size, kiln_error** error) {
    return guard(error, [&] {
        Runtime& into = required(runtime, "runtime").runtime;
        return intern(into.load(bytes_at(image, image_size, "image"), bytes_at(pdb, pdb_size, "pdb")));
    });
}

const char* kiln_assembly_name(const kiln_assembly* assembly) {
    return assembly != nullptr ? assembly->name.c_str() : "";
}

bool kiln_assembly_run(kiln_assembly* assembly, const char* const* arguments, int32_t* exit_code, kiln_error** error) {
    return guard(error, [&] {
        const int code = required(assembly, "assembly").assembly.run(strings_at(arguments));
        if (exit_code != nullptr) *exit_code = code;
    });
}
