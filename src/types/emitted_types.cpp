#include "types/emitted_types.hpp"

#include <unordered_map>

#include "metadata/signature.hpp"
#include "types/access.hpp"
#include "types/casting.hpp"
#include "types/constraints.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "types/overrides.hpp"
#include "types/signature_match.hpp"

namespace kiln::types {
namespace {

namespace access = metadata::access;

uint32_t access_of(const Method* method) { return method->flags() & access::mask; }

/// Whether an override is accessible wherever the method that it overrides is.
bool keeps_access(Method* body, Method* overridden) {
    const uint32_t own = access_of(body), inherited = access_of(overridden);
    const bool is_outside = body->assembly() != overridden->assembly();
    if (is_outside && inherited == access::family_or_assembly && own == access::family) return true;
    return own >= inherited && !(own == access::family && inherited == access::assembly);
}

class Checker {
public:
    explicit Checker(Type* type) : type_(type), image_(image_of(type)) {}

    void check() {
        check_kind();
        try {
            check_contents();
        } catch (const metadata::BadImage& error) {
            refuse_if(true, "{}", error.what());
        }
    }

private:
    void check_contents() {
        for (Token token : type_->field_tokens()) check_field(type_->field(token));
        for (Token token : type_->method_tokens()) check_method(type_->method(token));
        check_parameters(type_->arguments());
        if (type_->parent() != nullptr) check_base(type_->parent());
        type_->interfaces();
        for (Token row : image_.interface_impls_of(type_->token())) {
            check_base(type_->assembly()->resolve_type(image_.interface_impl(row).interface(), type_->context()));
        }
        type_->complete();
        type_->static_layout();
        for (Token row : image_.method_impls_of(type_->token())) check_method_impl(row);
        if (!type_->is_abstract()) check_implementations();
    }

    void refuse_if(bool is_broken, std::string_view cause, std::string_view member = {}) const {
        if (!is_broken) return;
        fail<TypeLoadError>("Could not load type '{}' from assembly '{}': {}.", full_name(type_),
                            type_->assembly()->name(), fmt::format(fmt::runtime(cause), member));
    }

    void check_kind() const {
        const Type* parent = type_->parent();
        const Token base = image_.type_def(type_->token()).extends();
        refuse_if(type_->is_interface() && base && image_.type_name(base) != metadata::TypeName{"System", "Object"},
                  "an interface cannot have a base class");
        if (parent == nullptr) return;
        refuse_if(parent->is(Known::array) || parent->is_corelib("System", "Delegate") || parent->is_delegate(),
                  "only the runtime may derive from '{}'", parent->name());
        refuse_if(type_->is_delegate() && !type_->is_sealed(), "a delegate must be sealed");
        refuse_if(type_->is_delegate() && type_->find_method("Invoke") == nullptr,
                  "a delegate must have an Invoke method");
        if (!type_->is_enum()) return;
        refuse_if(!type_->method_tokens().empty(), "an enum cannot have methods");
        refuse_if(type_->instance_fields().size() != 1, "an enum must have exactly one instance field");
    }

    /// The base class, or an interface that the type lists.
    void check_base(Type* base) const {
        refuse_if(!can_access(type_, base), "'{}' is not accessible to it", full_name(base));
        const int broken =
            find_constraint_violation(base->definition()->arguments(), base->arguments(), base->context());
        refuse_if(broken >= 0, "the arguments of '{}' violate its constraints", full_name(base));
    }

    void check_parameters(TypeList parameters) const {
        for (Type* parameter : parameters) {
            std::vector<Type*> bounds = constraints_of(parameter);
            for (size_t i = 0; i < bounds.size(); ++i) {
                refuse_if(bounds[i] == parameter, "'{}' is constrained by itself", parameter->name());
                if (!bounds[i]->is_generic_parameter()) continue;
                for (Type* further : constraints_of(bounds[i])) {
                    if (!contains(bounds, further)) bounds.push_back(further);
                }
            }
            const bool is_variant = (parameter->flags() & metadata::generic_param_flags::variance_mask) != 0;
            const bool may_vary =
                parameter->kind() == ElementType::var && (type_->is_interface() || type_->is_delegate());
            refuse_if(is_variant && !may_vary, "'{}' cannot be variant", parameter->name());
        }
    }

    void check_field(const Field* field) const {
        const std::string_view name = field->name();
        refuse_if((field->flags() & access::mask) > access::public_, "the field '{}' has invalid access flags", name);
        refuse_if(!field->is_static() && type_->is_interface(), "an interface cannot have the instance field '{}'",
                  name);
    }

    void check_method(Method* method) const {
        const std::string_view name = method->name();
        refuse_if(access_of(method) > access::public_, "the method '{}' has invalid access flags", name);
        refuse_if(method->is_abstract() && !method->is_virtual(), "the abstract method '{}' is not virtual", name);
        refuse_if(method->is_static() && method->is_virtual() && !type_->is_interface(),
                  "the method '{}' is both static and virtual", name);
        refuse_if(method->is_synchronized() && type_->is_value_type(), "a value type's method '{}' is synchronised",
                  name);
        check_body(method);
        if (method->is_constructor() || method->is_class_constructor()) check_constructor(method);
        check_parameters(method->arguments());
        if (type_->is_interface() || !can_override_by_name(method->flags())) return;
        if (Method* overridden = find_inherited_virtual(type_->parent(), method, {})) {
            refuse_if(overridden->is_final(), "'{}' overrides a final method", name);
            refuse_if(!keeps_access(method, overridden), "'{}' is less accessible than the method that it overrides",
                      name);
        }
    }

