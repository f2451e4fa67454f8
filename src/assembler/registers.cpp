#include "assembler/registers.hpp"

#include <unordered_map>

#include "disasm/decoder.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using x86::Register;
using x86::RegisterKind;

struct ClassFacts {
    std::string_view name;
    ZydisRegister first;
    uint8_t count;
    uint8_t size;
};

/// In the order of `RegisterKind`.
constexpr ClassFacts classes[] = {
    {"none", ZYDIS_REGISTER_NONE, 1, 0},  {"r8", ZYDIS_REGISTER_AL, 16, 1},     {"r8", ZYDIS_REGISTER_AH, 4, 1},
    {"r16", ZYDIS_REGISTER_AX, 16, 2},    {"r32", ZYDIS_REGISTER_EAX, 16, 4},   {"r64", ZYDIS_REGISTER_RAX, 16, 8},
    {"st", ZYDIS_REGISTER_ST0, 8, 10},    {"mm", ZYDIS_REGISTER_MM0, 8, 8},     {"xmm", ZYDIS_REGISTER_XMM0, 32, 16},
    {"ymm", ZYDIS_REGISTER_YMM0, 32, 32}, {"zmm", ZYDIS_REGISTER_ZMM0, 32, 64}, {"tmm", ZYDIS_REGISTER_TMM0, 8, 0},
    {"k", ZYDIS_REGISTER_K0, 8, 8},       {"sreg", ZYDIS_REGISTER_ES, 6, 2},    {"cr", ZYDIS_REGISTER_CR0, 16, 8},
    {"dr", ZYDIS_REGISTER_DR0, 16, 8},    {"bnd", ZYDIS_REGISTER_BND0, 4, 16},  {"rip", ZYDIS_REGISTER_RIP, 2, 8},
};
static_assert(std::size(classes) == static_cast<size_t>(RegisterKind::rip) + 1);

const ClassFacts& facts_of(Register reg) {
    auto kind = static_cast<size_t>(reg.kind);
    if (kind >= std::size(classes) || reg.number >= classes[kind].count) {
        fail("there is no register {} in its class", reg.number);
    }
    return classes[kind];
}

}  // namespace

ZydisRegister to_zydis(Register reg) {
    if (reg == Register{RegisterKind::rip, 1}) return ZYDIS_REGISTER_EIP;
    bool after_high_bytes = reg.kind == RegisterKind::gp8 && reg.number >= 4;  // Zydis puts ah to bh before spl
    return static_cast<ZydisRegister>(facts_of(reg).first + reg.number + (after_high_bytes ? 4 : 0));
}

Register find_register(std::string_view name) {
    static const auto by_name = [] {
        std::unordered_map<std::string_view, Register> map{{"st", x86::st0}};
        for (size_t kind = 1; kind < std::size(classes); ++kind) {
            for (uint8_t number = 0; number < classes[kind].count; ++number) {
                Register reg{static_cast<RegisterKind>(kind), number};
                map.emplace(disasm::register_name(to_zydis(reg)), reg);
            }
        }
        return map;
    }();
    auto found = by_name.find(name);
    return found == by_name.end() ? Register() : found->second;
}

unsigned size_of(Register reg) { return facts_of(reg).size; }

std::string_view class_name(Register reg) { return facts_of(reg).name; }

}  // namespace kiln::assembler
