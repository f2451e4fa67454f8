#pragma once

#include "types/loader_state.hpp"

// What class and interface dispatch share. All methods here are without generic arguments of their own.

namespace kiln::types {

/// The method of `type` or a parent that a MethodImpl names as its `body`. Throws if it cannot stand for `declaration`.
Method* method_impl_body(Type* type, Token body, Method* declaration);

/// The body of the first MethodImpl of `type` whose declaration has this name and passes `accept`; else null.
template <class Accept>
Method* find_method_impl(Type* type, std::string_view name, const Accept& accept) {
    if (!type->is_defined()) return nullptr;
    const Image& image = image_of(type);
    for (Token token : image.method_impls_of(type->token())) {
        auto row = image.method_impl(token);
        Token declared = row.declaration();
        bool is_reference = declared.table() == Table::member_ref;
        if ((is_reference ? image.member_ref(declared).name() : image.method_def(declared).name()) != name) continue;
        Method* declaration = type->assembly()->resolve_method(declared, type->context());
        if (accept(declaration)) return method_impl_body(type, row.body(), declaration);
    }
    return nullptr;
}

/// The last virtual method that `type` declares with `model`'s name and signature, and with `flags` under `mask`.
/// `model_arguments` are those of the model's owner, in the same terms as `type`'s.
Token find_matching_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t mask = 0, uint32_t flags = 0);

}  // namespace kiln::types
