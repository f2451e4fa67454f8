#include "metadata/table_builder.hpp"

#include <fmt/core.h>

#include "metadata/blob_writer.hpp"
#include "metadata/table_layout.hpp"

namespace kiln::metadata {
namespace {

constexpr size_t guid_size = 16;
constexpr size_t max_buffer_size = size_t{1} << 29;
/// About what one entry of a hash table takes.
constexpr size_t index_entry_size = 48;

std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

template <class Items>
Bytes bytes_of(const Items& items) {
    return {reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(items[0])};
}

}  // namespace

TableBuilder::TableBuilder(Tables& tables, MemoryAccount* account)
    : tables_(tables),
      arena_(account, MemoryKind::types),
      index_charge_(account, MemoryKind::types, sizeof(TableBuilder)),
      strings_{tables.strings_},
      blobs_{tables.blobs_},
      guids_{tables.guids_},
      user_strings_{tables.user_strings_} {
    for (unsigned table = 0; table < table_count; ++table) {
        Tables::Layout& layout = tables.layouts_[table];
        for (unsigned column = 1; column <= schemas[table].columns.size; ++column) {
            layout.offsets[column] = layout.row_size += sizeof(uint32_t);
        }
    }
    intern(strings_, {}, {}, 1);
    intern_blob(blobs_, {});
    intern(user_strings_, {}, {}, 1);
}

template <class T>
T* TableBuilder::extend(Buffer<T>& buffer, size_t count) {
    const size_t size = buffer.size + count;
    if (size >= max_buffer_size) tables_.fail("the metadata is too large");
    if (size > buffer.capacity) {
        const size_t capacity = std::bit_ceil(size);
        T* larger = static_cast<T*>(arena_.allocate(capacity * sizeof(T), alignof(T)));
        std::copy_n(buffer.items, buffer.size, larger);
        buffer.items = larger;
        buffer.capacity = static_cast<uint32_t>(capacity);
    }
    return buffer.items + std::exchange(buffer.size, static_cast<uint32_t>(size));
}

uint32_t TableBuilder::intern(Heap& heap, Bytes prefix, Bytes content, size_t padding) {
    if (auto found = heap.offsets.find(text_of(content)); found != heap.offsets.end()) return found->second;
    const uint32_t offset = heap.bytes.size;
    uint8_t* stored = std::ranges::copy(prefix, extend(heap.bytes, prefix.size() + content.size() + padding)).out;
    std::fill_n(std::ranges::copy(content, stored).out, padding, 0);
    heap.extent.publish(heap.bytes.items, heap.bytes.size);
    heap.offsets.emplace(text_of({stored, content.size()}), offset);
    index_charge_.add(index_entry_size);
    return offset;
}

uint32_t TableBuilder::intern_blob(Heap& heap, Bytes content) {
    if (content.size() >= max_buffer_size) tables_.fail("a blob is too large");
    return intern(heap, BlobWriter().compressed(content.size()).bytes(), content);
}

uint32_t TableBuilder::encode(Column kind, const Cell& cell) {
    if (const auto* number = std::get_if<uint32_t>(&cell)) {
        KILN_CHECK(*number == 0 || kind == Column::u32 || kind == Column::u16 || kind == Column::guid);
        return kind == Column::u16 ? static_cast<uint16_t>(*number) : *number;
    }
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
        KILN_CHECK(kind == Column::string);
        return intern(strings_, {}, bytes_of(*text), 1);
    }
    if (const auto* blob = std::get_if<Bytes>(&cell)) {
        KILN_CHECK(kind == Column::blob || (kind == Column::guid && blob->size() == guid_size));
        return kind == Column::blob ? intern_blob(blobs_, *blob) : intern(guids_, {}, *blob) / guid_size + 1;
    }
    KILN_CHECK(is_table_index(kind) || kind > Column::guid);
    const Token token = std::get<Token>(cell);
    const uint32_t index = encode_reference(kind, token);
    if (index == 0 && token) tables_.fail(fmt::format("token 0x{:08X} is of the wrong kind", token.value));
    return index;
}

TableBuilder::Row TableBuilder::encode(Table table, Cells cells) {
    const auto& kinds = schema(table).columns;
    KILN_CHECK(cells.size() == kinds.size);
    Row row{};
    for (unsigned column = 0; column < kinds.size; ++column) {
        row[column] = encode(kinds.items[column], cells.begin()[column]);
    }
    return row;
}

/// Nil for a table that a file does not sort.
Token TableBuilder::key_of(Table table, const Row& row) const {
    for (auto [sorted, column] : sort_keys) {
        if (sorted == table) return tables_.reference(schema(table).columns.items[column], row[column]);
    }
    return {};
}

