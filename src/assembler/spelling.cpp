#include "assembler/spelling.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <string>

#include "disasm/decoder.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using Extra = Spelling::Extra;

/// Rows of fixed width, because pointers would need relocating at every start.
constexpr char method_names[][20] = {
#define KILN_OP(name) #name,
#include <kiln/x86/mnemonics.def>
#undef KILN_OP
};

struct Alias {
    char name[10];
    Spelling spelling;
};

constexpr Alias aliases[] = {
    {"cmps", {ZYDIS_MNEMONIC_CMPSB, Extra::unsized_string}},
    {"lods", {ZYDIS_MNEMONIC_LODSB, Extra::unsized_string}},
    {"movs", {ZYDIS_MNEMONIC_MOVSB, Extra::unsized_string}},
    {"scas", {ZYDIS_MNEMONIC_SCASB, Extra::unsized_string}},
    {"stos", {ZYDIS_MNEMONIC_STOSB, Extra::unsized_string}},
    {"fcompi", {ZYDIS_MNEMONIC_FCOMIP}},
    {"fucompi", {ZYDIS_MNEMONIC_FUCOMIP}},
    {"loopnz", {ZYDIS_MNEMONIC_LOOPNE}},
    {"loopz", {ZYDIS_MNEMONIC_LOOPE}},
    {"movabs", {ZYDIS_MNEMONIC_MOV, Extra::wide}},
    {"pfrcpit1", {ZYDIS_MNEMONIC_PFCPIT1}},
    {"pfrsqrt", {ZYDIS_MNEMONIC_PFSQRT}},
    {"popf", {ZYDIS_MNEMONIC_POPFQ}},
    {"popfw", {ZYDIS_MNEMONIC_POPF}},
    {"pushf", {ZYDIS_MNEMONIC_PUSHFQ}},
    {"pushfw", {ZYDIS_MNEMONIC_PUSHF}},
    {"retf", {ZYDIS_MNEMONIC_RET, Extra::far}},
    {"retfq", {ZYDIS_MNEMONIC_RET, Extra::far_64}},
    {"retn", {ZYDIS_MNEMONIC_RET}},
    {"sal", {ZYDIS_MNEMONIC_SHL}},
    {"wait", {ZYDIS_MNEMONIC_FWAIT}},
    {"xlatb", {ZYDIS_MNEMONIC_XLAT}},
};

/// Each condition's other name, then the one that Zydis uses.
constexpr char conditions[][2][4] = {
    {"a", "nbe"}, {"ae", "nb"}, {"c", "b"},   {"e", "z"},   {"g", "nle"}, {"ge", "nl"}, {"na", "be"},
    {"nae", "b"}, {"nc", "nb"}, {"ne", "nz"}, {"ng", "le"}, {"nge", "l"}, {"pe", "p"},  {"po", "np"},
};

/// The names of a comparison's immediate, from 0 up.
constexpr char float_predicates[][9] = {
    "eq",     "lt",     "le",    "unord",  "neq",    "nlt",      "nle",    "ord",   "eq_uq",   "nge",     "ngt",
    "false",  "neq_oq", "ge",    "gt",     "true",   "eq_os",    "lt_oq",  "le_oq", "unord_s", "neq_us",  "nlt_uq",
    "nle_uq", "ord_s",  "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq", "gt_oq",   "true_us",
};
constexpr char integer_predicates[][9] = {"eq", "lt", "le", "false", "neq", "nlt", "nle", "true"};
constexpr char carryless_halves[][9] = {"lqlq", "hqlq", "lqhq", "hqhq"};

std::optional<Spelling> find_in_zydis(std::string_view name) {
    int low = 1;
    int high = ZYDIS_MNEMONIC_MAX_VALUE + 1;
    while (low < high) {  // its names are sorted
        int middle = (low + high) / 2;
        const ZydisShortString* candidate = ZydisMnemonicGetStringWrapped(static_cast<ZydisMnemonic>(middle));
        int order = name.compare({candidate->data, candidate->size});
        if (order == 0) return Spelling{static_cast<uint16_t>(middle)};
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return std::nullopt;
}

std::optional<Spelling> find_conditional(std::string_view name) {
    for (std::string_view stem : {"j", "set", "cmov"}) {
        if (!name.starts_with(stem)) continue;
        for (const auto& [other, zydis] : conditions) {
            if (name.substr(stem.size()) == other) return find_in_zydis(std::string(stem) + zydis);
        }
    }
    return std::nullopt;
}

/// Reads `name` as `stem`, a predicate, and the rest of a real instruction's name.
std::optional<Spelling> find_predicated(std::string_view name, std::string_view stem,
                                        std::span<const char[9]> predicates, std::string_view joint = "") {
    if (!name.starts_with(stem)) return std::nullopt;
    name.remove_prefix(stem.size());
    for (size_t i = 0; i < predicates.size(); ++i) {
        std::string_view predicate = predicates[i];
        if (!name.starts_with(predicate)) continue;
        auto real = find_in_zydis(std::string(stem).append(joint).append(name.substr(predicate.size())));
        if (real) return Spelling{real->id, Extra::predicate, static_cast<uint8_t>(i)};
    }
    return std::nullopt;
}

std::optional<Spelling> find_comparison(std::string_view name) {
    if (auto found = find_predicated(name, "cmp", std::span(float_predicates, 8))) return found;
    if (auto found = find_predicated(name, "vcmp", float_predicates)) return found;
    if (auto found = find_predicated(name, "vpcmp", integer_predicates)) return found;
    auto found = find_predicated(name, name.starts_with('v') ? "vpclmul" : "pclmul", carryless_halves, "q");
    if (found && found->predicate >= 2) found->predicate += 0x10 - 2;
    return found;
}

}  // namespace

std::optional<Spelling> find_spelling(std::string_view name) {
    for (const Alias& alias : aliases) {
        if (name.starts_with(alias.name[0]) && name == alias.name) return alias.spelling;
    }
    // Zydis's own `vpcmpltd` is an instruction of Knights Corner.
    if (auto found = find_in_zydis(name); found && found->id != ZYDIS_MNEMONIC_VPCMPLTD) return found;
    for (const disasm::WaitingForm& form : disasm::waiting_forms) {
        if (name == form.name) return Spelling{static_cast<uint16_t>(form.without_wait), Extra::wait};
    }
    if (auto found = find_conditional(name)) return found;
    return find_comparison(name);
}

Spelling spelling_of(x86::Mnemonic mnemonic) {
    // Looked up by name on first use, so that `Mnemonic` does not depend on Zydis's version.
    static constinit std::atomic<uint32_t> cache[std::size(method_names)];
    auto index = static_cast<size_t>(mnemonic);
    if (index >= std::size(method_names)) fail("there is no mnemonic {}", index);
    if (uint32_t known = cache[index].load(std::memory_order_relaxed)) return std::bit_cast<Spelling>(known);

    std::string_view name = method_names[index];
    if (name.ends_with('_')) name.remove_suffix(1);
    std::optional<Spelling> spelling = find_spelling(name);
    if (!spelling) fail("the installed Zydis has no `{}`", name);
    cache[index].store(std::bit_cast<uint32_t>(*spelling), std::memory_order_relaxed);
    return *spelling;
}

}  // namespace kiln::assembler
