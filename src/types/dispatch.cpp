#include "types/dispatch.hpp"

#include "metadata/signature.hpp"
#include "types/names.hpp"
#include "types/overrides.hpp"
#include "types/signature_match.hpp"
#include "types/slots.hpp"

namespace kiln::types {
namespace {

namespace method_flags = metadata::method_flags;

uint32_t inherited_slots(Type* type) { return type->parent() != nullptr ? type->parent()->slot_count() : 0; }

Method* with_arguments_of(Method* found, Method* call) {
    if (found == nullptr || call == call->definition()) return found;
    return call->loader().instantiate(found, call->arguments());
}

/// Overriding is decided among generic definitions, where `M(T)` and `M(int)` differ even if T will be `int`.
Method* find_root(Method* method) {
    Type* owner = method->owner();
    if (owner != owner->definition() || method != method->definition()) {
        Method* root = root_declaration(owner->definition()->method(method->token()));
        return with_arguments_of(as_inherited_by(owner, root), method);
    }
    Method* overridden = find_inherited_virtual(owner->parent(), method, owner->arguments());
    return overridden != nullptr ? root_declaration(overridden) : method;
}

bool is_introduced_later(Method* one, Method* other) {
    Method* first = root_declaration(one);
    Method* second = root_declaration(other);
    return first->owner() == second->owner() ? first->token().value > second->token().value
                                             : first->owner()->derives_from(second->owner());
}

Method* find_implicit_override(Type* type, Method* root) {
    const Image& image = image_of(type);
    for (Token token : type->method_tokens()) {
        auto row = image.method_def(token);
        if (can_override_by_name(row.flags()) && row.has_name(root->name()) &&
            root_declaration(type->method(token)) == root) {
            return type->method(token);
        }
    }
    return nullptr;
}

/// The override of `root` that the class `level` itself declares, or null.
Method* find_own_override(Type* level, Method* root) {
    auto overrides_root = [&](Method* declaration) { return root_declaration(declaration) == root; };
    if (Method* body = find_method_impl(level, root->name(), overrides_root)) return body;
    return level == root->owner() ? root : find_implicit_override(level, root);
}

/// The most derived override of `root` in `level` and its parents; null if they have none.
Method* find_override_from(Type* level, Method* root) {
    if (level == nullptr) return nullptr;
    Method* found = find_own_override(level, root);
    if (found == nullptr) found = find_override_from(level->parent(), root);
    // The body of a MethodImpl may have its own slot, as a covariant override does, and be overridden through it.
    std::vector<Method*> visited;
    while (found != nullptr && found->is_virtual() && root_declaration(found) != root &&
           std::find(visited.begin(), visited.end(), found) == visited.end()) {
        Method* later = find_own_override(level, root_declaration(found));
        if (later == nullptr) break;
        visited.push_back(std::exchange(found, later));
    }
    return found;
}

Method* find_target(Type* type, Method* declaration) {
    if (!declaration->is_virtual()) return declaration;
    Method* definition = declaration->definition();
    Method* found = declaration->owner()->is_interface()               ? find_implementation(type, definition)
                    : dispatch_of(definition).kind == Dispatch::direct ? direct_target(definition)
                                                                       : find_override(type, definition);
    return found == nullptr || found->is_abstract() ? nullptr : with_arguments_of(found, declaration);
}

Method* entry_for_box(Method* target) {
    bool unboxes = target != nullptr && target->owner()->is_value_type() && !target->is_static();
    return unboxes ? target->loader().unboxing_entry(target) : target;
}

template <class Compute>
Method* cached(Type* type, const void* key, const Compute& compute) {
    if (const LookupCell* cell = type->lookup(key)) return reinterpret_cast<Method*>(cell->value);
    Method* target = compute();
    if (target != nullptr) type->remember(key, reinterpret_cast<uintptr_t>(target));
    return target;
}

Method* declaration_of_slot(Type* type, uint32_t slot) {
    while (inherited_slots(type) > slot) type = type->parent();
    uint32_t next = inherited_slots(type);
    for (Token token : type->method_tokens()) {
        if (takes_new_slot(image_of(type).method_def(token).flags()) && next++ == slot) return type->method(token);
    }
    KILN_UNREACHABLE();
}

/// The parts of a signature that callers rely on, read without loading any type.
auto shape_of(Method* method) {
    const Image& image = image_of(method->owner());
    BlobReader reader = image.reader(image.method_def(method->token()).signature());
    metadata::MethodSignatureHeader header = reader.method_header();
    return std::tuple(header.has_this, header.generic_count, header.parameter_count,
                      peek_type_kind(reader) == ElementType::void_);
}

}  // namespace

Method* method_impl_body(Type* type, Token body, Method* declaration) {
    Method* named = type->assembly()->resolve_method(body, type->context());
    Type* owner = ancestor_defined_as(type, named->owner()->definition());
    if (owner == nullptr || !named->token()) image_of(type).fail("a MethodImpl's body belongs to another type");
    if (shape_of(named) != shape_of(declaration)) {
        fail<TypeLoadError>("'{}' cannot override '{}', which has another signature.", qualified_name(named),
                            qualified_name(declaration));
    }
    return owner->method(named->token());
}

Method* find_own_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t access) {
    const Image& image = image_of(type);
    RawSignature wanted{model->assembly(), image_of(model->owner()).method_def(model->token()).signature(),
                        model_arguments};
    Method* found = nullptr;
    for (Token token : type->method_tokens()) {
        auto row = image.method_def(token);
        if ((row.flags() & method_flags::virtual_) == 0 || (row.flags() & metadata::access::mask) < access ||
            !row.has_name(model->name()) ||
            !signatures_match(wanted, {type->assembly(), row.signature(), type->arguments()})) {
            continue;
        }
        Method* match = type->method(token);
        // Two signatures can become equal only through generic arguments.
        if (type == type->definition()) return match;
        if (found == nullptr || is_introduced_later(match, found)) found = match;
    }
    return found;
}

