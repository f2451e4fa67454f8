#include "api/dynamic/conversion.hpp"

#include "api/dynamic/scalars.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/casting.hpp"
#include "types/names.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

using detail::Access;
using types::ElementType;
using vm::Known;

/// The steps of looser and looser conversions. Each leaves room for ranking within it.
constexpr Cost to_span = 5, to_wider = 10, to_narrower = 20, to_enum = 30, to_other_number = 40, to_base = 60,
               to_object = 300;

kiln_kind kind_of(ElementType storage) {
    if (storage == ElementType::i) return KILN_KIND_I64;
    if (storage == ElementType::u) return KILN_KIND_U64;
    if (storage < ElementType::boolean || storage > ElementType::r8) return KILN_KIND_OBJECT;
    return KILN_KIND_BOOL + static_cast<kiln_kind>(storage) - static_cast<kiln_kind>(ElementType::boolean);
}

bool is_address(vm::Type* type) { return type->is_pointer() || type->is_function_pointer(); }
bool is_native_integer(vm::Type* type) { return type->is(Known::native_int) || type->is(Known::native_uint); }
bool is_span(vm::Type* type) { return type->is(Known::span) || type->is(Known::read_only_span); }
/// Whether a scalar of its kind stands for this type, so that a box of it can be unwrapped without loss.
bool is_natural_scalar(vm::Type* type) { return type->is_primitive() && !is_native_integer(type); }

std::byte* value_in(vm::Type* nullable, const void* address) {
    return static_cast<std::byte*>(const_cast<void*>(address)) + nullable->instance_fields()[1]->offset();
}

vm::Object* object_in(vm::Thread& thread, const kiln_value& value) {
    return Access::unwrap(thread, object_at(value.as.object));
}

/// The type that a value has when nothing asks for another.
vm::Type* natural_type(types::Loader& loader, kiln_kind kind) {
    if (kind == KILN_KIND_STRING) return loader.known(Known::string);
    if (is_bytes(kind)) return loader.vector_of(loader.known(Known::u8));
    if (kind == KILN_KIND_POINTER) return loader.known(Known::native_int);
    return loader.primitive(static_cast<ElementType>(kind - KILN_KIND_BOOL + uint8_t(ElementType::boolean)));
}

/// Replaces an empty handle by null, and a boxed number by the number if `type` wants one.
kiln_value simplified(vm::Thread& thread, const kiln_value& value, vm::Type* type) {
    check_value(value);
    if (value.kind != KILN_KIND_OBJECT) return value;
    vm::Object* object = object_in(thread, value);
    if (object == nullptr) return {};
    if (!object->type->is_primitive() || !is_scalar(api::kind_of(type))) return value;
    return scalar_at(api::kind_of(object->type), object->data());
}

Cost cost_of_cast(vm::Type* from, vm::Type* to) {
    if (from == to) return 0;
    if (to->is_value_type() || !types::can_cast(from, to)) return no_match;
    if (to->is(Known::object)) return to_object;
    Cost cost = to_base;
    for (; from != nullptr && from != to; from = from->parent()) ++cost;
    return cost;
}

Cost cost_of_number(const kiln_value& value, vm::Type* type) {
    if (value.kind == KILN_KIND_POINTER && is_native_integer(type)) return 1;
    const kiln_kind to = api::kind_of(type);
    uint64_t bits = 0;
    if (!convert_scalar(value, to, bits)) return no_match;
    if (type->is_enum()) return is_integer(value.kind) ? to_enum : no_match;
    if (value.kind == to) return is_native_integer(type);
    const size_t from_size = scalar_size(value.kind), to_size = scalar_size(to);
    const Cost rank = !is_signed(to) + is_native_integer(type);
    if (is_integer(value.kind) != is_integer(to) || is_floating(value.kind) != is_floating(to)) {
        return to_other_number + (is_floating(to) ? 0 : 8) + (8 - to_size) + rank;
    }
    return to_size > from_size ? to_wider + to_size + rank - 2 : to_narrower + (8 - to_size) + rank;
}

