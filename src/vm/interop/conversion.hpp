#pragma once

// How a managed value becomes a native one, by the rules of .NET's built-in marshalling, without COM.

#include "abi/signature.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm::marshal {

/// A type that cannot be marshalled as declared. Becomes a `MarshalDirectiveException`.
class Unmarshallable : public Error {
public:
    using Error::Error;
};

struct Conversion;

struct FieldConversion {
    Field* field;
    const Conversion* conversion;
    uint32_t managed_offset;  ///< within the value, or within the object's data
    uint32_t native_offset;
    bool is_alias = false;  ///< another field of a union is the same reference, and converts it
};

enum class TextFormat : uint8_t {
    ansi,  ///< see `to_ansi`; even where that is UTF-8, a `StringBuilder` grows differently
    utf8,
    utf16,
    bstr,  ///< UTF-16, after its length in bytes
    ansi_bstr,
};

/// An `ICustomMarshaler`, as a `MarshalAs` names it.
struct CustomMarshaler {
    std::string_view class_name, cookie;
    Type* declarer;              ///< in whose assembly the name is looked up first
    Object* instance = nullptr;  ///< found on first use
};

/// How one value is marshalled. Lives as long as what declares it.
struct Conversion {
    enum class Kind : uint8_t {
        copy,  ///< the same bytes on both sides: "blittable"
        boolean,
        narrow_char,
        date,
        currency,
        address,      ///< a pointer to the managed value: `LPStruct`
        text,         ///< a pointer to characters
        inline_text,  ///< `length` characters in place
        text_buffer,  ///< a `StringBuilder`
        array,        ///< a pointer to elements
        inline_array,
        array_with_offset,
        fields,         ///< a struct, or the data of a class with a layout
        object,         ///< a pointer to such a class's `element`
        inline_object,  ///< the same in place
        delegate,
        safe_handle,
        critical_handle,
        handle_ref,
        custom,
        refused,  ///< a field that cannot be marshalled; it takes one byte
    };
    static constexpr uint32_t no_parameter = UINT32_MAX;

    Kind kind;
    Type* type;
    uint32_t size = sizeof(void*);  ///< of the native value
    uint32_t alignment = alignof(void*);
    TextFormat format = TextFormat::ansi;
    /// An array from native code has `length` elements, plus the value of `length_parameter`.
    uint32_t length = 0;
    uint32_t length_parameter = no_parameter;
    const Conversion* element = nullptr;
    std::span<const FieldConversion> fields;
    /// Why a field, at any depth, is `refused`. Such a type may have a size, but cannot be converted.
    std::string_view refusal;
    CustomMarshaler* custom = nullptr;

    bool is_copy() const { return kind == Kind::copy; }
    bool is_handle() const { return kind == Kind::safe_handle || kind == Kind::critical_handle; }
    /// Whether native code gets a pointer through which it may change the object.
    bool has_contents() const { return kind == Kind::array || kind == Kind::object || kind == Kind::text_buffer; }
};

/// The marshalling attributes of a parameter or field.
struct Declaration {
    metadata::Bytes descriptor;  ///< of its `MarshalAs`, if it has one
    bool is_wide = false;        ///< `CharSet.Unicode`, or `Auto` on Windows
    bool is_field = false;
    unsigned depth = 0;              ///< how many layouts enclose it
    types::Owner* memory = nullptr;  ///< of what is declared; by default, of its type
    Type* declarer = nullptr;        ///< of a parameter's method
};

metadata::Bytes descriptor_of(const metadata::Image& image, metadata::Token field_or_parameter);

/// `type` is not a byref. Throws `Unmarshallable`.
const Conversion& conversion_of(Type* type, const Declaration& declaration);

/// The bytes of a value as they are, for code that has turned marshalling off. Throws `Unmarshallable`.
const Conversion& unconverted(Type* type, types::Owner* memory = nullptr);

/// Throws `Unmarshallable` for the structs that .NET passes by reference only.
void check_passes_by_value(Type* type);

/// Throws `TypeLoadError`, as .NET does, if the conversion has a `refusal`.
void check_convertible(const Conversion& conversion);

// In native_layout.cpp.

/// Whether it is a struct or a class with a sequential or explicit layout.
bool has_layout(Type* type);

/// The `fields` or `copy` of such a type's data. Throws `Unmarshallable` for any other type.
const Conversion& layout_conversion(Type* type, unsigned depth = 0);

/// An instance is marshalled by its run-time class, which may derive from that of the `object` conversion.
const Conversion& instance_conversion(const Conversion& declared, Object* instance);

// In native_type.cpp.

/// The C type by which the ABI places the value as an argument or a result.
abi::Type native_type(const Conversion& conversion);

/// `Vector<T>`, or `Vector64<T>` to `Vector512<T>`.
bool is_simd_vector(Type* type);

}  // namespace kiln::vm::marshal
