#include "disasm/printer.hpp"

namespace kiln::disasm {
namespace {

std::string_view integer_suffix(unsigned bits) {
    switch (bits) {
    case 8: return "b";
    case 16: return "w";
    case 32: return "l";
    case 64: return "q";
    default: return "";
    }
}

std::string_view x87_suffix(const ZydisDecodedOperand& memory) {
    switch (memory.element_type) {
    case ZYDIS_ELEMENT_TYPE_FLOAT32: return "s";
    case ZYDIS_ELEMENT_TYPE_FLOAT64: return "l";
    case ZYDIS_ELEMENT_TYPE_FLOAT80: return "t";
    case ZYDIS_ELEMENT_TYPE_INT: return memory.size == 16 ? "s" : memory.size == 32 ? "l" : "ll";
    default: return "";
    }
}

/// Instructions with forms for several sizes of memory, where no register operand need say which is meant.
bool needs_size_suffix(const ZydisDecodedInstruction& info, bool sized_by_register) {
    switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_PTWRITE:
    case ZYDIS_MNEMONIC_CVTSI2SS:
    case ZYDIS_MNEMONIC_CVTSI2SD:
    case ZYDIS_MNEMONIC_VCVTSI2SS:
    case ZYDIS_MNEMONIC_VCVTSI2SD:
    case ZYDIS_MNEMONIC_VCVTUSI2SS:
    case ZYDIS_MNEMONIC_VCVTUSI2SD: return true;
    default: break;
    }
    switch (info.meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_WIDENOP: return !sized_by_register;
    default: return false;
    }
}

/// Instructions that narrow vectors of several sizes in memory into the same register.
bool needs_vector_suffix(const Decoded& decoded) {
    if (decoded.info.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID) return false;
    switch (decoded.info.mnemonic) {
    case ZYDIS_MNEMONIC_VCVTDQ2PH:
    case ZYDIS_MNEMONIC_VCVTNEPS2BF16:
    case ZYDIS_MNEMONIC_VCVTPD2DQ:
    case ZYDIS_MNEMONIC_VCVTPD2PS:
    case ZYDIS_MNEMONIC_VCVTPD2UDQ:
    case ZYDIS_MNEMONIC_VCVTPS2PHX:
    case ZYDIS_MNEMONIC_VCVTQQ2PS:
    case ZYDIS_MNEMONIC_VCVTTPD2DQ:
    case ZYDIS_MNEMONIC_VCVTTPD2UDQ:
    case ZYDIS_MNEMONIC_VCVTUDQ2PH:
    case ZYDIS_MNEMONIC_VCVTUQQ2PS: return decoded.info.avx.vector_length < 512;
    case ZYDIS_MNEMONIC_VCVTPD2PH:
    case ZYDIS_MNEMONIC_VCVTQQ2PH:
    case ZYDIS_MNEMONIC_VCVTUQQ2PH:
    case ZYDIS_MNEMONIC_VFPCLASSPD:
    case ZYDIS_MNEMONIC_VFPCLASSPH:
    case ZYDIS_MNEMONIC_VFPCLASSPS: return true;
    default: return false;
    }
}

/// The instructions that AT&T syntax calls something else; empty for the rest.
std::string_view other_name(const Decoded& decoded) {
    const ZydisDecodedInstruction& info = decoded.info;
    // For history's sake, subtraction and division into st(i) swap names with their reversed forms.
    bool swapped = (info.opcode == 0xdc || info.opcode == 0xde) && info.raw.modrm.mod == 3;
    bool string = info.meta.category == ZYDIS_CATEGORY_STRINGOP;
    switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_CBW: return "cbtw";
    case ZYDIS_MNEMONIC_CWDE: return "cwtl";
    case ZYDIS_MNEMONIC_CDQE: return "cltq";
    case ZYDIS_MNEMONIC_CWD: return "cwtd";
    case ZYDIS_MNEMONIC_CDQ: return "cltd";
    case ZYDIS_MNEMONIC_CQO: return "cqto";
    case ZYDIS_MNEMONIC_MOVSD: return string ? "movsl" : "";
    case ZYDIS_MNEMONIC_CMPSD: return string ? "cmpsl" : "";
    case ZYDIS_MNEMONIC_LODSD: return "lodsl";
    case ZYDIS_MNEMONIC_SCASD: return "scasl";
    case ZYDIS_MNEMONIC_STOSD: return "stosl";
    case ZYDIS_MNEMONIC_INSD: return "insl";
    case ZYDIS_MNEMONIC_OUTSD: return "outsl";
    case ZYDIS_MNEMONIC_IRETD: return "iretl";
    case ZYDIS_MNEMONIC_PUSHFD: return "pushfl";
    case ZYDIS_MNEMONIC_POPFD: return "popfl";
    case ZYDIS_MNEMONIC_PUSHAD: return "pushal";
    case ZYDIS_MNEMONIC_POPAD: return "popal";
    case ZYDIS_MNEMONIC_FSUB: return swapped ? "fsubr" : "";
    case ZYDIS_MNEMONIC_FSUBR: return swapped ? "fsub" : "";
    case ZYDIS_MNEMONIC_FDIV: return swapped ? "fdivr" : "";
    case ZYDIS_MNEMONIC_FDIVR: return swapped ? "fdiv" : "";
    case ZYDIS_MNEMONIC_FSUBP: return "fsubrp";
    case ZYDIS_MNEMONIC_FSUBRP: return "fsubp";
    case ZYDIS_MNEMONIC_FDIVP: return "fdivrp";
    case ZYDIS_MNEMONIC_FDIVRP: return "fdivp";
    case ZYDIS_MNEMONIC_MOV: return info.raw.imm[0].size == 64 || info.raw.disp.size == 64 ? "movabs" : "";
    default: return "";
    }
}