Cost cost_of_elements(const kiln_value& value, vm::Type* element) {
    const size_t size = value.as.bytes.size;
    if (!is_plain(element) || size % element->size() != 0 || size / element->size() > vm::Array::max_length) {
        return no_match;
    }
    return element->is(Known::u8) ? 0 : to_narrower;
}

Cost cost_of_span(vm::Thread& thread, const kiln_value& value, vm::Type* type) {
    vm::Type* element = type->arguments()[0];
    const bool is_writable = type->is(Known::span);
    switch (value.kind) {
    case KILN_KIND_NULL: return to_span;
    case KILN_KIND_BYTES: return is_writable ? no_match : cost_of_elements(value, element);
    case KILN_KIND_BUFFER: return !is_writable + cost_of_elements(value, element);
    case KILN_KIND_STRING:
        if (is_writable || (!element->is(Known::char_) && !element->is(Known::u8))) return no_match;
        return element->is(Known::char_) ? to_span : to_span + 1 + cost_of_elements(value, element);
    case KILN_KIND_OBJECT: {
        vm::Type* array = object_in(thread, value)->type;
        return array->is_vector() && array->element() == element ? to_span + is_writable : no_match;
    }
    default: return no_match;
    }
}

Cost cost_of_simple(vm::Thread& thread, const kiln_value& value, vm::Type* type) {
    if (value.kind == KILN_KIND_REFERENCE || type->is_byref() || type->is_void() || type->is_open()) return no_match;
    if (is_span(type)) return cost_of_span(thread, value, type);
    if (value.kind == KILN_KIND_NULL) {
        if (type->is_value_type() && !type->is_nullable()) return no_match;
        return type->is(Known::string) ? 0 : type->is(Known::object) ? 2 : 1;
    }
    if (type->is_nullable()) return 1 + cost_of_simple(thread, value, type->arguments()[0]);
    if (value.kind == KILN_KIND_OBJECT) return cost_of_cast(object_in(thread, value)->type, type);
    if (is_scalar(api::kind_of(type))) return cost_of_number(value, type);
    if (is_bytes(value.kind) && type->is_vector()) return 2 + cost_of_elements(value, type->element());
    if (is_bytes(value.kind) && type->is_struct()) {
        return is_plain(type) && type->size() == value.as.bytes.size ? to_wider : no_match;
    }
    return cost_of_cast(natural_type(type->loader(), value.kind), type);
}

void store_span(vm::Thread& thread, const kiln_value& value, vm::Type* element, types::Span<void>& to) {
    if (value.kind == KILN_KIND_OBJECT) {
        auto* array = static_cast<vm::Array*>(object_in(thread, value));
        to = {vm::elements_of(array), static_cast<int32_t>(array->length)};
    } else if (value.kind == KILN_KIND_STRING && element->is(Known::char_)) {
        vm::String* text = vm::new_string(thread, text_of(value));
        to = {text->chars(), static_cast<int32_t>(text->length)};
    } else {
        to = {value.as.buffer.data, static_cast<int32_t>(value.as.buffer.size / element->size())};
    }
}

vm::Object* reference_to(vm::Thread& thread, const kiln_value& value, vm::Type* type) {
    if (value.kind == KILN_KIND_OBJECT) return object_in(thread, value);
    if (value.kind == KILN_KIND_STRING) return vm::new_string(thread, text_of(value));
    if (is_bytes(value.kind)) {
        vm::Type* element = type->is_vector() ? type->element() : type->loader().known(Known::u8);
        const std::string_view bytes = text_of(value);
        vm::Array* array = vm::new_vector(thread, element, static_cast<int64_t>(bytes.size() / element->size()));
        bytes.copy(array->elements<char>(), bytes.size());
        return array;
    }
    const uint64_t bits = bits_of(value);
    return vm::box(thread, natural_type(type->loader(), value.kind), &bits);
}

