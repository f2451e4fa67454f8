#include "api/lookup.hpp"

#include <algorithm>

#include "api/method_pattern.hpp"
#include "api/name_syntax.hpp"
#include "support/error.hpp"
#include "types/constraints.hpp"
#include "types/names.hpp"
#include "types/source_names.hpp"

namespace kiln::api {
namespace {

using metadata::Table;
using types::Assembly;
using types::Known;
using types::Method;
using types::Type;

void append_arguments(Assembly& scope, const NamePart& part, std::vector<Type*>& arguments) {
    for (const std::string_view argument : part.arguments) arguments.push_back(find_type(scope, argument));
}

/// `parts` are metadata names. Any number of them may be the namespace, and the rest are nested types.
Type* find_by_parts(Assembly& assembly, std::span<const std::string> parts) {
    std::string name_space;
    for (size_t top = 0; top < parts.size(); ++top) {
        Type* type = assembly.find_type(name_space, parts[top]);
        for (size_t at = top + 1; type && at < parts.size(); ++at) type = Assembly::find_nested_type(type, parts[at]);
        if (type) return type;
        name_space += (top > 0 ? "." : "") + parts[top];
    }
    return nullptr;
}

Type* find_without_namespace(Assembly& assembly, std::span<const std::string> parts) {
    Type* found = nullptr;
    for (const metadata::Token token : assembly.image().rows(Table::type_def)) {
        const auto [name_space, name] = assembly.image().type_name(token);
        if (name != parts[0] || name_space.empty() || assembly.image().is_deleted(token)) continue;
        Type* type = assembly.resolve_type(token);
        for (size_t at = 1; type && at < parts.size(); ++at) type = Assembly::find_nested_type(type, parts[at]);
        if (type && found) fail("{} could be {} or {}", parts[0], full_name(found), full_name(type));
        if (type) found = type;
    }
    return found;
}

Type* find_definition(Assembly& scope, std::span<const std::string> parts) {
    if (Type* type = find_by_parts(scope, parts)) return type;
    if (Type* type = find_without_namespace(scope, parts)) return type;
    for (const metadata::Token reference : scope.image().rows(Table::assembly_ref)) {
        Assembly* other = scope.loader().probe(scope.image().identity_of(reference).name);
        if (Type* type = other ? find_by_parts(*other, parts) : nullptr) return type;
    }
    Assembly& corelib = *scope.loader().corelib();
    if (Type* type = find_by_parts(corelib, parts)) return type;
    return find_without_namespace(corelib, parts);
}

void check_constraints(types::TypeList parameters, types::TypeList arguments, const types::GenericContext& context) {
    const int wrong = types::find_constraint_violation(parameters, arguments, context);
    if (wrong >= 0) fail("{} breaks a constraint on {}", full_name(arguments[wrong]), parameters[wrong]->name());
}

}  // namespace

std::vector<Method*> methods_named(Assembly& scope, Type* type, std::string_view name, bool is_static) {
    std::vector<Type*> arguments;
    if (name.ends_with('>')) {
        // A method's own name can hold dots, as that of an explicit implementation does.
        const Name parsed(name);
        const NamePart& last = parsed.parts.back();
        append_arguments(scope, last, arguments);
        name.remove_suffix(last.text.size() - last.bare.size());
    }
    std::vector<Method*> methods;
    for (; type != nullptr; type = name == ".ctor" ? nullptr : type->parent()) {
        for (const metadata::Token token : type->method_tokens()) {
            if (type->assembly()->image().method_def(token).name() != name) continue;
            Method* method = type->method(token);
            if (method->is_static() != is_static) continue;
            if (!arguments.empty()) {
                if (method->generic_count() != arguments.size()) continue;
                check_constraints(method->arguments(), arguments, {type->arguments(), arguments});
                method = type->loader().instantiate(method, arguments);
            }
            methods.push_back(method);
        }
    }
    return methods;
}

Type* try_find_type(Assembly& scope, std::string_view name) {
    const Name parsed(name);
    types::Loader& loader = scope.loader();
    if (name.ends_with("[]")) return loader.vector_of(find_type(scope, name.substr(0, name.size() - 2)));
    for (const auto& [keyword, known] : types::type_keywords) {
        if (name == keyword && known != Known::void_) return loader.known(known);
    }
    std::vector<std::string> parts;
    std::vector<Type*> arguments;
    for (const NamePart& part : parsed.parts) {
        append_arguments(scope, part, arguments);
        parts.emplace_back(part.bare);
        if (!part.arguments.empty()) parts.back() += fmt::format("`{}", part.arguments.size());
    }
    Type* definition = find_definition(scope, parts);
    if (definition == nullptr || arguments.empty()) return definition;
    if (definition->arguments().size() != arguments.size()) return nullptr;
    check_constraints(definition->arguments(), arguments, {arguments, {}});
    return loader.instantiate(definition, arguments);
}

Type* find_type(Assembly& scope, std::string_view name) {
    if (Type* type = try_find_type(scope, name)) return type;
    fail("there is no type `{}` in {} or the assemblies that it refers to", name, scope.name());
}

std::vector<Method*> methods_named(Type* type, std::string_view name, bool is_static) {
    return methods_named(*type->assembly(), type, name, is_static);
}

std::vector<Method*> instance_methods_named(Type* type, std::string_view name) {
    std::vector<Method*> found = methods_named(type, name, false);
    if (!found.empty()) return found;
    for (Type* interface : type->interfaces()) {
        for (Method* method : methods_named(interface, name, false)) found.push_back(method);
    }
    return found;
}

std::vector<Method*> find_functions(Assembly& scope, std::string_view name) {
    const Name parsed(name);
    if (parsed.parts.size() < 2) fail("`{}` is not of the form Namespace.Type.Method", name);
    const std::string_view member = parsed.parts.back().text;
    Type* type = try_find_type(scope, parsed.owner());
    if (type != nullptr) {
        std::vector<Method*> methods = methods_named(scope, type, member, true);
        if (!methods.empty()) return methods;
        if (!methods_named(scope, type, member, false).empty()) fail("{} is not static: it needs an object", name);
    }
    fail("{}", describe_no_match((type ? *type->assembly() : scope).image(), name));
}

std::string list_of(const std::vector<Method*>& methods) {
    std::string text;
    for (Method* method : methods) {
        text += "\n  " + full_name(method) + (method->is_open() ? ", which needs type arguments, as in Name<int>" : "");
    }
    return text;
}

}  // namespace kiln::api
