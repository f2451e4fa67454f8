#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "importer/assumption.hpp"
#include "vm/runtime.hpp"

// Taking compiled code out of use. Retired code is entered no more, but is never patched: its running frames finish,
// and a full collection frees it once no stack holds it. See docs/internals/unloading.md.

namespace kiln::types {
struct DeadOwners;
}

namespace kiln::vm {

using importer::Assumption;

class CodeMap;
class Translation;
struct CompiledMethod;

/// Resets the cell that leads to the code, unless newer code is in it. Thread-safe.
void unlink(const CompiledMethod& code);

/// Retires all code that made this assumption, and the code that calls that directly. The methods go back to the
/// interpreter, and are compiled again if they stay hot. Stops the world. Returns how many functions were retired.
size_t retire_code(Thread& thread, Assumption broken);

/// The same, for all code that is compiled from a method that `matches`, or has inlined one. That is asked while the
/// world is stopped.
void retire_bodies(Runtime& runtime, const std::function<bool(Method*)>& matches);

/// The retired code of one runtime that has not been freed yet.
class RetiredCode {
public:
    explicit RetiredCode(CodeMap& code_map);
    ~RetiredCode();

    bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }
    /// Changes with each `retire_code`. What was being compiled meanwhile may be stale.
    uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }
    /// For code that is in no cell, and that no other code calls directly. Thread-safe.
    void add(CompiledMethod& code);

    // The rest is for a thread that has stopped the world.

    size_t retire(std::vector<Assumption> broken);
    /// Retires the code of these methods and their loops, but not other code that has inlined them.
    void retire_own_code(std::span<Method* const> methods);
    /// For interpreter code that is no longer its method's.
    void add(std::unique_ptr<Translation> translation);
    /// Marks the interpreter code that a stack points into.
    void note_stack(std::span<const uintptr_t> words);
    /// Those that any retired code was made from, sorted.
    std::vector<uint32_t> editions();
    /// Gives the functions that the stacks point into.
    void set_running(std::vector<CompiledMethod*> running) { running_ = std::move(running); }
    /// Frees the retired code that was not found running, and all code that belongs or refers to a dead owner.
    /// Returns the interpreter code that is to be freed likewise.
    std::vector<std::unique_ptr<Translation>> sweep(const types::DeadOwners& dead);

private:
    CodeMap& code_map_;
    std::atomic<size_t> count_{0};
    std::atomic<uint64_t> epoch_{0};
    std::vector<CompiledMethod*> running_;
    std::vector<std::unique_ptr<Translation>> translations_;
};

}  // namespace kiln::vm
