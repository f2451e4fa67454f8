#include "metadata/image.hpp"

#include <fmt/core.h>

#include "metadata/signature.hpp"
#include "metadata/table_builder.hpp"

namespace kiln::metadata {
namespace {

template <class Row>
AssemblyIdentity identity_from(const Row& row) {
    auto part = [](uint32_t value) { return static_cast<uint16_t>(value); };
    return {row.name(),
            row.culture(),
            {part(row.major()), part(row.minor()), part(row.build()), part(row.revision())},
            row.flags(),
            row.public_key()};
}

template <class Row>
TypeName name_from(const Row& row) {
    return {row.name_space(), row.name()};
}

}  // namespace

Image::Image(std::string name, MappedFile mapping, std::vector<uint8_t> owned)
    : Tables(std::move(name)),
      mapping_(std::move(mapping)),
      owned_(std::move(owned)),
      pe_(owned_.empty() ? mapping_.bytes() : Bytes(owned_), file_name().c_str()) {
    PeFile::Directory root = pe_.cli_header().metadata;
    read_root(pe_.at_rva(root.rva, root.size));
    if (row_count(Table::module) == 0) fail("damaged metadata: the Module table is empty");
}

Image::Image(std::string name, MemoryAccount* account) : Tables(std::move(name)) { make_dynamic(account); }

std::unique_ptr<Image> Image::new_dynamic(std::string name, MemoryAccount* account) {
    return std::unique_ptr<Image>(new Image(std::move(name), account));
}

std::unique_ptr<Image> Image::editable_copy(MemoryAccount* account) const {
    std::unique_ptr<Image> copy = new_dynamic(file_name(), account);
    copy->pe_ = pe_;
    TableBuilder& tables = *copy->builder();
    tables.copy(*this);
    for (const Token type : rows(Table::type_def)) {
        for (const TokenRange members : {fields_of(type), methods_of(type), properties_of(type), events_of(type)}) {
            for (const Token member : members) tables.add_member(type, member);
        }
    }
    for (const Token method : rows(Table::method_def)) {
        for (const Token parameter : params_of(method)) tables.add_member(method, parameter);
    }
    return copy;
}

std::unique_ptr<Image> Image::open(const std::string& path) {
    return std::unique_ptr<Image>(new Image(path, map_image(path), {}));
}

std::unique_ptr<Image> Image::from_bytes(std::vector<uint8_t> bytes, std::string name) {
    return std::unique_ptr<Image>(new Image(std::move(name), {}, std::move(bytes)));
}

Token Image::entry_point() const {
    const PeFile::CliHeader& header = pe_.cli_header();
    Token token(header.entry_point);
    bool managed = !(header.flags & PeFile::CliHeader::native_entry_point) && token.table() == Table::method_def;
    return managed ? token : Token();
}

AssemblyIdentity Image::identity() const {
    if (row_count(Table::assembly) == 0) fail("not an assembly: a module without a manifest");
    AssemblyIdentity identity = identity_from(assembly(1));
    if (!identity.public_key.empty()) identity.flags |= assembly_flags::full_public_key;
    return identity;
}

AssemblyIdentity Image::identity_of(Token reference) const { return identity_from(assembly_ref(reference)); }

bool Image::is_reference_assembly() const {
    return bool(find_attribute({Table::assembly, 1}, "System.Runtime.CompilerServices", "ReferenceAssemblyAttribute"));
}

TokenRange Image::fields_of(Token type) const { return list(Table::type_def, type, columns::TypeDefRow::field_list); }

TokenRange Image::methods_of(Token type) const { return list(Table::type_def, type, columns::TypeDefRow::method_list); }

TokenRange Image::params_of(Token method) const {
    return list(Table::method_def, method, columns::MethodDefRow::param_list);
}

TokenRange Image::properties_of(Token type) const {
    if (builder() != nullptr) return builder()->rows_of(Table::property, type);
    Token map = find_unsorted(Table::property_map, columns::PropertyMapRow::parent, type);
    return map ? list(Table::property_map, map, columns::PropertyMapRow::property_list) : TokenRange();
}

TokenRange Image::events_of(Token type) const {
    if (builder() != nullptr) return builder()->rows_of(Table::event, type);
    Token map = find_unsorted(Table::event_map, columns::EventMapRow::parent, type);
    return map ? list(Table::event_map, map, columns::EventMapRow::event_list) : TokenRange();
}

Token Image::owner_of(Token member) const {
    if (builder() != nullptr) return builder()->owner_of(member);
    switch (member.table()) {
    case Table::field: return list_owner(Table::type_def, columns::TypeDefRow::field_list, member);
    case Table::param: return list_owner(Table::method_def, columns::MethodDefRow::param_list, member);
    case Table::property:
        return property_map(list_owner(Table::property_map, columns::PropertyMapRow::property_list, member)).parent();
    case Table::event:
        return event_map(list_owner(Table::event_map, columns::EventMapRow::event_list, member)).parent();
    default: return list_owner(Table::type_def, columns::TypeDefRow::method_list, member);
    }
}

std::vector<Token> Image::present_types() const {
    std::vector<Token> present;
    for (const Token type : rows(Table::type_def)) {
        if (!is_deleted(type)) present.push_back(type);
    }
    return present;
}

bool Image::is_deleted(Token type) const { return builder() != nullptr && builder()->is_deleted(type); }

TokenRange Image::deleted_members_of(Table table, Token type) const {
    return builder() != nullptr ? builder()->deleted_rows_of(table, type) : TokenRange();
}

TokenRange Image::laid_out_fields_of(Token type) const {
    const std::optional<TokenRange> fixed = builder() != nullptr ? builder()->fixed_fields_of(type) : std::nullopt;
    return fixed ? *fixed : fields_of(type);
}

TokenRange Image::interface_impls_of(Token type) const {
    return find_sorted(Table::interface_impl, columns::InterfaceImplRow::type, type);
}

TokenRange Image::method_impls_of(Token type) const {
    return find_sorted(Table::method_impl, columns::MethodImplRow::type, type);
}

TokenRange Image::generic_params_of(Token type_or_method) const {
    return find_sorted(Table::generic_param, columns::GenericParamRow::owner, type_or_method);
}

TokenRange Image::constraints_of(Token parameter) const {
    return find_sorted(Table::generic_param_constraint, columns::GenericParamConstraintRow::owner, parameter);
}

TokenRange Image::custom_attributes_of(Token parent) const {
    return find_sorted(Table::custom_attribute, columns::CustomAttributeRow::parent, parent);
}

TokenRange Image::method_semantics_of(Token property_or_event) const {
    return find_sorted(Table::method_semantics, columns::MethodSemanticsRow::association, property_or_event);
}

Token Image::class_layout_of(Token type) const {
    return find_sorted(Table::class_layout, columns::ClassLayoutRow::parent, type).first();
}

Token Image::field_layout_of(Token field) const {
    return find_sorted(Table::field_layout, columns::FieldLayoutRow::field, field).first();
}

Token Image::field_rva_of(Token field) const {
    return find_sorted(Table::field_rva, columns::FieldRvaRow::field, field).first();
}

Token Image::impl_map_of(Token method) const {
    return find_sorted(Table::impl_map, columns::ImplMapRow::member, method).first();
}

Token Image::constant_of(Token parent) const {
    return find_sorted(Table::constant, columns::ConstantRow::parent, parent).first();
}

Token Image::field_marshal_of(Token field_or_param) const {
    return find_sorted(Table::field_marshal, columns::FieldMarshalRow::parent, field_or_param).first();
}

Token Image::enclosing_type_of(Token type) const {
    Token row = find_sorted(Table::nested_class, columns::NestedClassRow::nested, type).first();
    return row ? nested_class(row).enclosing() : Token();
}

std::vector<Token> Image::nested_types_of(Token type) const {
    std::vector<Token> nested;
    for (Token token : rows(Table::nested_class)) {
        NestedClassRow row = nested_class(token);
        if (row.enclosing() == type && !is_deleted(row.nested())) nested.push_back(row.nested());
    }
    return nested;
}

TypeName Image::type_name(Token type) const {
    if (type.table() == Table::type_spec) {
        BlobReader signature = reader(type_spec(type).signature());
        if (read_type_head(signature).kind != ElementType::generic_inst) return {};
        type = read_generic_type(signature).token;
    }
    if (type.table() == Table::type_ref) return name_from(type_ref(type));
    if (type.table() == Table::exported_type) return name_from(exported_type(type));
    return name_from(type_def(type));
}

Token Image::attribute_type(Token attribute) const {
    Token constructor = custom_attribute(attribute).constructor();
    return constructor.table() == Table::member_ref ? member_ref(constructor).parent() : owner_of(constructor);
}

Token Image::find_attribute(Token parent, std::string_view name_space, std::string_view name) const {
    for (Token attribute : custom_attributes_of(parent)) {
        if (attribute_type_name(attribute) == TypeName{name_space, name}) return attribute;
    }
    return {};
}

bool Image::has_body(Token method) const {
    MethodDefRow row = method_def(method);
    return row.rva() != 0 && (row.impl_flags() & method_impl_flags::code_type_mask) == method_impl_flags::cil;
}

MethodBody Image::method_body(Token method) const {
    if (!has_body(method)) fail(fmt::format("method 0x{:08X} has no CIL body", method.value));
    const uint32_t rva = method_def(method).rva();
    if (!is_built(rva)) return read_method_body(pe_.from_rva(rva), file_name().c_str());
    const SharedBody edited = rva == TableBuilder::own_rva ? builder()->shared_body(method) : nullptr;
    return read_method_body(edited ? Bytes(*edited) : builder()->data_at(rva), file_name().c_str());
}

bool Image::is_built(uint32_t rva) const {
    return builder() != nullptr && (pe_.file().empty() || (rva & TableBuilder::own_rva) != 0);
}

Bytes Image::field_data(Token field, uint32_t size) const {
    Token row = field_rva_of(field);
    if (!row) fail(fmt::format("field 0x{:08X} has no initial data", field.value));
    const uint32_t rva = field_rva(row).rva();
    return is_built(rva) ? reader(builder()->data_at(rva)).bytes(size) : pe_.at_rva(rva, size);
}

Token Image::find_resource(std::string_view name) const {
    for (Token resource : rows(Table::manifest_resource)) {
        if (manifest_resource(resource).name() == name) return resource;
    }
    return {};
}

Bytes Image::resource_data(Token resource) const {
    ManifestResourceRow row = manifest_resource(resource);
    if (row.implementation()) fail(fmt::format("resource {} is in another file", row.name()));
    PeFile::Directory resources = pe_.cli_header().resources;
    BlobReader in = reader(pe_.at_rva(resources.rva, resources.size));
    in.bytes(row.offset());
    return in.bytes(in.read<uint32_t>());
}

MappedFile map_image(const std::string& path) {
    try {
        return MappedFile(path);
    } catch (const Error& error) {
        throw BadImage(error.what());
    }
}

}  // namespace kiln::metadata
