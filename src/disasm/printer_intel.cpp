#include "disasm/printer.hpp"

namespace kiln::disasm {

void Printer::intel(std::string_view mnemonic, const Shown& shown) {
    out_.put(mnemonic);
    if (info().meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
        out_.put(info().mnemonic != ZYDIS_MNEMONIC_RET ? " far" : info().operand_width == 64 ? "fq" : "f");
    }
    for (int i = 0; i < shown.count; ++i) {
        if (i != 0) out_.put(',');
        out_.put(' ');
        intel_operand(*shown.items[i]);
        if (i == 0) mask();
        if (i + 1 == shown.rounding_at) {
            out_.put(", ");
            rounding();
        }
    }
}

void Printer::intel_operand(const Operand& operand) {
    switch (operand.type) {
    case ZYDIS_OPERAND_TYPE_REGISTER: return reg(operand.reg.value);
    case ZYDIS_OPERAND_TYPE_MEMORY: return intel_memory(operand);
    case ZYDIS_OPERAND_TYPE_POINTER:
        out_.put_number(operand.ptr.segment);
        out_.put(':');
        return out_.put_number(operand.ptr.offset);
    default:
        if (info().mnemonic == ZYDIS_MNEMONIC_PUSH && info().operand_width == 16) out_.put("word ");
        return operand.imm.is_relative ? branch_target() : immediate(operand);
    }
}

void Printer::intel_memory(const Operand& operand) {
    const ZydisDecodedOperandMem& memory = operand.mem;
    bool accessed = memory.type != ZYDIS_MEMOP_TYPE_MIB && !ignores_memory_size(info().mnemonic);
    if (std::string_view size = size_keyword(operand.size / 8); accessed && !size.empty()) {
        out_.put(size);
        out_.put(" ptr ");
    }
    segment(operand);
    out_.put('[');
    if (memory.base != ZYDIS_REGISTER_NONE) reg(memory.base);
    if (memory.index != ZYDIS_REGISTER_NONE) {
        if (memory.base != ZYDIS_REGISTER_NONE) out_.put('+');
        reg(memory.index);
        if (scale_of(memory) > 1 || memory.base == ZYDIS_REGISTER_NONE) {
            out_.put('*');
            out_.put_number(scale_of(memory));
        }
    }
    if (memory.base == ZYDIS_REGISTER_NONE && memory.index == ZYDIS_REGISTER_NONE) {
        absolute_address(operand);
    } else if (!named_displacement(operand, "+") && memory.disp.value != 0) {
        if (memory.disp.value > 0) out_.put('+');
        out_.put_signed(memory.disp.value);
    }
    out_.put(']');
    broadcast();
}

}  // namespace kiln::disasm
