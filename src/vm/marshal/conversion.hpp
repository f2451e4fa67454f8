#pragma once

// How a managed value becomes a native one, by the rules of .NET's built-in marshalling on Unix.

#include "abi/signature.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm::marshal {

/// A type that cannot cross as declared. Becomes a `MarshalDirectiveException`.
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
};

/// Lives as long as the loader.
struct Conversion {
    enum class Kind : uint8_t {
        copy,  ///< the same bytes on both sides: "blittable"
        boolean,
        narrow_char,
        date,
        text,         ///< a pointer to characters
        inline_text,  ///< `length` characters in place
        text_buffer,  ///< a `StringBuilder`
        array,        ///< a pointer to elements
        inline_array,
        fields,         ///< a struct, or the data of a class with a layout
        object,         ///< a pointer to such a class's `element`
        inline_object,  ///< the same in place
        delegate,
        safe_handle,
        critical_handle,
        handle_ref,
    };
    static constexpr uint32_t no_parameter = UINT32_MAX;

    Kind kind;
    Type* type;
    uint32_t size = sizeof(void*);  ///< of the native value
    uint32_t alignment = alignof(void*);
    bool is_wide = false;  ///< text is UTF-16, not UTF-8
    /// An array from native code has `length` elements, plus the value of that parameter.
    uint32_t length = 0;
    uint32_t length_parameter = no_parameter;
    const Conversion* element = nullptr;
    std::span<const FieldConversion> fields;

    bool is_copy() const { return kind == Kind::copy; }
    /// Whether native code gets a pointer through which it may change the object.
    bool has_contents() const { return kind == Kind::array || kind == Kind::object || kind == Kind::text_buffer; }
};

/// What a declaration says besides the type.
struct Declaration {
    metadata::Bytes descriptor;  ///< of its `MarshalAs`, if it has one
    bool is_wide = false;        ///< `CharSet.Unicode`
    bool is_field = false;
};

metadata::Bytes descriptor_of(const metadata::Image& image, metadata::Token field_or_parameter);

/// Whether the descriptor is `UnmanagedType.LPStruct`, which passes a struct by address.
bool asks_for_address(metadata::Bytes descriptor);

/// `type` is not a byref. Throws `Unmarshallable`.
const Conversion& conversion_of(Type* type, const Declaration& declaration);

/// The bytes of a value as they are, for code that has turned marshalling off.
const Conversion& unconverted(Type* type);

/// Whether it is a struct or a class with a sequential or explicit layout.
bool has_layout(Type* type);

/// The `fields` or `copy` of such a type's data.
const Conversion& layout_conversion(Type* type);

abi::Type native_type(const Conversion& conversion);

}  // namespace kiln::vm::marshal
