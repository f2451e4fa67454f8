#pragma once

#include "types/loader_state.hpp"

// Override matching, shared by class and interface dispatch. No method here has generic arguments of its own.

namespace kiln::types {

/// Resolves the `body` of a MethodImpl to a method of `type` or a parent. Throws if it cannot override `declaration`.
Method* method_impl_body(Type* type, Token body, Method* declaration);

/// The name of the method that a MethodImpl overrides.
inline std::string_view declared_name(const Image& image, Token method_impl) {
    Token declared = image.method_impl(method_impl).declaration();
    return declared.table() == Table::member_ref ? image.member_ref(declared).name()
                                                 : image.method_def(declared).name();
}

inline bool has_declared_name(const Image& image, Token method_impl, std::string_view name) {
    Token declared = image.method_impl(method_impl).declaration();
    return declared.table() == Table::member_ref ? image.member_ref(declared).has_name(name)
                                                 : image.method_def(declared).has_name(name);
}

/// The body of the first MethodImpl of `type` whose declaration has this name and passes `accept`; else null.
template <class Accept>
Method* find_method_impl(Type* type, std::string_view name, const Accept& accept) {
    if (!type->is_defined()) return nullptr;
    const Image& image = image_of(type);
    for (Token token : image.method_impls_of(type->token())) {
        if (!has_declared_name(image, token, name)) continue;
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

/// Maps a method of a generic definition, or of one of its base classes, to the same method in the instantiation
/// `type`.
inline Method* as_inherited_by(Type* type, Method* method) {
    return ancestor_defined_as(type, method->owner()->definition())->method(method->token());
}

/// The virtual method that `type` declares with `model`'s name and signature and at least this access, or null.
/// `model_arguments` are the generic arguments of the model's owner, expressed in the same terms as `type`'s.
Method* find_own_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t access = 0);

/// Like `find_own_virtual`, but also searches base classes. Of several matches, the one whose root declaration was
/// introduced last wins.
Method* find_inherited_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t access = 0);

[[noreturn]] void fail_unimplemented(Type* type, Method* declaration);

}  // namespace kiln::types
