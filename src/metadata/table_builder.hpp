#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "metadata/tables.hpp"
#include "support/arena.hpp"

namespace kiln::metadata {

/// An encoded method body that is freed once it has been replaced, and nothing uses it.
using SharedBody = std::shared_ptr<const std::vector<uint8_t>>;

/// Adds to the tables and heaps of a dynamic image. Any thread may call anything, while others read the image.
///
/// Rows are stored as in a file, with every column four bytes wide, so `Tables` reads them with the same code. They
/// stay in the order of adding, since their tokens are handed out at once; indexes take the place of sorting and of the
/// list columns. Equal strings and blobs are stored once.
class TableBuilder {
public:
    /// A number; a row, or nil; a string; a blob or a GUID. The number 0 is also nil, empty or absent in any column.
    using Cell = std::variant<uint32_t, Token, std::string_view, Bytes>;
    /// One for each column in schema.hpp. A number is cut to its column's width, and a token that its column cannot
    /// hold throws `BadImage`.
    using Cells = std::initializer_list<Cell>;

    TableBuilder(Tables& tables, MemoryAccount* account);

    Token add_row(Table table, Cells cells);
    /// Gives the same row whenever it is given the same cells.
    Token intern_row(Table table, Cells cells);
    /// For a table with at most one row for each key, such as Constant: adds that row, or overwrites it.
    void put_row(Table table, Cells cells);
    void set(Token row, unsigned column, const Cell& value);
    /// Replaces the bits under `mask` in a column of flags.
    void set_flags(Token row, unsigned column, uint32_t mask, uint32_t flags);
    /// Makes a field, method, property or event a member of a type, or a parameter one of a method.
    void add_member(Token owner, Token member);

    Token add_user_string(std::u16string_view text);
    /// Stores a method body, or a field's initial data padded with zeros to `size`, and returns its RVA. The copy is
    /// writable and never moves.
    uint32_t add_data(Bytes content, size_t size);

    // For editing a copy of a file's metadata; see `Image::editable_copy`. No thread may be running meanwhile.

    /// Marks the RVAs of a copy that are the builder's, and not in the file.
    static constexpr uint32_t own_rva = 1U << 31;

    /// Takes the rows and heaps of a file, under the same tokens and offsets.
    void copy(const Tables& file);
    /// Appends the heaps of a delta, whose offsets continue these.
    void append_heaps(const Tables& delta);
    /// Adds or overwrites the row `to` with the cells of the row `from` of a file or a delta.
    void copy_row(Token to, const Tables& source, Token from);
    /// Makes `rows_of` forget these rows.
    void unlist(Table table, Token key);
    /// Hides a member from its type's list, or a type from its assembly's, or shows it again.
    void set_deleted(Token definition, bool is_deleted);
    /// Keeps the type's present fields as `Image::laid_out_fields_of`. Call it before changing them.
    void fix_layout(Token type);
    /// Gives a MethodDef another body.
    void set_body(Token method, SharedBody body);

    bool is_deleted(Token type) const;
    /// Null unless `set_body` gave the method its body.
    SharedBody shared_body(Token method) const;
    /// The fields and methods that `set_deleted` has hidden.
    TokenRange deleted_rows_of(Table table, Token type) const;
    /// Empty unless `fix_layout` was called.
    std::optional<TokenRange> fixed_fields_of(Token type) const;

    // For `Tables` and `Image`.

    /// The rows of `table` that are members of `key`, or whose sort key it is.
    TokenRange rows_of(Table table, Token key) const;
    Token owner_of(Token member) const;
    Bytes data_at(uint32_t rva) const;

    // For `ImageWriter`, once nothing more is being added.

    /// A table's cells, row by row.
    std::span<const uint32_t> cells(Table table) const {
        const Buffer<uint32_t>& rows = rows_[static_cast<unsigned>(table)];
        return {rows.items, rows.size};
    }
    Bytes string_heap() const { return strings_.extent.bytes(); }
    Bytes blob_heap() const { return blobs_.extent.bytes(); }

private:
    using Row = std::array<uint32_t, Tables::max_columns>;

    /// Grows by copying. The old copy stays in the arena, for the readers that have its address.
    template <class T>
    struct Buffer {
        T* items = nullptr;
        uint32_t size = 0;
        uint32_t capacity = 0;
    };

    struct Heap {
        Tables::Extent& extent;
        Buffer<uint8_t> bytes = {};
        std::unordered_map<std::string_view, uint32_t> offsets = {};
    };

    // The caller holds the lock.
    template <class T>
    T* extend(Buffer<T>& buffer, size_t count);
    uint32_t intern(Heap& heap, Bytes prefix, Bytes content, size_t padding = 0);
    uint32_t intern_blob(Heap& heap, Bytes content);
    uint32_t encode(Column kind, const Cell& cell);
    Row encode(Table table, Cells cells);
    Token append(Table table, const Row& row);
    uint32_t* cells_of(Token row);
    Token key_of(Table table, const Row& row) const;
    void index(Token key, Token row) { insert(list_key(row.table(), key), row); }
    void insert(uint64_t list, Token row);
    void erase(uint64_t list, Token row);
    void append_bytes(Heap& heap, Bytes bytes);
    TokenRange listed(uint64_t list) const;

    /// A type has lists of these kinds for each table of members.
    enum class Listing : uint8_t { present, deleted, laid_out };
    static uint64_t list_key(Table table, Token key, Listing listing = Listing::present) {
        return uint64_t{static_cast<uint8_t>(listing)} << 40 | uint64_t{static_cast<uint8_t>(table)} << 32 | key.value;
    }

    Tables& tables_;
    mutable std::mutex mutex_;
    Arena arena_;
    MemoryCharge index_charge_;
    Heap strings_, blobs_, guids_, user_strings_;
    Buffer<uint32_t> rows_[table_count];
    std::unordered_multimap<size_t, Token> interned_;    ///< by the hash of their cells
    std::unordered_map<uint64_t, Buffer<Token>> lists_;  ///< by table and key
    std::unordered_map<uint32_t, Token> owners_;
    std::vector<Bytes> data_;
    uint32_t rva_mark_ = 0;
    std::unordered_map<uint32_t, SharedBody> bodies_;  ///< by MethodDef
    std::unordered_set<uint32_t> deleted_types_;
};

}  // namespace kiln::metadata
