#include "metadata/image_writer.hpp"

#include "metadata/pe_file.hpp"
#include "metadata/table_layout.hpp"

namespace kiln::metadata {
namespace {

struct Stream {
    std::string_view name;
    Bytes content;
};

/// II.24.2.1.
BlobWriter metadata_root(std::initializer_list<Stream> streams) {
    constexpr uint32_t version_size = 12;
    BlobWriter root;
    root.text("BSJB").put(uint16_t{1}, uint16_t{1}, uint32_t{0}, version_size);
    const uint32_t version_end = root.size() + version_size;
    root.text("v4.0.30319").pad_to(version_end).put(uint16_t{0}, static_cast<uint16_t>(streams.size()));

    const auto padded = [](size_t size) { return static_cast<uint32_t>(align_up(size, 4)); };
    uint32_t offset = root.size();
    for (const Stream& stream : streams) offset += 2 * sizeof(uint32_t) + padded(stream.name.size() + 1);
    for (const Stream& stream : streams) {
        root.put(offset, padded(stream.content.size())).text(stream.name).put('\0');
        root.pad_to(padded(root.size()));
        offset += padded(stream.content.size());
    }
    for (const Stream& stream : streams) {
        root.append(stream.content);
        root.pad_to(padded(root.size()));
    }
    return root;
}

/// II.25. There is one section, whose addresses equal its file offsets.
BlobWriter pe_file(const BlobWriter& root) {
    constexpr uint16_t i386_machine = 0x14C, section_count = 1, optional_size = 224, pe32_magic = 0x10B;
    constexpr uint32_t pe_header = 0x40, optional_header = pe_header + 24, cli_directory = optional_header + 208;
    constexpr uint32_t section = 0x200, cli_size = sizeof(PeFile::CliHeader);
    constexpr uint16_t executable_library = 0x2022, console = 3, relocatable = 0x8540;
    constexpr uint32_t image_base = 0x10000000, directory_count = 16, readable_code = 0x60000020;
    const uint32_t section_size = cli_size + root.size();
    const auto padded_size = static_cast<uint32_t>(align_up(section_size, section));
    const PeFile::CliHeader cli{cli_size, 2, 5, {section + cli_size, root.size()}, PeFile::CliHeader::il_only};

    BlobWriter file;
    file.text("MZ").pad_to(pe_header - sizeof(pe_header)).put(pe_header);
    file.text("PE")
        .put(uint16_t{0}, i386_machine, section_count)
        .pad_to(pe_header + 20)
        .put(optional_size, executable_library);
    file.put(pe32_magic).pad_to(optional_header + 28).put(image_base, section, section);  // the two alignments
    file.put(std::array<uint16_t, 8>{4, 0, 0, 0, 4}, section + padded_size, section, uint32_t{0}, console, relocatable);
    file.put(std::array<uint32_t, 5>{0x100000, 0x1000, 0x100000, 0x1000}, directory_count);  // stack and heap sizes
    file.pad_to(cli_directory).put(section, cli_size);
    file.pad_to(optional_header + optional_size).put(std::array<char, 8>{".text"});
    file.put(section_size, section, padded_size, section);  // in memory, then in the file
    file.put(std::array<uint32_t, 3>{}, readable_code);
    file.pad_to(section).put(cli).append(root.bytes()).pad_to(section + padded_size);
    return file;
}

}  // namespace

// II.24.2.6. No table is marked as sorted, so the reader checks those that it searches.
BlobWriter ImageWriter::table_stream() const {
    constexpr uint8_t wide_strings = 1, wide_blobs = 4;
    const TableBuilder& built = *image_->builder();
    const uint8_t wide_heaps = (built.string_heap().size() > UINT16_MAX ? wide_strings : 0) |
                               (built.blob_heap().size() > UINT16_MAX ? wide_blobs : 0);
    RowCounts row_counts{};
    uint64_t present = 0;
    for (unsigned table = 0; table < table_count; ++table) {
        row_counts[table] = image_->row_count(static_cast<Table>(table));
        present |= uint64_t{row_counts[table] != 0} << table;
    }

    BlobWriter out;
    out.put(uint32_t{0}, uint8_t{2}, uint8_t{0}, wide_heaps, uint8_t{1}, present, uint64_t{0});
    for (const uint32_t count : row_counts) {
        if (count != 0) out.put(count);
    }
    const ColumnWidths widths(row_counts, wide_heaps);
    for (unsigned table = 0; table < table_count; ++table) {
        const std::span<const uint32_t> cells = built.cells(static_cast<Table>(table));
        for (auto cell = cells.begin(); cell != cells.end();) {
            for (const Column kind : schemas[table].columns) {
                const uint32_t value = *cell++;
                KILN_CHECK(widths.of(kind) == 4 || value <= UINT16_MAX);
                widths.of(kind) == 4 ? out.put(value) : out.put(static_cast<uint16_t>(value));
            }
        }
    }
    return out;
}

std::vector<uint8_t> ImageWriter::to_bytes() const {
    const BlobWriter tables = table_stream();
    const Bytes strings = image_->builder()->string_heap(), blobs = image_->builder()->blob_heap();
    const auto hash = [](Bytes bytes) {
        return uint64_t{std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()})};
    };
    const BlobWriter guids = BlobWriter().put(hash(tables.bytes()) + hash(blobs), hash(strings));
    const BlobWriter file = pe_file(
        metadata_root({{"#~", tables.bytes()}, {"#Strings", strings}, {"#GUID", guids.bytes()}, {"#Blob", blobs}}));
    return {file.bytes().begin(), file.bytes().end()};
}

}  // namespace kiln::metadata
