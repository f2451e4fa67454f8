#include "vm/interop/converter.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "os/foreign_data.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/interop/custom_marshalers.hpp"
#include "vm/interop/interop.hpp"
#include "vm/interop/native_text.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;

constexpr char16_t replacement_character = 0xFFFD;

namespace {

using Decimal = std::array<uint64_t, 2>;

const std::byte* at(const void* start, size_t offset) { return static_cast<const std::byte*>(start) + offset; }
std::byte* at(void* start, size_t offset) { return static_cast<std::byte*>(start) + offset; }

template <class T>
T struct_field(Type* type, const void* value, CoreField field) {
    return load_unaligned<T>(at(value, offset_in(type, field)));
}

std::u16string_view characters_of(Array* array) {
    return {reinterpret_cast<const char16_t*>(elements_of(array)), array->length};
}

void* offset_into_array(Type* array_with_offset, const void* value) {
    auto* array = struct_field<Array*>(array_with_offset, value, CoreField::array_with_offset_array);
    return array != nullptr ? elements_of(array) +
                                  struct_field<int32_t>(array_with_offset, value, CoreField::array_with_offset_offset)
                            : nullptr;
}

}  // namespace

void*& handle_value(const Conversion& conversion, Object* handle) {
    const bool is_safe = conversion.kind == Kind::safe_handle;
    return field_of<void*>(handle, is_safe ? CoreField::safe_handle_value : CoreField::critical_handle_value);
}

void* Converter::allocate_for(const Conversion& conversion, Object* object) {
    if (object == nullptr) return nullptr;
    if (conversion.kind == Kind::text_buffer) return new_builder_buffer(thread_, object, conversion.format);
    size_t count = conversion.kind == Kind::array ? static_cast<Array*>(object)->length : 1;
    return allocate_foreign(conversion.element->kind == Kind::narrow_char ? max_narrow_size(count)
                                                                          : count * conversion.element->size);
}

void Converter::elements_to_native(const Conversion& conversion, Array* array, void* memory) {
    const Conversion& element = *conversion.element;
    const size_t length = conversion.kind == Kind::inline_array ? conversion.length : array->length;
    const std::byte* items = elements_of(array);
    if (element.is_copy()) {
        std::memcpy(memory, items, length * element.size);
    } else if (element.kind == Kind::narrow_char) {
        // Convert the characters as one string, truncated to fit the buffer.
        to_ansi(characters_of(array).substr(0, length)).copy(static_cast<char*>(memory), length);
    } else {
        Converter without_leases(thread_);  // .NET refuses a SafeHandle within an array
        for (size_t i = 0; i < length; ++i) {
            without_leases.to_native(element, items + i * element.type->size(), at(memory, i * element.size));
        }
    }
}

void Converter::elements_to_managed(const Conversion& element, const void* memory, Array* array) {
    const size_t length = array->length;
    std::byte* items = elements_of(array);
    if (element.is_copy()) {
        std::memcpy(items, memory, length * element.size);
    } else if (element.kind == Kind::narrow_char) {
        read_ansi_characters({static_cast<const char*>(memory), length}, reinterpret_cast<char16_t*>(items));
    } else {
        for (size_t i = 0; i < length; ++i) {
            to_managed(element, at(memory, i * element.size), items + i * element.type->size());
        }
    }
}

void Converter::contents_to_native(const Conversion& conversion, Object* object, void* memory) {
    if (conversion.kind == Kind::text_buffer) return write_builder(thread_, object, memory, conversion.format);
    if (conversion.type->is_array()) return elements_to_native(conversion, static_cast<Array*>(object), memory);
    to_native(*conversion.element, object->data(), memory);
}

void Converter::contents_to_managed(const Conversion& conversion, const void* memory, Object* object) {
    if (conversion.kind == Kind::text_buffer) return read_builder(thread_, memory, object, conversion.format);
    if (conversion.type->is_array())
        return elements_to_managed(*conversion.element, memory, static_cast<Array*>(object));
    to_managed(*conversion.element, memory, object->data());
}

void* Converter::pass_handle(const Conversion& conversion, Object* handle) {
    if (conversion.kind == Kind::safe_handle) {
        return call<void*>(thread_, corelib_method(thread_.runtime, CoreMethod::handle_marshaler_to_native), handle,
                           leases_);
    }
    if (handle == nullptr) raise(thread_, "System.NullReferenceException");
    return handle_value(conversion, handle);
}

