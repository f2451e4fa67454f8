// The host's view of a runtime's memory and collector.

#include "api/memory.hpp"

#include "api/runtime_state.hpp"
#include "support/error.hpp"
#include "vm/threads/heap_embedder.hpp"

namespace kiln {
namespace {

uint64_t nanoseconds_in(std::chrono::duration<double> time) {
    constexpr double longest = 1e6;
    return time.count() > 0 ? std::max<uint64_t>(1, uint64_t(std::min(time.count(), longest) * 1e9)) : 0;
}

Pause::Cause public_cause(gc::Pause::Cause cause) {
    switch (cause) {
    case gc::Pause::Cause::step: return Pause::Cause::step;
    case gc::Pause::Cause::request: return Pause::Cause::request;
    case gc::Pause::Cause::memory_limit: return Pause::Cause::memory_limit;
    default: return Pause::Cause::allocation;
    }
}

}  // namespace

void api::set_memory_options(const Options& options, vm::Options& converted) {
    if (!(options.max_pause.count() >= 0)) fail("the longest pause cannot be {} seconds", options.max_pause.count());
    converted.heap_limit = options.heap_limit;
    converted.memory_limit = options.memory_limit;
    converted.max_pause_nanoseconds = nanoseconds_in(options.max_pause);
    if (!options.on_pause) return;
    converted.on_pause = [tell = options.on_pause](const gc::Pause& pause) {
        try {
            tell({.cause = public_cause(pause.cause),
                  .duration = std::chrono::nanoseconds(pause.nanoseconds),
                  .finished_full = pause.finished_full,
                  .promoted_bytes = pause.promoted_bytes,
                  .moved_bytes = pause.moved_bytes,
                  .object_bytes = pause.old_bytes});
        } catch (...) {  // the script's allocation must not fail for this
        }
    };
}

MemoryUse Runtime::memory_use() const {
    const MemoryAccount& memory = state().runtime().memory();
    return {.heap = memory.used(MemoryKind::heap),
            .handles = memory.used(MemoryKind::handles),
            .types = memory.used(MemoryKind::types),
            .code = memory.used(MemoryKind::code),
            .stacks = memory.used(MemoryKind::stacks),
            .native = memory.used(MemoryKind::native)};
}

bool Runtime::collect_step(std::chrono::duration<double> time) {
    return api::inside(state(),
                       [&](vm::Thread& thread) { return vm::HeapEmbedder::step(thread, nanoseconds_in(time)); });
}

}  // namespace kiln
