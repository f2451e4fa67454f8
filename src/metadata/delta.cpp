#include "metadata/delta.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace kiln::metadata {
namespace {

/// The table of the member that an operation of the EncLog adds.
Table table_added_by(uint32_t operation) {
    constexpr Table tables[] = {Table::none,  Table::method_def, Table::field,
                                Table::param, Table::property,   Table::event};
    return operation < std::size(tables) ? tables[operation] : Table::none;
}

bool is_member_table(Table table) {
    return table == Table::method_def || table == Table::field || table == Table::param || table == Table::property ||
           table == Table::event;
}

}  // namespace

Delta::Delta(Bytes metadata, Bytes il, Bytes pdb, const Image& image) : Tables("the delta"), il_(il) {
    read_root(metadata);
    if (row_count(Table::module) == 0 || module(1).generation() == 0) fail("it is no Edit and Continue delta");
    const uint32_t generation = image.module(1).generation();
    if (generation == merged_generation)
        fail("the assembly has been reloaded, so that its rows are not the compiler's");
    if (module(1).generation() != generation + 1)
        fail(fmt::format("it is of generation {}, and {} is next", module(1).generation(), generation + 1));
    if (!std::ranges::equal(module(1).mvid(), image.module(1).mvid())) fail("it is for another assembly or build");
    if (!pdb.empty()) pdb_ = Pdb::from_bytes({pdb.begin(), pdb.end()}, "the PDB's delta");
    place_rows(image);
    find_owners(image);
}

/// The EncMap lists the tokens of each table's rows, in order.
void Delta::place_rows(const Image& image) {
    std::array<uint32_t, table_count> seen{}, added{};
    for (const Token entry : rows(Table::enc_map)) {
        const Token token(enc_map(entry).subject());
        const auto table = static_cast<unsigned>(token.table());
        if (table >= table_count || !token || (!rows_.empty() && token.value <= rows_.back().in_image.value))
            fail("its EncMap table is damaged");
        const Token own(token.table(), ++seen[table]);
        const bool follows = image.contains(token) || token.row() == image.row_count(token.table()) + ++added[table];
        if (!contains(own) || !follows) fail(fmt::format("its row 0x{:08X} does not fit the assembly", token.value));
        if (token.table() == Table::method_def && method_def(own).rva() != 0)
            read_method_body(il_at(method_def(own).rva()), file_name().c_str());
        if (token.table() == Table::field_rva) il_at(field_rva(own).rva());
        rows_.push_back({token, own});
    }
}

/// In the EncLog, each new member follows an entry for its owner.
void Delta::find_owners(const Image& image) {
    for (uint32_t row = 1; row < row_count(Table::enc_log); ++row) {
        const Table table = table_added_by(enc_log(row).operation());
        const Token member(enc_log(row + 1).subject());
        if (table == Table::none || member.table() != table) continue;
        Token owner(enc_log(row).subject());
        if (table == Table::property || table == Table::event) {
            const bool is_new = !image.contains(owner);
            const Tables& maps = is_new ? static_cast<const Tables&>(*this) : image;
            const Token map = is_new ? placement_of(owner).in_delta : owner;
            owner = table == Table::property ? maps.property_map(map).parent() : maps.event_map(map).parent();
        }
        if (owner.table() != (table == Table::param ? Table::method_def : Table::type_def))
            fail("its EncLog table is damaged");
        if (!image.contains(owner)) placement_of(owner);
        placement_of(member).owner = owner;
    }
    for (const Placement& row : rows_) {
        if (is_member_table(row.in_image.table()) && !image.contains(row.in_image) && !row.owner)
            fail(fmt::format("nothing owns 0x{:08X}", row.in_image.value));
        const bool is_instance_field =
            row.in_image.table() == Table::field && (field(row.in_delta).flags() & field_flags::static_) == 0;
        const bool is_virtual = row.in_image.table() == Table::method_def &&
                                (method_def(row.in_delta).flags() & method_flags::virtual_) != 0;
        if (!image.contains(row.owner) || image.contains(row.in_image)) continue;
        if (is_virtual) fail(fmt::format("it adds a virtual method to {}", image.type_name(row.owner).name));
        if (is_instance_field && (image.type_def(row.owner).flags() & type_flags::layout_mask) != 0)
            fail(fmt::format("it adds a field to {}, whose layout is fixed", image.type_name(row.owner).name));
    }
}

Delta::Placement& Delta::placement_of(Token in_image) {
    const auto found =
        std::ranges::lower_bound(rows_, in_image.value, {}, [](const Placement& row) { return row.in_image.value; });
    if (found == rows_.end() || found->in_image != in_image) fail(fmt::format("it lacks 0x{:08X}", in_image.value));
    return *found;
}

Bytes Delta::il_at(uint32_t rva) const {
    if (rva >= il_.size()) fail("an RVA is outside the IL");
    return il_.subspan(rva);
}

Edit Delta::apply_to(const Image& image) const {
    TableBuilder& tables = *image.builder();
    const uint32_t old_types = image.row_count(Table::type_def);
    Edit edit;
    tables.append_heaps(*this);
    tables.set(Token(Table::module, 1), columns::ModuleRow::generation, module(1).generation());
    for (const auto& [token, own, owner] : rows_) {
        if (token.table() == Table::module) continue;
        const bool is_new = !image.contains(token);
        const uint32_t old_rva = token.table() == Table::method_def && !is_new ? image.method_def(token).rva() : 0;
        if (is_new && token.table() == Table::field && owner.row() <= old_types) tables.fix_layout(owner);
        tables.copy_row(token, *this, own);
        if (is_new && owner) tables.add_member(owner, token);
        if (token.table() == Table::type_def) edit.changed_types.push_back(token);
        if (token.table() == Table::field || token.table() == Table::method_def)
            edit.changed_types.push_back(image.owner_of(token));
        if (token.table() != Table::method_def) continue;
        tables.set(token, columns::MethodDefRow::rva, old_rva);
        if (method_def(own).rva() == 0) continue;
        const Bytes body = read_method_body(il_at(method_def(own).rva())).encoded;
        edit.bodies.push_back({token, std::make_shared<std::vector<uint8_t>>(body.begin(), body.end())});
    }
    for (const auto& [token, own, owner] : rows_) {
        if (token.table() != Table::field_rva) continue;
        const uint32_t size = data_size_of(image, image.field_rva(token).field());
        const Bytes data = reader(il_at(field_rva(own).rva())).bytes(size);
        tables.set(token, columns::FieldRvaRow::rva, tables.add_data(data, size));
    }
    add_symbols(edit);
    return edit;
}

void Delta::add_symbols(Edit& edit) const {
    if (!pdb_) return;
    edit.pdb = pdb_;
    uint32_t row = 0;
    for (const Token entry : pdb_->rows(Table::enc_map)) {
        const Token token(pdb_->enc_map(entry).subject());
        if (token.table() == Table::method_debug_information)
            edit.symbols.push_back({Token(Table::method_def, token.row()), Token(Table::method_def, ++row)});
    }
}

}  // namespace kiln::metadata
