#pragma once

#include "corelib/natives.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"

// Helpers shared by the reflection natives. CoreLib's handle for a method is its `Method*`, and for a field its
// `Field*`. An `Assembly*` is the handle of an assembly, of its one module and of that module's metadata.

namespace kiln::corelib {

using metadata::Table;
using metadata::Token;
using types::Assembly;
using types::ElementType;
using types::TypeList;
using vm::type_from;

/// Also `QCallModule`.
struct QCallAssembly {
    Object** object;
    Assembly* assembly;

    Assembly* operator->() const { return assembly; }
};

/// A blob, as `MetadataImport` hands it out.
struct ConstArray {
    int32_t length;
    const uint8_t* data;
};

/// The assembly's unique `RuntimeAssembly` and `RuntimeModule` objects.
Object* assembly_object(Thread& thread, Assembly* assembly);
Object* module_object(Thread& thread, Assembly* assembly);
/// The assembly behind a `RuntimeAssembly`; null for null.
Assembly* assembly_from(Object* object);
Assembly* assembly_from_module(Object* module);
/// Of a `RuntimeAssembly` or an `AssemblyName`: "Name, Version=..., Culture=..., PublicKeyToken=...".
String* display_name(Thread& thread, Object* object);

using vm::field_info;
using vm::method_info;
/// From any `IRuntimeMethodInfo`: they all keep the handle at one offset.
Method* method_from(Object* info);

/// An array of `RuntimeType`s whose element type is `Known::type` or `Known::runtime_type`.
Array* type_array(Thread& thread, TypeList types, Known element = Known::type);
std::vector<Type*> types_from(const TypeHandle* handles, int32_t count);

template <class Items, class Make>
Array* object_array(Thread& thread, Type* element, const Items& items, const Make& make) {
    Array* array = vm::new_vector(thread, element, static_cast<int64_t>(items.size()));
    Object** slot = array->elements<Object*>();
    for (auto item : items) vm::store_reference(thread, slot++, make(item));
    return array;
}

Array* byte_array(Thread& thread, metadata::Bytes bytes);
void set_reference(Thread& thread, Object* object, CoreField field, Object* value);
/// Empty for null.
std::string utf8_from(const char16_t* text);
bool equal_ignoring_case(Thread& thread, std::string_view a, std::string_view b);

/// Throws a CoreLib exception whose message is one of CoreLib's resources, with "{0}" and so on filled in.
[[noreturn]] void raise_resource(Thread& thread, std::string_view type, std::string_view key,
                                 std::initializer_list<std::string_view> arguments = {});

/// The method that a `StackCrawlMark` designates: the one that holds the mark, or a caller of it. Null if there is
/// none. A dynamic method has no assembly, so it is passed over unless asked for.
Method* marked_method(Thread& thread, const int32_t* mark, bool with_dynamic = false);

/// Formats as `Type.ToString` and related members do; `flags` are `TypeNameFormatFlags`.
std::string format_type(Thread& thread, Type* type, uint32_t flags);
std::string format_arguments(Thread& thread, TypeList arguments, uint32_t flags);

/// Whether a type definition is public, as are all that it is nested in.
bool is_exported(const metadata::Image& image, Token type);

/// A method's slot number for reflection, which gives every method a slot. An override has that of the method it
/// overrides.
uint32_t reflection_slot(Method* method);

/// Throws `exception` unless the arguments meet the constraints.
void check_constraints(Thread& thread, std::string_view exception, const std::string& generic, TypeList parameters,
                       TypeList arguments, const types::GenericContext& context);

}  // namespace kiln::corelib
