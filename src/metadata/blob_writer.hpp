#pragma once

#include <string_view>
#include <vector>

#include "metadata/blob_reader.hpp"
#include "support/error.hpp"

namespace kiln::metadata {

/// The inverse of `BlobReader`.
class BlobWriter {
public:
    Bytes bytes() const { return bytes_; }
    uint32_t size() const { return static_cast<uint32_t>(bytes_.size()); }

    /// Each value takes the size of its type.
    template <class... T>
    BlobWriter& put(const T&... values) {
        (append({reinterpret_cast<const uint8_t*>(&values), sizeof(values)}), ...);
        return *this;
    }
    BlobWriter& append(Bytes bytes) {
        for (const uint8_t byte : bytes) bytes_.push_back(byte);
        return *this;
    }
    /// Without a terminator.
    BlobWriter& text(std::string_view text) {
        return append({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
    }
    /// A compressed unsigned integer (II.23.2).
    BlobWriter& compressed(size_t value) {
        KILN_CHECK(value < 0x20000000);
        const int size = value < 0x80 ? 1 : value < 0x4000 ? 2 : 4;
        value |= size == 1 ? 0 : size == 2 ? 0x8000 : 0xC0000000;
        for (int i = size - 1; i >= 0; --i) bytes_.push_back(static_cast<uint8_t>(value >> 8 * i));
        return *this;
    }
    /// A TypeDef, TypeRef or TypeSpec, as in a signature (II.23.2.8).
    BlobWriter& type_token(Token type) {
        const uint32_t tag = type.table() == Table::type_def ? 0 : type.table() == Table::type_ref ? 1 : 2;
        return compressed(type.row() << 2 | tag);
    }
    /// Appends zeros.
    BlobWriter& pad_to(size_t size) {
        KILN_CHECK(size >= bytes_.size());
        bytes_.resize(size);
        return *this;
    }

private:
    std::vector<uint8_t> bytes_;
};

}  // namespace kiln::metadata
