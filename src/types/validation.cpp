#include "types/validation.hpp"

#include <set>

#include "types/constraints.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "types/overrides.hpp"
#include "types/variance.hpp"

namespace kiln::types {
namespace {

namespace method_flags = metadata::method_flags;

bool is_trusted(const Type* type) { return type->assembly()->is_in_framework(); }

[[noreturn]] void refuse(Type* type, std::string_view cause) {
    fail<TypeLoadError>("Could not load type '{}' from assembly '{}': {}.", full_name(type), type->assembly()->name(),
                        cause);
}

std::vector<Type*> listed_interfaces(Type* type) {
    const Image& image = image_of(type);
    std::vector<Type*> listed;
    for (Token row : image.interface_impls_of(type->token())) {
        listed.push_back(type->assembly()->resolve_type(image.interface_impl(row).interface(), type->context()));
    }
    return listed;
}

/// Detects infinitely expanding generic inheritance (ECMA-335 II.9.2), by following one generic parameter through the
/// base types that it is passed to.
class ExpansionSearch {
public:
    /// Whether `parameter` reaches itself again, nested inside a larger type.
    bool expands(Type* parameter) {
        reach(parameter, false);
        while (!pending_.empty()) {
            auto [current, has_grown] = pending_.back();
            pending_.pop_back();
            Type* owner = current->assembly()->resolve_type(current->parameter_owner());
            if (owner->parent() != nullptr) follow(owner->parent(), current, has_grown);
            for (Type* interface : listed_interfaces(owner)) follow(interface, current, has_grown);
        }
        return seen_.contains({parameter, true});
    }

private:
    void reach(Type* parameter, bool has_grown) {
        if (!is_trusted(parameter) && seen_.emplace(parameter, has_grown).second) {
            pending_.emplace_back(parameter, has_grown);
        }
    }

    /// Whether `parameter` occurs in `type`.
    bool follow(Type* type, Type* parameter, bool has_grown) {
        if (!type->is_open() || type->is_generic_parameter()) return type == parameter;
        if (!type->is_defined()) return type->element() != nullptr && follow(type->element(), parameter, has_grown);
        bool occurs = false;
        for (size_t i = 0; i < type->arguments().size(); ++i) {
            Type* argument = type->arguments()[i];
            if (!follow(argument, parameter, has_grown)) continue;
            reach(type->definition()->arguments()[i], has_grown || argument != parameter);
            occurs = true;
        }
        return occurs;
    }

