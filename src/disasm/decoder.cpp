#include "disasm/decoder.hpp"

#include "support/error.hpp"

namespace kiln::disasm {
namespace {

uint64_t truncate(uint64_t value, unsigned bits) { return bits == 64 ? value : value & ((uint64_t{1} << bits) - 1); }

/// A discontinued coprocessor, whose encodings mean nothing on any other x86.
bool is_knights_corner(ZydisISASet set) { return set >= ZYDIS_ISA_SET_KNCE && set <= ZYDIS_ISA_SET_KNC_PF_HINT; }

}  // namespace

Decoder::Decoder(int bits) {
    if (bits != 32 && bits != 64) fail("x86 code has 32 or 64 bits, not {}", bits);
    ZydisDecoderInit(&decoder_, bits == 64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     bits == 64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
}

bool Decoder::decode(std::span<const uint8_t> bytes, Decoded& out, bool hidden) const {
    ZydisDecoderContext context;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, &context, bytes.data(), bytes.size(), &out.info))) {
        return false;
    }
    if (is_knights_corner(out.info.meta.isa_set)) return false;
    uint8_t count = hidden ? out.info.operand_count : out.info.operand_count_visible;
    return count == 0 || ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder_, &context, &out.info, out.operands, count));
}

Flow Decoded::flow() const {
    switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP: return Flow::jump;
    case ZYDIS_MNEMONIC_CALL: return Flow::call;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT: return Flow::trap;
    default: break;
    }
    if (info.meta.category == ZYDIS_CATEGORY_RET || info.meta.category == ZYDIS_CATEGORY_SYSRET) return Flow::leave;
    return info.raw.imm[0].is_relative ? Flow::branch : Flow::next;
}

std::optional<uint64_t> Decoded::branch_target(uint64_t address) const {
    if (!info.raw.imm[0].is_relative) return std::nullopt;
    bool long_mode = info.machine_mode == ZYDIS_MACHINE_MODE_LONG_64;
    return truncate(address + info.length + info.raw.imm[0].value.u, long_mode ? 64 : info.operand_width);
}

std::optional<uint64_t> Decoded::fixed_address(const ZydisDecodedOperand& operand, uint64_t address) const {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.index != ZYDIS_REGISTER_NONE) return std::nullopt;
    if (operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS) return std::nullopt;
    auto displacement = static_cast<uint64_t>(operand.mem.disp.value);
    switch (operand.mem.base) {
    case ZYDIS_REGISTER_NONE: return truncate(displacement, info.address_width);
    case ZYDIS_REGISTER_RIP:
    case ZYDIS_REGISTER_EIP: return truncate(address + info.length + displacement, info.address_width);
    default: return std::nullopt;
    }
}

std::string_view mnemonic_name(ZydisMnemonic mnemonic) {
#define KILN_CONDITION(zydis, usual)                    \
    case ZYDIS_MNEMONIC_J##zydis: return "j" usual;     \
    case ZYDIS_MNEMONIC_SET##zydis: return "set" usual; \
    case ZYDIS_MNEMONIC_CMOV##zydis: return "cmov" usual;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_PFCPIT1: return "pfrcpit1";
    case ZYDIS_MNEMONIC_PFSQRT: return "pfrsqrt";
    case ZYDIS_MNEMONIC_PUSHF: return "pushfw";
    case ZYDIS_MNEMONIC_POPF:
        return "popfw";
        KILN_CONDITION(Z, "e")
        KILN_CONDITION(NZ, "ne")
        KILN_CONDITION(NB, "ae")
        KILN_CONDITION(NBE, "a")
        KILN_CONDITION(NL, "ge")
        KILN_CONDITION(NLE, "g")
    default: break;
    }
#undef KILN_CONDITION
    const ZydisShortString* name = ZydisMnemonicGetStringWrapped(mnemonic);
    return {name->data, name->size};
}

std::string_view register_name(ZydisRegister reg) {
    const ZydisShortString* name = ZydisRegisterGetStringWrapped(reg);
    return {name->data, name->size};
}

bool ignores_memory_size(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_BNDCL:
    case ZYDIS_MNEMONIC_BNDCN:
    case ZYDIS_MNEMONIC_BNDCU:
    case ZYDIS_MNEMONIC_BNDMK:
    case ZYDIS_MNEMONIC_CLDEMOTE:
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
    case ZYDIS_MNEMONIC_INVLPG:
    case ZYDIS_MNEMONIC_PREFETCH:
    case ZYDIS_MNEMONIC_PREFETCHNTA:
    case ZYDIS_MNEMONIC_PREFETCHT0:
    case ZYDIS_MNEMONIC_PREFETCHT1:
    case ZYDIS_MNEMONIC_PREFETCHT2:
    case ZYDIS_MNEMONIC_PREFETCHW:
    case ZYDIS_MNEMONIC_PREFETCHWT1: return true;
    default: return false;
    }
}

std::string_view size_keyword(unsigned bytes) {
    switch (bytes) {
    case 1: return "byte";
    case 2: return "word";
    case 4: return "dword";
    case 6: return "fword";
    case 8: return "qword";
    case 10: return "tbyte";
    case 16: return "xmmword";
    case 32: return "ymmword";
    case 64: return "zmmword";
    default: return {};
    }
}

}  // namespace kiln::disasm
