#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "metadata/blob_reader.hpp"

namespace kiln {
class MemoryAccount;
}

namespace kiln::metadata {

/// What a column holds. Values below `table_count` index that table.
enum class Column : uint8_t {
#define KILN_TABLE(Row, name, number, columns) name = (number),
    KILN_METADATA_TABLES(KILN_TABLE, )
#undef KILN_TABLE
        u16 = table_count,
    u32,
    string,
    blob,
    guid,
#define KILN_CODED(name, ...) name,
    KILN_CODED_INDICES(KILN_CODED)
#undef KILN_CODED
};

/// The position of each column in its table: `columns::TypeDefRow::name`.
namespace columns {
#define KILN_COLUMN(name, kind) name,
#define KILN_TABLE(Row, name, number, columns) \
    struct Row {                               \
        enum : unsigned { columns };           \
    };
KILN_METADATA_TABLES(KILN_TABLE, KILN_COLUMN)
#undef KILN_TABLE
#undef KILN_COLUMN
}  // namespace columns

#define KILN_TABLE(Row, name, number, columns) class Row;
KILN_METADATA_TABLES(KILN_TABLE, )
#undef KILN_TABLE

class TableBuilder;

/// The tables and heaps under one metadata root, read in place. Any thread may read, even while a `TableBuilder` adds
/// to them, and what it is given lasts as long as they do. Every read is checked, and throws `BadImage`.
class Tables {
public:
    Tables(const Tables&) = delete;
    Tables& operator=(const Tables&) = delete;

    /// The path, or the name that was given to bytes in memory.
    const std::string& file_name() const { return file_name_; }
    /// The version string of the root, such as "v4.0.30319".
    std::string_view runtime_version() const { return runtime_version_; }

    /// Null unless the metadata is dynamic, which is to say built in memory and able to grow.
    TableBuilder* builder() const { return builder_.get(); }

    uint32_t row_count(Table table) const { return layout(table).count(); }
    TokenRange rows(Table table) const { return {Token(table, 1), row_count(table)}; }
    bool contains(Token token) const {
        return token.value >> 24 < table_count && token.row() - 1 < row_count(token.table());
    }

    // One pair of accessors for each table of schema.hpp: `type_def(token).name()`, `type_def(1).extends()`.
#define KILN_TABLE(Row, name, number, columns) \
    Row name(Token token) const;               \
    Row name(uint32_t row) const;
    KILN_METADATA_TABLES(KILN_TABLE, )
#undef KILN_TABLE

    /// UTF-8, followed in memory by a NUL.
    std::string_view string(uint32_t offset) const;
    /// As `string(offset) == text`, but tells most strings apart without measuring them.
    bool is_string(uint32_t offset, std::string_view text) const {
        const Bytes heap = strings_.bytes();
        const size_t end = offset + text.size();
        if (!text.empty() && end < heap.size() &&
            (heap[end] != 0 || heap[end - 1] != static_cast<uint8_t>(text.back())))
            return false;
        return string(offset) == text;
    }
    Bytes blob(uint32_t offset) const;
    /// 16 bytes, or none for index 0.
    Bytes guid(uint32_t index) const;
    /// The UTF-16 text of an `ldstr` token, two bytes a unit and not aligned.
    Bytes user_string(Token token) const;
    BlobReader reader(Bytes blob) const { return BlobReader(blob, file_name_.c_str()); }

    /// A cell as it is stored, for copying rows.
    uint32_t raw_cell(Token row, unsigned column) const {
        return layout(row.table()).cell(row_data(row.table(), row), column);
    }

    [[noreturn, gnu::cold]] void fail(std::string_view cause) const;

protected:
    explicit Tables(std::string file_name);
    ~Tables();

    void read_root(Bytes root);
    void make_dynamic(MemoryAccount* account);
    Bytes pdb_stream() const { return pdb_stream_; }

    /// The rows of a list column: from the one that `column` of `owner` names, up to the one that the next row names.
    TokenRange list(Table table, Token owner, unsigned column) const;
    /// The row of `table` whose list in `column` holds `member`.
    Token list_owner(Table table, unsigned column, Token member) const;
    /// The rows whose `column`, by which the table is sorted, refers to `key`.
    TokenRange find_sorted(Table table, unsigned column, Token key) const;
    /// The first row whose `column` refers to `key`, in a table that need not be sorted; else nil.
    Token find_unsorted(Table table, unsigned column, Token key) const;

private:
    template <Table>
    friend class RowView;
    friend class TableBuilder;

