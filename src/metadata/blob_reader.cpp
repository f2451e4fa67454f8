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

}  // namespace kiln::metadata
