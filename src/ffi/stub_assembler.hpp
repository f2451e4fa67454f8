#pragma once

// The few operations that stubs are built from. The generators in stubs.cpp are independent of the processor, and the
// implementations in targets/ are independent of signatures. Only the host's implementation is built.

#include <array>
#include <memory>
#include <span>
#include <string>

#include "abi/scalar_placer.hpp"
#include "code/code_memory.hpp"

namespace kiln::ffi {

/// An integer register, by its hardware number.
using Register = uint32_t;

struct Memory {
    Register base;
    uint32_t offset = 0;

    Memory operator+(uint32_t more) const { return {base, offset + more}; }
};

/// The registers that a stub works with. Only `host_arguments` carry arguments or results under any convention.
struct Roles {
    std::array<Register, 3> host_arguments;
    Register stack;
    Register function;
    Register arguments;
    Register result;   ///< survives a call
    Register pointer;  ///< a temporary, free whenever results are not in their registers
};

enum class StubKind { caller, callback };

class StubAssembler {
public:
    virtual ~StubAssembler() = default;

    virtual Roles roles() const = 0;

    /// Saves what this kind of stub must preserve and aligns the stack. Returns how far above the stack pointer the
    /// incoming stack arguments now are.
    virtual uint32_t enter() = 0;
    /// Lowers the stack pointer by a multiple of 16, at most a page.
    virtual void grow_stack(uint32_t bytes) = 0;
    /// Undoes `enter` and every `grow_stack`, and returns.
    virtual void leave() = 0;

    virtual void move(Register to, Register from) = 0;
    virtual void move_constant(Register to, uintptr_t value) = 0;
    virtual void move_address(Register to, Memory address) = 0;

    /// Reads exactly `size` bytes into a register of either bank, and extends an integer to the whole register.
    virtual void load(abi::Location to, Memory from, uint32_t size, bool is_signed) = 0;
    /// Writes exactly `size` bytes. May destroy the register if `size` is not a power of two.
    virtual void store(Memory to, abi::Location from, uint32_t size) = 0;
    /// Copies `count` words in a loop, destroying the argument registers and the base of `from`.
    virtual void copy_words(Memory to, Register from, uint32_t count) = 0;

    /// Calls the function in `Roles::function`.
    virtual void call() = 0;

    virtual code::Block finish() = 0;
};

/// Whether this processor can run code of that convention.
bool host_can_run(Abi abi);

std::unique_ptr<StubAssembler> make_stub_assembler(Abi abi, StubKind kind);

/// The host's code as text, one `L0004: mnemonic operands` a line.
std::string list_code(std::span<const std::byte> code);

}  // namespace kiln::ffi
