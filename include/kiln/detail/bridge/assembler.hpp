#pragma once

// What <kiln/assembler.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/assembler.hpp>
#include <kiln/detail/bridge.hpp>

#ifdef KILN_SHARED
struct kiln::x86::Assembler::State {
    std::shared_ptr<Assembler> remote;
    std::vector<std::string> notes;
};
#endif

namespace kiln::detail {

static_assert(sizeof(x86::Operand) == 40 && sizeof(x86::ValueShape) == 8);

template <>
struct Bridge<x86::Operand> : InPlace<x86::Operand> {};
template <>
struct Bridge<x86::ValueShape> : InPlace<x86::ValueShape> {};

/// Only a result can own code, and its reader takes that over.
template <>
struct Bridge<x86::detail::OwnedCode> : InPlace<x86::detail::OwnedCode> {
    static x86::detail::OwnedCode read(Reader& reader) { return std::move(*reader.read<x86::detail::OwnedCode*>()); }
};

template <>
struct Bridge<x86::DynamicFunction> : ByParts<x86::DynamicFunction> {
    static x86::DynamicFunction blank() { return {}; }
    static auto parts(auto& function) { return std::tie(function.code_, function.adapter_size_); }
};

template <>
struct Bridge<x86::Assembler> : ByRemote<x86::Assembler> {
    static constexpr const char* name = "assembler";
    static const void* remote(const auto& of) { return of.state_ ? of.state_->remote.get() : nullptr; }
};

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_error

// clang-format off
namespace kiln {

#define KILN_ASSEMBLER(R, name, parameters, qualifier, arguments) \
    KILN_MEMBER(Assembler_##name, R, x86::Assembler, name, parameters, qualifier, arguments)

KILN_ENTRY(new_assembler, std::shared_ptr<x86::Assembler>, (), std::make_shared<x86::Assembler>())
KILN_ENTRY(free_code, void, (x86::detail::OwnedCode* code), void(*code = {}))
KILN_ENTRY(prefix_lock, void, (x86::Assembler& assembler), void(assembler.lock()))
KILN_ENTRY(prefix_rep, void, (x86::Assembler& assembler), void(assembler.rep()))
KILN_ENTRY(prefix_repe, void, (x86::Assembler& assembler), void(assembler.repe()))
KILN_ENTRY(prefix_repne, void, (x86::Assembler& assembler), void(assembler.repne()))
KILN_ENTRY(assembler_notes, std::vector<std::string>, (const x86::Assembler& assembler), assembler.notes())
KILN_ASSEMBLER(void, emit, (x86::Mnemonic mnemonic, std::span<const x86::Operand> operands), , (mnemonic, operands))
KILN_ASSEMBLER(x86::Label, label, (), , ())
KILN_ASSEMBLER(void, bind, (x86::Label label), , (label))
KILN_ASSEMBLER(x86::Label, here, (), , ())
KILN_ASSEMBLER(void, db, (x86::Operand value), , (value))
KILN_ASSEMBLER(void, dw, (x86::Operand value), , (value))
KILN_ASSEMBLER(void, dd, (x86::Operand value), , (value))
KILN_ASSEMBLER(void, dq, (x86::Operand value), , (value))
KILN_ASSEMBLER(void, data, (const void* bytes, size_t size), , (bytes, size))
KILN_ASSEMBLER(void, align, (size_t boundary), , (boundary))
KILN_ASSEMBLER(void, parse, (std::string_view text), , (text))
KILN_ASSEMBLER(void, define, (std::string_view name, x86::Operand value), , (name, value))
KILN_ASSEMBLER(std::optional<Abi>, implied_abi, (), const, ())
KILN_ASSEMBLER(std::vector<uint8_t>, to_bytes, (uint64_t address), const, (address))
KILN_ASSEMBLER(size_t, code_size, (uint64_t address), const, (address))
KILN_ASSEMBLER(size_t, offset_of, (std::string_view function, uint64_t address), const, (function, address))
KILN_ASSEMBLER(x86::DynamicFunction, to_dynamic_function,
               (Abi abi, x86::ValueShape result, std::span<const x86::ValueShape> shapes, const x86::FunctionOptions& options),
               const, (abi, result, shapes, options))
KILN_ASSEMBLER(kiln::x86::detail::OwnedCode, install, (Abi abi, size_t stack_bytes, const x86::FunctionOptions& options), const,
               (abi, stack_bytes, options))

#undef KILN_ASSEMBLER

}  // namespace kiln
// clang-format on

#ifdef KILN_SHARED

namespace kiln::x86 {

inline detail::OwnedCode::~OwnedCode() {
    if (entry_ != nullptr) kiln::detail::remote::free_code(this);
}

inline Assembler::Assembler() : state_(new State{kiln::detail::remote::new_assembler(), {}}) {}
inline Assembler::~Assembler() { delete state_; }
inline Assembler& Assembler::lock() { return kiln::detail::remote::prefix_lock(*this), *this; }
inline Assembler& Assembler::rep() { return kiln::detail::remote::prefix_rep(*this), *this; }
inline Assembler& Assembler::repe() { return kiln::detail::remote::prefix_repe(*this), *this; }
inline Assembler& Assembler::repne() { return kiln::detail::remote::prefix_repne(*this), *this; }

inline const std::vector<std::string>& Assembler::notes() const {
    std::vector<std::string> notes = kiln::detail::remote::assembler_notes(*this);
    if (notes != state_->notes) state_->notes = std::move(notes);
    return state_->notes;
}

}  // namespace kiln::x86

#endif
