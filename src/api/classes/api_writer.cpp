#include "api/classes/api_writer.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "api/classes/type_encoder.hpp"
#include "metadata/flags.hpp"
#include "metadata/table_layout.hpp"

namespace kiln::api {
namespace {

using detail::FunctionType;
using detail::ValueType;
using metadata::BlobWriter;
using metadata::Column;
using metadata::ElementType;
using metadata::SignatureKind;
using metadata::Table;
using metadata::Token;
using Form = BoundMember::Form;
namespace access = metadata::access;
namespace field_flags = metadata::field_flags;
namespace method_flags = metadata::method_flags;
namespace type_flags = metadata::type_flags;

constexpr std::string_view host_object = "Kiln.HostObject", part_prefix = "HostApi.";

BlobWriter signature_of(SignatureKind kind, bool has_this, size_t parameter_count) {
    constexpr uint8_t this_bit = 0x20;
    return BlobWriter().put(uint8_t(uint8_t(kind) | (has_this ? this_bit : 0))).compressed(parameter_count);
}

std::string as_text(const BlobWriter& blob) { return {blob.bytes().begin(), blob.bytes().end()}; }

class ApiWriter {
public:
    ApiWriter(std::string_view name, const Registry* registry) : types_(image_, registry) {
        image_.add_row(Table::module, {0U, fmt::format("{}.dll", name), metadata::ImageWriter::version_guid, 0U, 0U});
        assembly_ = image_.add_row(Table::assembly, {0U, 0U, 0U, 0U, 0U, 0U, 0U, name, 0U});
        begin_type(0, "<Module>", {});
    }

    /// instances.hpp has the same fields.
    void add_host_object() {
        const Token type =
            begin_type(type_flags::public_ | type_flags::abstract, host_object, types_.system_type("System.Object"));
        types_.define(host_object, type);
        image_.add_row(Table::interface_impl, {type, types_.system_type("System.IDisposable")});
        for (const char* name : {"owner", "handlers"})
            add_field(access::private_, name, BlobWriter().put(ElementType::object));
        for (const char* name : {"address", "bound", "stamp"})
            add_field(access::private_, name, BlobWriter().put(ElementType::i));

        const BlobWriter action = signature_of(SignatureKind::managed, true, 0).put(ElementType::void_);
        add_method(access::family | method_flags::virtual_, "Finalize", action);
        add_method(access::public_ | method_flags::virtual_ | method_flags::final | method_flags::new_slot, "Dispose",
                   action);
        const BlobWriter boolean = BlobWriter().put(ElementType::boolean);
        add_semantics(metadata::semantics::getter,
                      add_method(access::public_ | method_flags::special_name, "get_IsDisposed",
                                 signature_of(SignatureKind::managed, true, 0).append(boolean.bytes())),
                      add_property(type, "IsDisposed", true, boolean));
    }

    void add_types(std::span<const BoundType* const> types) {
        uint32_t row = image_.next_row(Table::type_def).row();
        for (const BoundType* type : types) types_.define(type->name, {Table::type_def, row++});
        for (const BoundType* type : types) add_type(*type);
    }

    void mark_as_reference() { add_attribute(assembly_, "System.Runtime.CompilerServices.ReferenceAssemblyAttribute"); }

    std::vector<uint8_t> finish() {
        std::ranges::stable_sort(attributes_, {}, [](const auto& attribute) {
            return encode_reference(Column::has_custom_attribute, attribute.parent);
        });
        for (const AttributeUse& use : attributes_)
            image_.add_row(Table::custom_attribute, {use.parent, use.constructor, use.value.bytes()});
        std::ranges::stable_sort(semantics_, {}, [](const Semantics& row) {
            return encode_reference(Column::has_semantics, row.association);
        });
        for (const Semantics& row : semantics_)
            image_.add_row(Table::method_semantics, {row.kind, row.method, row.association});
        return image_.to_bytes();
    }

private:
    struct AttributeUse {
        Token parent;
        Token constructor;
        BlobWriter value;
    };
    struct Semantics {
        uint32_t kind;
        Token method;
        Token association;
    };

