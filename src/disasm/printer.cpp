#include "disasm/printer.hpp"

namespace kiln::disasm {
namespace {

struct PrefixName {
    ZydisInstructionAttributes attribute;
    std::string_view text;
};

constexpr PrefixName prefix_names[] = {
    {ZYDIS_ATTRIB_HAS_XACQUIRE, "xacquire "}, {ZYDIS_ATTRIB_HAS_XRELEASE, "xrelease "},
    {ZYDIS_ATTRIB_HAS_LOCK, "lock "},         {ZYDIS_ATTRIB_HAS_BND, "bnd "},
    {ZYDIS_ATTRIB_HAS_NOTRACK, "notrack "},   {ZYDIS_ATTRIB_HAS_REP, "rep "},
    {ZYDIS_ATTRIB_HAS_REPE, "repe "},         {ZYDIS_ATTRIB_HAS_REPNE, "repne "},
};

constexpr PrefixName segment_names[] = {
    {ZYDIS_ATTRIB_HAS_SEGMENT_CS, "cs "}, {ZYDIS_ATTRIB_HAS_SEGMENT_SS, "ss "}, {ZYDIS_ATTRIB_HAS_SEGMENT_DS, "ds "},
    {ZYDIS_ATTRIB_HAS_SEGMENT_ES, "es "}, {ZYDIS_ATTRIB_HAS_SEGMENT_FS, "fs "}, {ZYDIS_ATTRIB_HAS_SEGMENT_GS, "gs "},
};

/// True if an address or a count register matters although no operand shows it.
bool has_hidden_address(const ZydisDecodedInstruction& info) {
    switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE: return true;
    default: return info.meta.category == ZYDIS_CATEGORY_STRINGOP || info.meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
    }
}

/// The x87 instructions for which Zydis shows `st(0)` although assemblers take only the other operand.
bool implies_stack_top(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_FLD:
    case ZYDIS_MNEMONIC_FST:
    case ZYDIS_MNEMONIC_FSTP:
    case ZYDIS_MNEMONIC_FXCH:
    case ZYDIS_MNEMONIC_FCOM:
    case ZYDIS_MNEMONIC_FCOMP:
    case ZYDIS_MNEMONIC_FUCOM:
    case ZYDIS_MNEMONIC_FUCOMP: return true;
    default: return false;
    }
}

}  // namespace

void Printer::print(const Decoded& decoded, uint64_t address, std::string_view mnemonic) {
    decoded_ = &decoded;
    address_ = address;
    prefixes();
    if (att()) {
        att(mnemonic, shown_operands());
    } else {
        intel(mnemonic, shown_operands());
    }
}

Printer::Shown Printer::shown_operands() const {
    Shown shown;
    bool evex = info().encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    bool rounds = evex && (info().avx.has_sae || info().avx.rounding.mode != ZYDIS_ROUNDING_MODE_INVALID);
    for (const Operand& operand : decoded_->visible()) {
        if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
        if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT && implies_stack_top(info().mnemonic)) continue;
        shown.items[shown.count++] = &operand;
        if (rounds && operand.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) shown.rounding_at = shown.count;
    }
    if (info().mnemonic == ZYDIS_MNEMONIC_NOP) shown.count = std::min(shown.count, 1);
    return shown;
}

void Printer::prefixes() {
    if (info().raw.prefix_count == 0) return;
    if (has_hidden_address(info())) {
        if (info().address_width != code_.bits) out_.put(code_.bits == 64 ? "addr32 " : "addr16 ");
        for (const PrefixName& name : segment_names) {
            if (info().attributes & name.attribute) out_.put(name.text);
        }
    }
    for (const PrefixName& name : prefix_names) {
        if (info().attributes & name.attribute) out_.put(name.text);
    }
}

void Printer::label(uint64_t address) {
    out_.put('L');
    out_.put_hex(options_.address_labels ? address : address - code_.address, 4);
}

void Printer::reg(ZydisRegister reg) {
    if (att()) out_.put('%');
    if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ST7) {
        out_.put("st(");
        out_.put_number(reg - ZYDIS_REGISTER_ST0);
        out_.put(')');
    } else {
        out_.put(register_name(reg));
    }
}

void Printer::segment(const Operand& operand) {
    if (!(info().attributes & ZYDIS_ATTRIB_HAS_SEGMENT)) return;
    reg(operand.mem.segment);
    out_.put(':');
}

