#include "assembler/statement.hpp"

#include <algorithm>
#include <string>

#include "assembler/registers.hpp"
#include "disasm/decoder.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using x86::Address;
using x86::Operand;
using x86::RegisterKind;

bool is(const Operand& operand, x86::Register reg) { return operand.kind == Kind::reg && operand.reg == reg; }
bool is(const Operand& operand, RegisterKind kind) { return operand.kind == Kind::reg && operand.reg.kind == kind; }

void insert_first(Statement& statement, Operand operand) {
    statement.add(operand);
    std::rotate(statement.operands, statement.operands + statement.count - 1, statement.operands + statement.count);
}

void normalise_address(Address& address) {
    if (address.label) {
        if (address.index || (address.base && address.base != x86::rip)) {
            fail("a label cannot be added to a register: take its address with `lea` first");
        }
        address.base = x86::rip;
    }
    if (is_vector(address.base) && (!address.index || address.scale == 1)) {
        std::swap(address.base, address.index);
        address.scale = 1;
    }
    if (address.index == x86::rsp || address.index == x86::esp) {
        if (address.scale != 1 || !address.base || address.base == address.index)
            fail("the stack pointer cannot be an index");
        std::swap(address.base, address.index);
    }
    bool narrow = address.base.kind == RegisterKind::gp32 || address.index.kind == RegisterKind::gp32;
    if (narrow && address.displacement >> 32 == 0) address.displacement = static_cast<int32_t>(address.displacement);
    if ((address.base || address.index) && !fits_i32(address.displacement)) {
        fail("the displacement {:#x} does not fit in 32 signed bits", address.displacement);
    }
}

void check_decorations(const Operand& operand, size_t position) {
    if (operand.kind == Kind::none) fail("an operand is empty");
    if (operand.broadcasts && operand.kind != Kind::memory) fail("only memory can be broadcast");
    if (operand.zeroes && !operand.write_mask) fail("{{z}} needs a mask");
    if (!operand.write_mask) return;
    if (operand.write_mask.kind != RegisterKind::mask || operand.write_mask == x86::k0)
        fail("a mask is one of k1 to k7");
    if (position != 0) fail("a mask belongs on the first operand");
    if (operand.zeroes && operand.kind == Kind::memory) fail("{{z}} cannot apply to memory");
}

void move_segment_to_prefix(Statement& statement, Operand& memory) {
    constexpr uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65};
    if (!memory.reg) return;
    if (memory.reg.kind != RegisterKind::segment || memory.reg.number >= std::size(prefixes)) fail("not a segment");
    if (memory.reg != x86::ds) statement.prefixes.add_raw(prefixes[memory.reg.number]);
    memory.reg = {};
}

/// `stos qword ptr es:[rdi], rax` is `stosq`: the operands are fixed, and give only the size.
void drop_string_operands(Statement& statement) {
    std::string_view name = disasm::mnemonic_name(statement.mnemonic());
    bool sized = statement.spelling.extra != Spelling::Extra::unsized_string;
    unsigned size = sized ? 1U << std::string_view("bwdq").find(name.back()) : 0;
    for (Operand& operand : statement.list()) {
        const Address& address = operand.address;
        bool accumulator = operand.kind == Kind::reg && is_general(operand.reg) && operand.reg.number == 0;
        bool plain = operand.kind == Kind::memory && !address.index && address.displacement == 0;
        bool source = plain && address.base == x86::rsi;
        bool destination = plain && address.base == x86::rdi && (!operand.reg || operand.reg == x86::es);
        if (!accumulator && !source && !destination) fail("`{}` works on [rsi], [rdi] and the accumulator only", name);
        if (source) move_segment_to_prefix(statement, operand);
        unsigned own = accumulator ? size_of(operand.reg) : operand.size;
        if (own != 0 && size != 0 && own != size) fail("the operands of `{}` differ in size", name);
        size = std::max(size, own);
    }
    if (size != 1 && size != 2 && size != 4 && size != 8) fail("a string instruction needs a size, as in `{}`", name);
    statement.spelling = *find_spelling(std::string(name.substr(0, 4)) + " bw d   q"[size]);
    statement.count = 0;
}

