#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "metadata/tables.hpp"

// How rows are stored (ECMA-335 II.24.2.6): what the reader and the writer of tables share.

namespace kiln::metadata {

template <class T, size_t capacity>
struct FixedList {
    T items[capacity] = {};
    uint8_t size = 0;

    constexpr FixedList() = default;
    constexpr FixedList(std::initializer_list<T> values) {
        for (T value : values) items[size++] = value;
    }
    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return items + size; }
};

struct TableSchema {
    char name[28] = "";
    FixedList<Column, 9> columns;
};

inline constexpr auto schemas = [] {
    std::array<TableSchema, table_count> result{};
#define KILN_COLUMN(name, kind) Column::kind,
#define KILN_TABLE(Row, name, number, columns) result[number] = {#Row, {columns}};
    KILN_METADATA_TABLES(KILN_TABLE, KILN_COLUMN)
#undef KILN_TABLE
#undef KILN_COLUMN
    return result;
}();

struct CodedIndex {
    FixedList<Table, 27> tables;
    unsigned tag_bits;

    constexpr CodedIndex(std::initializer_list<Table> list) : tables(list), tag_bits(std::bit_width(list.size() - 1)) {}
};

inline constexpr auto coded_indices = [] {
    using enum Table;
#define KILN_CODED(name, ...) CodedIndex{__VA_ARGS__},
    return std::array{KILN_CODED_INDICES(KILN_CODED)};
#undef KILN_CODED
}();

inline constexpr unsigned first_coded = static_cast<unsigned>(Column::guid) + 1;

inline bool is_table_index(Column kind) { return kind < Column::u16; }
inline const CodedIndex& coded_index(Column kind) { return coded_indices[static_cast<unsigned>(kind) - first_coded]; }
inline const TableSchema& schema(Table table) { return schemas[static_cast<unsigned>(table)]; }

/// How a column of this kind stores `token`; 0 if it cannot.
inline uint32_t encode_reference(Column kind, Token token) {
    if (!token) return 0;
    if (is_table_index(kind)) return token.table() == static_cast<Table>(kind) ? token.row() : 0;
    const CodedIndex& coded = coded_index(kind);
    const Table* tag = std::find(coded.tables.begin(), coded.tables.end(), token.table());
    if (tag == coded.tables.end()) return 0;
    return token.row() << coded.tag_bits | static_cast<uint32_t>(tag - coded.tables.begin());
}

/// The tables that are sorted in a file, and by which column.
inline constexpr std::pair<Table, unsigned> sort_keys[] = {
    {Table::interface_impl, columns::InterfaceImplRow::type},
    {Table::constant, columns::ConstantRow::parent},
    {Table::custom_attribute, columns::CustomAttributeRow::parent},
    {Table::field_marshal, columns::FieldMarshalRow::parent},
    {Table::class_layout, columns::ClassLayoutRow::parent},
    {Table::field_layout, columns::FieldLayoutRow::field},
    {Table::method_semantics, columns::MethodSemanticsRow::association},
    {Table::method_impl, columns::MethodImplRow::type},
    {Table::impl_map, columns::ImplMapRow::member},
    {Table::field_rva, columns::FieldRvaRow::field},
    {Table::nested_class, columns::NestedClassRow::nested},
    {Table::generic_param, columns::GenericParamRow::owner},
    {Table::generic_param_constraint, columns::GenericParamConstraintRow::owner},
    {Table::local_scope, columns::LocalScopeRow::method},
    {Table::custom_debug_information, columns::CustomDebugInformationRow::parent},
};

using RowCounts = std::array<uint32_t, table_count>;

/// The width in bytes of each kind of column, which the sizes of the heaps and tables decide.
class ColumnWidths {
public:
    ColumnWidths(const RowCounts& counts, uint8_t wide_heaps) {
        for (unsigned table = 0; table < table_count; ++table) wide_[table] = counts[table] > UINT16_MAX;
        wide_[static_cast<unsigned>(Column::u32)] = true;
        wide_[static_cast<unsigned>(Column::string)] = wide_heaps & 1;
        wide_[static_cast<unsigned>(Column::guid)] = wide_heaps & 2;
        wide_[static_cast<unsigned>(Column::blob)] = wide_heaps & 4;
        for (unsigned i = 0; i < coded_indices.size(); ++i) {
            for (Table table : coded_indices[i].tables) {
                wide_[first_coded + i] |=
                    counts[static_cast<unsigned>(table)] << coded_indices[i].tag_bits > UINT16_MAX;
            }
        }
    }
    uint8_t of(Column kind) const { return wide_[static_cast<unsigned>(kind)] ? 4 : 2; }

private:
    bool wide_[first_coded + coded_indices.size()] = {};
};

}  // namespace kiln::metadata