void Printer::immediate(const Operand& operand) {
    uint64_t bits = operand.imm.value.u;
    unsigned width = info().operand_width;
    if (operand.imm.is_signed && width < 64) bits &= (uint64_t{1} << width) - 1;
    if (info().raw.imm[0].size >= 32) {
        std::string name = resolve(Kind::immediate, bits, info().raw.imm[0].offset);
        bool unlinked = !name.empty() && is_unlinked(info().raw.imm[0].offset);
        if (unlinked && !att()) out_.put("offset ");
        if (unlinked || (options_.inline_names && !name.empty())) return out_.put_name(name);
        remark(name);
    }
    // A small negative number is usually meant as one; anything else reads better as a bit pattern.
    int64_t value = operand.imm.value.s;
    bool small_negative = value < 0 && value > -0x10000 && width >= 32;
    if (small_negative) return out_.put_signed(value);
    out_.put_number(bits);
}

void Printer::branch_target() {
    uint64_t target = *decoded_->branch_target(address_);
    uint8_t offset = info().raw.imm[0].offset;
    bool unlinked = is_unlinked(offset);
    if (options_.inline_names && inside(target) && !unlinked) return label(target);
    std::string name = resolve(Kind::branch, target, offset);
    if ((options_.inline_names || unlinked) && !name.empty()) return out_.put_name(name);
    if (inside(target)) {
        label(target);
        // The label says where a jump within a function goes, and better than `function+0x4` would.
        if (name.find("+0x") != std::string::npos) return;
    } else {
        out_.put("0x");
        out_.put_hex(target, 1);
    }
    remark(name);
}

bool Printer::named_displacement(const Operand& operand, std::string_view lead) {
    std::optional<uint64_t> target = decoded_->fixed_address(operand, address_);
    uint8_t offset = info().raw.disp.offset;
    if (info().raw.disp.size != 0 && is_unlinked(offset)) {  // the number is a placeholder, which would mislead
        out_.put(lead);
        out_.put_name(resolve(Kind::memory, target.value_or(operand.mem.disp.value), offset));
        return true;
    }
    if (!target) {
        if (options_.symbols && operand.mem.base != ZYDIS_REGISTER_NONE && operand.mem.index == ZYDIS_REGISTER_NONE) {
            auto displacement = static_cast<uint64_t>(operand.mem.disp.value);
            remark(resolve(Kind::field, displacement, offset, register_name(operand.mem.base)));
        }
        return false;
    }
    std::string name = resolve(Kind::memory, *target, offset);
    if (options_.inline_names && !name.empty()) {
        out_.put(lead);
        out_.put_name(name);
        return true;
    }
    remark(name);
    if (operand.mem.base != ZYDIS_REGISTER_RIP) return false;
    if (inside(*target)) {
        out_.put(lead);
        label(*target);
        return true;
    }
    if (name.empty()) {
        start_remark();
        comment_.put("0x");
        comment_.put_hex(*target, 1);
    }
    return false;
}

void Printer::absolute_address(const Operand& operand) {
    if (named_displacement(operand, "")) return;
    auto value = static_cast<uint64_t>(operand.mem.disp.value);
    if (info().address_width < 64) return out_.put_number(value & ((uint64_t{1} << info().address_width) - 1));
    if (info().raw.disp.size == 64) return out_.put_number(value);
    out_.put_signed(operand.mem.disp.value);
}

void Printer::mask() {
    if (info().encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX || info().raw.evex.aaa == 0) return;
    out_.put('{');
    reg(info().avx.mask.reg);
    out_.put('}');
    if (info().raw.evex.z) out_.put("{z}");
}

void Printer::broadcast() {
    if (info().avx.broadcast.is_static) return;
    switch (info().avx.broadcast.mode) {
    case ZYDIS_BROADCAST_MODE_1_TO_2: return out_.put("{1to2}");
    case ZYDIS_BROADCAST_MODE_1_TO_4: return out_.put("{1to4}");
    case ZYDIS_BROADCAST_MODE_1_TO_8: return out_.put("{1to8}");
    case ZYDIS_BROADCAST_MODE_1_TO_16: return out_.put("{1to16}");
    case ZYDIS_BROADCAST_MODE_1_TO_32: return out_.put("{1to32}");
    default: return;
    }
}

void Printer::rounding() {
    constexpr std::string_view names[] = {"{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"};
    out_.put(names[info().avx.rounding.mode]);
}

std::string Printer::resolve(Kind kind, uint64_t value, uint8_t offset, std::string_view base) const {
    return options_.symbols ? options_.symbols->name({kind, value, address_ + offset, base}) : std::string();
}

void Printer::start_remark() {
    if (comment_.size() != 0) comment_.put(", ");
}

void Printer::remark(std::string_view name) {
    if (name.empty()) return;
    start_remark();
    comment_.put_name(name);
}

}  // namespace kiln::disasm
