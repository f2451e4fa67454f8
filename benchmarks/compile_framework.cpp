// Compiles every non-generic method of the shared framework, or of the assemblies named, and reports the refusals and
// the compiler's speed. KILN_DEBUG=verify checks the IR after every pass.

#include <fmt/core.h>

#include <cstdlib>
#include <kiln/sdk.hpp>

#include "corelib/library.hpp"
#include "os/files.hpp"
#include "types/names.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/tiering/statistics.hpp"

namespace {

using namespace kiln;

/// Gives the number of methods that could not be compiled.
int compile_assembly(vm::Thread& thread, types::Assembly& assembly) {
    int refused = 0;
    for (metadata::Token token : assembly.image().rows(metadata::Table::method_def)) {
        if (!assembly.image().has_body(token)) continue;
        vm::Method* method = assembly.resolve_method(token);
        if (method->is_open()) continue;
        std::string failure;
        try {
            vm::compile(thread, method, nullptr);
            continue;
        } catch (const Error& error) {
            failure = error.what();
        } catch (const vm::PendingException&) {
            failure = vm::exception_message(thread, vm::take_pending(thread));
        }
        fmt::print("{}: {}\n", types::qualified_name(method), failure.substr(0, failure.find('\n')));
        ++refused;
    }
    return refused;
}

}  // namespace

int main(int count, char** arguments) {
    const char* debug = std::getenv("KILN_DEBUG");
    vm::Options options{.framework_directory = find_framework(),
                        .debug = vm::DebugOptions::parse(debug != nullptr ? debug : "")};
    std::vector<std::string> names(arguments + 1, arguments + count);
    if (names.empty()) {
        for (const std::string& file : files::list(options.framework_directory)) {
            if (file.ends_with(".dll")) names.push_back(file.substr(0, file.size() - 4));
        }
    }
    vm::Runtime runtime(options, corelib::library);
    vm::Entered entered(runtime);
    int refused = 0;
    for (const std::string& name : names) {
        types::Assembly* assembly = runtime.loader().probe(name);
        if (assembly == nullptr) {
            fmt::print(stderr, "the framework has no assembly {}\n", name);
            return 2;
        }
        refused += compile_assembly(entered.thread(), *assembly);
    }
    vm::Statistics statistics = vm::statistics(runtime);
    double seconds = static_cast<double>(statistics.compile_nanoseconds) / 1e9;
    fmt::print("{} methods compiled and {} refused: {} KB of CIL to {} KB of code in {:.2f} s, {:.0f} KB/s\n",
               statistics.compiled_methods, refused, statistics.compiled_il_bytes / 1000, statistics.code_bytes / 1000,
               seconds, static_cast<double>(statistics.compiled_il_bytes) / 1000 / seconds);
    return refused == 0 ? 0 : 1;
}
