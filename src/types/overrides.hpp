#pragma once

#include "types/loader_state.hpp"

// What class and interface dispatch share. All methods here are without generic arguments of their own.

namespace kiln::types {

/// The method of `type` or a parent that a MethodImpl names as its `body`. Throws if it cannot stand for `declaration`.
Method* method_impl_body(Type* type, Token body, Method* declaration);

/// The name of the method that a MethodImpl overrides.
inline std::string_view declared_name(const Image& image, Token method_impl) {
    Token declared = image.method_impl(method_impl).declaration();
    return declared.table() == Table::member_ref ? image.member_ref(declared).name()
                                                 : image.method_def(declared).name();
}

/// The body of the first MethodImpl of `type` whose declaration has this name and passes `accept`; else null.
template <class Accept>
Method* find_method_impl(Type* type, std::string_view name, const Accept& accept) {
    if (!type->is_defined()) return nullptr;
    const Image& image = image_of(type);
    for (Token token : image.method_impls_of(type->token())) {
        if (declared_name(image, token) != name) continue;
        auto row = image.method_impl(token);
        Method* declaration = type->assembly()->resolve_method(row.declaration(), type->context());
        if (accept(declaration)) return method_impl_body(type, row.body(), declaration);
    }
    return nullptr;
}

constexpr bool can_override_by_name(uint32_t method_flags) {
    namespace flags = metadata::method_flags;
    return (method_flags & (flags::virtual_ | flags::new_slot)) == flags::virtual_;
}

/// A method of a definition, or of a parent as that definition sees it, with the arguments of `type` put in.
inline Method* as_inherited_by(Type* type, Method* method) {
    return ancestor_defined_as(type, method->owner()->definition())->method(method->token());
}

/// A virtual method that `type` declares with `model`'s name and signature and at least this access; else null.
/// `model_arguments` are those of the model's owner, in the same terms as `type`'s.
Method* find_own_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t access = 0);

/// Likewise among its parents too. Of several, it is the one whose root declaration came last.
Method* find_inherited_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t access = 0);

[[noreturn]] void fail_unimplemented(Type* type, Method* declaration);

}  // namespace kiln::types
