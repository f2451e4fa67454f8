#pragma once

#include <string>

#include "vm/runtime.hpp"

// Creating and modifying managed objects from C++. Anything that allocates may collect, and throws when memory runs
// out.

namespace kiln::vm {

/// Zeroed; runs neither the class constructor nor an instance one.
Object* new_object(Thread& thread, Type* type);
Array* new_vector(Thread& thread, Type* element, int64_t length);
/// `lower_bounds` is empty, or as long as `lengths`.
Array* new_array(Thread& thread, Type* array_type, std::span<const int32_t> lengths,
                 std::span<const int32_t> lower_bounds = {});
/// The address of the first element, for an array of any rank.
std::byte* elements_of(Array* array);

String* new_string(Thread& thread, size_t length);
String* new_string(Thread& thread, std::u16string_view text);
String* new_string(Thread& thread, std::string_view utf8);
/// Empty for null.
std::string to_utf8(String* string);
/// The interned string with this text, as for a literal. Null if there is none and `add` is false.
String* intern(Thread& thread, String* string, bool add = true);
String* string_literal(Thread& thread, std::u16string_view text);

/// As `box`: a reference is itself, and a `Nullable` is null or its value's box.
Object* box(Thread& thread, Type* type, const void* value);

/// These two include the write barrier, and may also write outside the heap.
void store_reference(Thread& thread, void* address, Object* value);
void copy_value(Thread& thread, Type* type, void* to, const void* from);
/// `memmove` with the write barrier. Copies whole words, so that other threads never see a torn reference.
void move_references(Thread& thread, void* to, const void* from, size_t size);

/// Keeps an object alive, and in place, as long as the runtime.
void keep_forever(Thread& thread, Object* object);
/// The type's one `System.RuntimeType`.
Object* runtime_type(Thread& thread, Type* type);
inline Type* type_from(Object* runtime_type) {
    return Type::from_handle(static_cast<types::RuntimeType*>(runtime_type)->handle);
}

/// What a `RuntimeMethodHandle` and a `RuntimeFieldHandle` hold.
Object* method_info(Thread& thread, Method* method);
Object* field_info(Thread& thread, Field* field);

/// A private field of a CoreLib class that `object` is an instance of.
template <class T>
T& field_of(Object* object, CoreField field) {
    return object->at<T>(offset_in(object->type, field));
}

}  // namespace kiln::vm
