#include "metadata/image_writer.hpp"

#include "metadata/pe_file.hpp"
#include "metadata/table_layout.hpp"

namespace kiln::metadata {
namespace {

uint32_t encode_cell(Column kind, const ImageWriter::Cell& cell, BlobWriter& strings, BlobWriter& blobs) {
    if (const auto* number = std::get_if<uint32_t>(&cell)) {
        KILN_CHECK(*number == 0 || kind == Column::u32 || (kind == Column::u16 && *number <= UINT16_MAX) ||
                   (kind == Column::guid && *number == ImageWriter::version_guid));
        return *number;
    }
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
        KILN_CHECK(kind == Column::string);
        const uint32_t offset = strings.size();
        strings.text(*text).put('\0');
        return offset;
    }
    if (const auto* blob = std::get_if<Bytes>(&cell)) {
        KILN_CHECK(kind == Column::blob);
        const uint32_t offset = blobs.size();
        blobs.compressed(blob->size()).append(*blob);
        return offset;
    }
    KILN_CHECK(is_table_index(kind) || kind > Column::guid);
    const Token token = std::get<Token>(cell);
    const uint32_t index = encode_reference(kind, token);
    KILN_CHECK(index != 0 || !token);
    return index;
}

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

Token ImageWriter::add_row(Table table, std::initializer_list<Cell> cells) {
    const Token row = next_row(table);
    KILN_CHECK(cells.size() == schema(table).columns.size && row.row() < Token::max_row);
    const Column* kind = schema(table).columns.begin();
    const auto index = static_cast<unsigned>(table);
    for (const Cell& cell : cells) cells_[index].push_back(encode_cell(*kind++, cell, strings_, blobs_));
    ++row_counts_[index];
    return row;
}

// II.24.2.6. No table is marked as sorted, so the reader checks those that it searches.
BlobWriter ImageWriter::table_stream() const {
    constexpr uint8_t wide_strings = 1, wide_blobs = 4;
    const uint8_t wide_heaps =
        (strings_.size() > UINT16_MAX ? wide_strings : 0) | (blobs_.size() > UINT16_MAX ? wide_blobs : 0);
    uint64_t present = 0;
    for (unsigned table = 0; table < table_count; ++table) present |= uint64_t{row_counts_[table] != 0} << table;

    BlobWriter out;
    out.put(uint32_t{0}, uint8_t{2}, uint8_t{0}, wide_heaps, uint8_t{1}, present, uint64_t{0});
    for (const uint32_t count : row_counts_) {
        if (count != 0) out.put(count);
    }
    const ColumnWidths widths(row_counts_, wide_heaps);
    for (unsigned table = 0; table < table_count; ++table) {
        for (auto cell = cells_[table].begin(); cell != cells_[table].end();) {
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
    const auto hash = [](Bytes bytes) {
        return uint64_t{std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()})};
    };
    const BlobWriter guids = BlobWriter().put(hash(tables.bytes()) + hash(blobs_.bytes()), hash(strings_.bytes()));
    const BlobWriter file = pe_file(metadata_root(
        {{"#~", tables.bytes()}, {"#Strings", strings_.bytes()}, {"#GUID", guids.bytes()}, {"#Blob", blobs_.bytes()}}));
    return {file.bytes().begin(), file.bytes().end()};
}

}  // namespace kiln::metadata
