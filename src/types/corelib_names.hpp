#pragma once

#include <optional>
#include <string>

#include "types/corelib_name_list.hpp"
#include "types/method.hpp"

// Names for the entries of corelib_name_list.hpp, and how to find what they stand for.

namespace kiln::types {

#define KILN_SKIP(...)
#define KILN_TYPE_ID(id, ...) id,
#define KILN_MEMBER_ID(owner, id, ...) owner##_##id,
enum class CoreType : uint8_t { KILN_CORELIB_NAMES(KILN_TYPE_ID, KILN_SKIP, KILN_SKIP, KILN_SKIP) };
enum class CoreField : uint8_t { KILN_CORELIB_NAMES(KILN_SKIP, KILN_MEMBER_ID, KILN_MEMBER_ID, KILN_SKIP) };
enum class CoreMethod : uint8_t { KILN_CORELIB_NAMES(KILN_SKIP, KILN_SKIP, KILN_SKIP, KILN_MEMBER_ID) };

struct CoreTypeEntry {
    std::string_view full_name;
    std::string_view name = full_name.substr(full_name.find_last_of(".+") + 1);
};

struct CoreMemberEntry {
    CoreType owner;
    std::string_view name;
    std::string_view type;           ///< as `bare_type` or `bare_signature` gives it
    std::optional<uint32_t> offset;  ///< of a `FIXED` field
};

#define KILN_TYPE_ENTRY(id, full_name) {full_name},
#define KILN_MEMBER_ENTRY(owner, id, ...) {CoreType::owner, __VA_ARGS__},
inline constexpr CoreTypeEntry core_types[] = {KILN_CORELIB_NAMES(KILN_TYPE_ENTRY, KILN_SKIP, KILN_SKIP, KILN_SKIP)};
inline constexpr CoreMemberEntry core_fields[] = {
    KILN_CORELIB_NAMES(KILN_SKIP, KILN_MEMBER_ENTRY, KILN_MEMBER_ENTRY, KILN_SKIP)};
inline constexpr CoreMemberEntry core_methods[] = {
    KILN_CORELIB_NAMES(KILN_SKIP, KILN_SKIP, KILN_SKIP, KILN_MEMBER_ENTRY)};
#undef KILN_MEMBER_ENTRY
#undef KILN_TYPE_ENTRY
#undef KILN_MEMBER_ID
#undef KILN_TYPE_ID
#undef KILN_SKIP

constexpr const CoreTypeEntry& entry_of(CoreType which) { return core_types[static_cast<size_t>(which)]; }
constexpr const CoreMemberEntry& entry_of(CoreField which) { return core_fields[static_cast<size_t>(which)]; }
constexpr const CoreMemberEntry& entry_of(CoreMethod which) { return core_methods[static_cast<size_t>(which)]; }

/// Does not compile unless the field is `FIXED`.
consteval uint32_t fixed_offset(CoreField which) { return entry_of(which).offset.value(); }

/// These load on first use and remember the answer. They throw if CoreLib has no match.
Type* resolve(Loader& loader, CoreType which);
Field* resolve(Loader& loader, CoreField which);
Method* resolve(Loader& loader, CoreMethod which);

/// Any type of CoreLib, with `+` before a nested name. Throws for no match.
Type* find_corelib_type(Loader& loader, std::string_view full_name);

/// The offset of a field that `type` declares or inherits. Throws if it does neither.
uint32_t offset_in(Type* type, CoreField which);

/// "Namespace.Outer+Inner`1", without generic arguments.
std::string definition_name(Type* type);
/// "(Int32&,Char[])": the parameters' types without namespaces or generic arguments.
std::string bare_parameters(Method* method);
/// "static Void(Int32&,Char[])".
std::string bare_signature(Method* method);
/// "static String[]", or with the size of a struct or enum: "TimeSpan:8".
std::string bare_type(Field* field);

bool is_corelib_type(Type* type, std::string_view full_name);

/// Whether `type` is or instantiates the entry. Compares names, and loads nothing.
inline bool matches(Type* type, CoreType which) {
    return type->name() == entry_of(which).name && is_corelib_type(type, entry_of(which).full_name);
}

/// True of every overload. Compares names, and loads nothing.
inline bool matches(Method* method, CoreMethod which) {
    return method->name() == entry_of(which).name && matches(method->owner(), entry_of(which).owner);
}

}  // namespace kiln::types
