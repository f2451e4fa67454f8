#include "cil/opcode.hpp"

#include <unordered_map>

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
    static const auto by_name = [] {
        std::unordered_map<std::string_view, Op> map;
        for (unsigned number = 0; number < op_limit; ++number) {
            if (op_table[number].size > 0) map.emplace(name(static_cast<Op>(number)), static_cast<Op>(number));
        }
        return map;
    }();
    auto found = by_name.find(text);
    return found == by_name.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace kiln::cil
