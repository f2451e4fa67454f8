#include "debugger/expressions/scope.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "types/constraints.hpp"
#include "types/source_names.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

using Kind = Syntax::Kind;

constexpr std::string_view usual_namespaces[] = {
    "System",           "System.Collections.Generic", "System.IO",   "System.Linq",
    "System.Threading", "System.Threading.Tasks",     "System.Text", "System.Diagnostics",
};

/// Empty unless it is only names with dots between.
std::string dotted(const Syntax& syntax) {
    if (!syntax.type_arguments.empty()) return {};
    if (syntax.kind == Kind::name) return syntax.text;
    const std::string before = syntax.kind == Kind::member ? dotted(syntax.operands[0]) : "";
    return before.empty() ? before : before + '.' + syntax.text;
}

class TypeSearch {
public:
    TypeSearch(Workspace& workspace, const Scope& scope) : loader_(workspace.thread.runtime.loader()), scope_(scope) {}

    Type* find(const Syntax& syntax) {
        if (syntax.kind == Kind::array_type || syntax.kind == Kind::nullable_type) {
            Type* inner = find(syntax.operands[0]);
            if (inner == nullptr) return nullptr;
            if (syntax.kind == Kind::array_type) return loader_.vector_of(inner);
            return inner->is_value_type() ? instantiate(loader_.known(Known::nullable), {inner}) : inner;
        }
        if (syntax.kind != Kind::name && syntax.kind != Kind::member) return nullptr;
        std::vector<Type*> arguments;
        for (const Syntax& argument : syntax.type_arguments) arguments.push_back(find(argument));
        if (std::ranges::count(arguments, nullptr) != 0) return nullptr;
        const std::string name = arguments.empty() ? syntax.text : fmt::format("{}`{}", syntax.text, arguments.size());
        if (syntax.kind == Kind::name) return unqualified(name, arguments);
        if (Type* outer = find(syntax.operands[0])) return nested(outer, name, arguments);
        const std::string name_space = dotted(syntax.operands[0]);
        return name_space.empty() ? nullptr : instantiate(in_namespace(name_space, name), arguments);
    }

private:
    Type* instantiate(Type* definition, const std::vector<Type*>& arguments) {
        if (definition == nullptr || !definition->is_generic()) return definition;
        if (definition->arguments().size() != arguments.size() ||
            types::find_constraint_violation(definition->arguments(), arguments, {arguments, {}}) >= 0)
            fail("the type arguments do not suit {}", types::source_name(definition));
        return loader_.instantiate(definition, arguments);
    }

    Type* nested(Type* outer, const std::string& name, std::vector<Type*> arguments) {
        if (!outer->is_defined()) return nullptr;
        arguments.insert(arguments.begin(), outer->arguments().begin(), outer->arguments().end());
        return instantiate(types::Assembly::find_nested_type(outer->definition(), name), arguments);
    }

    Type* in_namespace(std::string_view name_space, std::string_view name) {
        std::vector<types::Assembly*> assemblies = loader_.assemblies();
        // Following the framework's forwarders would load assemblies.
        std::erase_if(assemblies,
                      [](types::Assembly* each) { return each->image().row_count(metadata::Table::type_def) <= 1; });
        if (scope_.type != nullptr) assemblies.insert(assemblies.begin(), scope_.type->assembly());
        for (types::Assembly* assembly : assemblies) {
            Type* type = assembly->find_type(name_space, name);
            const bool is_public = type != nullptr && (type->flags() & metadata::type_flags::visibility_mask) != 0;
            if (type != nullptr && (is_public || !assembly->is_in_framework())) return type;
        }
        return nullptr;
    }

    Type* anywhere_in_program(std::string_view name) {
        for (types::Assembly* assembly : loader_.assemblies()) {
            if (assembly->is_in_framework()) continue;
            const metadata::Image& image = assembly->image();
            for (const metadata::Table table : {metadata::Table::type_def, metadata::Table::type_ref}) {
                for (const metadata::Token token : image.rows(table)) {
                    if (image.type_name(token).name == name) return assembly->resolve_type(token);
                }
            }
        }
        return nullptr;
    }

    Type* parameter(std::string_view name) {
        if (scope_.method == nullptr) return nullptr;
        Type* owner = scope_.method->owner();
        const types::GenericContext given = scope_.method->context();
        const std::pair<types::TypeList, types::TypeList> lists[] = {
            {scope_.method->definition()->arguments(), given.method_arguments},
            {owner->definition()->arguments(), given.type_arguments}};
        for (const auto& [parameters, arguments] : lists) {
            const auto found = std::ranges::find(parameters, name, &Type::name);
            if (found != parameters.end()) return arguments[found - parameters.begin()];
        }
        return nullptr;
    }

    Type* unqualified(const std::string& name, const std::vector<Type*>& arguments) {
        for (const auto& [keyword, known] : types::type_keywords) {
            if (name == keyword) return loader_.known(known);
        }
        if (Type* argument = parameter(name)) return argument;
        std::string_view own;
        for (Type* outer = scope_.type; outer != nullptr; outer = outer->enclosing()) {
            if (Type* found = nested(outer, name, arguments)) return found;
            own = outer->name_space();
        }
        Type* found = in_namespace(own, name);
        while (found == nullptr && !own.empty()) {
            own = own.substr(0, own.rfind('.') == std::string_view::npos ? 0 : own.rfind('.'));
            found = in_namespace(own, name);
        }
        for (const std::string_view usual : usual_namespaces)
            found = found != nullptr ? found : in_namespace(usual, name);
        return instantiate(found != nullptr ? found : anywhere_in_program(name), arguments);
    }

    types::Loader& loader_;
    const Scope& scope_;
};

}  // namespace

void Scope::add(std::string_view name, const Value& value) {
    const auto same = std::ranges::find(variables, name, &Variable::name);
    if (same != variables.end()) {
        same->value = value;
    } else {
        variables.insert(name == "this" ? variables.begin() : variables.end(), {std::string(name), value});
    }
}

const Value* Scope::find(std::string_view name) const {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    return found != variables.end() ? &found->value : nullptr;
}

Type* Scope::find_type(Workspace& workspace, const Syntax& name) const {
    Type* found = TypeSearch(workspace, *this).find(name);
    return found != nullptr && !found->is_open() ? found : nullptr;
}

}  // namespace kiln::debugger