void TableBuilder::insert(uint64_t key, Token row) {
    Buffer<Token>& list = lists_[key];
    if (list.size == 0) index_charge_.add(index_entry_size);
    // Two threads may add rows in one order and list them in the other. Readers keep the list that they were given.
    const bool is_last = list.size == 0 || list.items[list.size - 1].value < row.value;
    if (!is_last) list.capacity = 0;
    *extend(list, 1) = row;
    if (!is_last) std::ranges::sort(list.items, list.items + list.size, {}, &Token::value);
}

Token TableBuilder::append(Table table, const Row& row) {
    const Token token(table, tables_.row_count(table) + 1);
    if (token.row() == Token::max_row) tables_.fail("a table has too many rows");
    const size_t width = schema(table).columns.size;
    Buffer<uint32_t>& rows = rows_[static_cast<unsigned>(table)];
    std::copy_n(row.begin(), width, extend(rows, width));
    tables_.layouts_[static_cast<unsigned>(table)].publish(reinterpret_cast<const uint8_t*>(rows.items), token.row());
    if (const Token key = key_of(table, row)) index(key, token);
    return token;
}

uint32_t* TableBuilder::cells_of(Token row) {
    if (!tables_.contains(row)) tables_.fail(fmt::format("token 0x{:08X} is not defined", row.value));
    return rows_[static_cast<unsigned>(row.table())].items + size_t{row.row() - 1} * schema(row.table()).columns.size;
}

Token TableBuilder::add_row(Table table, Cells cells) {
    const std::lock_guard lock(mutex_);
    return append(table, encode(table, cells));
}

Token TableBuilder::intern_row(Table table, Cells cells) {
    const std::lock_guard lock(mutex_);
    const Row row = encode(table, cells);
    const size_t hash = std::hash<std::string_view>()(text_of(bytes_of(row)));
    for (auto [at, end] = interned_.equal_range(hash); at != end; ++at) {
        const Token known = at->second;
        if (known.table() == table && std::equal(row.data(), row.data() + cells.size(), cells_of(known))) return known;
    }
    index_charge_.add(index_entry_size);
    return interned_.emplace(hash, append(table, row))->second;
}

void TableBuilder::put_row(Table table, Cells cells) {
    const std::lock_guard lock(mutex_);
    const Row row = encode(table, cells);
    if (auto found = lists_.find(list_key(table, key_of(table, row))); found != lists_.end()) {
        std::copy_n(row.begin(), cells.size(), cells_of(found->second.items[0]));
    } else {
        append(table, row);
    }
}

void TableBuilder::set(Token row, unsigned column, const Cell& value) {
    const std::lock_guard lock(mutex_);
    uint32_t* cells = cells_of(row);
    KILN_CHECK(column < schema(row.table()).columns.size);
    cells[column] = encode(schema(row.table()).columns.items[column], value);
}

void TableBuilder::set_flags(Token row, unsigned column, uint32_t mask, uint32_t flags) {
    const std::lock_guard lock(mutex_);
    uint32_t* cells = cells_of(row);
    KILN_CHECK(column < schema(row.table()).columns.size);
    cells[column] = encode(schema(row.table()).columns.items[column], (cells[column] & ~mask) | flags);
}

void TableBuilder::add_member(Token owner, Token member) {
    const std::lock_guard lock(mutex_);
    owners_[member.value] = owner;
    index_charge_.add(index_entry_size);
    index(owner, member);
}

Token TableBuilder::add_user_string(std::u16string_view text) {
    // The last byte is a hint about the characters, which may be left on the safe side.
    const BlobWriter entry = BlobWriter().append(bytes_of(text)).put(uint8_t{1});
    const std::lock_guard lock(mutex_);
    const uint32_t offset = intern_blob(user_strings_, entry.bytes());
    if (offset > Token::max_row) tables_.fail("the module's string literals take more than 16 MiB");
    return {Table::user_string, offset};
}

uint32_t TableBuilder::add_data(Bytes content, size_t size) {
    KILN_CHECK(content.size() <= size);
    const std::lock_guard lock(mutex_);
    auto* stored = static_cast<uint8_t*>(arena_.allocate_zeroed(size, sizeof(uint64_t)));
    std::ranges::copy(content, stored);
    data_.emplace_back(stored, size);
    return static_cast<uint32_t>(data_.size()) | rva_mark_;
}

TokenRange TableBuilder::rows_of(Table table, Token key) const {
    if (tables_.row_count(table) == 0) return {};
    return listed(list_key(table, key));
}

TokenRange TableBuilder::listed(uint64_t list) const {
    const std::lock_guard lock(mutex_);
    const auto found = lists_.find(list);
    return found != lists_.end() ? TokenRange(found->second.items, found->second.size) : TokenRange();
}

Token TableBuilder::owner_of(Token member) const {
    const std::lock_guard lock(mutex_);
    const auto found = owners_.find(member.value);
    if (found == owners_.end()) tables_.fail(fmt::format("0x{:08X} is not a member of any type", member.value));
    return found->second;
}

