#include "cil/opcode.hpp"

namespace kiln::cil {
namespace {

/// Held by value, so that the table needs no relocation when the process starts.
struct Name {
    char text[15];
    uint8_t size;
};

constexpr auto names = [] {
    std::array<Name, op_limit> table{};
#define KILN_OPCODE(id, text, ...) table[static_cast<unsigned>(Op::id)] = {text, sizeof(text) - 1};
    KILN_CIL_OPCODES(KILN_OPCODE)
#undef KILN_OPCODE
    return table;
}();

}  // namespace

std::string_view name(Op op) {
    const Name& entry = names[static_cast<unsigned>(op)];
    return {entry.text, entry.size};
}

std::optional<Op> find_op(std::string_view text) {
    for (unsigned number = 0; number < op_limit && !text.empty(); ++number) {
        if (name(static_cast<Op>(number)) == text) return static_cast<Op>(number);
    }
    return std::nullopt;
}

}  // namespace kiln::cil
