// Interface dispatch: finds the method that implements an interface member (ECMA-335 II.12.2, with default and static
// members).
//
// Each class maps its interfaces to methods once, as a generic definition, where `I<T>` and `I<int>` differ even if T
// will be `int`. A call uses the mapping of the most derived class that has one for a compatible interface.

#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "types/overrides.hpp"

namespace kiln::types {
namespace {

namespace access = metadata::access;

/// Whether the caller needs the method that was chosen, or only to know that there is one.
enum class Need : uint8_t { method, existence };

Method* find_explicit(Type* level, Method* declaration) {
    return find_method_impl(level, declaration->name(), [&](Method* declared) { return declared == declaration; });
}

/// Whether `definition` lists `interface` directly. Loads only the listed interfaces that have the same name.
bool lists(Type* definition, Type* interface) {
    const Image& image = image_of(definition);
    for (Token row : image.interface_impls_of(definition->token())) {
        Token listed = image.interface_impl(row).interface();
        if (image.type_name(listed).name == interface->name() &&
            definition->assembly()->resolve_type(listed, definition->context()) == interface) {
            return true;
        }
    }
    return false;
}

Method* find_exact(Type* level, Method* declaration, Need need);

bool is_chosen_by_any_class(Type* type, Method* declaration) {
    while (type != nullptr && find_exact(type, declaration, Need::existence) == nullptr) type = type->parent();
    return type != nullptr;
}

/// The method to which a class maps an interface member, or null if it inherits the mapping. The interface is expressed
/// in the class's own generic parameters.
Method* choice_of(Type* definition, Method* declaration, Need need) {
    if (Method* body = find_explicit(definition, declaration)) return body;
    Type* interface = declaration->owner();
    Method* own = find_own_virtual(definition, declaration, interface->arguments(), access::public_);
    if (own != nullptr && lists(definition, interface)) return own;
    Type* parent = definition->parent();
    if (parent == nullptr) return nullptr;
    Method* named =
        own != nullptr ? own : find_inherited_virtual(parent, declaration, interface->arguments(), access::public_);
    if (named == nullptr || !contains(definition->interfaces(), interface)) return nullptr;
    if (!contains(parent->interfaces(), interface)) return named;
    // An abstract class may leave interface members for its subclasses to implement.
    bool is_left = own != nullptr && parent->is_abstract() &&
                   (need == Need::existence || !is_chosen_by_any_class(parent, declaration));
    return is_left ? own : nullptr;
}

/// The first method to which `level` maps `declaration`, among the instantiations of its interface that pass `fits`.
template <class Fits>
Method* find_choice(Type* level, Method* declaration, Need need, const Fits& fits) {
    for (Type* open : level->definition()->interfaces()) {
        if (open->definition() != declaration->owner()->definition()) continue;
        Type* exact = level->loader().substitute(open, level->context());
        if (!fits(exact)) continue;
        Method* found = declaration->is_static()
                            ? find_explicit(level, exact->method(declaration->token()))
                            : choice_of(level->definition(), open->method(declaration->token()), need);
        if (found != nullptr) return as_inherited_by(level, found);
    }
    return nullptr;
}

Method* find_exact(Type* level, Method* declaration, Need need) {
    if (declaration->is_static()) return find_explicit(level, declaration);
    if (level->is_generic() && declaration->owner()->is_generic()) {
        return find_choice(level, declaration, need, [&](Type* each) { return each == declaration->owner(); });
    }
    Method* found = choice_of(level->definition(), declaration, need);
    return found != nullptr ? as_inherited_by(level, found) : nullptr;
}

Method* find_in_classes(Type* type, Method* declaration) {
    Type* wanted = declaration->owner();
    auto is_variant = [&](Type* each) { return each != wanted && can_cast(each, wanted); };
    for (Type* level = type->is_defined() ? type : type->parent(); level != nullptr; level = level->parent()) {
        Method* found = find_exact(level, declaration, Need::method);
        if (found == nullptr && wanted->has_variance())
            found = find_choice(level, declaration, Need::method, is_variant);
        if (found != nullptr) return found;
    }
    return nullptr;
}

/// The default implementation, or the re-abstraction, that `interface` provides for `declaration`.
Method* default_in(Type* interface, Method* declaration, bool by_variance) {
    Type* wanted = declaration->owner();
    auto fits = [&](Type* each) {
        return each == wanted || (by_variance && each->definition() == wanted->definition() && can_cast(each, wanted));
    };
    if (fits(interface)) return declaration->is_abstract() ? nullptr : interface->method(declaration->token());
    return find_method_impl(interface, declaration->name(), [&](Method* declared) {
        return declared->token() == declaration->token() && fits(declared->owner());
    });
}

/// All of a type's interfaces, with those that a class adds before its parent's.
std::vector<Type*> interfaces_from_most_derived(Type* type) {
    std::vector<Type*> ordered;
    if (type->is_interface()) ordered.push_back(type);
    for (Type* level = type; level != nullptr; level = level->parent()) {
        Type* parent = level->definition()->parent();
        size_t inherited = parent != nullptr ? parent->interfaces().size() : 0;
        for (Type* open : level->definition()->interfaces().subspan(inherited)) {
            ordered.push_back(level->loader().substitute(open, level->context()));
        }
    }
    return ordered;
}

/// The default implementations that no other overrides. Each takes the list position of the first one that it
/// overrides.
std::vector<Method*> most_specific_defaults(TypeList interfaces, Method* declaration, bool by_variance) {
    auto overrides = [&](Method* one, Method* other) {
        bool is_tie = by_variance && one != other && one->owner()->definition() == other->owner()->definition();
        return !is_tie && can_cast(one->owner(), other->owner());
    };
    std::vector<Method*> best;
    for (Type* interface : interfaces) {
        Method* offered = default_in(interface, declaration, by_variance);
        if (offered == nullptr) continue;
        auto is_overridden = [&](Method* each) { return overrides(offered, each); };
        auto first = std::find_if(best.begin(), best.end(), is_overridden);
        if (first != best.end()) {
            *first = offered;
            best.erase(std::remove_if(first + 1, best.end(), is_overridden), best.end());
        } else if (std::none_of(best.begin(), best.end(), [&](Method* each) { return overrides(each, offered); })) {
            best.push_back(offered);
        }
    }
    return best;
}

Method* find_variant_default(TypeList interfaces, Method* declaration) {
    if (!declaration->owner()->has_variance()) return nullptr;
    std::vector<Method*> best = most_specific_defaults(interfaces, declaration, true);
    return best.empty() ? nullptr : best[0];
}

/// Implements an array's generic interface method. The element type is taken from the interface and is not checked,
/// since libraries reinterpret one array type as another.
Method* find_array_implementation(Type* vector, Method* declaration) {
    Type* interface = declaration->owner();
    TypeList all = vector->interfaces();
    auto is_like = [&](Type* each) { return each->definition() == interface->definition(); };
    if (std::none_of(all.begin(), all.end(), is_like)) return nullptr;
    Loader& loader = vector->loader();
    Type* element = interface->arguments()[0];
    // As in CoreCLR, these compare references by `Equals(object)`, whatever `IEquatable<T>` says.
    bool searches = declaration->name() == "Contains" || declaration->name() == "IndexOf";
    if (searches && element->is_reference()) element = loader.known(Known::object);
    return loader.instantiate(loader.known(Known::array_helper)->get_method(declaration->name()), {&element, 1});
}

}  // namespace

Method* find_implementation(Type* type, Method* declaration, OnConflict on_conflict) {
    if (type->is_vector() && declaration->owner()->is_generic()) return find_array_implementation(type, declaration);
    if (Method* found = type->is_interface() ? nullptr : find_in_classes(type, declaration)) {
        return dispatch_of(found).kind == Dispatch::direct ? direct_target(found) : find_override(type, found);
    }
    std::vector<Type*> interfaces = interfaces_from_most_derived(type);
    std::vector<Method*> exact = most_specific_defaults(interfaces, declaration, false);
    if (exact.size() > 1 && on_conflict == OnConflict::fail) {
        fail<AmbiguousImplementationError>(
            "Could not call method '{}' on type '{}' because there are multiple incompatible interface methods "
            "overriding this method.",
            qualified_name(declaration), full_name(type));
    }
    if (exact.size() == 1 || (!exact.empty() && on_conflict == OnConflict::take_first)) return exact[0];
    return find_variant_default(interfaces, declaration);
}

}  // namespace kiln::types
