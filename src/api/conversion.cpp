#include "api/conversion.hpp"

#include "api/host_functions.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/casting.hpp"
#include "types/names.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

using detail::Access;
using detail::Items;
using detail::Kind;
using detail::ValueType;

template <class T>
T& at(const void* address) {
    return *static_cast<T*>(const_cast<void*>(address));
}

int32_t managed_length(size_t count) {
    if (count > vm::Array::max_length) fail("{} elements are more than C# can index", count);
    return static_cast<int32_t>(count);
}

void* value_in(vm::Type* nullable, const void* address) {
    return &at<std::byte>(address) + nullable->instance_fields()[1]->offset();
}

void store_object(vm::Thread& thread, vm::Object* object, vm::Type* managed, void* to) {
    if (object ? !types::can_cast(object->type, managed) : managed->is_value_type() && !managed->is_nullable()) {
        fail("{} cannot be passed as {}", object ? full_name(object->type) : "null", full_name(managed));
    }
    if (!managed->is_value_type()) return vm::store_reference(thread, to, object);
    if (!managed->is_nullable()) return vm::copy_value(thread, managed, to, object->data());
    at<bool>(to) = object != nullptr;
    vm::Type* inner = managed->arguments()[0];
    vm::copy_value(thread, inner, value_in(managed, to), (object ? object : vm::new_object(thread, inner))->data());
}

/// `value` is an element of a vector or an optional.
void store_element(vm::Thread& thread, const ValueType& element, const void* value, vm::Type* managed, void* to,
                   Wrapper* origin) {
    const Items items = element.items != nullptr ? element.items(value) : Items{};
    store_value(thread, element, element.items != nullptr ? &items : value, managed, to, origin);
}

vm::Array* array_from(vm::Thread& thread, const ValueType& element, Items items, vm::Type* managed, Wrapper* origin) {
    vm::Array* array = vm::new_vector(thread, managed, managed_length(items.count));
    if (has_same_bytes(element, managed)) {
        if (items.count != 0) std::memcpy(vm::elements_of(array), items.data, items.count * element.size);
        return array;
    }
    for (size_t index = 0; index < items.count; ++index) {
        const void* value = static_cast<const std::byte*>(items.data) + index * element.size;
        store_element(thread, element, value, managed, vm::elements_of(array) + index * managed->size(), origin);
    }
    return array;
}

vm::String* string_from(vm::Thread& thread, Items text) {
    if (text.data == nullptr) return nullptr;
    const std::string_view utf8(static_cast<const char*>(text.data), text.count);
    vm::String* string = vm::new_string(thread, unicode::utf16_length(utf8));
    return unicode::write_utf16(utf8, string->chars()) ? string : vm::new_string(thread, unicode::to_utf16(utf8));
}

/// Word by word, so that no other thread sees part of a reference.
void store_null(vm::Thread& thread, vm::Type* managed, void* to) {
    const std::vector<uint64_t> zeros(managed->size() / sizeof(uint64_t) + 1);
    vm::copy_value(thread, managed, to, zeros.data());
}

void store_optional(vm::Thread& thread, const ValueType& element, Items value, vm::Type* managed, void* to,
                    Wrapper* origin) {
    if (value.count == 0) return store_null(thread, managed, to);
    if (!managed->is_nullable()) return store_element(thread, element, value.data, managed, to, origin);
    at<bool>(to) = true;
    std::memcpy(value_in(managed, to), value.data, element.size);
}

void load_optional(vm::Thread& thread, vm::Type* managed, const void* from, const ValueType& native, void* out) {
    const bool has_value = managed->is_nullable() ? at<bool>(from) : at<vm::Object*>(from) != nullptr;
    void* value = resize(native, out, has_value ? 1 : 0);
    if (!has_value) return;
    if (!managed->is_nullable()) return load_value(thread, managed, from, *native.element, value);
    std::memcpy(value, value_in(managed, from), native.element->size);
}

void load_vector(vm::Thread& thread, vm::Type* managed, Items items, const ValueType& native, void* out) {
    const ValueType& element = *native.element;
    auto* elements = static_cast<std::byte*>(resize(native, out, items.count));
    if (has_same_bytes(element, managed)) {
        if (items.count != 0) std::memcpy(elements, items.data, items.count * element.size);
        return;
    }
    for (size_t index = 0; index < items.count; ++index) {
        const void* from = static_cast<const std::byte*>(items.data) + index * managed->size();
        load_value(thread, managed, from, element, elements + index * element.size);
    }
}

}  // namespace

void* resize(const ValueType& native, void* out, size_t count) {
    void* elements = native.resize(out, count);
    if (elements == nullptr && count != 0) throw std::bad_alloc();
    return elements;
}

void store_value(vm::Thread& thread, const ValueType& native, const void* in, vm::Type* managed, void* to,
                 Wrapper* origin) {
    switch (native.kind) {
    case Kind::string: return vm::store_reference(thread, to, string_from(thread, at<Items>(in)));
    case Kind::null: return store_null(thread, managed, to);
    case Kind::optional: return store_optional(thread, *native.element, at<Items>(in), managed, to, origin);
    case Kind::object: return store_object(thread, Access::unwrap(thread, at<Object>(in)), managed, to);
    case Kind::vector:
        return vm::store_reference(thread, to,
                                   array_from(thread, *native.element, at<Items>(in), managed->element(), origin));
    case Kind::callable:
        return vm::store_reference(thread, to,
                                   new_delegate(thread, managed, take_function(at<detail::HostFunction*>(in))));
    case Kind::span:
    case Kind::read_only_span:
        at<types::Span<void>>(to) = {at<Items>(in).data, managed_length(at<Items>(in).count)};
        break;
    default:
        if (managed->is_reference()) return vm::store_reference(thread, to, wrap_instance(thread, native, in, origin));
        std::memcpy(to, in, native.size);
    }
}

void load_string(vm::String* text, const ValueType& native, void* out) {
    if (text == nullptr) return;
    const size_t size = unicode::utf8_size(text->view());
    unicode::write_utf8(text->view(), static_cast<char*>(resize(native, out, size)));
}

void load_value(vm::Thread& thread, vm::Type* managed, const void* from, const ValueType& native, void* out) {
    switch (native.kind) {
    case Kind::string: return load_string(at<vm::String*>(from), native, out);
    case Kind::optional: return load_optional(thread, managed, from, native, out);
    case Kind::object:
    case Kind::callable:
        at<Object>(out) =
            Access::wrap(thread, managed->is_reference() ? at<vm::Object*>(from) : vm::box(thread, managed, from));
        break;
    case Kind::span:
    case Kind::read_only_span: at<Items>(out) = items_of(managed, from); break;
    case Kind::vector: return load_vector(thread, managed->element(), items_of(managed, from), native, out);
    default:
        if (managed->is_reference()) return load_instance(thread, at<Wrapper*>(from), native, out);
        std::memcpy(out, from, native.size);
    }
}

}  // namespace kiln::api
