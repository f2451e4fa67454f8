#include "vm/marshal/converter.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/names.hpp"
#include "vm/exceptions.hpp"
#include "vm/interop.hpp"
#include "vm/invoke.hpp"
#include "vm/objects.hpp"
#include "vm/thread.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;

namespace {

constexpr char16_t replacement_character = 0xFFFD;

const std::byte* at(const void* start, size_t offset) { return static_cast<const std::byte*>(start) + offset; }
std::byte* at(void* start, size_t offset) { return static_cast<std::byte*>(start) + offset; }

void* allocate_zeroed(size_t size) {
    void* memory = std::calloc(std::max<size_t>(size, 1), 1);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

size_t text_size(size_t length, bool is_wide) { return is_wide ? 2 * (length + 1) : max_utf8_size(length); }

void write_text(std::u16string_view text, void* to, size_t size, bool is_wide) {
    if (!is_wide) return write_utf8(text, static_cast<char*>(to), size);
    size_t bytes = std::min(2 * text.size(), size - 2);
    std::memcpy(to, text.data(), bytes);
    store_unaligned(at(to, bytes), u'\0');
}

Method* helper(Thread& thread, std::string_view type, std::string_view name) {
    return thread.runtime.loader().corelib_type("System.StubHelpers", type)->get_method(name);
}

void release_each(const Conversion& element, void* items, size_t length) {
    if (element.is_copy()) return;
    for (size_t i = 0; i < length; ++i) Converter::release(element, at(items, i * element.size));
}

}  // namespace

void write_utf8(std::u16string_view text, char* to, size_t size) {
    size_t done = 0;
    for (size_t end = std::min(text.size(), size - 1); done < end && text[done] < 0x80; ++done) {
        to[done] = static_cast<char>(text[done]);
    }
    if (done < text.size()) {
        std::string rest = unicode::to_utf8(text.substr(done));
        size_t fitting = std::min(rest.size(), size - 1 - done);
        while ((rest[fitting] & 0xC0) == 0x80) --fitting;
        done += rest.copy(to + done, fitting);
    }
    to[done] = '\0';
}

void*& handle_value(const Conversion& conversion, Object* handle) {
    std::string_view base = conversion.kind == Kind::safe_handle ? "SafeHandle" : "CriticalHandle";
    Type* declaring = handle->type->loader().corelib_type("System.Runtime.InteropServices", base);
    return handle->at<void*>(declaring->get_field("handle")->offset());
}

void* Converter::new_text(std::u16string_view text, bool is_wide) {
    size_t size = text_size(text.size(), is_wide);
    void* memory = allocate_zeroed(size);
    write_text(text, memory, size, is_wide);
    return memory;
}

/// Up to a NUL, or `limit` units.
String* Converter::read_text(const void* characters, size_t limit, bool is_wide) {
    if (!is_wide) {
        const auto* bytes = static_cast<const char*>(characters);
        return new_string(thread_, std::string_view(bytes, strnlen(bytes, limit)));
    }
    size_t length = 0;
    while (length < limit && load_unaligned<char16_t>(at(characters, 2 * length)) != 0) ++length;
    String* string = new_string(thread_, length);
    std::memcpy(string->chars(), characters, 2 * length);
    return string;
}

size_t Converter::capacity_of(Object* builder) {
    return static_cast<size_t>(call<int32_t>(thread_, builder->type->get_method("get_Capacity"), builder));
}

void* Converter::allocate_for(const Conversion& conversion, Object* object) {
    if (object == nullptr) return nullptr;
    if (conversion.kind == Kind::text_buffer)
        return allocate_zeroed(text_size(capacity_of(object) + 1, conversion.is_wide));
    size_t count = conversion.kind == Kind::array ? static_cast<Array*>(object)->length : 1;
    return allocate_zeroed(count * conversion.element->size);
}

void Converter::contents_to_native(const Conversion& conversion, Object* object, void* memory) {
    if (conversion.kind == Kind::text_buffer) {
        std::u16string_view text = call<String*>(thread_, object->type->get_method("ToString", 0), object)->view();
        return write_text(text, memory, text_size(text.size(), conversion.is_wide), conversion.is_wide);
    }
    const Conversion& element = *conversion.element;
    if (!conversion.type->is_array()) return to_native(element, object->data(), memory);
    auto* array = static_cast<Array*>(object);
    size_t length = conversion.kind == Kind::inline_array ? conversion.length : array->length;
    for (size_t i = 0; i < length; ++i) {
        to_native(element, elements_of(array) + i * element.type->size(), at(memory, i * element.size));
    }
}

void Converter::contents_to_managed(const Conversion& conversion, const void* memory, Object* object) {
    if (conversion.kind == Kind::text_buffer) {
        size_t capacity = capacity_of(object);
        String* text =
            read_text(memory, conversion.is_wide ? capacity + 1 : max_utf8_size(capacity), conversion.is_wide);
        call(thread_, object->type->get_method("Clear"), object);
        return call(thread_, object->type->find_method("Append", {&text->type, 1}), object, text);
    }
    const Conversion& element = *conversion.element;
    if (!conversion.type->is_array()) return to_managed(element, memory, object->data());
    auto* array = static_cast<Array*>(object);
    for (size_t i = 0; i < array->length; ++i) {
        to_managed(element, at(memory, i * element.size), elements_of(array) + i * element.type->size());
    }
}

void Converter::inline_to_native(const Conversion& conversion, Object* object, void* native) {
    std::memset(native, 0, conversion.size);
    if (object == nullptr) return;
    if (conversion.kind == Kind::inline_text) {
        return write_text(static_cast<String*>(object)->view(), native, conversion.size, conversion.is_wide);
    }
    if (conversion.kind == Kind::inline_array && static_cast<Array*>(object)->length < conversion.length) {
        raise(thread_, "System.ArgumentException", "An embedded array is shorter than the SizeConst of its field.");
    }
    contents_to_native(conversion, object, native);
}

void* Converter::lease_handle(const Conversion& conversion, Object* handle) {
    if (handle == nullptr) raise(thread_, "System.ArgumentNullException", "SafeHandle cannot be null.");
    if (conversion.kind == Kind::critical_handle || leases_ == nullptr) return handle_value(conversion, handle);
    return call<void*>(thread_, helper(thread_, "StubHelpers", "AddToCleanupList"), leases_, handle);
}

void Converter::to_native(const Conversion& conversion, const void* managed, void* native) {
    auto object = [&] { return load_unaligned<Object*>(managed); };
    switch (conversion.kind) {
    case Kind::copy: std::memcpy(native, managed, conversion.size); return;
    case Kind::boolean: {
        const int32_t truth = load_unaligned<uint8_t>(managed) != 0;
        std::memcpy(native, &truth, conversion.size);
        return;
    }
    case Kind::narrow_char: {
        const auto unit = load_unaligned<char16_t>(managed);
        return store_unaligned(native, unicode::to_utf8({&unit, 1})[0]);
    }
    case Kind::date:
        return store_unaligned(native, call<double>(thread_, helper(thread_, "DateMarshaler", "ConvertToNative"),
                                                    load_unaligned<uint64_t>(managed)));
    case Kind::text:
        if (object() == nullptr) return store_unaligned<void*>(native, nullptr);
        return store_unaligned(native, new_text(static_cast<String*>(object())->view(), conversion.is_wide));
    case Kind::text_buffer:
    case Kind::array:
    case Kind::object:
        store_unaligned(native, allocate_for(conversion, object()));
        if (object() != nullptr) contents_to_native(conversion, object(), load_unaligned<void*>(native));
        return;
    case Kind::inline_text:
    case Kind::inline_array:
    case Kind::inline_object: return inline_to_native(conversion, object(), native);
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields) {
            to_native(*field.conversion, at(managed, field.managed_offset), at(native, field.native_offset));
        }
        return;
    case Kind::delegate:
        return store_unaligned(native, function_pointer_for(thread_, static_cast<types::Delegate*>(object())));
    case Kind::safe_handle:
    case Kind::critical_handle: return store_unaligned(native, lease_handle(conversion, object()));
    case Kind::handle_ref:
        std::memcpy(native, at(managed, conversion.type->get_field("_handle")->offset()), sizeof(void*));
    }
}

