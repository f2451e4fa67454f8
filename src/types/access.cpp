#include "types/access.hpp"

#include "support/ascii.hpp"
#include "types/loader_state.hpp"
#include "types/names.hpp"

namespace kiln::types {
namespace {

namespace access = metadata::access;

/// Whether `holder` has an attribute of this name whose argument names `other`. A public key in it is not compared.
bool names_assembly(const Assembly& holder, std::string_view attribute, const Assembly& other) {
    const Image& image = holder.image();
    for (Token row : image.custom_attributes_of(Token(Table::assembly, 1))) {
        if (image.attribute_type_name(row) != metadata::TypeName{"System.Runtime.CompilerServices", attribute})
            continue;
        BlobReader value = image.reader(image.custom_attribute(row).value());
        value.bytes(sizeof(uint16_t));  // the prolog
        std::string_view name = value.serialized_string();
        name = name.substr(0, name.find(','));
        name.remove_prefix(std::min(name.find_first_not_of(" \"'"), name.size()));
        if (equal_ignoring_ascii_case(name.substr(0, name.find_last_not_of(" \"'") + 1), other.name())) return true;
    }
    return false;
}

/// Types are compared by token where that is enough, since an emitted type may be created before the one around it.
class Viewer {
public:
    explicit Viewer(Type* user) : user_(user), assembly_(*user->assembly()) {}

    bool sees(Type* type) {
        if (type->is_generic_parameter() || type->is_function_pointer() || contains(seen_, type)) return true;
        if (!type->is_defined()) return sees(type->element());
        if (type->is_generic()) seen_.push_back(type);
        return sees_definition(*type->assembly(), type->token()) && sees_all(type->arguments());
    }

    bool sees_all(TypeList types) {
        return std::ranges::all_of(types, [&](Type* type) { return sees(type); });
    }

    bool sees_member(Type* owner, uint32_t flags) {
        return sees(owner) && is_allowed(*owner->assembly(), owner->token(), flags & access::mask);
    }

private:
    bool sees_definition(Assembly& home, Token type) const {
        constexpr uint32_t by_visibility[] = {access::assembly,
                                              access::public_,
                                              access::public_,
                                              access::private_,
                                              access::family,
                                              access::assembly,
                                              access::family_and_assembly,
                                              access::family_or_assembly};
        const Image& image = home.image();
        for (unsigned depth = 0; type && depth < Type::max_nesting; ++depth) {
            const uint32_t level = by_visibility[image.type_def(type).flags() & metadata::type_flags::visibility_mask];
            if (is_inside(home, type)) return true;
            type = image.enclosing_type_of(type);
            if (!is_allowed(home, type, level)) return false;
        }
        return true;
    }

    /// Whether a member of the TypeDef `owner` that has this access level may be used.
    bool is_allowed(Assembly& home, Token owner, uint32_t level) const {
        if (level == access::public_ || is_inside(home, owner)) return true;
        if (names_assembly(assembly_, "IgnoresAccessChecksToAttribute", home)) return true;
        const auto is_friend = [&] {
            return &home == &assembly_ || names_assembly(home, "InternalsVisibleToAttribute", assembly_);
        };
        switch (level) {
        case access::private_scope: return &home == &assembly_;
        case access::assembly: return is_friend();
        case access::family: return is_heir(home, owner);
        case access::family_and_assembly: return is_friend() && is_heir(home, owner);
        case access::family_or_assembly: return is_friend() || is_heir(home, owner);
        default: return false;
        }
    }

    bool is_inside(const Assembly& home, Token type) const {
        Token around = &home == &assembly_ ? user_->token() : Token();
        while (around && around != type) around = assembly_.image().enclosing_type_of(around);
        return static_cast<bool>(around);
    }

    /// Whether the user, or a type around it, derives from or implements `owner`.
    bool is_heir(const Assembly& home, Token owner) const {
        const auto is_owner = [&](Type* type) { return type->assembly() == &home && type->token() == owner; };
        for (Type* around = user_; around != nullptr; around = around->enclosing()) {
            for (Type* base = around; base != nullptr; base = base->parent()) {
                if (is_owner(base)) return true;
            }
            if (std::ranges::any_of(around->interfaces(), is_owner)) return true;
        }
        return false;
    }

    Type* user_;
    Assembly& assembly_;
    std::vector<Type*> seen_;  ///< so that arguments which share their own arguments are visited once
};

/// The instructions for which CoreCLR checks a type operand.
bool checks_type(cil::Op op) {
    using enum cil::Op;
    return op == castclass || op == isinst || op == newarr || op == box || op == unbox || op == unbox_any;
}

}  // namespace

bool can_access(Type* user, Type* type) { return Viewer(user).sees(type); }

bool can_access(Type* user, Method* method) {
    Viewer viewer(user);
    return viewer.sees_member(method->owner(), method->flags()) && viewer.sees_all(method->arguments());
}

// The operand is resolved as it is written, since generic code may be given arguments that it cannot see.
void check_access(Method* caller, const cil::Instruction& instruction) {
    const cil::OperandKind kind = instruction.info().operand;
    if (kind != cil::OperandKind::method && kind != cil::OperandKind::field && kind != cil::OperandKind::type) return;
    Type* user = caller->owner()->definition();
    const GenericContext context = user->method(caller->token())->context();
    Assembly& assembly = *caller->assembly();
    const auto refuse = [&](std::string_view exception, std::string_view what, const std::string& name) {
        throw AccessError(exception, fmt::format("Attempt by method '{}' to access {} '{}' failed.",
                                                 qualified_name(caller), what, name));
    };
    if (kind == cil::OperandKind::method) {
        Method* method = assembly.resolve_method(instruction.token(), context);
        if (!can_access(user, method)) refuse("System.MethodAccessException", "method", qualified_name(method));
    } else if (kind == cil::OperandKind::field) {
        Field* field = assembly.resolve_field(instruction.token(), context);
        if (!Viewer(user).sees_member(field->owner(), field->flags()))
            refuse("System.FieldAccessException", "field", full_name(field));
    } else if (Type* type = assembly.resolve_type(instruction.token(), context);
               checks_type(instruction.op) && !can_access(user, type)) {
        refuse("System.TypeAccessException", "type", full_name(type));
    }
}

}  // namespace kiln::types
