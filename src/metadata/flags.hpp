#pragma once

#include <cstdint>

// The bits of the `flags` columns (ECMA-335 II.23.1). Compare a value with the bits under the mask that precedes it.
namespace kiln::metadata {

// clang-format off
namespace type_flags {
constexpr uint32_t visibility_mask = 0x7, not_public = 0, public_ = 1, nested_public = 2, nested_private = 3,
                   nested_family = 4, nested_assembly = 5, nested_family_and_assembly = 6,
                   nested_family_or_assembly = 7;
constexpr uint32_t layout_mask = 0x18, auto_layout = 0, sequential_layout = 0x8, explicit_layout = 0x10;
constexpr uint32_t string_format_mask = 0x30000, ansi = 0, unicode = 0x10000, auto_char = 0x20000;
constexpr uint32_t interface = 0x20, abstract = 0x80, sealed = 0x100, special_name = 0x400, rt_special_name = 0x800,
                   import = 0x1000, serializable = 0x2000, windows_runtime = 0x4000, has_security = 0x40000,
                   before_field_init = 0x100000, forwarder = 0x200000;
}  // namespace type_flags

/// Of fields and methods alike.
namespace access {
constexpr uint32_t mask = 0x7, private_scope = 0, private_ = 1, family_and_assembly = 2, assembly = 3, family = 4,
                   family_or_assembly = 5, public_ = 6;
}  // namespace access

namespace field_flags {
constexpr uint32_t static_ = 0x10, init_only = 0x20, literal = 0x40, not_serialized = 0x80, has_rva = 0x100,
                   special_name = 0x200, rt_special_name = 0x400, has_marshal = 0x1000, has_default = 0x8000;
}  // namespace field_flags

namespace method_flags {
constexpr uint32_t static_ = 0x10, final = 0x20, virtual_ = 0x40, hide_by_sig = 0x80, new_slot = 0x100,
                   strict = 0x200, abstract = 0x400, special_name = 0x800, rt_special_name = 0x1000,
                   pinvoke = 0x2000, has_security = 0x4000, require_security_object = 0x8000;
}  // namespace method_flags

namespace method_impl_flags {
constexpr uint32_t code_type_mask = 0x3, cil = 0, native = 1, optil = 2, runtime = 3;
constexpr uint32_t unmanaged = 0x4, no_inlining = 0x8, forward_ref = 0x10, synchronized = 0x20,
                   no_optimization = 0x40, preserve_sig = 0x80, aggressive_inlining = 0x100,
                   aggressive_optimization = 0x200, internal_call = 0x1000, async = 0x2000;
}  // namespace method_impl_flags

namespace param_flags {
constexpr uint32_t in = 0x1, out = 0x2, optional = 0x10, has_default = 0x1000, has_marshal = 0x2000;
}  // namespace param_flags

/// Of properties and events alike.
namespace property_flags {
constexpr uint32_t special_name = 0x200, rt_special_name = 0x400, has_default = 0x1000;
}  // namespace property_flags

namespace generic_param_flags {
constexpr uint32_t variance_mask = 0x3, covariant = 1, contravariant = 2;
constexpr uint32_t reference_type = 0x4, value_type = 0x8, default_constructor = 0x10, allow_byref_like = 0x20;
}  // namespace generic_param_flags

namespace pinvoke_flags {
constexpr uint32_t char_set_mask = 0x6, ansi = 0x2, unicode = 0x4, auto_char = 0x6;
constexpr uint32_t convention_mask = 0x700, winapi = 0x100, c = 0x200, std_call = 0x300, this_call = 0x400,
                   fast_call = 0x500;
constexpr uint32_t no_mangle = 0x1, best_fit = 0x10, no_best_fit = 0x20, set_last_error = 0x40,
                   throw_on_unmappable = 0x1000, no_throw_on_unmappable = 0x2000;
}  // namespace pinvoke_flags

namespace semantics {
constexpr uint32_t setter = 0x1, getter = 0x2, other = 0x4, add_on = 0x8, remove_on = 0x10, fire = 0x20;
}  // namespace semantics

namespace assembly_flags {
constexpr uint32_t full_public_key = 0x1, retargetable = 0x100;
}  // namespace assembly_flags
// clang-format on

}  // namespace kiln::metadata