Object* Converter::new_handle(Type* type) {
    Method* constructor = type->default_constructor();
    if (type->is_abstract() || constructor == nullptr) {
        fail<types::MissingMethodError>("{} needs a parameterless constructor to be returned from native code.",
                                        types::full_name(type));
    }
    Object* handle = new_object(thread_, type);
    call(thread_, constructor, handle);
    return handle;
}

Object* Converter::new_from(const Conversion& conversion, const void* memory, size_t length) {
    Object* object = conversion.type->is_array()
                         ? new_vector(thread_, conversion.type->element(), static_cast<int64_t>(length))
                         : new_object(thread_, conversion.type);
    contents_to_managed(conversion, memory, object);
    return object;
}

Object* Converter::reference_from(const Conversion& conversion, const void* native, size_t length) {
    if (conversion.kind == Kind::inline_text) return read_text(native, conversion.length, conversion.is_wide);
    if (conversion.kind == Kind::inline_array || conversion.kind == Kind::inline_object) {
        return new_from(conversion, native, conversion.length);
    }
    void* pointer = load_unaligned<void*>(native);
    if (pointer == nullptr) return nullptr;
    if (conversion.kind == Kind::delegate) return delegate_for(thread_, conversion.type, pointer);
    if (conversion.kind == Kind::object || conversion.kind == Kind::array) return new_from(conversion, pointer, length);
    String* text = read_text(pointer, String::max_length, conversion.is_wide);
    if (conversion.kind == Kind::text) return text;
    Object* builder = new_object(thread_, conversion.type);
    call(thread_, conversion.type->find_method(".ctor", {&text->type, 1}), builder, text);
    return builder;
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
        return store_unaligned(managed, call<int64_t>(thread_, helper(thread_, "DateMarshaler", "ConvertToManaged"),
                                                      load_unaligned<double>(native)));
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields) {
            to_managed(*field.conversion, at(native, field.native_offset), at(managed, field.managed_offset));
        }
        return;
    case Kind::safe_handle:
    case Kind::critical_handle: {
        auto* handle = load_unaligned<Object*>(managed);
        if (handle == nullptr || handle_value(conversion, handle) != load_unaligned<void*>(native)) {
            raise(thread_, "System.NotSupportedException", "Native code cannot create or change a handle here.");
        }
        return;
    }
    case Kind::handle_ref: raise(thread_, "System.NotSupportedException", "Native code cannot create a HandleRef.");
    default: store_reference(thread_, managed, reference_from(conversion, native, length));
    }
}

void Converter::release(const Conversion& conversion, void* native, size_t length) noexcept {
    switch (conversion.kind) {
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields)
            release(*field.conversion, at(native, field.native_offset));
        return;
    case Kind::inline_object: return release(*conversion.element, native);
    case Kind::inline_array: return release_each(*conversion.element, native, conversion.length);
    case Kind::text:
    case Kind::text_buffer:
    case Kind::array:
    case Kind::object: {
        void* memory = load_unaligned<void*>(native);
        if (memory != nullptr && conversion.element != nullptr) {
            release_each(*conversion.element, memory, conversion.kind == Kind::array ? length : 1);
        }
        std::free(memory);
        return store_unaligned<void*>(native, nullptr);
    }
    default: return;
    }
}

}  // namespace kiln::vm::marshal