    std::set<std::pair<Type*, bool>> seen_;
    std::vector<std::pair<Type*, bool>> pending_;
};

/// Whether `body`'s generic constraints are no stricter than `declaration`'s. Types are compared by name, without
/// loading.
bool has_weaker_constraints(Method* body, Method* declaration) {
    namespace flags = metadata::generic_param_flags;
    auto names_of = [](Type* parameter) {
        const Image& image = image_of(parameter);
        std::vector<std::string_view> names;
        for (Token row : image.constraints_of(parameter->token())) {
            names.push_back(image.type_name(image.generic_param_constraint(row).constraint()).name);
        }
        return names;
    };
    auto is_weaker = [&](Type* own, Type* inherited) {
        uint32_t given = inherited->flags();
        if ((given & flags::value_type) != 0) given |= flags::default_constructor;
        if ((own->flags() & ~given & (flags::reference_type | flags::value_type | flags::default_constructor)) != 0) {
            return false;
        }
        std::vector<std::string_view> offered = names_of(inherited);
        // A constraint without a name is a generic parameter, which may stand for any type.
        return std::ranges::all_of(names_of(own), [&](std::string_view name) {
            auto gives_it = [&](std::string_view each) { return each == name || each.empty(); };
            return name.empty() || name == "Object" || name == "ValueType" || std::ranges::any_of(offered, gives_it);
        });
    };
    return std::ranges::equal(body->arguments(), declaration->arguments(), is_weaker);
}

void check_constraints_of_override(Type* definition, Method* body, Method* declaration) {
    if (has_weaker_constraints(body, declaration)) return;
    refuse(definition, fmt::format("'{}' has stronger constraints than the method that it overrides", body->name()));
}

void check_generic_overrides(Type* definition) {
    const Image& image = image_of(definition);
    for (Token token : definition->method_tokens()) {
        constexpr uint8_t generic = 0x10;
        auto row = image.method_def(token);
        if (!can_override_by_name(row.flags()) || (image.reader(row.signature()).peek() & generic) == 0) continue;
        Method* method = definition->method(token);
        check_constraints_of_override(definition, method, root_declaration(method));
    }
}

/// The class method that a MethodImpl overrides. Null for an interface member, whose check can wait until it is called.
Method* overridden_class_method(Type* definition, Token method_impl) {
    const Image& image = image_of(definition);
    Token declared = image.method_impl(method_impl).declaration();
    Token parent =
        declared.table() == Table::member_ref ? image.member_ref(declared).parent() : image.owner_of(declared);
    Type* owner = definition->assembly()->resolve_type(parent, definition->context());
    if (owner->is_interface()) return nullptr;
    try {
        return definition->assembly()->resolve_method(declared, definition->context());
    } catch (const MissingMethodError&) {
        if (owner != definition) throw;
        refuse(definition, fmt::format("it overrides '{}', which it does not declare with that signature",
                                       declared_name(image, method_impl)));
    }
}

void check_method_impls(Type* definition) {
    const Image& image = image_of(definition);
    std::vector<std::pair<Method*, Method*>> overrides;  // root declarations and their bodies
    std::vector<Method*> replaced_here;
    for (Token row : image.method_impls_of(definition->token())) {
        Method* declaration = overridden_class_method(definition, row);
        if (declaration == nullptr) continue;
        Method* body = method_impl_body(definition, image.method_impl(row).body(), declaration);
        check_constraints_of_override(definition, body, declaration);
        overrides.emplace_back(root_declaration(declaration), body);
        if (declaration->owner() == definition && declaration != body) replaced_here.push_back(declaration);
    }
    std::ranges::sort(overrides);
    std::ranges::sort(replaced_here);
    for (size_t i = 0; i < overrides.size(); ++i) {
        auto [root, body] = overrides[i];
        if (i != 0 && overrides[i - 1].first == root && overrides[i - 1].second != body) {
            refuse(definition, fmt::format("it overrides '{}' twice", root->name()));
        }
        if (std::ranges::binary_search(replaced_here, body)) {
            refuse(definition, fmt::format("it overrides '{}', which is itself an explicit override", body->name()));
        }
    }
}

/// Finds the abstract methods that a concrete class fails to implement. Comparing every signature would cost more than
/// the rest of loading, so only names are compared here. If the match is only an overload, the call fails instead.
class AbstractMethodSearch {
public:
    explicit AbstractMethodSearch(Type* definition) : definition_(definition), concrete_base_(definition->parent()) {
        while (concrete_base_ != nullptr && concrete_base_->is_abstract()) concrete_base_ = concrete_base_->parent();
    }

    void check() {
        for (Type* level = definition_; level != concrete_base_; level = level->parent()) check_methods_of(level);
        size_t inherited = concrete_base_ != nullptr ? concrete_base_->interfaces().size() : 0;
        for (Type* interface : definition_->interfaces().subspan(inherited)) check_methods_of(interface);
    }

private:
    void check_methods_of(Type* owner) {
        const Image& image = image_of(owner);
        for (Token token : owner->method_tokens()) {
            auto row = image.method_def(token);
            // An abstract final method re-abstracts another interface's default, and needs no body itself.
            bool needs_body = (row.flags() & (method_flags::abstract | method_flags::final)) == method_flags::abstract;
            bool is_private = (row.flags() & metadata::access::mask) == metadata::access::private_;
            if (!needs_body || is_private || has_body_named(row.name())) continue;
            Method* method = owner->method(token);
            if (owner->is_interface() ? find_implementation(definition_, method, OnConflict::take_first) == nullptr
                                      : find_override(definition_, method)->is_abstract()) {
                fail_unimplemented(definition_, method);
            }
        }
    }

