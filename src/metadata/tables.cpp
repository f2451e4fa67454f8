#include "metadata/tables.hpp"

#include <fmt/core.h>

#include <bit>

#include "metadata/table_builder.hpp"
#include "metadata/table_layout.hpp"

namespace kiln::metadata {
namespace {

std::string_view table_name(Table table) {
    std::string_view row_class = schema(table).name;
    return row_class.substr(0, row_class.rfind("Row"));
}

uint64_t bit_of(Table table) { return uint64_t{1} << static_cast<unsigned>(table); }

void read_row_counts(BlobReader& in, uint64_t present, RowCounts& counts) {
    for (; present != 0; present &= present - 1) {
        int table = std::countr_zero(present);
        if (schemas[table].columns.size == 0) in.fail(fmt::format("damaged metadata: unknown table 0x{:02X}", table));
        counts[table] = in.read<uint32_t>();
        if (counts[table] >= Token::max_row) in.fail("damaged metadata: a table has too many rows");
    }
}

std::string_view until_nul(Bytes bytes) {
    std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return text.substr(0, text.find('\0'));
}

}  // namespace

uint32_t TokenRange::search(Token token) const {
    const Token* end = listed_ + size_;
    const Token* found = std::ranges::lower_bound(listed_, end, token.value, {}, &Token::value);
    return found != end && *found == token ? static_cast<uint32_t>(found - listed_) : size_;
}

Tables::Tables(std::string file_name) : file_name_(std::move(file_name)) {}

Tables::~Tables() = default;

void Tables::make_dynamic(MemoryAccount* account) { builder_ = std::make_unique<TableBuilder>(*this, account); }

void Tables::fail(std::string_view cause) const { fail_image(file_name_, cause); }

void Tables::fail_row(Table expected, Token token) const {
    fail(fmt::format("token 0x{:08X} is not a row of the {} table", token.value, table_name(expected)));
}

void Tables::read_root(Bytes root) {
    constexpr uint32_t signature = 0x424A5342;  // "BSJB"
    BlobReader in = reader(root);
    if (root.size() < sizeof(signature) || in.read<uint32_t>() != signature) {
        fail("damaged metadata: its signature is missing");
    }
    in.bytes(8);  // version and a reserved word
    runtime_version_ = until_nul(in.bytes(in.read<uint32_t>()));
    in.bytes(2);  // flags

    Bytes table_stream;
    bool is_delta = false;
    for (unsigned streams = in.read<uint16_t>(); streams > 0; --streams) {
        uint64_t offset = in.read<uint32_t>();
        uint64_t size = in.read<uint32_t>();
        std::string_view name = until_nul(in.rest());
        in.bytes(align_up(name.size() + 1, 4));
        if (offset + size > root.size()) fail("truncated: a metadata stream runs past the end");
        Bytes stream = root.subspan(offset, size);
        if (name == "#~" || name == "#-") table_stream = stream;
        if (name == "#Strings") strings_.publish(stream.data(), size);
        if (name == "#Blob") blobs_.publish(stream.data(), size);
        if (name == "#GUID") guids_.publish(stream.data(), size);
        if (name == "#US") user_strings_.publish(stream.data(), size);
        if (name == "#Pdb") pdb_stream_ = stream;
        if (name == "#JTD") is_delta = true;
    }
    if (table_stream.empty()) fail("damaged metadata: it has no tables");
    read_table_stream(table_stream, is_delta);
}

void Tables::read_table_stream(Bytes stream, bool is_delta) {
    constexpr uint8_t has_extra_word = 0x40;
    BlobReader in = reader(stream);
    in.bytes(6);  // a reserved word and the version
    uint8_t heap_flags = in.byte();
    in.byte();
    auto present = in.read<uint64_t>();
    sorted_tables_ = in.read<uint64_t>();
    RowCounts counts{};
    read_row_counts(in, present, counts);
    if (heap_flags & has_extra_word) in.bytes(4);

    // A PDB's columns are wide enough for the tables of the module that it describes.
    RowCounts indexed_counts = counts;
    if (!pdb_stream_.empty()) {
        BlobReader pdb = reader(pdb_stream_);
        pdb.bytes(24);  // the id and the entry point
        read_row_counts(pdb, pdb.read<uint64_t>(), indexed_counts);
    }

    if (is_delta) indexed_counts.fill(Token::max_row);  // its indices are all wide

    ColumnWidths widths(indexed_counts, heap_flags);
    for (; present != 0; present &= present - 1) {
        int table = std::countr_zero(present);
        Layout& layout = layouts_[table];
        unsigned column = 0;
        for (Column kind : schemas[table].columns) layout.offsets[++column] = layout.row_size += widths.of(kind);
        layout.publish(in.bytes(size_t{counts[table]} * layout.row_size).data(), counts[table]);
    }
    for (auto [table, column] : sort_keys) {
        if (!(sorted_tables_ & bit_of(table)) && layout(table).is_sorted(column)) sorted_tables_ |= bit_of(table);
    }
    for (Table table : {Table::field_ptr, Table::method_ptr, Table::param_ptr, Table::event_ptr, Table::property_ptr}) {
        if (row_count(table) == 0) continue;
        fail(fmt::format("edit-and-continue metadata (a {} table) is not supported", table_name(table)));
    }
}

std::string_view Tables::string(uint32_t offset) const {
    if (const Bytes heap = strings_.bytes(); offset < heap.size()) {
        std::string_view text = until_nul(heap.subspan(offset));
        if (offset + text.size() < heap.size()) return text;
    }
    if (offset == 0) return "";
    fail(fmt::format("damaged metadata: no string at offset 0x{:X} of the #Strings heap", offset));
}

Bytes Tables::heap_entry(Bytes heap, uint32_t offset, const char* heap_name) const {
    if (offset == 0) return {};
    if (offset >= heap.size()) fail(fmt::format("offset 0x{:X} is outside the {} heap", offset, heap_name));
    BlobReader in = reader(heap.subspan(offset));
    return in.bytes(in.compressed());
}

Bytes Tables::blob(uint32_t offset) const { return heap_entry(blobs_.bytes(), offset, "#Blob"); }

Bytes Tables::guid(uint32_t index) const {
    constexpr size_t size = 16;
    if (index == 0) return {};
    if (index > guids_.count() / size) fail(fmt::format("index {} is outside the #GUID heap", index));
    return guids_.bytes().subspan((index - 1) * size, size);
}

Bytes Tables::user_string(Token token) const {
    if (token.table() != Table::user_string) fail(fmt::format("token 0x{:08X} is not a string", token.value));
    Bytes entry = heap_entry(user_strings_.bytes(), token.row(), "#US");
    return entry.first(entry.size() & ~size_t{1});  // the odd byte is a hint about the characters
}

Token Tables::reference(Column kind, uint32_t cell) const {
    auto table = static_cast<Table>(kind);
    if (!is_table_index(kind)) {
        const CodedIndex& coded = coded_index(kind);
        uint32_t tag = cell & ((1U << coded.tag_bits) - 1);
        table = tag < coded.tables.size ? coded.tables.items[tag] : Table::none;
        cell >>= coded.tag_bits;
    }
    if (table == Table::none || cell > Token::max_row) fail("damaged metadata: a column holds an invalid index");
    return {table, cell};
}

uint32_t Tables::Layout::count_below(unsigned column, uint32_t value) const {
    uint32_t low = 0;
    uint32_t high = count();
    for (const uint8_t* first = data(); low < high;) {
        uint32_t middle = (low + high) / 2;
        if (cell(first + size_t{middle} * row_size, column) < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool Tables::Layout::is_sorted(unsigned column) const {
    for (uint32_t i = 1; i < count(); ++i) {
        if (cell(at(i - 1), column) > cell(at(i), column)) return false;
    }
    return true;
}

TokenRange Tables::list(Table table, Token owner, unsigned column) const {
    const Layout& owners = layout(table);
    const uint8_t* row = row_data(table, owner);
    auto members = static_cast<Table>(schema(table).columns.items[column]);
    if (builder_) return builder_->rows_of(members, owner);
    uint32_t limit = row_count(members) + 1;
    uint32_t first = owners.cell(row, column);
    uint32_t end = owner.row() == owners.count() ? limit : owners.cell(row + owners.row_size, column);
    if (first == 0) return {};
    if (first > end || end > limit) {
        fail(fmt::format("damaged metadata: the {} list of 0x{:08X} is invalid", table_name(members), owner.value));
    }
    return {Token(members, first), end - first};
}

Token Tables::list_owner(Table table, unsigned column, Token member) const {
    row_data(static_cast<Table>(schema(table).columns.items[column]), member);
    Token owner(table, layout(table).count_below(column, member.row() + 1));
    if (!owner || !list(table, owner, column).contains(member)) {
        fail(fmt::format("damaged metadata: nothing owns 0x{:08X}", member.value));
    }
    return owner;
}

TokenRange Tables::find_sorted(Table table, unsigned column, Token key) const {
    const Layout& rows = layout(table);
    if (!(sorted_tables_ & bit_of(table))) {
        if (builder_) return builder_->rows_of(table, key);
        fail(fmt::format("damaged metadata: the {} table is not sorted", table_name(table)));
    }
    uint32_t value = encode_reference(schema(table).columns.items[column], key);
    if (value == 0) return {};
    uint32_t first = rows.count_below(column, value);
    uint32_t end = first;
    while (end < rows.count() && rows.cell(rows.at(end), column) == value) ++end;
    return {Token(table, first + 1), end - first};
}

Token Tables::find_unsorted(Table table, unsigned column, Token key) const {
    const Layout& rows = layout(table);
    uint32_t value = encode_reference(schema(table).columns.items[column], key);
    for (uint32_t i = 0; value != 0 && i < rows.count(); ++i) {
        if (rows.cell(rows.at(i), column) == value) return {table, i + 1};
    }
    return {};
}

}  // namespace kiln::metadata
