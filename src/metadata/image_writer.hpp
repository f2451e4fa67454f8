#pragma once

#include "metadata/blob_writer.hpp"
#include "metadata/image.hpp"
#include "metadata/table_builder.hpp"

namespace kiln::metadata {

/// Writes a library without method bodies, which kiln and compilers can read: tables, heaps, and a PE file around them.
/// A `TableBuilder` encodes the rows, and this narrows their columns.
class ImageWriter {
public:
    /// The cell for the only GUID, a hash of the module that serves as its version.
    static constexpr uint32_t version_guid = 1;

    /// Rows stay in the order of adding, so the caller adds those of a sorted table in order.
    Token add_row(Table table, TableBuilder::Cells cells) { return image_->builder()->add_row(table, cells); }

    /// The row that `add_row` will give next: the start of a list of fields, methods or parameters.
    Token next_row(Table table) const { return {table, image_->row_count(table) + 1}; }

    std::vector<uint8_t> to_bytes() const;

private:
    BlobWriter table_stream() const;

    std::unique_ptr<Image> image_ = Image::new_dynamic("", nullptr);
};

}  // namespace kiln::metadata