Method* find_inherited_virtual(Type* type, Method* model, TypeList model_arguments, uint32_t access) {
    Method* found = nullptr;
    for (; type != nullptr; type = type->parent()) {
        Method* match = find_own_virtual(type, model, model_arguments, access);
        if (match == nullptr) continue;
        if (found == nullptr || is_introduced_later(match, found)) found = match;
        if (!type->is_generic() || match->is_new_slot()) break;
    }
    return found;
}

void fail_unimplemented(Type* type, Method* declaration) {
    fail<TypeLoadError>("Method '{}' in type '{}' from assembly '{}' does not have an implementation.",
                        declaration->name(), full_name(type), type->assembly()->name());
}

Method* root_declaration(Method* method) {
    if (!method->is_virtual() || method->is_new_slot() || method->owner()->is_interface()) return method;
    Method* known = method->root_.load(std::memory_order_acquire);
    return known != nullptr ? known : publish(method->root_, find_root(method));
}

Method* find_override(Type* type, Method* declaration) {
    return find_override_from(type, root_declaration(declaration));
}

Method* direct_target(Method* method) {
    Type* owner = method->owner();
    if (!method->is_virtual() || method->is_static() || owner->is_interface() || owner->assembly()->is_in_framework() ||
        image_of(owner).method_impls_of(owner->token()).empty()) {
        return method;
    }
    return with_arguments_of(find_override(owner, method->definition()), method);
}

Dispatch dispatch_of(Method* method) {
    Type* owner = method->owner();
    if (!method->is_virtual() || method->is_final() || owner->is_sealed() || owner->is_value_type()) return {};
    Method* root = root_declaration(method);
    Type* declarer = root->owner();
    if (root->is_generic() || !can_add_slots(declarer->flags()) || !takes_new_slot(root->flags())) {
        return {.kind = Dispatch::lookup, .key = root};
    }
    uint32_t slot = inherited_slots(declarer) + count_new_slots(image_of(declarer), declarer->token(), root->token());
    return {.kind = Dispatch::vtable, .slot = slot};
}

Method* resolve_virtual(Type* type, Method* declaration) {
    return cached(type, declaration, [&] { return entry_for_box(find_target(type, declaration)); });
}

Method* resolve_constrained(Type* type, Method* declaration) {
    const void* key = reinterpret_cast<const char*>(declaration) + 1;
    return cached(type, key, [&] { return find_target(type, declaration); });
}

Method* resolve_slot(Type* type, uint32_t slot) {
    KILN_CHECK(type->is_complete() && slot < type->slot_count());
    Method* declaration = declaration_of_slot(type, slot);
    Method* target = entry_for_box(find_target(type, declaration));
    if (target == nullptr) fail_unimplemented(type, declaration);
    type->vtable()[slot].store(target, std::memory_order_release);
    return target;
}

}  // namespace kiln::types
