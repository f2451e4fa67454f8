#include "debugger/values/members.hpp"

#include <algorithm>

#include "debugger/values/numbers.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/constraints.hpp"
#include "types/source_names.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"

namespace kiln::debugger {
namespace {

using metadata::Token;

// The costs of conversions, by which overloads are compared.
constexpr int to_base = 20, to_interface = 40, to_object = 50, user_defined = 60, impossible = 100'000;

int standard_cost(const Value& value, Type* type) {
    if (value.type == type) return 0;
    if (type->is_nullable()) return value.is_null() ? 1 : standard_cost(value, type->arguments()[0]) + 1;
    if (value.is_null()) return type->is_reference() ? (type->is(Known::string) ? 0 : 1) : impossible;
    if (widens_to(value, type)) return std::min(static_cast<int>(type->storage()), to_base - 1);
    if (!type->is_reference() || value.type->is_byref_like() || !types::can_cast(value.type, type)) return impossible;
    return type->is(Known::object) ? to_object : type->is_interface() ? to_interface : to_base;
}

Method* find_conversion(const Value& value, Type* type, bool is_cast) {
    Method* best = nullptr;
    int best_cost = impossible;
    for (Type* owner : {type, value.type}) {
        if (owner == nullptr || type->is_byref_like()) continue;
        for (const char* name : {"op_Implicit", "op_Explicit"}) {
            for (Method* method : methods_named(owner, name)) {
                const types::Signature& signature = method->signature();
                if (signature.result != type || signature.parameters.size() != 1) continue;
                const int cost = standard_cost(value, signature.parameters[0]);
                if (cost < best_cost) best = method, best_cost = cost;
            }
            if (!is_cast) break;
        }
    }
    return best;
}

int cost_of(const Value& value, Type* type) {
    if (type->is_byref()) return value.type == type->element() ? 1 : impossible;
    const int cost = standard_cost(value, type);
    if (cost < impossible || value.is_null()) return cost;
    return find_conversion(value, type, false) != nullptr ? user_defined : impossible;
}

Token parameter_row(Method* method, size_t index) {
    const metadata::Image& image = method->assembly()->image();
    for (const Token token : image.params_of(method->token())) {
        if (image.param(token).sequence() == index + 1) return token;
    }
    return {};
}

bool takes_params(Method* method) {
    const types::TypeList parameters = method->signature().parameters;
    if (parameters.empty() || !parameters.back()->is_vector()) return false;
    const Token row = parameter_row(method, parameters.size() - 1);
    return row && method->assembly()->image().find_attribute(row, "System", "ParamArrayAttribute");
}

std::optional<Value> default_argument(Workspace& workspace, Method* method, size_t index) {
    const metadata::Image& image = method->assembly()->image();
    const Token row = parameter_row(method, index), constant = row ? image.constant_of(row) : Token();
    Type* type = method->signature().parameters[index];
    if (!constant || type->is_byref() || type->is_byref_like()) return std::nullopt;
    const Value value = workspace.constant(image, constant);
    return value.is_null() ? workspace.make(type) : convert(workspace, value, type, true);
}

/// Finds the type arguments that make `pattern` match `type`, or a base or interface of it.
void infer(Type* pattern, Type* type, std::span<Type*> found) {
    if (pattern->kind() == types::ElementType::mvar) {
        if (found[pattern->parameter_position()] == nullptr) found[pattern->parameter_position()] = type;
    } else if (pattern->is_array() && type->is_array()) {
        infer(pattern->element(), type->element(), found);
    } else if (pattern->is_generic() && pattern->is_open()) {
        std::vector<Type*> candidates(type->interfaces().begin(), type->interfaces().end());
        for (Type* base = type; base != nullptr; base = base->parent()) candidates.push_back(base);
        const auto match = std::ranges::find(candidates, pattern->definition(), &Type::definition);
        for (size_t i = 0; match != candidates.end() && i < pattern->arguments().size(); ++i)
            infer(pattern->arguments()[i], (*match)->arguments()[i], found);
    }
}

Method* instantiated(Method* method, std::span<const Value> arguments, types::TypeList given) {
    if (!method->is_generic()) return given.empty() ? method : nullptr;
    std::vector<Type*> found(given.begin(), given.end());
    if (!found.empty() && found.size() != method->generic_count()) return nullptr;
    found.resize(method->generic_count());
    const types::TypeList parameters = method->signature().parameters;
    for (size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
        if (!arguments[i].is_null()) infer(parameters[i], arguments[i].type, found);
    }
    if (std::ranges::count(found, nullptr) != 0) return nullptr;
    if (types::find_constraint_violation(method->arguments(), found, {method->owner()->arguments(), found}) >= 0)
        return nullptr;
    return method->loader().instantiate(method, found);
}

struct Match {
    Method* method = nullptr;
    bool is_expanded = false;  ///< The last arguments are gathered into a `params` array.
    int cost = impossible;
};

Match match(Workspace& workspace, Method* method, std::span<const Value> arguments, bool is_expanded) {
    const types::TypeList parameters = method->signature().parameters;
    const size_t fixed = parameters.size() - (is_expanded ? 1 : 0);
    if (!is_expanded && arguments.size() > fixed) return {};
    int cost = is_expanded || arguments.size() < fixed || method->is_generic() ? 1 : 0;
    for (size_t i = 0; i < std::max(arguments.size(), fixed) && cost < impossible; ++i) {
        if (i >= arguments.size() && !default_argument(workspace, method, i)) return {};
        if (i < arguments.size())
            cost += 2 * cost_of(arguments[i], i < fixed ? parameters[i] : parameters[fixed]->element());
    }
    return {method, is_expanded, cost};
}

Method* accessor(Type* type, std::string_view prefix, std::string_view name, size_t parameter_count) {
    for (Method* method : methods_named(type, std::string(prefix).append(name))) {
        if (method->signature().parameters.size() == parameter_count) return method;
    }
    return nullptr;
}

Value read_field(Workspace& workspace, const Value& owner, Field* field) {
    Thread& thread = workspace.thread;
    if (field->is_static() && !field->is_literal() && !vm::is_initialized(thread.runtime, field->owner())) {
        // Inside its own class constructor, this returns at once.
        if (workspace.is_only_looking) fail("{} is not initialised yet", types::source_name(field->owner()));
        workspace.limited([&] { vm::initialize_class(thread, field->owner()); });
    }
    return workspace.field(owner, field);
}

}  // namespace

Value convert(Workspace& workspace, const Value& given, Type* type, bool is_cast) {
    const Value value = workspace.actual(given);
    if (value.type == type) return value;
    if (type->is_byref() && value.type == type->element()) {
        return {type, workspace.make(Known::native_int, value.address).address};
    }
    if (type->is_nullable()) {
        const Value made = workspace.make(type);
        if (value.is_null()) return made;
        const Value inner = convert(workspace, value, type->arguments()[0], is_cast);
        *workspace.field(made, type->instance_fields()[0]).address = std::byte{1};
        vm::copy_value(workspace.thread, inner.type, workspace.field(made, type->instance_fields()[1]).address,
                       inner.address);
        return made;
    }
    if (widens_to(value, type) || (is_cast && is_numeric(value.type) && is_numeric(type)))
        return cast_number(workspace, value, type);
    if (type->is_reference() && standard_cost(value, type) < impossible) {
        Object* object = value.is_null() ? nullptr : vm::box(workspace.thread, value.type, value.address);
        return workspace.copy(type, &object);
    }
    if (Method* conversion = value.is_null() ? nullptr : find_conversion(value, type, is_cast)) {
        const Value argument = convert(workspace, value, conversion->signature().parameters[0]);
        return workspace.call(conversion, {}, {&argument, 1});
    }
    fail("cannot convert {} to {}", value.is_null() ? "null" : types::source_name(value.type),
         types::source_name(type));
}

std::vector<Method*> methods_named(Type* type, std::string_view name) {
    std::vector<Method*> found;
    const auto search = [&](Type* owner) {
        if (!owner->is_defined()) return;
        for (const Token token : owner->method_tokens()) {
            if (owner->assembly()->image().method_def(token).name() == name) found.push_back(owner->method(token));
        }
    };
    for (Type* owner = type; owner != nullptr; owner = name == ".ctor" ? nullptr : owner->parent()) search(owner);
    if (found.empty()) {
        for (Type* interface : type->interfaces()) search(interface);
        std::erase_if(found, [](Method* method) { return method->is_static(); });
    }
    return found;
}

std::optional<Value> call_best(Workspace& workspace, std::span<Method* const> overloads, const Value& self,
                               std::span<const Value> arguments, types::TypeList type_arguments) {
    Match best;
    for (Method* overload : overloads) {
        if (self.type == nullptr && !overload->is_static()) continue;
        Method* method = instantiated(overload, arguments, type_arguments);
        if (method == nullptr) continue;
        Match each = match(workspace, method, arguments, false);
        if (each.cost >= impossible && takes_params(method)) each = match(workspace, method, arguments, true);
        if (each.cost < best.cost) best = each;
    }
    if (best.method == nullptr) return std::nullopt;
    const types::TypeList parameters = best.method->signature().parameters;
    std::vector<Value> passed;
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (best.is_expanded && i + 1 == parameters.size()) {
            const std::span<const Value> rest = arguments.subspan(std::min(i, arguments.size()));
            Type* element = parameters[i]->element();
            passed.push_back(workspace.hold(vm::new_vector(workspace.thread, element, std::ssize(rest))));
            for (size_t n = 0; n < rest.size(); ++n) {
                const Value item = convert(workspace, rest[n], element);
                vm::copy_value(workspace.thread, element, workspace.element(passed.back(), n).address, item.address);
            }
        } else {
            passed.push_back(i < arguments.size() ? convert(workspace, arguments[i], parameters[i])
                                                  : *default_argument(workspace, best.method, i));
        }
    }
    return workspace.call(best.method, self, passed);
}

