#include "inspect/jit_selection.hpp"

#include <algorithm>

#include "api/lookup.hpp"
#include "api/method_pattern.hpp"
#include "api/overloads.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "types/constraints.hpp"
#include "types/source_names.hpp"

namespace kiln::inspect {
namespace {

using api::match_methods;
using api::Pattern;
using metadata::Token;
using types::Assembly;
using types::Known;
using types::Method;
using types::source_name;
using types::Type;
using types::TypeList;

constexpr size_t most_suggestions = 8;

struct Matches {
    Assembly* assembly;
    std::vector<Token> methods;
};

/// Where to look after the program itself: its references, CoreLib, and the rest of the framework.
std::vector<std::string> libraries_of(Assembly& program) {
    std::vector<std::string> names;
    const auto add = [&](std::string_view name) {
        if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
    };
    for (const Token row : program.image().rows(metadata::Table::assembly_ref))
        add(program.image().identity_of(row).name);
    add(program.loader().corelib()->name());
    for (const std::string& file : files::list(program.loader().options().framework_directory)) {
        if (file.ends_with(".dll")) add(files::stem(file));
    }
    return names;
}

Matches find_matches(Assembly& program, const Pattern& pattern) {
    Matches own{&program, match_methods(program.image(), pattern.text)};
    if (!own.methods.empty()) return own;
    const std::string_view type = pattern.name.owner();
    const bool spells_out_type = !type.empty() && type.find_first_of("*?") == type.npos;
    const std::string members = std::string(type) + ".*";
    const Assembly* nearest = &program;
    if (spells_out_type && match_methods(program.image(), members).empty()) {
        for (const std::string& name : libraries_of(program)) {
            Assembly* library = program.loader().probe(name);
            if (library == nullptr) continue;
            Matches found{library, match_methods(library->image(), pattern.text)};
            if (!found.methods.empty()) return found;
            if (nearest == &program && !match_methods(library->image(), members).empty()) nearest = library;
        }
    }
    throw Error(api::describe_no_match(nearest->image(), pattern.text));
}

size_t arity_of(Method* definition) { return definition->owner()->arguments().size() + definition->generic_count(); }

/// `arguments` are the owner's, then the method's own. Null if they break a constraint.
Method* instantiate(Method* definition, TypeList arguments) {
    Type* owner = definition->owner();
    const size_t split = owner->arguments().size();
    const types::GenericContext context{arguments.first(split), arguments.subspan(split)};
    if (types::find_constraint_violation(owner->arguments(), context.type_arguments, context) >= 0) return nullptr;
    if (types::find_constraint_violation(definition->arguments(), context.method_arguments, context) >= 0)
        return nullptr;
    types::Loader& loader = definition->loader();
    Method* method =
        split == 0 ? definition : loader.instantiate(owner, context.type_arguments)->method(definition->token());
    return method->is_generic() ? loader.instantiate(method, context.method_arguments) : method;
}

std::string advice_for(Method* definition) {
    for (const Known example : {Known::i32, Known::string, Known::f64, Known::object}) {
        const std::vector<Type*> arguments(arity_of(definition), definition->loader().known(example));
        if (Method* method = instantiate(definition, arguments)) {
            return fmt::format("{} is generic: give its type arguments, as in '{}'", source_name(definition),
                               source_name(method));
        }
    }
    return source_name(definition) + " is generic: put types that meet its constraints in place of its parameters";
}

bool is_parameter_of(Method* definition, std::string_view name) {
    const auto has_name = [&](Type* parameter) { return parameter->name() == name; };
    const auto [of_type, of_method] = definition->context();
    return std::any_of(of_type.begin(), of_type.end(), has_name) ||
           std::any_of(of_method.begin(), of_method.end(), has_name);
}

/// Keeps the methods that accept the pattern's type arguments, and instantiates them.
void apply_arguments(Assembly& program, const api::Name& typed, std::vector<Method*>& methods) {
    std::vector<Type*> arguments;
    for (const std::string_view name : typed.type_arguments) {
        const auto declares = [&](Method* method) { return is_parameter_of(method, name); };
        if (name.empty() || std::any_of(methods.begin(), methods.end(), declares)) return;
        arguments.push_back(api::find_type(program, name));
    }
    // The angle brackets may instead belong to the compiler's name for an explicit implementation.
    const auto generic = std::find_if(methods.begin(), methods.end(), arity_of);
    if (arguments.empty() || generic == methods.end()) return;
    std::vector<Method*> closed;
    std::string cause = advice_for(*generic);
    for (Method* definition : methods) {
        if (arity_of(definition) != arguments.size()) continue;
        Method* method = instantiate(definition, arguments);
        if (method != nullptr) closed.push_back(method);
        if (method == nullptr) cause = "they break a constraint of " + source_name(definition);
    }
    if (closed.empty()) fail("no method takes the type arguments of `{}`: {}", types::plain(typed.text), cause);
    methods = std::move(closed);
}

void keep_overloads(const metadata::Image& image, const Pattern& pattern, std::vector<Method*>& methods) {
    std::vector<Token> tokens;
    tokens.reserve(methods.size());
    for (Method* method : methods) tokens.push_back(method->token());
    const std::vector<Token> chosen = api::choose_overloads(image, tokens, pattern);
    if (chosen.empty()) throw Error(api::describe_no_overload(image, tokens, pattern));
    std::erase_if(methods, [&](Method* method) { return std::ranges::find(chosen, method->token()) == chosen.end(); });
}

}  // namespace

std::vector<Selected> select_methods(Assembly& program, std::string_view pattern) {
    const Pattern parsed(pattern);
    const auto [assembly, tokens] = find_matches(program, parsed);
    std::vector<Method*> methods;
    for (const Token token : tokens) {
        if (assembly->image().has_body(token)) methods.push_back(assembly->resolve_method(token));
    }
    if (methods.empty())
        fail("`{}` matches only abstract or external methods, which have no code", types::plain(parsed.name.text));
    apply_arguments(program, parsed.name, methods);
    if (!parsed.parameters.empty()) keep_overloads(assembly->image(), parsed, methods);

    std::vector<Selected> selected;
    for (Method* method : methods) selected.push_back({method, method->is_open() ? advice_for(method) : ""});
    if (std::any_of(selected.begin(), selected.end(), [](const Selected& one) { return one.obstacle.empty(); })) {
        return selected;
    }
    std::string advice;
    for (size_t i = 0; i < std::min(selected.size(), most_suggestions); ++i) {
        if (advice.find(selected[i].obstacle) == advice.npos) advice += (i != 0 ? "\n" : "") + selected[i].obstacle;
    }
    throw Error(advice);
}

}  // namespace kiln::inspect