void store_simple(vm::Thread& thread, const kiln_value& value, vm::Type* type, void* to) {
    if (value.kind == KILN_KIND_NULL) return;
    if (is_span(type)) return store_span(thread, value, type->arguments()[0], *static_cast<types::Span<void>*>(to));
    if (type->is_nullable()) {
        *static_cast<bool*>(to) = true;
        store_simple(thread, value, type->arguments()[0], value_in(type, to));
    } else if (type->is_reference()) {
        *static_cast<vm::Object**>(to) = reference_to(thread, value, type);
    } else if (value.kind == KILN_KIND_OBJECT) {
        vm::copy_value(thread, type, to, object_in(thread, value)->data());
    } else if (is_bytes(value.kind)) {
        std::memcpy(to, value.as.bytes.data, type->size());
    } else {
        uint64_t bits = bits_of(value);
        if (value.kind != KILN_KIND_POINTER) convert_scalar(value, api::kind_of(type), bits);
        std::memcpy(to, &bits, type->size());
    }
}

/// Converts the value into memory on the stack, and passes its address to `use`.
template <class Use>
void with_converted(vm::Thread& thread, const kiln_value& value, vm::Type* type, Use use) {
    if (type->size() > largest_dynamic_value) fail("a {} is too large to convert", full_name(type));
    void* converted = std::memset(__builtin_alloca(type->size()), 0, type->size());
    if (!try_store(thread, value, type, converted)) {
        fail("{} cannot be converted to {}", describe(value), full_name(type));
    }
    use(converted);
}

Value load_span(vm::Type* type, const void* from) {
    const auto span = load_unaligned<types::Span<void>>(from);
    vm::Type* element = type->arguments()[0];
    const auto length = static_cast<size_t>(span.length);
    if (type->is(Known::read_only_span) && element->is(Known::char_)) {
        return unicode::to_utf8({static_cast<const char16_t*>(span.items), length});
    }
    return Value::bytes({static_cast<const std::byte*>(span.items), length * element->size()});
}

Value value_of(vm::Thread& thread, vm::Object* object) {
    if (object == nullptr) return {};
    if (object->type->is(Known::string)) return vm::to_utf8(static_cast<vm::String*>(object));
    if (is_natural_scalar(object->type)) return Value::adopt(scalar_at(api::kind_of(object->type), object->data()));
    return Access::wrap(thread, object);
}

}  // namespace

void check_value(const kiln_value& value) {
    if (value.kind > KILN_KIND_REFERENCE) fail("{} is not a kind of value", value.kind);
    const bool has_data = value.kind == KILN_KIND_STRING || is_bytes(value.kind);
    if (has_data && value.as.bytes.data == nullptr && value.as.bytes.size != 0) {
        fail("a value of {} bytes has NULL for its data", value.as.bytes.size);
    }
    if (has_data && value.as.bytes.size > PTRDIFF_MAX) fail("a value cannot have {} bytes", value.as.bytes.size);
    if (value.kind == KILN_KIND_REFERENCE && value.as.reference == nullptr) fail("a reference value is NULL");
}

std::string describe(const kiln_value& value) {
    check_value(value);
    if (is_scalar(value.kind)) return fmt::format("the {} {}", kind_name(value.kind), scalar_text(value));
    if (value.kind == KILN_KIND_BYTES) return fmt::format("{} read-only bytes", value.as.bytes.size);
    if (value.kind == KILN_KIND_BUFFER) return fmt::format("{} bytes", value.as.bytes.size);
    if (value.kind == KILN_KIND_STRING || value.kind == KILN_KIND_REFERENCE) {
        return fmt::format("a {}", kind_name(value.kind));
    }
    if (value.kind == KILN_KIND_NULL || value.as.object == nullptr) return "null";
    return "a " + object_at(value.as.object).type().name();
}