    bool has_body_named(std::string_view name) {
        if (names_.empty()) {
            names_.push_back(hash_({}));
            for (Type* level = definition_; level != concrete_base_; level = level->parent()) add_names_of(level);
            std::ranges::sort(names_);
        }
        return std::ranges::binary_search(names_, hash_(name));
    }

    void add_names_of(Type* level) {
        const Image& image = image_of(level);
        for (Token token : level->method_tokens()) {
            auto row = image.method_def(token);
            if ((row.flags() & (method_flags::virtual_ | method_flags::abstract)) == method_flags::virtual_) {
                names_.push_back(hash_(row.name()));
            }
        }
        for (Token row : image.method_impls_of(level->token())) names_.push_back(hash_(declared_name(image, row)));
    }

    Type* definition_;
    Type* concrete_base_;
    std::hash<std::string_view> hash_;
    std::vector<size_t> names_;
};

/// Runs `check` until it has passed once. The result is cached for a generic definition, since each instantiation asks.
void check_once(Type* definition, const char& key, void (*check)(Type*)) {
    if (definition->lookup(&key) != nullptr) return;
    check(definition);
    if (definition->is_generic()) definition->remember(&key, 1);
}

void check_variance(Type* definition) {
    if (!respects_variance(definition)) refuse(definition, "it uses a variant parameter against its direction");
}

void check_definition(Type* definition) {
    for (Type* parameter : definition->arguments()) {
        if (ExpansionSearch().expands(parameter)) refuse(definition, "its base types expand without end");
    }
    auto consider_variance = [](Type* type) {
        static constexpr char key = 0;
        if (type->has_variance() && !is_trusted(type)) check_once(type->definition(), key, check_variance);
    };
    consider_variance(definition);
    for (Type* interface : definition->interfaces()) consider_variance(interface);
    if (definition->is_interface()) return;
    check_method_impls(definition);
    check_generic_overrides(definition);
    bool is_imported = (definition->flags() & metadata::type_flags::import) != 0;
    if (!definition->is_abstract() && !is_imported) AbstractMethodSearch(definition).check();
}

/// Counts the interfaces that a type lists and their base interfaces, ignoring those of its parent.
size_t count_own_interfaces(Type* type) {
    std::set<Type*> own;
    for (Type* listed : listed_interfaces(type)) {
        own.insert(listed);
        own.insert(listed->interfaces().begin(), listed->interfaces().end());
    }
    return own.size();
}

bool has_two_of_one_definition(TypeList types) {
    std::vector<Type*> definitions;
    for (Type* type : types) definitions.push_back(type->definition());
    std::ranges::sort(definitions);
    return std::ranges::adjacent_find(definitions) != definitions.end();
}

}  // namespace

void validate_definition(Type* type) {
    static constexpr char key = 1;
    if (type->is_defined() && !is_trusted(type)) check_once(type->definition(), key, check_definition);
}

void validate_instantiation(Type* type) {
    if (!type->is_generic() || type->is_open()) return;
    if (is_trusted(type) && std::ranges::all_of(type->arguments(), is_trusted)) return;
    Type* definition = type->definition();
    int position = find_constraint_violation(definition->arguments(), type->arguments(), type->context());
    if (position >= 0) {
        refuse(type, fmt::format("'{}' violates the constraint of type parameter '{}'",
                                 full_name(type->arguments()[position]), definition->arguments()[position]->name()));
    }
    if (!is_trusted(type) && has_two_of_one_definition(definition->interfaces()) &&
        count_own_interfaces(type) != count_own_interfaces(definition)) {
        refuse(type, "these arguments make two of the interfaces that it lists the same");
    }
}

}  // namespace kiln::types
