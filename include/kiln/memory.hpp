#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// What a runtime tells its host about its memory; docs/memory.md is the manual.

namespace kiln {

/// What counts against `Options::memory_limit`, in bytes.
struct MemoryUse {
    size_t heap = 0;     ///< Objects, the free room between them, and the collector's tables.
    size_t handles = 0;  ///< `GCHandle`s, weak references, monitors and the table of interned strings.
    size_t types = 0;    ///< Assemblies, types, methods and static fields.
    size_t code = 0;     ///< For the interpreter and for the processor.
    size_t stacks = 0;   ///< Of the threads that the runtime started.
    size_t native = 0;   ///< `NativeMemory`, `Marshal.AllocHGlobal` and the like.

    size_t total() const { return heap + handles + types + code + stacks + native; }
};

/// One stop of a runtime's threads. Each collects the young objects, and may do a part of a full collection.
struct Pause {
    enum class Cause : uint8_t {
        allocation,
        step,          ///< `Runtime::collect_step`
        request,       ///< Such as `GC.Collect`.
        memory_limit,  ///< The heap was full, so the pause took as long as it needed.
    };

    Cause cause = Cause::allocation;
    std::chrono::nanoseconds duration = {};
    bool finished_full = false;  ///< Whether it completed a full collection.
    size_t promoted_bytes = 0;   ///< Young objects that survived.
    size_t moved_bytes = 0;
    size_t object_bytes = 0;  ///< What is left, including old objects that are dead but not yet collected.
};

}  // namespace kiln
