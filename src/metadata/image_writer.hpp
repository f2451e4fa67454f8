#pragma once

#include <array>
#include <variant>

#include "metadata/blob_writer.hpp"

namespace kiln::metadata {

/// Writes a library without method bodies, which kiln and compilers can read: tables, heaps, and a PE file around them.
class ImageWriter {
public:
    /// A number; a row, or nil; a string; a blob. The number 0 is also nil, empty or absent in any column.
    using Cell = std::variant<uint32_t, Token, std::string_view, Bytes>;

    /// The cell for the only GUID, a hash of the module that serves as its version.
    static constexpr uint32_t version_guid = 1;

    /// Takes a cell for each column in schema.hpp. Rows stay in the order of adding, so the caller adds those of a
    /// sorted table in order.
    Token add_row(Table table, std::initializer_list<Cell> cells);

    /// The row that `add_row` will give next: the start of a list of fields, methods or parameters.
    Token next_row(Table table) const { return {table, row_counts_[static_cast<unsigned>(table)] + 1}; }

    std::vector<uint8_t> to_bytes() const;

private:
    BlobWriter table_stream() const;

    std::array<uint32_t, table_count> row_counts_{};
    /// Each table's cells, row by row. Column widths are known only once all rows have been added.
    std::array<std::vector<uint32_t>, table_count> cells_;
    BlobWriter strings_ = BlobWriter().pad_to(1);
    BlobWriter blobs_ = BlobWriter().pad_to(1);
};

}  // namespace kiln::metadata