    Token begin_type(uint32_t flags, std::string_view full_name, Token base) {
        const auto [name_space, name] = split_type_name(full_name);
        has_properties_ = has_events_ = false;
        overloads_.clear();
        indexers_.clear();
        return image_.add_row(Table::type_def, {flags, name, name_space, base, image_.next_row(Table::field),
                                                image_.next_row(Table::method_def)});
    }

    Token begin_type(const BoundType& type) {
        if (type.is_class()) {
            return begin_type(
                type_flags::public_, type.name,
                type.base != nullptr ? types_.token_of(*type.base) : types_.token_of(api_name, host_object));
        }
        constexpr uint32_t flags = type_flags::public_ | type_flags::sealed;
        if (type.form == BoundType::Form::structure) {
            const Token token =
                begin_type(flags | type_flags::explicit_layout, type.name, types_.system_type("System.ValueType"));
            image_.add_row(Table::class_layout, {std::min(type.type->alignment, 128U), type.type->size, token});
            return token;
        }
        const Token token = begin_type(flags, type.name, types_.system_type("System.Enum"));
        add_field(access::public_ | field_flags::special_name | field_flags::rt_special_name, "value__",
                  BlobWriter().put(TypeEncoder::integer(type.type->size, type.is_signed)));
        if (type.is_flags) add_attribute(token, "System.FlagsAttribute");
        return token;
    }

    void add_type(const BoundType& type) {
        const Token token = begin_type(type);
        for (const BoundMember& member : type.members) {
            try {
                add_member(token, member);
            } catch (const UnboundType& error) {
                fail<UnboundType>("{} of {} has {}", member.form == Form::constructor ? "a constructor" : member.name,
                                  type.name, error.what());
            }
        }
    }

    /// Adds methods in the order of `BoundType::accessors`.
    void add_member(Token owner, const BoundMember& member) {
        switch (member.form) {
        case Form::constructor:
        case Form::method: return add_callable(owner, member);
        case Form::field:
        case Form::property: return is_real_field(member) ? add_real_field(member) : add_accessors(owner, member);
        case Form::event: return add_event(owner, member);
        case Form::constant: return add_constant(owner, member);
        }
    }

    BlobWriter encoded(const ValueType& type, bool is_in_place = false) {
        BlobWriter blob;
        types_.encode(blob, type, is_in_place);
        return blob;
    }

    static uint32_t flags_of(const BoundMember& member) {
        return access::public_ | (member.is_static ? method_flags::static_ : 0);
    }

    void add_callable(Token owner, const BoundMember& member) {
        const FunctionType& function = *member.function->type;
        const bool constructs = member.form == Form::constructor;
        const size_t first = constructs || member.is_static ? 0 : 1, count = function.parameters.size() - first;
        const BlobWriter result = constructs ? BlobWriter().put(ElementType::void_) : encoded(*function.result);
        BlobWriter parameters;
        for (size_t at = first; at < function.parameters.size(); ++at)
            types_.encode(parameters, *function.parameters[at]);
        const bool converts = member.name == "op_Implicit" || member.name == "op_Explicit";
        if (!overloads_.insert(member.name + ' ' + as_text(parameters) + (converts ? as_text(result) : "")).second)
            fail<UnboundType>("two overloads whose parameters are the same in C#");

        const BlobWriter signature = signature_of(SignatureKind::managed, !member.is_static, count)
                                         .append(result.bytes())
                                         .append(parameters.bytes());
        uint32_t flags = flags_of(member);
        if (constructs) flags |= method_flags::special_name | method_flags::rt_special_name;
        if (member.is_static && member.name.starts_with("op_")) flags |= method_flags::special_name;
        if (overrides_object(member.name, signature)) flags |= method_flags::virtual_;
        const bool gets = member.name == "get_Item" && count >= 1 && function.result->kind != detail::Kind::none;
        const bool sets = member.name == "set_Item" && count >= 2 && function.result->kind == detail::Kind::none;
        const bool indexes = !member.is_static && (gets || sets);
        const Token method = add_method(flags | (indexes ? method_flags::special_name : 0), member.name, signature);
        if (indexes) {
            add_semantics(gets ? metadata::semantics::getter : metadata::semantics::setter, method,
                          indexer_of(owner, function, gets));
        }
        for (uint32_t at = 0; at < count; ++at) {
            add_parameter(at,
                          member.parameter_names.empty() ? fmt::format("arg{}", at + 1) : member.parameter_names[at]);
        }
    }