kiln_kind kind_of(vm::Type* type) {
    if (type->is_void()) return KILN_KIND_NULL;
    if (is_address(type)) return KILN_KIND_POINTER;
    if (type->is(Known::string)) return KILN_KIND_STRING;
    if (type->is_nullable()) return kind_of(type->arguments()[0]);
    if (type->is(Known::span)) return KILN_KIND_BYTES;
    if (type->is(Known::read_only_span)) {
        return type->arguments()[0]->is(Known::char_) ? KILN_KIND_STRING : KILN_KIND_BYTES;
    }
    return kind_of(type->storage());
}

bool is_plain(vm::Type* type) {
    if (type->is_open() || type->is_void()) return false;
    if (!type->is_struct()) return is_scalar(kind_of(type));
    return !type->contains_references() && !type->value_layout().has_auto_layout && !type->is_byref_like() &&
           !type->is_nullable();
}

Cost cost_of(vm::Thread& thread, const kiln_value& value, vm::Type* type) {
    return cost_of_simple(thread, simplified(thread, value, type), type);
}

bool try_store(vm::Thread& thread, const kiln_value& value, vm::Type* type, void* to) {
    const kiln_value simple = simplified(thread, value, type);
    if (cost_of_simple(thread, simple, type) >= no_match) return false;
    store_simple(thread, simple, type, to);
    return true;
}

void assign(vm::Thread& thread, const kiln_value& value, vm::Type* type, void* to) {
    with_converted(thread, value, type, [&](const void* converted) { vm::copy_value(thread, type, to, converted); });
}

vm::Object* box_value(vm::Thread& thread, const kiln_value& value, vm::Type* type) {
    if (type->is_open() || type->is_void() || is_address(type) || type->is_byref_like()) {
        fail("a {} cannot be an object", full_name(type));
    }
    vm::Object* object = nullptr;
    with_converted(thread, value, type, [&](const void* converted) { object = vm::box(thread, type, converted); });
    return object;
}

void check_loadable(vm::Type* type) {
    if (type->is_byref()) return check_loadable(type->element());
    if (is_span(type) ? !is_plain(type->arguments()[0]) : type->is_byref_like()) {
        fail("a {} cannot be given to the host as a dynamic value", full_name(type));
    }
}

Value load(vm::Thread& thread, vm::Type* type, const void* from) {
    if (type->is_void()) return {};
    if (type->is_reference()) return value_of(thread, load_unaligned<vm::Object*>(from));
    if (type->is_byref()) {
        const auto* target = load_unaligned<const void*>(from);
        return target != nullptr ? load(thread, type->element(), target) : Value();
    }
    if (type->is_nullable()) {
        return load_unaligned<uint8_t>(from) != 0 ? load(thread, type->arguments()[0], value_in(type, from)) : Value();
    }
    if (!type->is_struct()) return Value::adopt(scalar_at(kind_of(type), from));
    check_loadable(type);
    if (is_span(type)) return load_span(type, from);
    return Access::wrap(thread, vm::box(thread, type, from));
}

Value constant_value(const metadata::Image& image, metadata::Token constant) {
    const auto row = image.constant(constant);
    const auto type = static_cast<ElementType>(row.type());
    const metadata::Bytes bytes = row.value();
    if (type == ElementType::string) {
        std::u16string text(bytes.size() / 2, 0);
        std::copy_n(bytes.data(), text.size() * 2, reinterpret_cast<uint8_t*>(text.data()));
        return unicode::to_utf8(text);
    }
    const kiln_kind kind = kind_of(type);
    if (!is_scalar(kind)) return {};
    if (bytes.size() < scalar_size(kind)) image.fail("a constant is too short for its type");
    return Value::adopt(scalar_at(kind, bytes.data()));
}

}  // namespace kiln::api
