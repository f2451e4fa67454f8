#pragma once

#include <bit>
#include <string>

#include "cil/opcode.hpp"
#include "metadata/bad_image.hpp"
#include "metadata/token.hpp"
#include "support/bits.hpp"

namespace kiln::cil {

using metadata::Bytes;
using metadata::Token;

/// CIL that breaks the rules. `what()` is "IL_002a: cause".
class InvalidProgram : public Error {
public:
    InvalidProgram(uint32_t offset, std::string_view cause);
    uint32_t offset() const { return offset_; }
    /// `what()` without the offset.
    std::string_view cause() const;

private:
    uint32_t offset_;
};

/// One instruction or prefix.
struct Instruction {
    Op op = Op::nop;       ///< As encoded.
    Op general = Op::nop;  ///< The long form of `op`, whose operand `operand` holds even where `op` implies it.
    uint32_t offset = 0;
    uint32_t next = 0;  ///< The offset after this instruction.
    /// An integer, index, token, absolute target, the bits of a float, or the number of a switch's targets.
    int64_t operand = 0;
    const uint8_t* switch_table = nullptr;

    const OpInfo& info() const { return cil::info(op); }
    uint32_t index() const { return static_cast<uint32_t>(operand); }
    Token token() const { return Token(index()); }
    uint32_t target() const { return index(); }
    float f32() const { return std::bit_cast<float>(index()); }
    double f64() const { return std::bit_cast<double>(operand); }
    uint32_t switch_count() const { return index(); }
    uint32_t switch_target(uint32_t i) const { return next + load_unaligned<uint32_t>(switch_table + size_t{4} * i); }

    /// Calls `visit(offset)` for each target of a branch, leave or switch.
    template <class Visit>
    void for_each_target(Visit visit) const {
        if (is_target(info().operand)) visit(target());
        if (op != Op::switch_) return;
        for (uint32_t i = 0; i < switch_count(); ++i) visit(switch_target(i));
    }
};

namespace detail {
[[noreturn, gnu::cold]] void fail_opcode(Bytes code, uint32_t offset);
[[noreturn, gnu::cold]] void fail_target(uint32_t offset, int64_t target);
void decode_switch(Bytes code, Instruction& instruction, bool check_targets);

inline int64_t read_operand(const OpInfo& info, const uint8_t* at) {
    using enum OperandKind;
    switch (info.operand) {
    case none: return info.implied;
    case i8:
    case target8: return static_cast<int8_t>(*at);
    case u8:
    case arg8:
    case local8: return *at;
    case arg16:
    case local16: return load_unaligned<uint16_t>(at);
    case i32:
    case target32: return load_unaligned<int32_t>(at);
    case i64:
    case f64: return load_unaligned<int64_t>(at);
    default: return load_unaligned<uint32_t>(at);
    }
}
}  // namespace detail

/// Throws `InvalidProgram` for an offset past the end, an unknown opcode, a truncated operand or a target outside the
/// code. Whether a target starts an instruction is for `decode_body` to say.
inline Instruction decode(Bytes code, uint32_t offset, bool check_targets = true) {
    size_t at = offset;
    if (at >= code.size()) detail::fail_opcode(code, offset);
    unsigned number = code[at++];
    if (number == two_byte_lead && at < code.size()) number = 0x100 + code[at++];
    if (number >= op_limit) detail::fail_opcode(code, offset);
    const OpInfo& info = op_table[number];
    if (info.size == 0 || info.size > code.size() - offset) detail::fail_opcode(code, offset);

    Instruction result{static_cast<Op>(number), info.general, offset, offset + info.size,
                       detail::read_operand(info, code.data() + at)};
    if (is_target(info.operand)) {
        result.operand += result.next;
        if (check_targets && static_cast<uint64_t>(result.operand) >= code.size()) {
            detail::fail_target(offset, result.operand);
        }
    } else if (result.op == Op::switch_) {
        detail::decode_switch(code, result, check_targets);
    }
    return result;
}

}  // namespace kiln::cil
