#include "api/reload/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "api/reload/initializers.hpp"
#include "api/reload/refusals.hpp"

namespace kiln::api {

using metadata::Image;
using metadata::Table;
using metadata::TokenRange;

namespace {

Token class_constructor_of(const Image& image, Token type) {
    for (const Token method : image.methods_of(type)) {
        if (image.method_def(method).name() == ".cctor") return method;
    }
    return {};
}

}  // namespace

MergeHistory::MergeHistory(const Image& original) { Merge(*this, original, original, nullptr, true).study(); }

Merge::Merge(MergeHistory& history, const Image& running, const Image& build, std::shared_ptr<const metadata::Pdb> pdb,
             bool is_whole)
    : history_(history),
      running_(&running),
      image_(build),
      is_whole_(is_whole),
      build_(build, Outline::with_parts),
      matching_(build_, running, history.identities) {
    edit_.pdb = std::move(pdb);
}

void Merge::study() {
    matching_.record_in(history_.identities);
    for (const Token method : image_.rows(Table::method_def)) {
        if (image_.has_body(method)) translate_body(image_.method_body(method).encoded);
    }
    for (const Table table :
         {Table::assembly, Table::type_def, Table::field, Table::method_def, Table::property, Table::event}) {
        for (const Token definition : image_.rows(table)) merge_details(definition);
    }
    retire_former_parts();
}

std::vector<Diagnostic> Merge::refusals() { return find_refusals(build_, edit_.pdb.get(), matching_, *running_); }

metadata::Edit Merge::apply_to(const Image& running) {
    running_ = &running;
    tables_ = running.builder();
    tables_->set(Token(Table::module, 1), metadata::columns::ModuleRow::generation, metadata::merged_generation);
    add_definitions();
    for (const Token type : image_.rows(Table::type_def)) {
        if (matching_.is_added(type) || !build_.is_stand_in(type)) merge_type(type);
    }
    if (is_whole_) {
        merge_details(Token(Table::assembly, 1));
        delete_missing_types();
    }
    retire_former_parts();
    matching_.record_in(history_.identities);
    return std::move(edit_);
}

/// The compiler may have given the name of a new part to another one in an earlier build.
std::string Merge::name_for(Token definition, std::string_view name) {
    const bool is_numbered = build_.is_part(definition) || name.starts_with("<>f__") || build_.cached_in(definition);
    if (!is_numbered) return std::string(name);
    const size_t arity = definition.table() == Table::type_def ? std::min(name.rfind('`'), name.size()) : name.size();
    return fmt::format("{}#{}{}", name.substr(0, arity), matching_.live(definition).row(), name.substr(arity));
}

/// Adds the rows first and then what refers to them, since a MemberRef takes its name from the member's row.
void Merge::add_definitions() {
    for (const Token type : matching_.added(Table::type_def)) {
        const auto row = image_.type_def(type);
        tables_->add_row(Table::type_def, {row.flags(), std::string_view(name_for(type, row.name())), row.name_space(),
                                           translate(row.extends()), 0U, 0U});
    }
    const auto add_member = [&](Token member, metadata::TableBuilder::Cells cells) {
        tables_->add_member(translate(image_.owner_of(member)), tables_->add_row(member.table(), cells));
    };
    for (const Token field : matching_.added(Table::field)) {
        const auto row = image_.field(field);
        if (!matching_.is_added(image_.owner_of(field))) tables_->fix_layout(translate(image_.owner_of(field)));
        add_member(field, {row.flags(), std::string_view(name_for(field, row.name())),
                           translate_signature(row.signature()).bytes()});
    }
    for (const Token method : matching_.added(Table::method_def)) {
        const auto row = image_.method_def(method);
        add_member(method, {0U, row.impl_flags(), row.flags(), std::string_view(name_for(method, row.name())),
                            translate_signature(row.signature()).bytes(), 0U});
    }
    for (const Token property : matching_.added(Table::property)) {
        const auto row = image_.property(property);
        add_member(property, {row.flags(), row.name(), translate_signature(row.signature()).bytes()});
    }
    for (const Token event : matching_.added(Table::event)) {
        const auto row = image_.event(event);
        add_member(event, {row.flags(), row.name(), translate(row.type())});
    }
    for (const Token type : matching_.added(Table::type_def)) complete_type(type);
    for (const Token field : matching_.added(Table::field)) complete_field(field);
    for (const Token method : matching_.added(Table::method_def)) complete_method(method);
}

void Merge::complete_type(Token type) {
    const Token live = translate(type);
    if (const Token outer = image_.enclosing_type_of(type))
        tables_->add_row(Table::nested_class, {live, translate(outer)});
    if (const Token token = image_.class_layout_of(type)) {
        const auto row = image_.class_layout(token);
        tables_->add_row(Table::class_layout, {row.packing_size(), row.class_size(), live});
    }
    for (const Token row : image_.interface_impls_of(type))
        tables_->add_row(Table::interface_impl, {live, translate(image_.interface_impl(row).interface())});
    for (const Token token : image_.method_impls_of(type)) {
        const auto row = image_.method_impl(token);
        tables_->add_row(Table::method_impl, {live, translate(row.body()), translate(row.declaration())});
    }
    add_generic_parameters(type);
}

void Merge::complete_field(Token field) {
    if (const Token row = image_.field_layout_of(field))
        tables_->add_row(Table::field_layout, {image_.field_layout(row).offset(), translate(field)});
    if (!image_.field_rva_of(field)) return;
    const uint32_t size = data_size_of(image_, field);
    tables_->add_row(Table::field_rva, {tables_->add_data(image_.field_data(field, size), size), translate(field)});
}

void Merge::complete_method(Token method) {
    add_generic_parameters(method);
    const Token import = image_.impl_map_of(method);
    if (!import) return;
    const auto row = image_.impl_map(import);
    tables_->add_row(Table::impl_map,
                     {row.flags(), translate(method), row.import_name(), translate(row.import_scope())});
}

void Merge::add_generic_parameters(Token owner) {
    for (const Token parameter : image_.generic_params_of(owner)) {
        const auto row = image_.generic_param(parameter);
        const Token added =
            tables_->add_row(Table::generic_param, {row.number(), row.flags(), translate(owner), row.name()});
        for (const Token constraint : image_.constraints_of(parameter)) {
            tables_->add_row(Table::generic_param_constraint,
                             {added, translate(image_.generic_param_constraint(constraint).constraint())});
        }
        for (const Token token : image_.custom_attributes_of(parameter)) {
            const auto attribute = image_.custom_attribute(token);
            tables_->add_row(Table::custom_attribute, {added, translate(attribute.constructor()), attribute.value()});
        }
    }
}

void Merge::merge_type(Token type) {
    const Token live = translate(type);
    const Token constructor = class_constructor_of(image_, type);
    if (!matching_.is_added(type) && constructor) {
        const bool is_first = matching_.is_added(constructor) || !class_constructor_of(*running_, live);
        if (is_first) edit_.newly_initialized_types.push_back(live);
        add_initializer(type);
    }
    if (merge_details(type) || running_->is_deleted(live)) edit_.changed_types.push_back(live);
    tables_->set_deleted(live, false);
    merge_members(type, image_.fields_of(type), running_->fields_of(live));
    merge_members(type, image_.methods_of(type), running_->methods_of(live));
    merge_members(type, image_.properties_of(type), running_->properties_of(live));
    merge_members(type, image_.events_of(type), running_->events_of(live));
    for (const Token method : image_.methods_of(type)) merge_body(method);
}

void Merge::merge_members(Token type, TokenRange members, TokenRange before) {
    const Token live_type = translate(type);
    bool has_changed = false;
    std::unordered_set<uint32_t> present;
    for (const Token member : members) {
        const Token live = translate(member);
        present.insert(live.value);
        if (!before.contains(live)) {
            tables_->set_deleted(live, false);
            has_changed = true;
        }
        if (!merge_details(member)) continue;
        has_changed = true;
        if (matching_.is_added(member)) continue;
        if (member.table() == Table::method_def) edit_.retired.push_back(live);
        if (member.table() == Table::field) edit_.unsettled_types.push_back(live_type);
    }
    // All of an assembly's methods share the types that the compiler makes up, and a build may have only some of them.
    for (const Token old : build_.is_synthesized(type) ? TokenRange() : before) {
        if (present.contains(old.value)) continue;
        if (old.table() == Table::field) tables_->fix_layout(live_type);
        if (old.table() == Table::method_def) edit_.retired.push_back(old);
        tables_->set_deleted(old, true);
        has_changed = true;
    }
    if (has_changed) edit_.changed_types.push_back(live_type);
}

void Merge::merge_body(Token method) {
    if (!image_.has_body(method)) return;
    const Token live = translate(method);
    edit_.symbols.push_back({live, method});
    std::vector<uint8_t> body = translate_body(image_.method_body(method).encoded);
    if (running_->has_body(live) && body == metadata::write_method_body(running_->method_body(live))) return;
    edit_.bodies.push_back({live, std::make_shared<std::vector<uint8_t>>(std::move(body))});
}

void Merge::add_initializer(Token type) {
    if (!edit_.pdb) return;
    const Token live = translate(type), constructor = class_constructor_of(image_, type);
    const auto is_new = [&](Token field) { return matching_.is_added(field); };
    const auto body = initializers_of(build_, *edit_.pdb, constructor, is_new);
    if (!body) return;
    constexpr uint32_t flags = metadata::access::private_ | metadata::method_flags::static_;
    const Token method = tables_->add_row(Table::method_def, {0U, 0U, flags, std::string_view("<initializers>"),
                                                              image_.method_def(constructor).signature(), 0U});
    tables_->add_member(live, method);
    tables_->set_deleted(method, true);
    edit_.bodies.push_back({method, std::make_shared<std::vector<uint8_t>>(translate_body(*body))});
    edit_.symbols.push_back({method, constructor});
    edit_.initializers.push_back({live, method});
}

void Merge::delete_missing_types() {
    std::unordered_set<uint32_t> present;
    for (const Token type : image_.rows(Table::type_def)) present.insert(translate(type).value);
    const Outline running(*running_, Outline::without_parts);
    for (const Token type : running_->present_types()) {
        if (present.contains(type.value) || running.is_synthesized(type)) continue;
        tables_->set_deleted(type, true);
        edit_.changed_types.push_back(type);
        for (const Token method : running_->methods_of(type)) edit_.retired.push_back(method);
    }
}

/// A part that a method no longer has can still run, but seldom will, so its code is not kept.
void Merge::retire_former_parts() {
    std::unordered_map<uint32_t, std::vector<Token>> parts;
    for (const Token method : image_.rows(Table::method_def)) {
        if (build_.is_stand_in(image_.owner_of(method))) continue;
        const Token root = build_.root_of(method);
        std::vector<Token>& list = parts[translate(root ? root : method).value];
        if (root) list.push_back(translate(method));
    }
    for (auto& [root, present] : parts) {
        const auto before = history_.parts.find(root);
        if (before != history_.parts.end()) {
            for (const Token part : before->second) {
                if (std::ranges::count(present, part) == 0) edit_.retired.push_back(part);
            }
            history_.parts.erase(before);
        }
        if (!present.empty()) history_.parts.emplace(root, std::move(present));
    }
}

}  // namespace kiln::api
