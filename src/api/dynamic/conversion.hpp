#pragma once

#include "api/dynamic/handles.hpp"
#include "api/matching.hpp"

// Converts dynamic values to and from managed ones.

namespace kiln::api {

/// Larger values would not be safe to hold on a host thread's stack.
inline constexpr size_t largest_dynamic_value = 32 << 10;

/// Throws for a value that a C program has filled in wrongly.
void check_value(const kiln_value& value);
/// For messages: "the int 5", "a Game.Player".
std::string describe(const kiln_value& value);
/// Of a string, bytes or a buffer.
inline std::string_view text_of(const kiln_value& value) { return {value.as.string.data, value.as.string.size}; }

/// See `Type::kind`.
kiln_kind kind_of(vm::Type* type);
/// Whether the host may read and write values of this type as bytes.
bool is_plain(vm::Type* type);

/// How well a value suits a type; `no_match` if it cannot be converted.
Cost cost_of(vm::Thread& thread, const kiln_value& value, vm::Type* type);

/// `to` is zeroed memory on the stack. False if the value cannot be converted.
bool try_store(vm::Thread& thread, const kiln_value& value, vm::Type* type, void* to);
/// `to` may be anywhere. Throws if the value cannot be converted.
void assign(vm::Thread& thread, const kiln_value& value, vm::Type* type, void* to);
vm::Object* box_value(vm::Thread& thread, const kiln_value& value, vm::Type* type);

/// Throws for a type that has no dynamic form, such as a `ref struct`.
void check_loadable(vm::Type* type);
Value load(vm::Thread& thread, vm::Type* type, const void* from);

/// The value of a `const` field or an optional parameter, from its row in the Constant table.
Value constant_value(const metadata::Image& image, metadata::Token constant);

}  // namespace kiln::api
