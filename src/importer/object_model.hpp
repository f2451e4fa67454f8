#pragma once

#include "importer/emitter.hpp"

// Objects, boxes, casts, arrays and fields, as IR.

namespace kiln::importer {

Item allocate(Emitter& e, Type* type);
/// Loads the object's type, after a null check.
Value type_of_object(Emitter& e, Item& object);
/// Whether the object's exact class is statically known.
bool has_exact_type(const Item& object);
Item realize_deferred(Emitter& e, const Item& item);

Item type_object(Emitter& e, Value type);
/// A deferred `RuntimeTypeHandle`.
Item type_handle(Emitter& e, Type* type);
/// The type that a `System.Type` or a `RuntimeTypeHandle` is known to stand for, or null.
Type* type_denoted_by(Emitter& e, const Item& item);

/// Boxing a value type yields a deferred item.
Item box(Emitter& e, Type* type, Item value);
/// What a deferred box holds.
Item boxed_value(Emitter& e, const Item& box);
Value nullable_has_value(Emitter& e, Type* nullable, Value address);
/// As `unbox`. The value of a `Nullable` is a copy.
Place unbox(Emitter& e, Type* type, Item object);
Item unbox_any(Emitter& e, Type* type, Item object);
Item is_instance(Emitter& e, Type* type, Item object);
Item cast(Emitter& e, Type* type, Item object);

Item allocate_vector(Emitter& e, Type* element, Item length);
/// The `i32` length of an array or a string, after a null check.
Value length_of(Emitter& e, Item& array);
/// Emits the bounds check against `length`, and returns the element's byte offset.
Value checked_distance(Emitter& e, Item index, Value length, uint32_t element_size);
Place element_place(Emitter& e, Type* element, Item& array, Item index);
/// The element of a multidimensional array of `array_type`.
Place element_place(Emitter& e, Type* array_type, Item& array, std::span<Item> indices);
/// The covariance checks of storing a reference, and of taking an element's address.
void check_array_store(Emitter& e, Item& array, Item& value);
void check_array_type(Emitter& e, Item& array, Type* expected);

void ensure_initialized(Emitter& e, Type* type);
/// Runs only the module initialisers that the use of a type or method calls for.
template <class TypeOrMethod>
void ensure_modules_initialized(Emitter& e, TypeOrMethod* used) {
    for (Type* module : e.environment.pending_modules(used)) ensure_initialized(e, module);
}
/// `owner` is an object, an address or a struct.
Place field_place(Emitter& e, Field* field, Item& owner);
/// The location of a static field. Emits the class initialisation check.
Place static_place(Emitter& e, Field* field);
Item read_static(Emitter& e, Field* field, bool is_volatile);

}  // namespace kiln::importer