void Converter::reference_to_native(const Conversion& conversion, Object* object, void* native) {
    if (conversion.is_handle()) return store_unaligned(native, pass_handle(conversion, object));
    if (object == nullptr) return;
    switch (conversion.kind) {
    case Kind::text: return store_unaligned(native, new_text(static_cast<String*>(object)->view(), conversion.format));
    case Kind::custom: return store_unaligned(native, custom_to_native(thread_, conversion, object));
    case Kind::inline_text:
        return write_inline_text(thread_, static_cast<String*>(object)->view(), native, conversion.length,
                                 conversion.format);
    case Kind::delegate:
        return store_unaligned(native, function_pointer_for(thread_, static_cast<types::Delegate*>(object)));
    case Kind::inline_array:
        if (static_cast<Array*>(object)->length < conversion.length) {
            raise(thread_, "System.ArgumentException", "An embedded array is shorter than the SizeConst of its field.");
        }
        [[fallthrough]];
    case Kind::inline_object: return contents_to_native(conversion, object, native);
    default:
        store_unaligned(native, allocate_for(conversion, object));
        if (conversion.kind == Kind::array && conversion.element->kind == Kind::narrow_char) {
            // There is room for all.
            write_narrow(characters_of(static_cast<Array*>(object)), load_unaligned<char*>(native), TextFormat::ansi);
        } else {
            contents_to_native(conversion, object, load_unaligned<void*>(native));
        }
    }
}

void Converter::to_native(const Conversion& conversion, const void* managed, void* native) {
    switch (conversion.kind) {
    case Kind::copy: std::memcpy(native, managed, conversion.size); return;
    case Kind::boolean: {
        const int32_t truth = load_unaligned<uint8_t>(managed) != 0;
        std::memcpy(native, &truth, conversion.size);
        return;
    }
    case Kind::narrow_char: {
        const auto unit = load_unaligned<char16_t>(managed);
        return store_unaligned(native, to_ansi({&unit, 1})[0]);
    }
    case Kind::date:
        return store_unaligned(
            native, call<double>(thread_, corelib_method(thread_.runtime, CoreMethod::date_marshaler_to_native),
                                 load_unaligned<uint64_t>(managed)));
    case Kind::currency:
        return store_unaligned(native, call<int64_t>(thread_, conversion.type->get_method("ToOACurrency"),
                                                     load_unaligned<Decimal>(managed)));
    case Kind::address: return store_unaligned(native, managed);
    case Kind::array_with_offset: return store_unaligned(native, offset_into_array(conversion.type, managed));
    case Kind::handle_ref:
        return store_unaligned(native, struct_field<void*>(conversion.type, managed, CoreField::handle_ref_handle));
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields) {
            if (field.is_alias) continue;
            to_native(*field.conversion, at(managed, field.managed_offset), at(native, field.native_offset));
        }
        return;
    default: reference_to_native(conversion, load_unaligned<Object*>(managed), native);
    }
}

void Converter::hand_over(const Conversion& conversion, const void* managed, void* native) {
    std::memset(native, 0, conversion.size);
    try {
        to_native(conversion, managed, native);
    } catch (...) {
        release(conversion, native, array_length_at(conversion, managed));
        throw;
    }
}

Object* Converter::new_handle(Type* type) {
    initialize_class(thread_, type);
    Object* handle = new_object(thread_, type);
    call(thread_, type->default_constructor(), handle);
    return handle;
}

Object* Converter::new_empty(const Conversion& conversion, size_t length) {
    Type* type = conversion.type;
    if (conversion.kind == Kind::text_buffer) return new_builder(thread_, type, nullptr, conversion.format);
    if (type->is_vector()) return new_vector(thread_, type->element(), static_cast<int64_t>(length));
    if (type->is_array()) {
        std::vector<int32_t> lengths(type->rank(), 1);  // native code knows no dimensions
        lengths.back() = static_cast<int32_t>(length);
        return new_array(thread_, type, lengths);
    }
    if (type->is_abstract()) {
        raise(thread_, "System.MemberAccessException",
              fmt::format("Cannot create an instance of the abstract class {}.", types::full_name(type)));
    }
    if (!type->is_before_field_init()) initialize_class(thread_, type);
    return new_object(thread_, type);
}

