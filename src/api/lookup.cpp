#include "api/lookup.hpp"

#include <algorithm>

#include "api/method_pattern.hpp"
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

constexpr size_t longest_name = 4096;

/// Takes "<A, B>" off the end of a name, and appends those types. Returns the bare name.
std::string_view take_arguments(Assembly& scope, std::string_view name, std::vector<Type*>& arguments) {
    const size_t open = name.find('<');
    if (open == 0 || open == std::string_view::npos || !name.ends_with('>')) return name;
    for (const std::string_view argument : split_outside_brackets(name.substr(open + 1, name.size() - open - 2), ",")) {
        arguments.push_back(find_type(scope, argument));
    }
    return name.substr(0, open);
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
        if (name != parts[0] || name_space.empty()) continue;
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

std::vector<Method*> methods_named(Assembly& scope, Type* type, std::string_view name, bool is_static) {
    std::vector<Type*> arguments;
    name = take_arguments(scope, name, arguments);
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

}  // namespace

std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    int depth = 0;
    for (size_t start = 0, at = 0; at <= text.size(); ++at) {
        if (at < text.size()) {
            depth += (text[at] == '<') - (text[at] == '>');
            if (depth != 0 || separators.find(text[at]) == std::string_view::npos) continue;
        }
        std::string_view part = text.substr(start, at - start);
        while (part.starts_with(' ')) part.remove_prefix(1);
        while (part.ends_with(' ')) part.remove_suffix(1);
        parts.push_back(part);
        start = at + 1;
    }
    return parts;
}

Type* try_find_type(Assembly& scope, std::string_view name) {
    if (name.size() > longest_name) fail("a name may have {} bytes at most", longest_name);
    types::Loader& loader = scope.loader();
    if (name.ends_with("[]")) return loader.vector_of(find_type(scope, name.substr(0, name.size() - 2)));
    for (const auto& [keyword, known] : types::type_keywords) {
        if (name == keyword && known != Known::void_) return loader.known(known);
    }
    std::vector<std::string> parts;
    std::vector<Type*> arguments;
    for (const std::string_view part : split_outside_brackets(name, ".+/")) {
        const size_t before = arguments.size();
        parts.emplace_back(take_arguments(scope, part, arguments));
        if (arguments.size() > before) parts.back() += fmt::format("`{}", arguments.size() - before);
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

std::vector<Method*> find_functions(Assembly& scope, std::string_view name) {
    const std::vector<std::string_view> parts = split_outside_brackets(name, ".:");
    if (parts.size() < 2) fail("`{}` is not of the form Namespace.Type.Method", name);
    std::string_view owner = name.substr(0, parts.back().data() - name.data());
    owner = owner.substr(0, owner.find_last_not_of(".: ") + 1);
    Type* type = try_find_type(scope, owner);
    if (type != nullptr) {
        std::vector<Method*> methods = methods_named(scope, type, parts.back(), true);
        if (!methods.empty()) return methods;
        if (!methods_named(scope, type, parts.back(), false).empty())
            fail("{} is not static: it needs an object", name);
    }
    fail("{}", inspect::describe_no_match((type ? *type->assembly() : scope).image(), name));
}

std::string list_of(const std::vector<Method*>& methods) {
    std::string text;
    for (Method* method : methods) {
        text += "\n  " + full_name(method) + (method->is_open() ? ", which needs type arguments, as in Name<int>" : "");
    }
    return text;
}

}  // namespace kiln::api
