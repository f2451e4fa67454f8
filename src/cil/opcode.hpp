#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cil/opcode_list.hpp"

namespace kiln::cil {

constexpr uint8_t two_byte_lead = 0xFE;

/// Dense: a one-byte opcode is its byte, and a two-byte opcode is 0x100 plus its second byte.
enum class Op : uint16_t {
#define KILN_OPCODE(id, text, encoding, ...) id = (encoding) > 0xFF ? 0x100 + (encoding) % 0x100 : (encoding),
    KILN_CIL_OPCODES(KILN_OPCODE)
#undef KILN_OPCODE
};

constexpr unsigned op_limit = static_cast<unsigned>(Op::readonly) + 1;

enum class OperandKind : uint8_t {
    none,
    i8,
    u8,
    i32,
    i64,
    f32,
    f64,
    arg8,
    arg16,
    local8,
    local16,
    target8,
    target32,
    targets,
    // The rest are metadata tokens.
    type,
    field,
    method,
    signature,
    string,
    token,  ///< A type, field or method.
};

/// `return_` covers whatever leaves a method or a handler without naming a target: ret, jmp, endfinally, endfilter.
enum class Flow : uint8_t { next, call, branch, conditional, return_, throw_, prefix };

/// As `pops` or `pushes`: the count depends on a signature.
constexpr int8_t varies = -1;

/// In bytes; for `targets`, of the count that precedes them.
constexpr uint8_t operand_size(OperandKind kind) {
    using enum OperandKind;
    if (kind == none) return 0;
    if (kind == i8 || kind == u8 || kind == arg8 || kind == local8 || kind == target8) return 1;
    if (kind == arg16 || kind == local16) return 2;
    return kind == i64 || kind == f64 ? 8 : 4;
}

struct OpInfo {
    Op general = Op::nop;  ///< `ldarg` for `ldarg.0` and `ldarg.s`, `br` for `br.s`, and so on.
    OperandKind operand = OperandKind::none;
    Flow flow = Flow::next;
    int8_t pops = 0;
    int8_t pushes = 0;
    int8_t implied = 0;  ///< The 3 of `ldloc.3`.
    uint8_t size = 0;    ///< With the operand, without a switch's targets; 0 if there is no such opcode.
};

inline constexpr std::array<OpInfo, op_limit> op_table = [] {
    std::array<OpInfo, op_limit> table{};
#define KILN_OPCODE(id, text, encoding, operand, flow, pops, pushes, general, implied) \
    table[static_cast<unsigned>(Op::id)] = {Op::general,                               \
                                            OperandKind::operand,                      \
                                            Flow::flow,                                \
                                            pops,                                      \
                                            pushes,                                    \
                                            implied,                                   \
                                            ((encoding) > 0xFF ? 2 : 1) + operand_size(OperandKind::operand)};
    KILN_CIL_OPCODES(KILN_OPCODE)
#undef KILN_OPCODE
    return table;
}();

constexpr const OpInfo& info(Op op) { return op_table[static_cast<unsigned>(op)]; }
constexpr bool is_token(OperandKind kind) { return kind >= OperandKind::type; }
constexpr bool is_target(OperandKind kind) { return kind == OperandKind::target8 || kind == OperandKind::target32; }
constexpr bool falls_through(Flow flow) {
    return flow != Flow::branch && flow != Flow::return_ && flow != Flow::throw_;
}

/// As ildasm spells it: "ldc.i4.s", "volatile.".
std::string_view name(Op op);
std::optional<Op> find_op(std::string_view name);

}  // namespace kiln::cil
