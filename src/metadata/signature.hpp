#pragma once

#include <optional>

#include "metadata/blob_reader.hpp"

// The grammar of signatures (ECMA-335 II.23.2). Nothing here allocates or loads. A signature is a header and then
// types, and a type is a `TypeHead` and then the types that it contains, so a walker reads a head and recurses.
// `BlobReader::max_depth` is the limit for that recursion.

namespace kiln::metadata {

/// The start of a type. What is left to read depends on `kind`:
///
///     ptr, byref, sz_array, pinned, sentinel, a modifier    a type
///     array                                                 a type, then `read_array_shape`
///     generic_inst                                          a type, or `read_generic_type`; `count`; that many types
///     fn_ptr                                                `method_header`, the result, the parameters
struct TypeHead {
    ElementType kind;
    Token token = {};    ///< For `class_`, `value_type` and the modifiers.
    uint32_t index = 0;  ///< For `var` and `mvar`.
};

constexpr bool is_modifier(ElementType kind) { return kind == ElementType::cmod_reqd || kind == ElementType::cmod_opt; }

/// An unknown `kind` is left to the caller, since the signatures of dynamic methods have kinds of their own.
[[gnu::always_inline]] inline TypeHead read_type_head(BlobReader& in) {
    switch (const ElementType kind = in.element()) {
    case ElementType::class_:
    case ElementType::value_type:
    case ElementType::cmod_reqd:
    case ElementType::cmod_opt: return {kind, in.type_token()};
    case ElementType::var:
    case ElementType::mvar: return {kind, {}, in.compressed()};
    default: return {kind};
    }
}

/// The definition that a `generic_inst` instantiates.
inline TypeHead read_generic_type(BlobReader& in) { return {in.element(), in.type_token()}; }

/// Reads nothing unless a modifier is next.
inline std::optional<TypeHead> read_modifier(BlobReader& in) {
    if (!is_modifier(in.peek_element())) return std::nullopt;
    return read_type_head(in);
}

/// The kind of the next type, past its modifiers. An instantiation counts as `class_` or `value_type`.
inline ElementType peek_type_kind(BlobReader in) {
    in.skip_modifiers();
    const ElementType kind = in.element();
    if (kind != ElementType::generic_inst) return kind;
    return in.element() == ElementType::class_ ? ElementType::class_ : ElementType::value_type;
}

/// II.23.2.13. The sizes and bounds are those of the first dimensions, and are no part of the array's type.
struct ArrayShape {
    uint32_t rank = 0;
    uint32_t size_count = 0;
    uint32_t bound_count = 0;
    BlobReader sizes;   ///< Each is `compressed`.
    BlobReader bounds;  ///< Each is `compressed_signed`.
};

ArrayShape read_array_shape(BlobReader& in);

/// The header of a method, property or field signature, unchecked. It is for comparing signatures; to decode one, use
/// `method_header`. `parameter_count + 1` types follow it.
struct MemberHeader {
    uint8_t flags = 0;
    uint32_t generic_count = 0;
    uint32_t parameter_count = 0;

    friend bool operator==(const MemberHeader&, const MemberHeader&) = default;
};

inline MemberHeader read_member_header(BlobReader& in) {
    constexpr uint8_t generic = 0x10;
    MemberHeader header{in.byte()};
    if (header.flags == static_cast<uint8_t>(SignatureKind::field)) return header;
    if (header.flags & generic) header.generic_count = in.compressed();
    header.parameter_count = in.compressed();
    return header;
}

inline bool is_field_signature(const BlobReader& in) { return in.peek() == static_cast<uint8_t>(SignatureKind::field); }
inline bool is_locals_signature(const BlobReader& in) {
    return in.peek() == static_cast<uint8_t>(SignatureKind::locals);
}

/// A reader at the type in a field's signature.
inline BlobReader at_field_type(BlobReader signature) {
    signature.byte();
    return signature;
}

/// Reads the header of a MethodSpec's or the locals' signature, and gives the number of types that follow.
inline uint32_t read_list_header(BlobReader& in) {
    in.byte();
    return in.count();
}

/// The same, within the limit on a method's locals.
uint32_t read_locals_header(BlobReader& in);

/// Whether the next local is pinned.
inline bool peek_pinned(BlobReader in) {
    in.skip_modifiers();
    return in.peek_element() == ElementType::pinned;
}

}  // namespace kiln::metadata
