// Which method implements an interface member (ECMA-335 II.12.2, with default and static members).

#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "types/overrides.hpp"

namespace kiln::types {
namespace {

/// An interface that a class declares: as its generic definition sees it, and with the class's arguments put in.
struct Declared {
    Type* open;
    Type* exact;
};

/// The instantiations of `wanted`'s definition that `level` declares. Compilers mostly list inherited interfaces as
/// well, so the others are loaded only if the list lacks `wanted` itself.
std::vector<Declared> declared_like(Type* level, Type* wanted) {
    std::vector<Declared> found;
    if (!level->is_defined()) return found;
    const Image& image = image_of(level);
    auto consider = [&](Type* open) {
        if (open->definition() != wanted->definition()) return;
        found.push_back({open, level->loader().substitute(open, level->context())});
    };
    auto load = [&](Token row) {
        return level->assembly()->resolve_type(image.interface_impl(row).interface(), level->definition()->context());
    };
    metadata::TokenRange rows = image.interface_impls_of(level->token());
    for (Token row : rows) {
        if (image.type_name(image.interface_impl(row).interface()).name == wanted->name()) consider(load(row));
    }
    if (std::any_of(found.begin(), found.end(), [&](Declared each) { return each.exact == wanted; })) return found;
    for (Token row : rows) {
        for (Type* inherited : load(row)->interfaces()) consider(inherited);
    }
    return found;
}

Method* find_explicit(Type* level, Method* declaration) {
    return find_method_impl(level, declaration->name(), [&](Method* declared) { return declared == declaration; });
}

/// A public virtual method of the right name and signature. Parents are searched only if the interface is new to them:
/// otherwise their own choice stands.
Method* find_implicit(Type* level, Declared interface, Method* declaration) {
    if (declaration->is_static()) return nullptr;
    for (Type* open = level->definition(); open != nullptr; open = open->parent()) {
        Token token = find_matching_virtual(open, declaration, interface.open->arguments(), metadata::access::mask,
                                            metadata::access::public_);
        if (token) return ancestor_defined_as(level, open->definition())->method(token);
        bool is_first = open == level->definition();
        if (is_first && level->parent() != nullptr && contains(level->parent()->interfaces(), interface.exact)) break;
    }
    return nullptr;
}

Method* find_in_class(Type* level, Method* declaration) {
    if (Method* body = find_explicit(level, declaration)) return body;
    Type* wanted = declaration->owner();
    if (declaration->is_static() && !wanted->has_variance()) return nullptr;
    std::vector<Declared> declared = declared_like(level, wanted);
    for (Declared each : declared) {
        if (Method* found = each.exact == wanted ? find_implicit(level, each, declaration) : nullptr) return found;
    }
    for (Declared each : declared) {
        if (each.exact == wanted || !can_cast(each.exact, wanted)) continue;
        Method* variant = each.exact->method(declaration->token());
        if (Method* body = find_explicit(level, variant)) return body;
        if (Method* found = find_implicit(level, each, variant)) return found;
    }
    return nullptr;
}

/// The default implementations among `interfaces` that no other one overrides.
std::vector<Method*> most_specific_defaults(TypeList interfaces, Method* declaration) {
    std::vector<Method*> candidates;
    for (Type* interface : interfaces) {
        Method* found = interface == declaration->owner() ? declaration : find_explicit(interface, declaration);
        if (found != nullptr) candidates.push_back(found);
    }
    std::vector<Method*> best;
    for (Method* candidate : candidates) {
        auto overrides_it = [&](Method* other) { return contains(other->owner()->interfaces(), candidate->owner()); };
        if (std::none_of(candidates.begin(), candidates.end(), overrides_it)) best.push_back(candidate);
    }
    return best;
}

Method* find_default(Type* type, Method* declaration) {
    std::vector<Type*> interfaces(type->interfaces().begin(), type->interfaces().end());
    if (type->is_interface()) interfaces.push_back(type);
    std::vector<Method*> best = most_specific_defaults(interfaces, declaration);
    if (best.size() > 1) {
        fail<AmbiguousImplementationError>(
            "Could not call method '{}' on type '{}' because there are multiple incompatible interface methods "
            "overriding this method.",
            qualified_name(declaration), full_name(type));
    }
    Type* wanted = declaration->owner();
    for (Type* other : interfaces) {
        if (!best.empty()) break;
        if (other->definition() == wanted->definition() && can_cast(other, wanted)) {
            best = most_specific_defaults(interfaces, other->method(declaration->token()));
        }
    }
    return best.empty() ? nullptr : best[0];
}

/// An abstract class may declare an interface and leave members to its heirs.
Method* find_left_to_heirs(Type* type, Method* declaration) {
    for (Type* level = type; level != nullptr; level = level->parent()) {
        Token token = find_matching_virtual(level, declaration, declaration->owner()->arguments(),
                                            metadata::access::mask, metadata::access::public_);
        if (token) return level->method(token);
    }
    return nullptr;
}

Method* find_array_implementation(Type* vector, Method* declaration) {
    Type* interface = declaration->owner();
    if (!can_cast(vector, interface)) return nullptr;
    Loader& loader = vector->loader();
    return loader.instantiate(loader.known(Known::array_helper)->get_method(declaration->name()),
                              interface->arguments());
}

}  // namespace

Method* find_implementation(Type* type, Method* declaration) {
    if (type->is_vector() && declaration->owner()->is_generic()) return find_array_implementation(type, declaration);
    for (Type* level = type; level != nullptr && !level->is_interface(); level = level->parent()) {
        Method* found = find_in_class(level, declaration);
        if (found == nullptr) continue;
        return dispatch_of(found).kind == Dispatch::direct ? found : find_override(type, found);
    }
    Method* found = find_default(type, declaration);
    bool is_unimplemented = found == declaration && found->is_abstract() && !found->is_static();
    return is_unimplemented && !type->is_interface() ? find_left_to_heirs(type, declaration) : found;
}

}  // namespace kiln::types