Bytes TableBuilder::data_at(uint32_t rva) const {
    const std::lock_guard lock(mutex_);
    rva ^= rva_mark_;
    if (rva - 1 >= data_.size()) tables_.fail(fmt::format("there is no data at RVA 0x{:X}", rva));
    return data_[rva - 1];
}

void TableBuilder::append_bytes(Heap& heap, Bytes bytes) {
    std::ranges::copy(bytes, extend(heap.bytes, bytes.size()));
    heap.extent.publish(heap.bytes.items, heap.bytes.size);
}

void TableBuilder::append_heaps(const Tables& delta) {
    // The offsets of the next delta ignore the padding of the strings, but not that of the other heaps.
    Bytes strings = delta.strings_.bytes();
    while (strings.size() > 1 && strings.back() == 0 && strings[strings.size() - 2] == 0)
        strings = strings.first(strings.size() - 1);
    const std::lock_guard lock(mutex_);
    append_bytes(strings_, strings);
    append_bytes(blobs_, delta.blobs_.bytes());
    append_bytes(user_strings_, delta.user_strings_.bytes());
}

void TableBuilder::copy(const Tables& file) {
    rva_mark_ = own_rva;
    tables_.runtime_version_ = file.runtime_version_;
    strings_.bytes = blobs_.bytes = user_strings_.bytes = {};
    append_heaps(file);
    append_bytes(guids_, file.guids_.bytes());
    for (unsigned table = 0; table < table_count; ++table) {
        for (const Token row : file.rows(static_cast<Table>(table))) copy_row(row, file, row);
    }
}

void TableBuilder::copy_row(Token to, const Tables& source, Token from) {
    const Table table = to.table();
    const size_t width = schema(table).columns.size;
    Row row{};
    for (unsigned column = 0; column < width; ++column) row[column] = source.raw_cell(from, column);
    const std::lock_guard lock(mutex_);
    if (to.row() == tables_.row_count(table) + 1) {
        append(table, row);
        return;
    }
    Row before{};
    std::copy_n(cells_of(to), width, before.begin());
    std::copy_n(row.begin(), width, cells_of(to));
    const Token old_key = key_of(table, before), key = key_of(table, row);
    if (old_key == key) return;
    if (old_key) erase(list_key(table, old_key), to);
    if (key) index(key, to);
}

/// Makes a new list, since readers keep the one that they were given.
void TableBuilder::erase(uint64_t key, Token row) {
    Buffer<Token>& list = lists_[key];
    const Buffer<Token> before = std::exchange(list, {});
    if (before.size > 1) std::remove_copy(before.items, before.items + before.size, extend(list, before.size - 1), row);
}

void TableBuilder::unlist(Table table, Token key) {
    const std::lock_guard lock(mutex_);
    lists_.erase(list_key(table, key));
}

void TableBuilder::set_deleted(Token definition, bool is_deleted) {
    if (definition.table() == Table::type_def) {
        const std::lock_guard lock(mutex_);
        deleted_types_.erase(definition.value);
        if (is_deleted) deleted_types_.insert(definition.value);
        return;
    }
    const Token type = owner_of(definition);
    uint64_t from = list_key(definition.table(), type), to = list_key(definition.table(), type, Listing::deleted);
    if (!is_deleted) std::swap(from, to);
    if (!listed(from).contains(definition)) return;
    const std::lock_guard lock(mutex_);
    erase(from, definition);
    insert(to, definition);
}

void TableBuilder::fix_layout(Token type) {
    const std::lock_guard lock(mutex_);
    const Buffer<Token> present = lists_[list_key(Table::field, type)];
    lists_.try_emplace(list_key(Table::field, type, Listing::laid_out), present);
}

void TableBuilder::set_body(Token method, SharedBody body) {
    const std::lock_guard lock(mutex_);
    cells_of(method)[columns::MethodDefRow::rva] = own_rva;
    bodies_[method.value] = std::move(body);
}

bool TableBuilder::is_deleted(Token type) const {
    const std::lock_guard lock(mutex_);
    return deleted_types_.contains(type.value);
}

SharedBody TableBuilder::shared_body(Token method) const {
    const std::lock_guard lock(mutex_);
    const auto found = bodies_.find(method.value);
    return found != bodies_.end() ? found->second : nullptr;
}

TokenRange TableBuilder::deleted_rows_of(Table table, Token type) const {
    return listed(list_key(table, type, Listing::deleted));
}

std::optional<TokenRange> TableBuilder::fixed_fields_of(Token type) const {
    const std::lock_guard lock(mutex_);
    const auto found = lists_.find(list_key(Table::field, type, Listing::laid_out));
    if (found == lists_.end()) return std::nullopt;
    return TokenRange(found->second.items, found->second.size);
}

}  // namespace kiln::metadata
