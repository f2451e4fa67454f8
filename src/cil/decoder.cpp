#include "cil/decoder.hpp"

#include <fmt/core.h>

namespace kiln::cil {

InvalidProgram::InvalidProgram(uint32_t offset, std::string_view cause)
    : Error(fmt::format("IL_{:04x}: {}", offset, cause)), offset_(offset) {}

std::string_view InvalidProgram::cause() const {
    std::string_view text = what();
    return text.substr(text.find(' ') + 1);
}

void detail::fail_opcode(Bytes code, uint32_t offset) {
    if (offset >= code.size()) throw InvalidProgram(offset, "control runs past the end of the method");
    bool two_bytes = code[offset] == two_byte_lead;
    if (two_bytes && offset + 1 == code.size()) throw InvalidProgram(offset, "the code ends inside an opcode");
    unsigned last_byte = code[offset + two_bytes];
    unsigned number = (two_bytes ? 0x100 : 0) + last_byte;
    if (number >= op_limit || op_table[number].size == 0) {
        throw InvalidProgram(offset, fmt::format("unknown opcode 0x{}{:02X}", two_bytes ? "FE" : "", last_byte));
    }
    throw InvalidProgram(offset, fmt::format("the code ends inside the operand of {}", name(static_cast<Op>(number))));
}

void detail::fail_target(uint32_t offset, int64_t target) {
    throw InvalidProgram(offset, fmt::format("invalid branch target: offset {} is outside the method", target));
}

void detail::decode_switch(Bytes code, Instruction& instruction, bool check_targets) {
    uint32_t count = instruction.switch_count();
    if (count > (code.size() - instruction.next) / 4) {
        throw InvalidProgram(instruction.offset, fmt::format("the code ends inside a switch of {} targets", count));
    }
    instruction.switch_table = code.data() + instruction.next;
    instruction.next += count * 4;
    for (size_t i = 0; check_targets && i < count; ++i) {
        int64_t target = int64_t{instruction.next} + load_unaligned<int32_t>(instruction.switch_table + 4 * i);
        if (static_cast<uint64_t>(target) >= code.size()) fail_target(instruction.offset, target);
    }
}

}  // namespace kiln::cil