    /// The property that a `get_Item` or `set_Item` belongs to.
    Token indexer_of(Token owner, const FunctionType& accessor, bool gets) {
        const size_t count = accessor.parameters.size() - (gets ? 1 : 2);
        BlobWriter types = encoded(gets ? *accessor.result : *accessor.parameters[count + 1]);
        for (size_t at = 1; at <= count; ++at) types_.encode(types, *accessor.parameters[at]);
        if (indexers_.empty()) add_attribute(owner, "System.Reflection.DefaultMemberAttribute", "Item");
        Token& property = indexers_[as_text(types)];
        if (!property) property = add_property(owner, "Item", true, types, count);
        return property;
    }

    static bool overrides_object(std::string_view name, const BlobWriter& signature) {
        const auto is = [&](size_t count, auto... types) {
            return as_text(signature) == as_text(signature_of(SignatureKind::managed, true, count).put(types...));
        };
        return (name == "ToString" && is(0, ElementType::string)) ||
               (name == "GetHashCode" && is(0, ElementType::i4)) ||
               (name == "Equals" && is(1, ElementType::boolean, ElementType::object));
    }

    void add_real_field(const BoundMember& member) {
        const Token field = add_field(access::public_ | (member.is_read_only ? field_flags::init_only : 0), member.name,
                                      encoded(*member.type, true));
        image_.add_row(Table::field_layout, {uint32_t(member.offset), field});
    }

    void add_accessors(Token owner, const BoundMember& member) {
        const BlobWriter type = encoded(member.form == Form::field ? *member.type : *member.function->type->result);
        if (member.setter != nullptr) {
            const FunctionType& setter = *member.setter->type;
            if (setter.parameters.size() != (member.is_static ? 1 : 2) || setter.result->kind != detail::Kind::none ||
                as_text(encoded(*setter.parameters[setter.parameters.size() - 1])) != as_text(type))
                fail<UnboundType>("a setter that does not take what its getter returns");
        }
        const Token property = add_property(owner, member.name, !member.is_static, type);
        const Token getter =
            add_method(flags_of(member) | method_flags::special_name, "get_" + member.name,
                       signature_of(SignatureKind::managed, !member.is_static, 0).append(type.bytes()));
        add_semantics(metadata::semantics::getter, getter, property);
        if (!member.is_read_only)
            add_semantics(metadata::semantics::setter, add_setter("set_", member, type), property);
    }

    void add_event(Token owner, const BoundMember& member) {
        const BlobWriter type = encoded(*member.type);
        const Token delegate = member.type->function->parameters.empty()
                                   ? types_.system_type("System.Action")
                                   : image_.add_row(Table::type_spec, {type.bytes()});
        if (!std::exchange(has_events_, true)) image_.add_row(Table::event_map, {owner, image_.next_row(Table::event)});
        const Token event = image_.add_row(Table::event, {0U, member.name, delegate});
        add_semantics(metadata::semantics::add_on, add_setter("add_", member, type), event);
        add_semantics(metadata::semantics::remove_on, add_setter("remove_", member, type), event);
    }

    void add_constant(Token owner, const BoundMember& member) {
        BlobWriter type;
        TypeEncoder::encode(type, ElementType::value_type, owner);
        const Token field =
            add_field(access::public_ | field_flags::static_ | field_flags::literal | field_flags::has_default,
                      member.name, type);
        const uint32_t size = member.owner->type->size;
        image_.add_row(Table::constant, {uint32_t(TypeEncoder::integer(size, member.owner->is_signed)), field,
                                         BlobWriter().put(member.value).bytes().first(size)});
    }