Object* Converter::reference_from(const Conversion& conversion, const void* native, size_t length) {
    if (conversion.kind == Kind::inline_text)
        return read_inline_text(thread_, native, conversion.length, conversion.format);
    void* pointer = load_unaligned<void*>(native);
    if (pointer == nullptr) return nullptr;
    if (conversion.kind == Kind::custom) return custom_to_managed(thread_, conversion, pointer);
    if (conversion.kind == Kind::delegate) return delegate_for(thread_, conversion.type, pointer);
    if (conversion.kind == Kind::text) return read_text(thread_, pointer, conversion.format);
    Object* object = conversion.kind == Kind::text_buffer
                         ? new_builder(thread_, conversion.type, pointer, conversion.format)
                         : new_empty(conversion, length);
    contents_to_managed(conversion, pointer, object);
    return object;
}

void Converter::to_managed(const Conversion& conversion, const void* native, void* managed, size_t length) {
    switch (conversion.kind) {
    case Kind::copy: std::memcpy(managed, native, conversion.size); return;
    case Kind::boolean:
        return store_unaligned(
            managed, (conversion.size == 1 ? load_unaligned<int8_t>(native) : load_unaligned<int32_t>(native)) != 0);
    case Kind::narrow_char: {
        const auto byte = load_unaligned<uint8_t>(native);
        return store_unaligned(managed, byte < 0x80 ? char16_t{byte} : replacement_character);
    }
    case Kind::date:
        return store_unaligned(
            managed, call<int64_t>(thread_, corelib_method(thread_.runtime, CoreMethod::date_marshaler_to_managed),
                                   load_unaligned<double>(native)));
    case Kind::currency:
        return store_unaligned(managed, call<Decimal>(thread_, conversion.type->get_method("FromOACurrency"),
                                                      load_unaligned<int64_t>(native)));
    case Kind::address: {
        const auto* value = load_unaligned<const void*>(native);
        const size_t size = conversion.type->size();
        value != nullptr ? std::memmove(managed, value, size) : std::memset(managed, 0, size);
        return;
    }
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields) {
            to_managed(*field.conversion, at(native, field.native_offset), at(managed, field.managed_offset));
        }
        return;
    case Kind::safe_handle:
    case Kind::critical_handle: {
        auto* handle = load_unaligned<Object*>(managed);
        if (handle == nullptr || handle_value(conversion, handle) != load_unaligned<void*>(native)) {
            raise(thread_, "System.NotSupportedException", "Native code cannot create or change a handle in a field.");
        }
        return;
    }
    case Kind::inline_array:
    case Kind::inline_object: {
        Object* object = new_empty(conversion, conversion.length);
        store_reference(thread_, managed, object);
        return contents_to_managed(conversion, native, object);
    }
    default: store_reference(thread_, managed, reference_from(conversion, native, length));
    }
}

void Converter::release_contents(const Conversion& conversion, void* memory, size_t length) noexcept {
    if (conversion.kind == Kind::text_buffer) return;
    const Conversion& element = *conversion.element;
    if (element.kind != Kind::fields && element.kind != Kind::text) return;
    for (size_t i = 0; i < (conversion.type->is_array() ? length : 1); ++i)
        release(element, at(memory, i * element.size));
}

void Converter::release(const Conversion& conversion, void* native, size_t length) noexcept {
    switch (conversion.kind) {
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields)
            release(*field.conversion, at(native, field.native_offset));
        return;
    case Kind::inline_object:
    case Kind::inline_array: return release_contents(conversion, native, conversion.length);
    case Kind::text:
        free_text(load_unaligned<void*>(native), conversion.format);
        return store_unaligned<void*>(native, nullptr);
    case Kind::text_buffer:
    case Kind::array:
    case Kind::object:
        if (void* memory = load_unaligned<void*>(native)) {
            release_contents(conversion, memory, length);
            free_foreign(memory);
        }
        return store_unaligned<void*>(native, nullptr);
    default: return;
    }
}

}  // namespace kiln::vm::marshal
