#include "api/classes/type_encoder.hpp"

#include "api/classes/api_writer.hpp"
#include "api/matching.hpp"
#include "hosting/installation.hpp"
#include "metadata/table_layout.hpp"

namespace kiln::api {

using detail::Kind;
using detail::ValueType;
using metadata::BlobWriter;
using metadata::ElementType;
using metadata::Table;
using metadata::Token;

Token TypeEncoder::token_of(std::string_view assembly, std::string_view full_name) {
    Token& token = tokens_[std::string(full_name)];
    if (token) return token;
    Token& scope = assemblies_[assembly];
    if (!scope) {
        static constexpr uint8_t framework_key[] = {0xB0, 0x3F, 0x5F, 0x7F, 0x11, 0xD5, 0x0A, 0x3A};
        const bool is_framework = assembly != api_name;
        const uint32_t version = is_framework ? uint32_t(hosting::major_version) : 0;
        const metadata::Bytes key(framework_key, is_framework ? sizeof(framework_key) : 0);
        scope = image_.add_row(Table::assembly_ref, {version, 0U, 0U, 0U, 0U, key, assembly, 0U, 0U});
    }
    const auto [name_space, name] = split_type_name(full_name);
    return token = image_.add_row(Table::type_ref, {scope, name, name_space});
}

Token TypeEncoder::token_of(const BoundType& type) {
    return token_of(type.form == BoundType::Form::existing ? type.assembly : api_name, type.name);
}

void TypeEncoder::encode(BlobWriter& out, ElementType kind, Token token) {
    out.put(kind).compressed(encode_reference(metadata::Column::type_def_or_ref, token));
}

ElementType TypeEncoder::integer(uint32_t size, bool is_signed) {
    switch (size) {
    case 1: return is_signed ? ElementType::i1 : ElementType::u1;
    case 2: return is_signed ? ElementType::i2 : ElementType::u2;
    case 4: return is_signed ? ElementType::i4 : ElementType::u4;
    case 8: return is_signed ? ElementType::i8 : ElementType::u8;
    default: fail<UnboundType>("an integer of {} bytes, which C# lacks", size);
    }
}

const BoundType& TypeEncoder::bound(const ValueType& type) const {
    if (type.identity == nullptr) fail<UnboundType>("{}, which C# lacks", describe(type));
    if (const BoundType* found = registry_->find(type.identity)) return *found;
    fail<UnboundType>("{}, which is not bound: use {}", name_of(*type.identity),
                      type.kind == Kind::enumeration                               ? "bind_enum"
                      : type.kind == Kind::structure || type.kind == Kind::pointer ? "bind_class or bind_struct"
                                                                                   : "bind_class");
}

void TypeEncoder::encode_bound(BlobWriter& out, const BoundType& type, bool is_in_place) {
    if (type.is_class() && is_in_place)
        fail<UnboundType>("the class {} where only a struct can be: in a struct, a span or an optional", type.name);
    encode(out, type.is_class() ? ElementType::class_ : ElementType::value_type, token_of(type));
}

void TypeEncoder::encode_pointer(BlobWriter& out, const ValueType& type, bool is_in_place) {
    const BoundType* target = type.identity != nullptr && !is_in_place ? &bound(type) : nullptr;
    if (target != nullptr && target->is_class()) {
        encode_bound(out, *target, false);
    } else if (type.element != nullptr) {
        encode(out.put(ElementType::byref), *type.element, true);
    } else if (target != nullptr) {
        encode_bound(out.put(ElementType::ptr), *target, true);
    } else {
        out.put(ElementType::i);
    }
}

void TypeEncoder::encode_generic(BlobWriter& out, std::string_view name, const ValueType& argument) {
    encode(out.put(ElementType::generic_inst), ElementType::value_type, system_type(name));
    encode(out.compressed(1), argument, true);
}

void TypeEncoder::encode_delegate(BlobWriter& out, const detail::FunctionType& type) {
    constexpr size_t most_parameters = 16;
    std::vector<const ValueType*> arguments(type.parameters.begin(), type.parameters.end());
    const bool returns = type.result->kind != Kind::none;
    if (returns) arguments.push_back(type.result);
    if (arguments.empty()) return encode(out, ElementType::class_, system_type("System.Action"));

    const std::string name = fmt::format("System.{}`{}", returns ? "Func" : "Action", arguments.size());
    encode(out.put(ElementType::generic_inst), ElementType::class_, system_type(name));
    out.compressed(arguments.size());
    for (const ValueType* argument : arguments) {
        const uint32_t start = out.size();
        encode(out, *argument);
        const auto kind = static_cast<ElementType>(out.bytes()[start]);
        if (kind == ElementType::byref || kind == ElementType::ptr || type.parameters.size() > most_parameters) {
            fail<UnboundType>(
                "the callback {}, which no Action or Func fits: they take at most {} values, and no struct "
                "or number by reference",
                describe(type), most_parameters);
        }
    }
}

void TypeEncoder::encode(BlobWriter& out, const ValueType& type, bool is_in_place) {
    const auto simple = [&](ElementType kind) { out.put(kind); };
    switch (type.kind) {
    case Kind::none: return simple(ElementType::void_);
    case Kind::boolean: return simple(ElementType::boolean);
    case Kind::character: return simple(ElementType::char_);
    case Kind::signed_integer: return simple(integer(type.size, true));
    case Kind::unsigned_integer: return simple(integer(type.size, false));
    case Kind::string: return simple(ElementType::string);
    case Kind::object: return simple(ElementType::object);
    case Kind::floating:
        if (type.size > sizeof(double)) break;
        return simple(type.size == sizeof(float) ? ElementType::r4 : ElementType::r8);
    case Kind::enumeration:
        if (type.identity == nullptr) return simple(integer(type.size, false));
        return encode_bound(out, bound(type), is_in_place);
    case Kind::structure: return encode_bound(out, bound(type), is_in_place);
    case Kind::instance:
    case Kind::unique:
    case Kind::shared:
        if (!bound(type).is_class()) fail<UnboundType>("{}, but a struct has no owner", describe(type));
        return encode_bound(out, bound(type), is_in_place);
    case Kind::pointer: return encode_pointer(out, type, is_in_place);
    case Kind::span: return encode_generic(out, "System.Span`1", *type.element);
    case Kind::read_only_span: return encode_generic(out, "System.ReadOnlySpan`1", *type.element);
    case Kind::vector: return encode(out.put(ElementType::sz_array), *type.element);
    case Kind::callable: return encode_delegate(out, *type.function);
    case Kind::optional:
        if (type.element->kind > Kind::structure) return encode(out, *type.element);
        return encode_generic(out, "System.Nullable`1", *type.element);
    case Kind::null:
    case Kind::foreign: break;
    }
    fail<UnboundType>("{}, which C# lacks", describe(type));
}

}  // namespace kiln::api