    void check_body(Method* method) const {
        const std::string_view name = method->name();
        const bool is_supplied = method->is_runtime_implemented() || method->is_internal_call() || method->is_pinvoke();
        const bool has_code = image_.method_def(method->token()).rva() != 0;
        refuse_if(is_supplied && has_code, "the method '{}' has a body although the runtime is to supply one", name);
        refuse_if(method->is_pinvoke() && (method->is_generic() || type_->is_generic()),
                  "the P/Invoke method '{}' is generic", name);
        const uint32_t code_type = method->impl_flags() & metadata::method_impl_flags::code_type_mask;
        refuse_if(code_type == metadata::method_impl_flags::native && !method->is_pinvoke(),
                  "the method '{}' is native code", name);
        refuse_if(type_->is_delegate() && name == "Invoke" && !method->is_runtime_implemented(),
                  "the runtime must implement a delegate's Invoke method");
        if (method->is_runtime_implemented()) {
            const bool is_known = name == ".ctor" || name == "Invoke" || name == "BeginInvoke" || name == "EndInvoke";
            refuse_if(!type_->is_delegate() || !is_known, "the runtime cannot implement the method '{}'", name);
        }
    }

    void check_constructor(Method* method) const {
        BlobReader signature = image_.reader(image_.method_def(method->token()).signature());
        const metadata::MethodSignatureHeader header = signature.method_header();
        const bool fits = method->is_constructor() ? !method->is_static() && !type_->is_interface()
                                                   : method->is_static() && header.parameter_count == 0 &&
                                                         header.kind == metadata::SignatureKind::managed;
        refuse_if(!fits || method->is_virtual() || peek_type_kind(signature) != ElementType::void_,
                  "its '{}' has the wrong signature or flags", method->name());
    }

    void check_method_impl(Token row) {
        Assembly& assembly = *type_->assembly();
        Method* declaration = assembly.resolve_method(image_.method_impl(row).declaration(), type_->context());
        const std::string_view name = declaration->name();
        Type* declarer = declaration->owner();
        refuse_if(declarer->is_interface() ? declarer != type_ && !contains(type_->interfaces(), declarer)
                                           : !type_->derives_from(declarer),
                  "it overrides '{}' of a type that it neither implements nor derives from", name);
        refuse_if(!declaration->is_virtual() || declaration->is_final(),
                  "it overrides '{}', which is final or not virtual", name);
        Method* body = method_impl_body(type_, image_.method_impl(row).body(), declaration);
        refuse_if(body->is_virtual() == body->is_static(), "the override '{}' must be either virtual or static",
                  body->name());
        refuse_if(body == declaration, "'{}' overrides itself", name);
        refuse_if(bodies_.emplace(declaration, body).first->second != body, "it overrides '{}' twice", name);
        refuse_if(!is_compatible(body, declaration), "the override '{}' has another signature than its declaration",
                  body->name());
    }

    /// A class's method may be overridden by one whose result is of a more derived type.
    static bool is_compatible(Method* body, Method* declaration) {
        const auto raw = [](Method* method) {
            return RawSignature{method->assembly(), image_of(method->owner()).method_def(method->token()).signature(),
                                method->owner()->arguments()};
        };
        if (signatures_match(raw(body), raw(declaration))) return true;
        if (declaration->owner()->is_interface()) return false;
        if (body->is_generic()) declaration = body->loader().instantiate(declaration, body->arguments());
        const Signature &own = body->signature(), &declared = declaration->signature();
        return same_types(own.parameters, declared.parameters) && own.result != declared.result &&
               (own.result->is_reference() || own.result->is_generic_parameter()) &&
               can_cast(own.result, declared.result);
    }

    void check_implementations() const {
        for (Type* base = type_->parent(); base != nullptr && base->is_abstract(); base = base->parent()) {
            check_implementations_of(base);
        }
        for (Type* interface : type_->interfaces()) check_implementations_of(interface);
    }

    void check_implementations_of(Type* owner) const {
        namespace flags = metadata::method_flags;
        for (Token token : owner->method_tokens()) {
            if ((image_of(owner).method_def(token).flags() & (flags::abstract | flags::final)) != flags::abstract)
                continue;
            Method* method = owner->method(token);
            const bool is_missing = owner->is_interface()
                                        ? find_implementation(type_, method, OnConflict::take_first) == nullptr
                                        : find_override(type_, method)->is_abstract();
            if (is_missing) fail_unimplemented(type_, method);
        }
    }

    Type* type_;
    const Image& image_;
    std::unordered_map<Method*, Method*> bodies_;  ///< of its MethodImpls, by declaration
};

}  // namespace

void load_emitted_type(Type* type) { Checker(type).check(); }

}  // namespace kiln::types