    static constexpr unsigned max_columns = 9;

    /// Where a table or a heap is. Dynamic metadata grows by moving to a larger copy and leaving the old one in place,
    /// so an address that is read after a count is good for that many items.
    class Extent {
    public:
        uint32_t count() const { return count_.load(std::memory_order_acquire); }
        const uint8_t* data() const { return data_.load(std::memory_order_acquire); }
        Bytes bytes() const {
            const uint32_t size = count();
            return {data(), size};
        }
        void publish(const uint8_t* data, size_t count) {
            data_.store(data, std::memory_order_release);
            count_.store(static_cast<uint32_t>(count), std::memory_order_release);
        }

    private:
        std::atomic<const uint8_t*> data_{};
        std::atomic<uint32_t> count_{};
    };

    struct Layout : Extent {
        uint8_t row_size = 0;
        uint8_t offsets[max_columns + 1] = {};

        uint32_t cell(const uint8_t* row, unsigned column) const {
            const uint8_t* at = row + offsets[column];
            return offsets[column + 1] - offsets[column] == 2 ? load_unaligned<uint16_t>(at)
                                                              : load_unaligned<uint32_t>(at);
        }
        const uint8_t* at(uint32_t index) const { return data() + size_t{index} * row_size; }
        /// In a sorted column, how many cells are below `value`.
        uint32_t count_below(unsigned column, uint32_t value) const;
        bool is_sorted(unsigned column) const;
    };

    const Layout& layout(Table table) const { return layouts_[static_cast<unsigned>(table) % table_count]; }
    const uint8_t* row_data(Table table, Token token) const {
        uint32_t index = token.value - Token(table, 1).value;
        if (index >= layout(table).count()) fail_row(table, token);
        return layout(table).at(index);
    }
    Token reference(Column kind, uint32_t cell) const;
    Bytes heap_entry(Bytes heap, uint32_t offset, const char* heap_name) const;
    void read_table_stream(Bytes stream, bool is_delta);
    [[noreturn, gnu::cold]] void fail_row(Table expected, Token token) const;

    std::string file_name_;
    std::string_view runtime_version_;
    Extent strings_, blobs_, guids_, user_strings_;
    Bytes pdb_stream_;
    uint64_t sorted_tables_ = 0;
    Layout layouts_[table_count];
    std::unique_ptr<TableBuilder> builder_;
};

/// A row that exists. Columns are decoded when asked for: numbers as `uint32_t`, strings as `string_view`, blobs and
/// GUIDs as `Bytes`, and indices as `Token`.
template <Table table>
class RowView {
public:
    RowView(const Tables& tables, Token token) : tables_(&tables), data_(tables.row_data(table, token)) {}

protected:
    template <Column kind>
    auto read(unsigned column) const {
        uint32_t cell = tables_->layout(table).cell(data_, column);
        if constexpr (kind == Column::u16 || kind == Column::u32) {
            return cell;
        } else if constexpr (kind == Column::string) {
            return tables_->string(cell);
        } else if constexpr (kind == Column::blob) {
            return tables_->blob(cell);
        } else if constexpr (kind == Column::guid) {
            return tables_->guid(cell);
        } else {
            return tables_->reference(kind, cell);
        }
    }

    template <class Columns>
    bool is_named(std::string_view text) const {
        return tables_->is_string(tables_->layout(table).cell(data_, Columns::name), text);
    }

private:
    const Tables* tables_;
    const uint8_t* data_;
};

#define KILN_COLUMN(name, kind) \
    auto name() const { return read<Column::kind>(Columns::name); }
#define KILN_TABLE(Row, name, number, accessors)                          \
    class Row : public RowView<Table::name> {                             \
        using Columns = columns::Row;                                     \
                                                                          \
    public:                                                               \
        using RowView::RowView;                                           \
        template <class Own = Columns>                                    \
        bool has_name(std::string_view text) const {                      \
            return is_named<Own>(text);                                   \
        }                                                                 \
        accessors                                                         \
    };                                                                    \
    inline Row Tables::name(Token token) const { return {*this, token}; } \
    inline Row Tables::name(uint32_t row) const { return {*this, Token(Table::name, row)}; }
KILN_METADATA_TABLES(KILN_TABLE, KILN_COLUMN)
#undef KILN_TABLE
#undef KILN_COLUMN

}  // namespace kiln::metadata