    // Rows

    Token add_field(uint32_t flags, std::string_view name, const BlobWriter& type) {
        return image_.add_row(Table::field,
                              {flags, name, BlobWriter().put(SignatureKind::field).append(type.bytes()).bytes()});
    }

    Token add_method(uint32_t flags, std::string_view name, const BlobWriter& signature) {
        return image_.add_row(Table::method_def,
                              {0U, metadata::method_impl_flags::internal_call, flags | method_flags::hide_by_sig, name,
                               signature.bytes(), image_.next_row(Table::param)});
    }

    void add_parameter(uint32_t position, std::string_view name) {
        image_.add_row(Table::param, {0U, position + 1, name});
    }

    Token add_setter(const char* prefix, const BoundMember& member, const BlobWriter& type) {
        const Token method = add_method(
            flags_of(member) | method_flags::special_name, prefix + member.name,
            signature_of(SignatureKind::managed, !member.is_static, 1).put(ElementType::void_).append(type.bytes()));
        add_parameter(0, "value");
        return method;
    }

    Token add_property(Token owner, std::string_view name, bool has_this, const BlobWriter& type, size_t indices = 0) {
        if (!std::exchange(has_properties_, true))
            image_.add_row(Table::property_map, {owner, image_.next_row(Table::property)});
        return image_.add_row(
            Table::property,
            {0U, name, signature_of(SignatureKind::property, has_this, indices).append(type.bytes()).bytes()});
    }

    void add_semantics(uint32_t kind, Token method, Token association) {
        semantics_.push_back({kind, method, association});
    }

    void add_attribute(Token parent, std::string_view type, std::string_view argument = {}) {
        BlobWriter signature = signature_of(SignatureKind::managed, true, !argument.empty()).put(ElementType::void_);
        BlobWriter value = BlobWriter().put(uint16_t{1});
        if (!argument.empty()) {
            signature.put(ElementType::string);
            value.compressed(argument.size()).text(argument);
        }
        const Token constructor =
            image_.add_row(Table::member_ref, {types_.system_type(type), ".ctor", signature.bytes()});
        attributes_.push_back({parent, constructor, value.put(uint16_t{0})});
    }

    metadata::ImageWriter image_;
    TypeEncoder types_;
    Token assembly_;
    // The rows of these two tables must be sorted.
    std::vector<AttributeUse> attributes_;
    std::vector<Semantics> semantics_;

    // Of the current type.
    bool has_properties_ = false;
    bool has_events_ = false;
    std::set<std::string> overloads_;
    std::map<std::string, Token> indexers_;
};

}  // namespace

std::vector<uint8_t> write_base_assembly() {
    ApiWriter writer(api_name, nullptr);
    writer.add_host_object();
    return writer.finish();
}

std::vector<uint8_t> write_part(const Registry& registry, const BoundType& type) {
    ApiWriter writer(fmt::format("{}{}", part_prefix, type.index), &registry);
    const BoundType* const types[] = {&type};
    writer.add_types(types);
    return writer.finish();
}

std::optional<uint32_t> index_of_part(std::string_view assembly_name) {
    if (!assembly_name.starts_with(part_prefix)) return {};
    uint32_t index = 0;
    const char* const end = assembly_name.data() + assembly_name.size();
    const auto parsed = std::from_chars(assembly_name.data() + part_prefix.size(), end, index);
    return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(index) : std::nullopt;
}

std::vector<uint8_t> write_reference_assembly(const Registry& registry, std::span<const BoundType* const> types) {
    ApiWriter writer(api_name, &registry);
    writer.mark_as_reference();
    writer.add_host_object();
    writer.add_types(types);
    return writer.finish();
}

std::pair<std::string_view, std::string_view> split_type_name(std::string_view name) {
    const size_t dot = name.rfind('.');
    return {name.substr(0, dot == std::string_view::npos ? 0 : dot), name.substr(dot + 1)};
}

}  // namespace kiln::api
