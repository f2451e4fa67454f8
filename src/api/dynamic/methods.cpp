// `Method` and `Parameter`, and finding a method by its name.

#include "api/calls.hpp"
#include "api/dynamic/calls.hpp"
#include "api/lookup.hpp"
#include "api/method_pattern.hpp"
#include "api/overloads.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "types/source_names.hpp"

namespace kiln {
namespace {

using api::inside_of;
using detail::Access;
using detail::Reflection;

Type wrap_held_type(vm::Thread& thread, vm::Type* type) {
    return Reflection::wrap(thread, type->is_byref() ? type->element() : type);
}

/// The static and instance methods of this name, less those that a derived class hides or overrides.
std::vector<vm::Method*> visible_methods(types::Assembly& scope, vm::Type* type, std::string_view name) {
    std::vector<vm::Method*> all;
    for (const bool is_static : {true, false}) {
        for (vm::Method* method : api::methods_named(scope, type, name, is_static)) all.push_back(method);
    }
    std::vector<vm::Method*> visible;
    for (vm::Method* method : all) {
        const auto hides = [&](vm::Method* other) {
            return other->owner() != method->owner() && other->owner()->derives_from(method->owner()) &&
                   std::ranges::equal(other->signature().parameters, method->signature().parameters);
        };
        if (std::ranges::none_of(all, hides)) visible.push_back(method);
    }
    return visible;
}

/// A signature does not tell `out` and `in` from `ref`.
std::string with_only_ref(std::string_view name) {
    std::string text(name);
    for (size_t at = text.find('('); at != text.npos; at = text.find(',', at)) {
        at = std::min(text.find_first_not_of(' ', at + 1), text.size());
        for (const std::string_view modifier : {"out ", "in "}) {
            if (text.compare(at, modifier.size(), modifier) == 0) text.replace(at, modifier.size(), "ref ");
        }
    }
    return text;
}

vm::Method* only_match(const std::vector<vm::Method*>& overloads, const api::Pattern& pattern) {
    std::vector<vm::Method*> matches = overloads;
    std::erase_if(matches, [&](vm::Method* method) {
        return api::choose_overloads(method->assembly()->image(), {method->token()}, pattern).empty();
    });
    if (matches.size() == 1) return matches[0];
    std::string listed;
    for (vm::Method* method : matches.empty() ? overloads : matches) {
        listed += fmt::format("\n  {}{}", source_name(method), source_parameters(method));
    }
    if (matches.empty()) fail("no overload is {}. There are:{}", pattern.text, listed);
    fail("{} has several overloads; name one with its parameters:{}", pattern.text, listed);
}

std::shared_ptr<const detail::Binding> bind_static_forms(vm::Thread& thread, const std::vector<vm::Method*>& methods,
                                                         const detail::FunctionType& type) {
    std::vector<vm::Method*> forms;
    for (vm::Method* method : methods) {
        for (vm::Method* form : api::static_forms(thread.runtime, method)) forms.push_back(form);
    }
    return std::make_shared<detail::Binding>(thread, forms, type);
}

}  // namespace

Method Reflection::wrap(vm::Thread& thread, vm::Method* method) {
    Method wrapped(wrap(thread, method->owner()), method->token().value, method->name());
    wrapped.method_ = method;
    wrapped.owner_.state_ = RuntimeState::of(thread).shared_keeping(owner_of(method));  // for its generic arguments
    return wrapped;
}

Parameter Reflection::parameter(vm::Thread& thread, vm::Method* method, size_t index) {
    const metadata::Token row = api::parameter_row(method, index);
    vm::Type* type = method->signature().parameters[index];
    Parameter parameter(wrap(thread, method->owner()), row.value,
                        row ? method->assembly()->image().param(row).name() : "", wrap_held_type(thread, type));
    parameter.is_by_reference_ = type->is_byref();
    parameter.is_out_ = api::is_out_parameter(method, index);
    parameter.default_value_ = api::default_argument(method, index);
    return parameter;
}

bool Method::is_static() const { return Reflection::unwrap(*this)->is_static(); }
bool Method::is_public() const { return Reflection::unwrap(*this)->is_public(); }
bool Method::is_generic() const { return Reflection::unwrap(*this)->is_open(); }

std::string Method::signature() const {
    return inside_of(*this, [&](vm::Thread&) { return types::source_signature(Reflection::unwrap(*this)); });
}

Type Method::result_type() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Method* method = Reflection::unwrap(*this);
        return wrap_held_type(thread, is_constructor() ? method->owner() : method->signature().result);
    });
}

std::vector<Parameter> Method::parameters() const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Method* method = Reflection::unwrap(*this);
        std::vector<Parameter> parameters;
        for (size_t at = 0; at < method->signature().parameters.size(); ++at) {
            parameters.push_back(Reflection::parameter(thread, method, at));
        }
        return parameters;
    });
}

Value Method::call(Arguments arguments) const { return call_on({}, arguments); }

Value Method::call_on(const Object& target, Arguments arguments) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        return api::call_dynamically(thread, static_cast<vm::Method*>(method_), Access::unwrap(thread, target),
                                     arguments);
    });
}

std::shared_ptr<const detail::Binding> Method::bind(const detail::FunctionType& type) const {
    return inside_of(*this,
                     [&](vm::Thread& thread) { return bind_static_forms(thread, {Reflection::unwrap(*this)}, type); });
}

std::shared_ptr<const detail::Binding> Type::bind_unbound(std::string_view name,
                                                          const detail::FunctionType& type) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Type* owner = Reflection::unwrap(*this);
        std::vector<vm::Method*> methods = api::instance_methods_named(owner, name);
        if (methods.empty()) fail("{} has no instance method `{}`", full_name(owner), name);
        return bind_static_forms(thread, methods, type);
    });
}

Method Type::method(std::string_view name) const {
    return inside_of(*this, [&](vm::Thread& thread) {
        vm::Type* type = Reflection::unwrap(*this);
        const std::string text = with_only_ref(name);
        const api::Pattern pattern(text);
        std::vector<vm::Method*> overloads = visible_methods(*type->assembly(), type, pattern.name.text);
        if (overloads.empty()) overloads = api::instance_methods_named(type, pattern.name.text);
        if (overloads.empty()) fail("{} has no method `{}`", full_name(type), pattern.name.text);
        return Reflection::wrap(thread, only_match(overloads, pattern));
    });
}

Method Assembly::method(std::string_view name) const {
    return api::inside(*state_, [&](vm::Thread& thread) {
        types::Assembly& scope = *Access::unwrap(*this);
        const std::string text = with_only_ref(name);
        const api::Pattern pattern(text);
        if (pattern.name.parts.size() < 2) fail("`{}` is not of the form Namespace.Type.Method", name);
        vm::Type* type = api::try_find_type(scope, pattern.name.owner());
        std::string_view member = pattern.name.parts.back().text;
        if (pattern.name.text.ends_with("..ctor")) member = ".ctor";
        const std::vector<vm::Method*> overloads = visible_methods(scope, type, member);
        if (overloads.empty()) {
            fail("{}", api::describe_no_match((type ? *type->assembly() : scope).image(), pattern.name.text));
        }
        return Reflection::wrap(thread, only_match(overloads, pattern));
    });
}

}  // namespace kiln
