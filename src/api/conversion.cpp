#include "api/conversion.hpp"

#include "api/host_functions.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/names.hpp"
#include "vm/objects.hpp"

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

void store_object(vm::Thread& thread, vm::Object* object, vm::Type* managed, void* to) {
    if (object ? !types::can_cast(object->type, managed) : managed->is_value_type() && !managed->is_nullable()) {
        fail("{} cannot be passed as {}", object ? full_name(object->type) : "null", full_name(managed));
    }
    if (!managed->is_value_type()) return vm::store_reference(thread, to, object);
    if (!managed->is_nullable()) return vm::copy_value(thread, managed, to, object->data());
    at<bool>(to) = object != nullptr;
    void* value = static_cast<std::byte*>(to) + managed->get_field("value")->offset();
    vm::Type* inner = managed->arguments()[0];
    vm::copy_value(thread, inner, value, (object ? object : vm::new_object(thread, inner))->data());
}

vm::Array* array_from(vm::Thread& thread, const ValueType& element, Items items, vm::Type* managed) {
    vm::Array* array = vm::new_vector(thread, managed, managed_length(items.count));
    if (element.kind <= Kind::structure) {
        if (items.count != 0) std::memcpy(vm::elements_of(array), items.data, items.count * element.size);
        return array;
    }
    for (size_t index = 0; index < items.count; ++index) {
        const void* in = static_cast<const std::byte*>(items.data) + index * element.size;
        std::string_view text;
        if (element.kind == Kind::string) in = &(text = at<std::string>(in));
        store_value(thread, element, in, managed, vm::elements_of(array) + index * managed->size());
    }
    return array;
}

Items items_of(vm::Type* managed, const void* from) {
    if (!managed->is_vector()) return {at<types::Span<void>>(from).items, size_t(at<types::Span<void>>(from).length)};
    auto* array = at<vm::Array*>(from);
    return array ? Items{vm::elements_of(array), array->length} : Items{};
}

void load_vector(vm::Thread& thread, vm::Type* managed, Items items, const ValueType& native, void* out) {
    const ValueType& element = *native.element;
    auto* elements = static_cast<std::byte*>(native.resize(out, items.count));
    if (element.kind <= Kind::structure) {
        if (items.count != 0) std::memcpy(elements, items.data, items.count * element.size);
        return;
    }
    for (size_t index = 0; index < items.count; ++index) {
        const void* from = static_cast<const std::byte*>(items.data) + index * managed->size();
        load_value(thread, managed, from, element, elements + index * element.size);
    }
}

}  // namespace

void store_value(vm::Thread& thread, const ValueType& native, const void* in, vm::Type* managed, void* to) {
    switch (native.kind) {
    case Kind::string: return vm::store_reference(thread, to, vm::new_string(thread, at<std::string_view>(in)));
    case Kind::object: return store_object(thread, Access::unwrap(thread, at<Object>(in)), managed, to);
    case Kind::vector:
        return vm::store_reference(thread, to, array_from(thread, *native.element, at<Items>(in), managed->element()));
    case Kind::callable:
        return vm::store_reference(thread, to, new_delegate(thread, managed, at<HostFunctionPointer>(in)));
    case Kind::span:
    case Kind::read_only_span:
        at<types::Span<void>>(to) = {at<Items>(in).data, managed_length(at<Items>(in).count)};
        break;
    default: std::memcpy(to, in, native.size);
    }
}

void load_value(vm::Thread& thread, vm::Type* managed, const void* from, const ValueType& native, void* out) {
    switch (native.kind) {
    case Kind::string: at<std::string>(out) = vm::to_utf8(at<vm::String*>(from)); break;
    case Kind::object:
    case Kind::callable: at<Object>(out) = Access::wrap(thread, vm::box(thread, managed, from)); break;
    case Kind::span:
    case Kind::read_only_span: at<Items>(out) = items_of(managed, from); break;
    case Kind::vector: return load_vector(thread, managed->element(), items_of(managed, from), native, out);
    default: std::memcpy(out, from, native.size);
    }
}

}  // namespace kiln::api