bool is_string_with_operands(const Statement& statement) {
    if (statement.spelling.extra == Spelling::Extra::unsized_string) return true;
    if (!statement.find(Kind::memory)) return false;
    std::string_view name = disasm::mnemonic_name(statement.mnemonic());
    if (name.size() != 5 || name[3] != 's' || name[4] == 's') return false;
    if (is(statement.operands[0], RegisterKind::xmm) || is(statement.operands[1], RegisterKind::xmm)) return false;
    std::string_view stem = name.substr(0, 4);
    return name[4] != 'x' && (stem == "movs" || stem == "cmps" || stem == "lods" || stem == "scas" || stem == "stos");
}

/// x87 instructions leave `st(0)`, and often `st(1)`, unsaid.
void complete_x87(Statement& s) {
    if (s.count != 0 && !is(s.operands[0], RegisterKind::x87)) return;
    switch (s.mnemonic()) {
    case ZYDIS_MNEMONIC_FADDP:
    case ZYDIS_MNEMONIC_FSUBP:
    case ZYDIS_MNEMONIC_FSUBRP:
    case ZYDIS_MNEMONIC_FMULP:
    case ZYDIS_MNEMONIC_FDIVP:
    case ZYDIS_MNEMONIC_FDIVRP:
        if (s.count == 0) s.add(x86::st1);
        if (s.count == 1) s.add(x86::st0);
        return;
    case ZYDIS_MNEMONIC_FXCH:
    case ZYDIS_MNEMONIC_FCOM:
    case ZYDIS_MNEMONIC_FCOMP:
    case ZYDIS_MNEMONIC_FUCOM:
    case ZYDIS_MNEMONIC_FUCOMP:
        if (s.count == 0) s.add(x86::st1);
        if (s.count == 1 && s.mnemonic() == ZYDIS_MNEMONIC_FUCOMP) insert_first(s, x86::st0);  // as Zydis has it
        return;
    case ZYDIS_MNEMONIC_FADD:
    case ZYDIS_MNEMONIC_FSUB:
    case ZYDIS_MNEMONIC_FSUBR:
    case ZYDIS_MNEMONIC_FMUL:
    case ZYDIS_MNEMONIC_FDIV:
    case ZYDIS_MNEMONIC_FDIVR:
    case ZYDIS_MNEMONIC_FCOMI:
    case ZYDIS_MNEMONIC_FCOMIP:
    case ZYDIS_MNEMONIC_FUCOMI:
    case ZYDIS_MNEMONIC_FUCOMIP:
        if (s.count == 1) insert_first(s, x86::st0);
        return;
    default: return;
    }
}

