#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "os/debugger_entry.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

struct LoopEntry;

/// Publishes a runtime's code to `perf` and debuggers. Created by `Engine::publish_symbols`. Thread-safe.
class PublishedSymbols : public Part {
public:
    /// Publishes the backend's stubs.
    explicit PublishedSymbols(Runtime& runtime);

    /// Debuggers know the code for as long as the result lives.
    static std::shared_ptr<DebuggerEntry> add(Method* method, const LoopEntry* loop,
                                              const backend::CompiledCode& compiled);

private:
    /// `symbols` cover the code at the start of `block`; `entries` are the offsets that are called.
    static std::shared_ptr<DebuggerEntry> publish(std::span<const code::Symbol> symbols, size_t block_size,
                                                  std::span<const uint32_t> entries);

    std::shared_ptr<DebuggerEntry> stubs_;
};

}  // namespace kiln::vm
