// Merges what hangs from a definition: its flags, attributes, constant, parameters and accessors.

#include <fmt/core.h>

#include <string>
#include <variant>

#include "api/reload/merge.hpp"
#include "support/bits.hpp"

namespace kiln::api {

using metadata::Bytes;
using metadata::Table;
namespace columns = metadata::columns;

/// Goes through the details of a definition, either to hash them or to write them.
class Merge::Details {
public:
    Details(Merge& merge, bool writes)
        : merge_(merge), image_(merge.image_), tables_(writes ? merge.tables_ : nullptr) {}

    size_t visit(Token definition) {
        const Token live = merge_.translate(definition);
        visit_flags(definition, live);
        visit_annotations(definition, live);
        if (definition.table() == Table::method_def) visit_parameters(definition, live);
        if (definition.table() == Table::property || definition.table() == Table::event) {
            clear(Table::method_semantics, live);
            for (const Token token : image_.method_semantics_of(definition)) {
                const auto row = image_.method_semantics(token);
                add(Table::method_semantics, {row.semantics(), merge_.translate(row.method()), live});
            }
        }
        return hash_;
    }

private:
    void visit_flags(Token definition, Token live) {
        if (definition.table() == Table::field) set(live, columns::FieldRow::flags, image_.field(definition).flags());
        if (definition.table() == Table::method_def) {
            set(live, columns::MethodDefRow::flags, image_.method_def(definition).flags());
            set(live, columns::MethodDefRow::impl_flags, image_.method_def(definition).impl_flags());
        }
        if (definition.table() == Table::type_def)
            set(live, columns::TypeDefRow::flags, image_.type_def(definition).flags());
    }

    void visit_parameters(Token method, Token live) {
        clear(Table::param, live);
        for (const Token parameter : image_.params_of(method)) {
            const auto row = image_.param(parameter);
            const Token added = add(Table::param, {row.flags(), row.sequence(), row.name()});
            if (added) tables_->add_member(live, added);
            visit_annotations(parameter, added);
        }
    }

    void visit_annotations(Token owner, Token live) {
        for (const Table table : {Table::custom_attribute, Table::constant, Table::field_marshal}) clear(table, live);
        for (const Token attribute : image_.custom_attributes_of(owner)) {
            const Token constructor = merge_.translate(image_.custom_attribute(attribute).constructor());
            add(Table::custom_attribute, {live, constructor, value_of(attribute, owner).bytes()});
        }
        if (const Token constant = image_.constant_of(owner))
            add(Table::constant, {image_.constant(constant).type(), live, image_.constant(constant).value()});
        if (const Token marshal = image_.field_marshal_of(owner))
            add(Table::field_marshal, {live, image_.field_marshal(marshal).native_type()});
    }

    /// A stack trace finds an async method or an iterator by the name of its state machine in this attribute.
    metadata::BlobWriter value_of(Token attribute, Token owner) {
        const Token machine = merge_.build_.state_machine_of(owner);
        if (!machine || !image_.attribute_type_name(attribute).name.ends_with("StateMachineAttribute"))
            return metadata::BlobWriter().append(image_.custom_attribute(attribute).value());
        metadata::BlobReader reader = image_.reader(image_.custom_attribute(attribute).value());
        const auto prolog = reader.read<uint16_t>();
        const std::string_view before = reader.serialized_string();
        std::string name(before.substr(0, before.rfind('+') + 1));
        name += merge_.running_->type_def(merge_.translate(machine)).name();
        return metadata::BlobWriter().put(prolog).compressed(name.size()).text(name).append(reader.rest());
    }

    void set(Token row, unsigned column, uint32_t value) {
        hash_ = hash_mix(hash_, value);
        if (tables_ != nullptr) tables_->set(row, column, value);
    }

    void clear(Table table, Token key) {
        if (tables_ != nullptr) tables_->unlist(table, key);
    }

    Token add(Table table, metadata::TableBuilder::Cells cells) {
        for (const metadata::TableBuilder::Cell& cell : cells) std::visit([&](auto value) { mix(value); }, cell);
        return tables_ != nullptr ? tables_->add_row(table, cells) : Token();
    }

    void mix(uint32_t number) { hash_ = hash_mix(hash_, number); }
    void mix(Token token) { mix(token.value); }
    void mix(std::string_view text) { hash_ = hash_mix(hash_, std::hash<std::string_view>()(text)); }
    void mix(Bytes blob) { mix(std::string_view(reinterpret_cast<const char*>(blob.data()), blob.size())); }

    Merge& merge_;
    const metadata::Image& image_;
    metadata::TableBuilder* tables_;
    uint64_t hash_ = 0;
};

bool Merge::merge_details(Token definition) {
    const size_t hash = Details(*this, false).visit(definition);
    const auto [entry, is_new] = history_.details.try_emplace(translate(definition).value, hash);
    if (!is_new && std::exchange(entry->second, hash) == hash) return false;
    if (tables_ != nullptr) Details(*this, true).visit(definition);
    return true;
}

}  // namespace kiln::api
