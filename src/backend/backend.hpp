#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "backend/relocation.hpp"
#include "code/code_memory.hpp"
#include "code/symbol_map.hpp"
#include "ir/execution.hpp"
#include "ir/function.hpp"
#include "ir/vector_routine.hpp"

namespace kiln::backend {

/// The arguments or results of one managed call, in the registers and stack words that the calling convention assigns.
struct Registers {
    uint64_t integers[8];  // arguments in order, then the results
    uint64_t floats[8];
    uint64_t* stack;  // the arguments that did not fit, a word each
    uint64_t stack_count;
};

/// Convert between `Registers` and one word for each value of a signature. A 32-bit value is in the low half of its
/// word, and the high half is undefined. `pack_arguments` needs room at `stack` for every argument.
void pack_arguments(const ir::Signature& signature, const uint64_t* arguments, Registers& registers);
void unpack_arguments(const ir::Signature& signature, const Registers& registers, uint64_t* arguments);
void pack_results(const ir::Signature& signature, const uint64_t* results, Registers& registers);
void unpack_results(const ir::Signature& signature, const Registers& registers, uint64_t* results);

/// Called, with the exit frame set, when compiled code calls a Callable that has no code. It returns another Callable
/// to jump to with the same arguments, or null once it has made the call itself or left an exception pending.
using Dispatch = void* (*)(ir::ThreadState*, void* callable, Registers*);

struct CodeSite {
    uint32_t offset;
    ir::SiteId site;
};

struct CompiledCode {
    code::Block block;                       // published; the caller releases it. The entry is its first byte
    uint32_t code_size = 0;                  // constants and jump tables follow
    std::vector<CodeSite> return_sites;      // of every call and slow path that can throw or collect, in order
    std::vector<uint32_t> pad_offsets;       // by region; 0 if it has no pad
    int32_t filter_context_offset = 0;       // from the frame pointer
    std::vector<CodeSite> source_map;        // where each site's instructions start, if asked for
    std::optional<Relocations> relocations;  // if asked for, and the code can be moved
};

struct Options {
    const void* self = nullptr;  // the Callable being compiled, for direct recursion
    /// The code of a Callable, if it may be called directly; else null.
    std::function<const void*(const void* callable)> final_code;
    bool source_map = false;
    bool few_registers = false;  // stresses the allocator
    /// Called between the long phases, if set. It may end the compilation by throwing.
    std::function<void()> checkpoint;
    bool lists_relocations = false;
    bool counts_cold_calls = false;  // see `ir::ThreadState::cold_calls_left`
    /// The prologue takes this much off that count too, and polls if it falls below zero.
    uint32_t counted_on_entry = 0;
};

/// Ends the name of a stub that is never called: several others jump to it.
inline constexpr std::string_view shared_tail_suffix = "_tail";

/// The code generator of one runtime, with the stubs that its code shares. Thread-safe.
class Backend {
public:
    Backend(const ir::Services& services, Dispatch dispatch);
    ~Backend();

    /// The `entry` of every Callable that has no code of its own.
    const void* dispatch_entry() const;

    /// The shared stubs, by address.
    const std::vector<code::Symbol>& stubs() const;

    /// Calls `callable` from C++ under a new `CompiledLink`. Returns with the results or a pending exception.
    void enter(ir::ThreadState& thread, const void* callable, Registers& registers) const;

    /// Takes the output of `opt::optimize`, and changes it.
    CompiledCode compile(ir::Function& function, const Options& options) const;

    /// For the interpreter. The code lasts as long as the backend.
    ir::VectorRoutine vector_routine(const ir::VectorOperation& operation) const;

private:
    struct Target;
    std::unique_ptr<Target> target_;
};

}  // namespace kiln::backend
