// Values, objects and arrays.

#include "vm/objects/objects.hpp"

#include "api/dynamic/conversion.hpp"
#include "c_runtime/handles.hpp"
#include "types/names.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

/// The bytes of a boxed struct, or of an array's elements.
std::span<const std::byte> plain_bytes(vm::Object* object) {
    vm::Type* type = object->type;
    if (!api::is_plain(type->is_array() ? type->element() : type)) fail("a {} is not plain data", full_name(type));
    if (!type->is_array()) return {object->data(), type->size()};
    auto* array = static_cast<vm::Array*>(object);
    return {vm::elements_of(array), size_t{array->length} * type->element()->size()};
}

}  // namespace

bool kiln_value_copy(const kiln_value* value, kiln_value* copy, kiln_error** error) {
    return guard_value(copy, error, [&] {
        required(copy, "copy");
        return required_value(value, "value");
    });
}

void kiln_value_release(kiln_value* value) {
    if (value != nullptr) detail::release_value(*value);
}

bool kiln_value_to_string(const kiln_value* value, kiln_value* text, kiln_error** error) {
    return guard_value(text, error, [&] { return Value(required_value(value, "value").to_string()); });
}

kiln_object* kiln_object_copy(const kiln_object* object, kiln_error** error) {
    return guard(error, [&] { return new_handle(object_at(object)); });
}

void kiln_object_free(kiln_object* object) { delete reinterpret_cast<Object*>(object); }

bool kiln_object_same(const kiln_object* first, const kiln_object* second) {
    return guard(nullptr, [&] { return object_at(first) == object_at(second); });
}

kiln_type* kiln_object_type(const kiln_object* object, kiln_error** error) {
    return guard(error, [&] { return intern(required_object(object, "object").type()); });
}

bool kiln_object_get(const kiln_object* object, const char* name, kiln_value* result, kiln_error** error) {
    return guard_value(result, error,
                       [&] { return required_object(object, "object").get(required_text(name, "name")); });
}

bool kiln_object_set(const kiln_object* object, const char* name, const kiln_value* value, kiln_error** error) {
    return guard(error, [&] {
        required_object(object, "object").set(required_text(name, "name"), required_value(value, "value"));
    });
}

bool kiln_object_read(const kiln_object* object, void* data, size_t size, kiln_error** error) {
    return guard(error, [&] {
        if (data == nullptr && size != 0) fail_null("data");
        api::inside_of(required_object(object, "object"), [&](vm::Thread& thread) {
            vm::Object* held = detail::Access::unwrap(thread, object_at(object));
            const std::span<const std::byte> bytes = plain_bytes(held);
            if (bytes.size() != size) fail("this {} has {} bytes, not {}", full_name(held->type), bytes.size(), size);
            std::ranges::copy(bytes, static_cast<std::byte*>(data));
        });
    });
}

kiln_object* kiln_type_box(kiln_type* type, const kiln_value* value, kiln_error** error) {
    return guard(error, [&] { return new_handle(required(type, "type").type.box(required_value(value, "value"))); });
}

kiln_object* kiln_type_to_object(kiln_type* type, kiln_error** error) {
    return guard(error, [&] { return Value(required(type, "type").type).release().as.object; });
}

kiln_type* kiln_type_from_object(const kiln_object* object, kiln_error** error) {
    return guard(error, [&] { return intern(Value(required_object(object, "object")).as<Type>()); });
}

struct kiln_weak {
    WeakObject object;
};

kiln_weak* kiln_weak_new(const kiln_object* object, kiln_error** error) {
    return guard(error, [&] { return new kiln_weak{required_object(object, "object")}; });
}

kiln_object* kiln_weak_get(const kiln_weak* weak, kiln_error** error) {
    return guard(error, [&] { return new_handle(required(weak, "weak").object.lock()); });
}

void kiln_weak_free(kiln_weak* weak) { delete weak; }

kiln_object* kiln_array_new(kiln_type* element, size_t length, kiln_error** error) {
    return guard(error, [&] { return new_handle(required(element, "element").type.create_array(length)); });
}

bool kiln_array_length(const kiln_object* array, size_t* length, kiln_error** error) {
    return guard(error, [&] { required(length, "length") = required_object(array, "array").length(); });
}

bool kiln_array_get(const kiln_object* array, size_t index, kiln_value* result, kiln_error** error) {
    return guard_value(result, error, [&] { return required_object(array, "array").element(index); });
}

bool kiln_array_set(const kiln_object* array, size_t index, const kiln_value* value, kiln_error** error) {
    return guard(error, [&] { required_object(array, "array").set_element(index, required_value(value, "value")); });
}