bool is_extension(const Decoded& decoded) {
    ZydisMnemonic mnemonic = decoded.info.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_MOVSXD) return decoded.info.operand_width == 64;
    return mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX;
}

}  // namespace

void Printer::att(std::string_view mnemonic, const Shown& shown) {
    att_mnemonic(mnemonic, shown);
    bool reversed = info().mnemonic != ZYDIS_MNEMONIC_ENTER && info().mnemonic != ZYDIS_MNEMONIC_BOUND;
    for (int n = 0; n < shown.count; ++n) {
        int i = reversed ? shown.count - 1 - n : n;
        out_.put(n == 0 ? " " : ", ");
        if (i + 1 == shown.rounding_at) {
            rounding();
            out_.put(", ");
        }
        att_operand(*shown.items[i]);
        if (i == 0) mask();
    }
}

void Printer::att_mnemonic(std::string_view mnemonic, const Shown& shown) {
    if (std::string_view other = other_name(*decoded_); !other.empty()) return out_.put(other);
    if (is_extension(*decoded_)) {
        out_.put(mnemonic.substr(0, 4));
        out_.put(integer_suffix(shown.items[1]->size));
        return out_.put(integer_suffix(shown.items[0]->size));
    }
    if (info().meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) out_.put('l');
    out_.put(mnemonic);
    if (info().meta.branch_type == ZYDIS_BRANCH_TYPE_FAR && info().operand_width != 32) {
        out_.put(integer_suffix(info().operand_width));
    }

    const Operand* memory = nullptr;
    bool sized_by_register = false;
    for (const Operand* operand : std::span(shown.items, shown.count)) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) memory = operand;
        bool shift_count =
            operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT && operand->reg.value == ZYDIS_REGISTER_CL;
        sized_by_register |= operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !shift_count;
    }
    if (info().mnemonic == ZYDIS_MNEMONIC_PUSH && !memory && !sized_by_register && info().operand_width == 16)
        out_.put('w');
    if (!memory) return;
    if (info().meta.category == ZYDIS_CATEGORY_X87_ALU) return out_.put(x87_suffix(*memory));
    if (needs_vector_suffix(*decoded_)) return out_.put("xyz"[memory->size / 256]);
    if (needs_size_suffix(info(), sized_by_register)) out_.put(integer_suffix(memory->size));
}

void Printer::att_operand(const Operand& operand) {
    bool indirect = operand.type == ZYDIS_OPERAND_TYPE_REGISTER || operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (indirect && info().meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) out_.put('*');
    switch (operand.type) {
    case ZYDIS_OPERAND_TYPE_REGISTER: return reg(operand.reg.value);
    case ZYDIS_OPERAND_TYPE_MEMORY: return att_memory(operand);
    case ZYDIS_OPERAND_TYPE_POINTER:
        out_.put('$');
        out_.put_number(operand.ptr.segment);
        out_.put(", $");
        return out_.put_number(operand.ptr.offset);
    default:
        if (operand.imm.is_relative) return branch_target();
        out_.put('$');
        return immediate(operand);
    }
}

void Printer::att_memory(const Operand& operand) {
    const ZydisDecodedOperandMem& memory = operand.mem;
    segment(operand);
    if (memory.base == ZYDIS_REGISTER_NONE && memory.index == ZYDIS_REGISTER_NONE) {
        absolute_address(operand);
        return broadcast();
    }
    if (!named_displacement(operand, "") && memory.disp.value != 0) out_.put_signed(memory.disp.value);
    out_.put('(');
    if (memory.base != ZYDIS_REGISTER_NONE) reg(memory.base);
    if (memory.index != ZYDIS_REGISTER_NONE) {
        out_.put(',');
        reg(memory.index);
        out_.put(',');
        out_.put_number(scale_of(memory));
    }
    out_.put(')');
    broadcast();
}

}  // namespace kiln::disasm
