// Resolves method and field tokens.

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"
#include "types/names.hpp"
#include "types/signature_match.hpp"

namespace kiln::types {
namespace {

Method* find_array_method(Type* array, std::string_view name, uint32_t parameter_count) {
    MethodKind kind = name == "Get"       ? MethodKind::array_get
                      : name == "Set"     ? MethodKind::array_set
                      : name == "Address" ? MethodKind::array_address
                      : name == ".ctor"   ? MethodKind::array_constructor
                                          : MethodKind::defined;
    if (kind == MethodKind::defined) return nullptr;
    Method* method = array->loader().array_method(array, kind, parameter_count);
    return method->signature().parameters.size() == parameter_count ? method : nullptr;
}

/// Old code may still refer to a member that an edit has deleted.
enum class Among : uint8_t { present, deleted };

metadata::TokenRange members_of(Type* type, Table table, Among among) {
    if (among == Among::deleted) return image_of(type).deleted_members_of(table, type->token());
    return table == Table::field ? type->field_tokens() : type->method_tokens();
}

Method* find_referenced_method(Type* owner, std::string_view name, const RawSignature& wanted,
                               Among among = Among::present) {
    for (Type* type = owner; type != nullptr; type = name == ".ctor" ? nullptr : type->parent()) {
        const Image& image = image_of(type);
        for (Token token : members_of(type, Table::method_def, among)) {
            auto row = image.method_def(token);
            if (row.has_name(name) && signatures_match(wanted, {type->assembly(), row.signature()})) {
                return type->method(token);
            }
        }
    }
    return among == Among::present ? find_referenced_method(owner, name, wanted, Among::deleted) : nullptr;
}

Field* find_referenced_field(Type* owner, std::string_view name, const RawSignature& wanted,
                             Among among = Among::present) {
    for (Type* type = owner; type != nullptr; type = type->parent()) {
        const Image& image = image_of(type);
        for (Token token : members_of(type, Table::field, among)) {
            auto row = image.field(token);
            if (row.has_name(name) && signatures_match(wanted, {type->assembly(), row.signature()})) {
                return type->field(token);
            }
        }
    }
    return among == Among::present ? find_referenced_field(owner, name, wanted, Among::deleted) : nullptr;
}

/// A MethodDef or Field that has been asked for before, or null.
template <class Member>
Member* find_interned(const InternTable<Member>& table, const Assembly* assembly, Token token) {
    return table.find(hash_of(assembly, token.value), [&](Member* member) {
        return member->token() == token && member->assembly() == assembly &&
               member->owner()->definition() == member->owner();
    });
}

}  // namespace

bool Assembly::is_field_token(Token token) const {
    if (token.table() != Table::member_ref) return token.table() == Table::field;
    return is_field_signature(image_->reader(image_->member_ref(token).signature()));
}

Type* Assembly::member_ref_owner(Token member_ref, const GenericContext& context) {
    Token parent = image_->member_ref(member_ref).parent();
    return parent.table() == Table::module_ref ? global_type() : resolve_type(parent, context);
}

/// A generic context may have led to a member that dies before this assembly. Its definition's member serves instead.
template <class Member>
void Assembly::remember_member(Token member_ref, Member* found) {
    if (!owner_.keeps(owner_of(found))) {
        Type* definition = found->owner()->definition();
        if (!found->token() || !owner_.keeps(owner_of(definition))) return;
        if constexpr (std::is_same_v<Member, Field>) {
            found = definition->field(found->token());
        } else {
            found = definition->method(found->token());
        }
    }
    publish(member_refs_[member_ref], found);
}

// A MemberRef caches the member that it first resolved to. In another generic context the owner differs but the
// MethodDef or Field does not, so the search by name and signature runs only once.
Method* Assembly::method_ref(Token token, const GenericContext& context) {
    auto row = image_->member_ref(token);
    if (is_field_token(token)) image_->fail("a field token stands where a method is needed");
    if (row.parent().table() == Table::method_def) return resolve_method(row.parent());
    auto* earlier = static_cast<Method*>(member_refs_[token].load(std::memory_order_acquire));
    if (earlier != nullptr && row.parent().table() != Table::type_spec) return earlier;
    Type* owner = member_ref_owner(token, context);
    if (earlier != nullptr && earlier->owner() == owner) return earlier;
    if (earlier != nullptr && earlier->owner()->definition() == owner->definition()) {
        return owner->method(earlier->token());
    }

    uint32_t parameter_count = image_->reader(row.signature()).method_header().parameter_count;
    Method* found = owner->is_array() ? find_array_method(owner, row.name(), parameter_count) : nullptr;
    if (found == nullptr) found = find_referenced_method(owner, row.name(), {this, row.signature()});
    if (found == nullptr) {
        fail<MissingMethodError>("Method not found: '{}.{}' with {} parameter{}, as '{}' declares it.",
                                 full_name(owner), row.name(), parameter_count, parameter_count == 1 ? "" : "s", name_);
    }
    remember_member(token, found);
    return found;
}

Method* Assembly::method_spec(Token token, const GenericContext& context) {
    auto row = image_->method_spec(token);
    Method* definition = resolve_method(row.method(), context);
    BlobReader reader = image_->reader(row.instantiation());
    TypeBuffer arguments(read_list_header(reader));
    for (Type*& argument : arguments) argument = read_type(reader, context);
    return loader_.instantiate(definition, arguments.list());
}

Method* Assembly::resolve_method(Token token, const GenericContext& context) {
    if (token.table() == Table::member_ref) return method_ref(token, context);
    if (token.table() == Table::method_spec) return method_spec(token, context);
    image_->method_def(token);
    if (Method* known = find_interned(owner_.methods, this, token)) return known->definition();
    return type_def(image_->owner_of(token))->method(token);
}

Field* Assembly::resolve_field(Token token, const GenericContext& context) {
    if (!is_field_token(token)) image_->fail(fmt::format("token {:#010x} is not that of a field", token.value));
    if (token.table() == Table::field) {
        Field* known = find_interned(owner_.fields, this, token);
        return known != nullptr ? known : type_def(image_->owner_of(token))->field(token);
    }

    auto row = image_->member_ref(token);
    Type* owner = member_ref_owner(token, context);
    auto* earlier = static_cast<Field*>(member_refs_[token].load(std::memory_order_acquire));
    if (earlier != nullptr && earlier->owner()->definition() == owner->definition()) {
        return earlier->owner() == owner ? earlier : owner->field(earlier->token());
    }
    Field* found = find_referenced_field(owner, row.name(), {this, row.signature()});
    if (found == nullptr) fail<MissingFieldError>("Field not found: '{}.{}'.", full_name(owner), row.name());
    remember_member(token, found);
    return found;
}

}  // namespace kiln::types
