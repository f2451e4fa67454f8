#include "metadata/blob_reader.hpp"

#include <fmt/core.h>

namespace kiln::metadata {

void BlobReader::fail(std::string_view cause) const { fail_image(file_, cause); }

void BlobReader::fail_truncated() const { fail("damaged metadata: a record ends too early"); }

uint32_t BlobReader::compressed_tail(uint8_t first) {
    if (first < 0xC0) return (first & 0x3FU) << 8 | byte();
    if (first >= 0xE0) fail(fmt::format("damaged metadata: 0x{:02X} does not start a compressed integer", first));
    Bytes tail = bytes(3);
    return (first & 0x1FU) << 24 | tail[0] << 16 | tail[1] << 8 | tail[2];
}

int32_t BlobReader::compressed_signed() {
    uint8_t first = peek();
    int magnitude_bits = first < 0x80 ? 6 : first < 0xC0 ? 13 : 28;
    auto rotated = static_cast<int32_t>(compressed());
    return (rotated >> 1) - ((rotated & 1) << magnitude_bits);
}

uint32_t BlobReader::count() {
    uint32_t value = compressed();
    if (value > rest().size()) fail_truncated();
    return value;
}

Token BlobReader::type_token() {
    static constexpr Table tables[] = {Table::type_def, Table::type_ref, Table::type_spec};
    uint32_t coded = compressed();
    if ((coded & 3) == 3 || coded >> 2 > Token::max_row) fail("damaged signature: invalid type token");
    return {tables[coded & 3], coded >> 2};
}

std::string_view BlobReader::serialized_string() {
    constexpr uint8_t null_string = 0xFF;
    if (peek() == null_string) {
        byte();
        return {};
    }
    Bytes text = bytes(compressed());
    return {reinterpret_cast<const char*>(text.data()), text.size()};
}

MethodSignatureHeader BlobReader::method_header() {
    constexpr uint8_t kind_mask = 0x0F, generic = 0x10, has_this = 0x20, explicit_this = 0x40;
    uint8_t first = byte();
    MethodSignatureHeader header{static_cast<SignatureKind>(first & kind_mask), (first & has_this) != 0,
                                 (first & explicit_this) != 0};
    if (header.kind == SignatureKind::field || header.kind == SignatureKind::locals ||
        header.kind >= SignatureKind::method_spec) {
        fail(fmt::format("damaged signature: 0x{:02X} is not a calling convention", first));
    }
    if (first & generic) header.generic_count = compressed();
    if (header.generic_count > UINT16_MAX) fail("damaged signature: too many generic parameters");
    header.parameter_count = count();
    return header;
}

void BlobReader::skip_modifiers() {
    while (peek_element() == ElementType::cmod_reqd || peek_element() == ElementType::cmod_opt) {
        byte();
        type_token();
    }
}

void BlobReader::skip_types(uint32_t count, unsigned depth) {
    for (uint32_t i = 0; i < count; ++i) skip_type(depth);
}

void BlobReader::skip_array_shape() {
    compressed();
    for (uint32_t sizes = count(); sizes > 0; --sizes) compressed();
    for (uint32_t bounds = count(); bounds > 0; --bounds) compressed();
}

void BlobReader::skip_type(unsigned depth) {
    using enum ElementType;
    if (++depth > max_depth) fail("damaged signature: types are nested too deeply");
    skip_modifiers();
    switch (ElementType type = element()) {
    case ptr:
    case byref:
    case sz_array:
    case pinned:
    case sentinel: return skip_type(depth);
    case value_type:
    case class_: type_token(); return;
    case var:
    case mvar: compressed(); return;
    case array: skip_type(depth); return skip_array_shape();
    case generic_inst: skip_type(depth); return skip_types(count(), depth);
    case fn_ptr: return skip_types(method_header().parameter_count + 1, depth);
    case typed_byref:
    case i:
    case u:
    case object: return;
    default:
        if (type >= void_ && type <= string) return;
        fail(fmt::format("damaged signature: 0x{:02X} is not an element type", static_cast<unsigned>(type)));
    }
}

}  // namespace kiln::metadata
