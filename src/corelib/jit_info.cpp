// System.Runtime.JitInfo, which the framework's metrics read.

#include "corelib/natives.hpp"
#include "vm/tiering/statistics.hpp"

namespace kiln::corelib {

namespace {

vm::Statistics statistics(Thread& thread, bool of_thread) {
    return of_thread ? thread.compilations : vm::statistics(thread.runtime);
}

uint64_t compiled_bytes(Thread& thread, bool of_thread) { return statistics(thread, of_thread).compiled_il_bytes; }

uint64_t compiled_methods(Thread& thread, bool of_thread) {
    const vm::Statistics now = statistics(thread, of_thread);
    return now.compiled_methods + now.replaced_loops;
}

uint64_t compilation_ticks(Thread& thread, bool of_thread) {
    return statistics(thread, of_thread).compile_nanoseconds / nanoseconds_per_tick;
}

}  // namespace

void add_jit_info_natives(Natives& natives) {
    constexpr std::string_view owner = "System.Runtime.JitInfo";
    natives.add({
        native<compiled_bytes>(owner, "GetCompiledILBytes"),
        native<compiled_methods>(owner, "GetCompiledMethodCount"),
        native<compilation_ticks>(owner, "GetCompilationTimeInTicks"),
    });
}

}  // namespace kiln::corelib