Field* storage_named(Type* type, std::string_view name) {
    Method* getter = accessor(type, "get_", name, 0);
    if (getter == nullptr) {
        Field* field = type->find_field(name);
        return field != nullptr ? field : type->find_field(fmt::format("<{}>P", name));
    }
    if (!getter->has_attribute("System.Runtime.CompilerServices", "CompilerGeneratedAttribute")) return nullptr;
    return getter->owner()->find_field(fmt::format("<{}>k__BackingField", name));
}

std::optional<Value> read_member(Workspace& workspace, Type* type, const Value& owner, std::string_view name) {
    if (name == "Length" && owner.type != nullptr && (type->is_array() || is_span(type)))
        return workspace.make(Known::i32, static_cast<int32_t>(length_of(owner)));
    Field* field = storage_named(type, name);
    Method* getter = field == nullptr ? accessor(type, "get_", name, 0) : nullptr;
    if (field == nullptr && getter == nullptr) return std::nullopt;
    if (owner.type == nullptr && !(field != nullptr ? field->is_static() : getter->is_static()))
        fail("{} needs an instance of {}", name, types::source_name(type));
    return field != nullptr ? read_field(workspace, owner, field) : workspace.call(getter, owner);
}

bool write_member(Workspace& workspace, Type* type, const Value& owner, std::string_view name, const Value& value) {
    if (storage_named(type, name) != nullptr) {
        const Value variable = Workspace::target(*read_member(workspace, type, owner, name));
        if (variable.type == nullptr) fail("{} cannot be assigned", name);
        workspace.store(variable, convert(workspace, value, variable.type));
        return true;
    }
    Method* setter = accessor(type, "set_", name, 1);
    if (setter == nullptr && accessor(type, "get_", name, 0) != nullptr) fail("{} is read-only", name);
    if (setter == nullptr) return false;
    const Value argument = convert(workspace, value, setter->signature().parameters[0]);
    workspace.call(setter, owner, {&argument, 1});
    return true;
}

Type* collection_interface(Type* type, std::string_view name) {
    for (Type* interface : type->interfaces()) {
        if (interface->is_corelib("System.Collections.Generic", name) ||
            interface->is_corelib("System.Collections", name))
            return interface;
    }
    return nullptr;
}

std::optional<std::string> attribute_text(Type* type, std::string_view name_space, std::string_view name) {
    if (!type->is_defined()) return std::nullopt;
    const metadata::Image& image = type->assembly()->image();
    const Token attribute = image.find_attribute(type->token(), name_space, name);
    if (!attribute) return std::nullopt;
    metadata::BlobReader reader = image.reader(image.custom_attribute(attribute).value());
    reader.bytes(2);  // the prolog
    return std::string(reader.serialized_string());
}

}  // namespace kiln::debugger
