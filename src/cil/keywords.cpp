#include "cil/keywords.hpp"

#include <span>

#include "metadata/flags.hpp"

namespace kiln::cil {
namespace {

using namespace metadata;

struct Keyword {
    char text[24];
    uint32_t value;
    uint32_t mask = value;
};

namespace types {
using namespace type_flags;
constexpr Keyword keywords[] = {
    {"interface", interface},
    {"private", not_public, visibility_mask},
    {"public", public_, visibility_mask},
    {"nested public", nested_public, visibility_mask},
    {"nested private", nested_private, visibility_mask},
    {"nested family", nested_family, visibility_mask},
    {"nested assembly", nested_assembly, visibility_mask},
    {"nested famandassem", nested_family_and_assembly, visibility_mask},
    {"nested famorassem", nested_family_or_assembly, visibility_mask},
    {"abstract", abstract},
    {"auto", auto_layout, layout_mask},
    {"sequential", sequential_layout, layout_mask},
    {"explicit", explicit_layout, layout_mask},
    {"ansi", ansi, string_format_mask},
    {"unicode", unicode, string_format_mask},
    {"autochar", auto_char, string_format_mask},
    {"import", import},
    {"serializable", serializable},
    {"windowsruntime", windows_runtime},
    {"sealed", sealed},
    {"beforefieldinit", before_field_init},
    {"specialname", special_name},
    {"rtspecialname", rt_special_name},
};
}  // namespace types

constexpr Keyword access_keywords[] = {
    {"privatescope", access::private_scope, access::mask},
    {"private", access::private_, access::mask},
    {"famandassem", access::family_and_assembly, access::mask},
    {"assembly", access::assembly, access::mask},
    {"family", access::family, access::mask},
    {"famorassem", access::family_or_assembly, access::mask},
    {"public", access::public_, access::mask},
};

namespace fields {
using namespace field_flags;
constexpr Keyword keywords[] = {
    {"static", static_},           {"initonly", init_only},
    {"literal", literal},          {"notserialized", not_serialized},
    {"specialname", special_name}, {"rtspecialname", rt_special_name},
};
}  // namespace fields

namespace methods {
using namespace method_flags;
constexpr Keyword keywords[] = {
    {"hidebysig", hide_by_sig},
    {"newslot", new_slot},
    {"specialname", special_name},
    {"rtspecialname", rt_special_name},
    {"static", static_},
    {"abstract", abstract},
    {"strict", strict},
    {"virtual", virtual_},
    {"final", final},
    {"reqsecobj", require_security_object},
};
}  // namespace methods

namespace implementations {
using namespace method_impl_flags;
constexpr Keyword keywords[] = {
    {"cil", method_impl_flags::cil, code_type_mask},
    {"native", native, code_type_mask},
    {"optil", optil, code_type_mask},
    {"runtime", runtime, code_type_mask},
    {"managed", 0, unmanaged},
    {"unmanaged", unmanaged},
    {"preservesig", preserve_sig},
    {"forwardref", forward_ref},
    {"internalcall", internal_call},
    {"synchronized", synchronized},
    {"noinlining", no_inlining},
    {"aggressiveinlining", aggressive_inlining},
    {"nooptimization", no_optimization},
    {"aggressiveoptimization", aggressive_optimization},
    {"async", async},
};
}  // namespace implementations

constexpr Keyword param_keywords[] = {
    {"[in]", param_flags::in}, {"[out]", param_flags::out}, {"[opt]", param_flags::optional}};

namespace generic_params {
using namespace generic_param_flags;
constexpr Keyword keywords[] = {
    {"+", covariant, variance_mask}, {"-", contravariant, variance_mask}, {"class", reference_type},
    {"valuetype", value_type},       {"byreflike", allow_byref_like},     {".ctor", default_constructor},
};
}  // namespace generic_params

namespace pinvokes {
using namespace pinvoke_flags;
constexpr Keyword keywords[] = {
    {"nomangle", no_mangle},
    {"ansi", ansi, char_set_mask},
    {"unicode", unicode, char_set_mask},
    {"autochar", auto_char, char_set_mask},
    {"lasterr", set_last_error},
    {"winapi", winapi, convention_mask},
    {"cdecl", c, convention_mask},
    {"stdcall", std_call, convention_mask},
    {"thiscall", this_call, convention_mask},
    {"fastcall", fast_call, convention_mask},
};
}  // namespace pinvokes

}  // namespace

void append_keywords(std::string& out, FlagSet set, uint32_t flags) {
    auto append = [&](std::span<const Keyword> keywords) {
        for (const Keyword& keyword : keywords) {
            if ((flags & keyword.mask) == keyword.value) out.append(keyword.text) += ' ';
        }
    };
    if (set == FlagSet::field || set == FlagSet::method) append(access_keywords);
    switch (set) {
    case FlagSet::type: return append(types::keywords);
    case FlagSet::field: return append(fields::keywords);
    case FlagSet::method: return append(methods::keywords);
    case FlagSet::method_impl: return append(implementations::keywords);
    case FlagSet::param: return append(param_keywords);
    case FlagSet::generic_param: return append(generic_params::keywords);
    case FlagSet::pinvoke: return append(pinvokes::keywords);
    }
}

}  // namespace kiln::cil