void expand_shorthand(Statement& s) {
    Operand* operands = s.operands;
    switch (s.mnemonic()) {
    case ZYDIS_MNEMONIC_IMUL:
        if (s.count == 2 && operands[1].kind == Kind::immediate) insert_first(s, operands[0]);
        return;
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_ROL:
    case ZYDIS_MNEMONIC_ROR:
    case ZYDIS_MNEMONIC_RCL:
    case ZYDIS_MNEMONIC_RCR:
        if (s.count == 1) s.add(1);
        return;
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_XCHG:
        if (s.count == 2 && operands[1].kind == Kind::memory) std::swap(operands[0], operands[1]);
        return;
    case ZYDIS_MNEMONIC_MOVSX:
        if (is(operands[1], RegisterKind::gp32) || operands[1].size == 4) s.spelling.id = ZYDIS_MNEMONIC_MOVSXD;
        return;
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_VMOVD:
        if (is(operands[0], RegisterKind::gp64) || is(operands[1], RegisterKind::gp64)) {
            s.spelling.id = s.mnemonic() == ZYDIS_MNEMONIC_MOVD ? ZYDIS_MNEMONIC_MOVQ : ZYDIS_MNEMONIC_VMOVQ;
        }
        return;
    case ZYDIS_MNEMONIC_MOV:  // a segment register takes the low 16 bits
        if (is(operands[0], RegisterKind::segment) &&
            (is(operands[1], RegisterKind::gp32) || is(operands[1], RegisterKind::gp64))) {
            operands[1].reg.kind = RegisterKind::gp16;
        }
        return;
    case ZYDIS_MNEMONIC_JMP:  // Zydis takes `bnd` on the long form only
        if (s.prefixes.attributes & ZYDIS_ATTRIB_HAS_BND) s.prefixes.add_raw(0xf2);
        s.prefixes.attributes &= ~ZYDIS_ATTRIB_HAS_BND;
        return;
    case ZYDIS_MNEMONIC_BNDLDX:
    case ZYDIS_MNEMONIC_BNDSTX:  // the index is a second operand, never scaled
        if (Operand* memory = s.find(Kind::memory); memory && memory->address.scale == 1) memory->address.scale = 0;
        return;
    case ZYDIS_MNEMONIC_BLENDVPS:
    case ZYDIS_MNEMONIC_BLENDVPD:
    case ZYDIS_MNEMONIC_PBLENDVB:
    case ZYDIS_MNEMONIC_SHA256RNDS2:
        if (s.count == 3 && is(operands[2], x86::xmm0)) s.count = 2;
        return;
    case ZYDIS_MNEMONIC_VPDPBUSD:
    case ZYDIS_MNEMONIC_VPDPBUSDS:
    case ZYDIS_MNEMONIC_VPDPWSSD:
    case ZYDIS_MNEMONIC_VPDPWSSDS:  // the VEX forms came later, and assemblers choose them only for `{vex}`
        if (!s.prefixes.encoding) s.prefixes.encoding = ZYDIS_ENCODABLE_ENCODING_EVEX;
        return;
    default: return complete_x87(s);
    }
}

/// Zydis takes `rep` and `repe`, which are one byte, only where each is the documented name.
void normalise_repeat(Statement& s) {
    constexpr ZydisInstructionAttributes either = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE;
    if (!(s.prefixes.attributes & either)) return;
    s.prefixes.attributes &= ~either;
    std::string_view name = disasm::mnemonic_name(s.mnemonic());
    if (name == "ret" || name == "nop" || name == "bsf" || name == "bsr") return s.prefixes.add_raw(0xf3);
    bool compares = name.starts_with("cmps") || name.starts_with("scas");
    s.prefixes.attributes |= compares ? ZYDIS_ATTRIB_HAS_REPE : ZYDIS_ATTRIB_HAS_REP;
}

}  // namespace

void Prefixes::add_raw(uint8_t byte) {
    if (raw_count == std::size(raw)) fail("too many prefixes");
    raw[raw_count++] = byte;
}

void Statement::add(const Operand& operand) {
    if (operand.kind == Kind::rounding) {
        if (rounding) fail("an instruction has one rounding mode");
        rounding = static_cast<x86::Rounding>(operand.address.displacement);
        return;
    }
    if (count == max_operands) fail("an instruction has at most {} operands", max_operands);
    operands[count++] = operand;
}

bool Statement::is_evex_only() const {
    return rounding || std::any_of(operands, operands + count, [](auto& o) { return o.write_mask || o.broadcasts; });
}

void normalise(Statement& statement) {
    for (size_t i = 0; i < statement.count; ++i) check_decorations(statement.operands[i], i);
    if (is_string_with_operands(statement)) drop_string_operands(statement);
    for (Operand& operand : statement.list()) {
        if (operand.kind != Kind::memory) continue;
        if (&operand != statement.find(Kind::memory)) fail("only one operand can be in memory");
        normalise_address(operand.address);
        move_segment_to_prefix(statement, operand);
        if (disasm::ignores_memory_size(statement.mnemonic())) operand.size = 0;
        // LLVM and RyuJIT give a gather the size of the whole vector, not of an element.
        if (is_vector(operand.address.index) && operand.size >= 16) operand.size = 0;
    }
    if (statement.spelling.extra == Spelling::Extra::predicate) statement.add(statement.spelling.predicate);
    expand_shorthand(statement);
    normalise_repeat(statement);
}

}  // namespace kiln::assembler
