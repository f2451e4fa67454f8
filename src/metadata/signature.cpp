#include "metadata/signature.hpp"

#include <fmt/core.h>

namespace kiln::metadata {

ArrayShape read_array_shape(BlobReader& in) {
    ArrayShape shape{.rank = in.compressed(), .size_count = in.count()};
    shape.sizes = in;
    for (uint32_t i = 0; i < shape.size_count; ++i) in.compressed();
    shape.bound_count = in.count();
    shape.bounds = in;
    for (uint32_t i = 0; i < shape.bound_count; ++i) in.compressed();
    return shape;
}

uint32_t read_locals_header(BlobReader& in) {
    const uint32_t count = read_list_header(in);
    if (count > UINT16_MAX) in.fail("a method has more than 65,535 locals");
    return count;
}

MethodSignatureHeader BlobReader::method_header() {
    constexpr uint8_t kind_mask = 0x0F, has_this = 0x20, explicit_this = 0x40;
    const auto kind = static_cast<SignatureKind>(peek() & kind_mask);
    if (kind == SignatureKind::field || kind == SignatureKind::locals || kind >= SignatureKind::method_spec) {
        fail(fmt::format("damaged signature: 0x{:02X} is not a calling convention", peek()));
    }
    const auto [flags, generic_count, parameter_count] = read_member_header(*this);
    if (generic_count > UINT16_MAX) fail("damaged signature: too many generic parameters");
    if (parameter_count > rest().size()) fail_truncated();
    return {kind, (flags & has_this) != 0, (flags & explicit_this) != 0, generic_count, parameter_count};
}

void BlobReader::skip_modifiers() {
    while (is_modifier(peek_element())) read_type_head(*this);
}

void BlobReader::skip_types(uint32_t count, unsigned depth) {
    for (uint32_t i = 0; i < count; ++i) skip_type(depth);
}

void BlobReader::skip_type(unsigned depth) {
    using enum ElementType;
    if (++depth > max_depth) fail("damaged signature: types are nested too deeply");
    skip_modifiers();
    switch (const ElementType kind = read_type_head(*this).kind) {
    case ptr:
    case byref:
    case sz_array:
    case pinned:
    case sentinel: return skip_type(depth);
    case array:
        skip_type(depth);
        read_array_shape(*this);
        return;
    case generic_inst: skip_type(depth); return skip_types(count(), depth);
    case fn_ptr: return skip_types(method_header().parameter_count + 1, depth);
    case value_type:
    case class_:
    case var:
    case mvar:
    case typed_byref:
    case i:
    case u:
    case object: return;
    default:
        if (kind >= void_ && kind <= string) return;
        fail(fmt::format("damaged signature: 0x{:02X} is not an element type", static_cast<unsigned>(kind)));
    }
}

}  // namespace kiln::metadata
