#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/abi.hpp>
#include <kiln/error.hpp>
#include <kiln/x86/function.hpp>
#include <kiln/x86/operands.hpp>

namespace kiln::x86 {

enum class Mnemonic : uint16_t {
#define KILN_OP(name) name,
#include <kiln/x86/mnemonics.def>
#undef KILN_OP
};

struct FunctionOptions {
    /// Saves and restores the callee-saved registers that the code writes. Code that writes none is left as it is.
    bool preserve_registers = true;
    /// Rejects instructions that this processor lacks. Turn it off for code that checks `cpuid` itself.
    bool check_processor = true;
    /// The function's name in listings.
    std::string_view name = "assembled";
    /// The label in the text that is the function's entry point. Needed only if the text has several functions.
    std::string_view entry{};
};

/// Builds x86-64 code. A method that throws `Error` leaves the code as it was.
///
///     Assembler a;
///     a.lea(rax, ptr[rdi + rsi]);
///     a.ret();
///     auto add = a.to_function<uint64_t(uint64_t, uint64_t)>();
class Assembler {
public:
    /// The most code and data that one assembler holds, and the longest text that it reads.
    static constexpr size_t max_size = size_t{64} << 20;

    Assembler();
    Assembler(Assembler&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
    Assembler& operator=(Assembler&& other) noexcept {
        std::swap(state_, other.state_);
        return *this;
    }
    ~Assembler();

    /// One method for each instruction. A branch takes a label, or the address of any function of the host.
#define KILN_OP(name)                        \
    template <class... Operands>             \
    void name(const Operands&... operands) { \
        put(Mnemonic::name, operands...);    \
    }
#include <kiln/x86/mnemonics.def>
#undef KILN_OP

    void emit(Mnemonic mnemonic, std::initializer_list<Operand> operands = {}) {
        emit(mnemonic, std::span(operands.begin(), operands.size()));
    }
    void emit(Mnemonic mnemonic, std::span<const Operand> operands);

    /// Prefixes for the next instruction: `a.lock().xadd(qword[rdi], rax)`.
    Assembler& lock();
    Assembler& rep();
    Assembler& repe();
    Assembler& repne();

    /// A label to `bind` later.
    Label label();
    void bind(Label label);
    /// A label bound to the next byte.
    Label here();

    /// Integers of 1, 2, 4 and 8 bytes; `dq` also takes a label or a pointer. Code can read data but not write it.
    void db(Operand value);
    void dw(Operand value);
    void dd(Operand value);
    void dq(Operand value);
    void data(const void* bytes, size_t size);
    /// Pads with no-ops to a multiple of `boundary`, a power of two up to 64.
    void align(size_t boundary);

    /// Appends Intel-syntax text. Its labels are local to it. An `Error` gives the line, the column and the cause.
    void parse(std::string_view text);
    /// Defines a name that later `parse` calls can use, for an integer or for a function or variable of the host.
    void define(std::string_view name, Operand value);

    /// The convention that the parsed text was written for, if it shows one: Win64 for MASM's and other Windows tools'.
    std::optional<Abi> implied_abi() const;
    /// Where the code differs from the parsed text, as it must for a listing of code that needs a .NET runtime.
    const std::vector<std::string>& notes() const;

    /// The code as written, unchecked, to run at `address`.
    std::vector<uint8_t> to_bytes(uint64_t address = 0) const;

    /// How many of those bytes come before the data sections.
    size_t code_size(uint64_t address = 0) const;
    /// Where in those bytes a function of the text starts.
    size_t offset_of(std::string_view function, uint64_t address = 0) const;

    /// Throws `Error` if the code can run off its end, or needs what this processor lacks.
    template <class Signature, Abi abi = host_abi>
    Function<Signature, abi> to_function(const FunctionOptions& options = {}) const {
        return Function<Signature, abi>(install(abi, Function<Signature, abi>::stack_argument_bytes, options));
    }

    /// The same for a signature that is known only at run time. Only the host's convention takes structures.
    DynamicFunction to_dynamic_function(Abi abi, ValueShape result, std::span<const ValueShape> parameters,
                                        const FunctionOptions& options = {}) const;

private:
    template <class>
    friend struct kiln::detail::Bridge;
    struct State;

    template <class... Operands>
    void put(Mnemonic mnemonic, const Operands&... operands) {
        static_assert((std::is_convertible_v<const Operands&, Operand> && ...),
                      "an operand is a register, an integer, a pointer, a label, or memory such as qword[rax + 8]");
        emit(mnemonic, {operands...});
    }

    detail::OwnedCode install(Abi abi, size_t stack_argument_bytes, const FunctionOptions& options) const;

    State* state_;
};

}  // namespace kiln::x86

namespace kiln {

/// Turns Intel-syntax text into a function: `assemble<uint64_t()>("rdtsc; shl rdx, 32; add rax, rdx; ret")`.
template <class Signature, Abi abi = host_abi>
x86::Function<Signature, abi> assemble(std::string_view text, const x86::FunctionOptions& options = {}) {
    x86::Assembler assembler;
    assembler.parse(text);
    return assembler.to_function<Signature, abi>(options);
}

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/assembler.hpp>
#endif
