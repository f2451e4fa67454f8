#pragma once

// What <kiln/reflection.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/detail/bridge/runtime.hpp>
#include <kiln/reflection.hpp>

namespace kiln::detail {

template <>
struct Bridge<Attribute> : ByParts<Attribute> {
    static Attribute blank() { return {Bridge<Type>::blank(), nullptr}; }
    static auto parts(auto& of) { return std::tie(of.type_, of.constructor_, of.name_, of.arguments_); }
};

template <>
struct Bridge<Declaration> : ByParts<Declaration> {
    static Declaration blank() { return {Bridge<Type>::blank(), 0, {}}; }
    static auto parts(auto& of, auto&... more) { return std::tie(of.owner_, of.token_, of.name_, more...); }
};

template <>
struct Bridge<Field> : ByParts<Field> {
    static Field blank() { return {Bridge<Type>::blank(), 0, {}}; }
    static auto parts(auto& of) { return Bridge<Declaration>::parts(of); }
};

template <>
struct Bridge<Property> : ByParts<Property> {
    static Property blank() { return {Bridge<Type>::blank(), 0, {}}; }
    static auto parts(auto& of) { return Bridge<Declaration>::parts(of, of.getter_, of.setter_); }
};

template <>
struct Bridge<Parameter> : ByParts<Parameter> {
    static Parameter blank() { return {Bridge<Type>::blank(), 0, {}, Bridge<Type>::blank()}; }
    static auto parts(auto& of) {
        return Bridge<Declaration>::parts(of, of.type_, of.is_by_reference_, of.is_out_, of.default_value_);
    }
};

template <>
struct Bridge<Method> : ByParts<Method> {
    static Method blank() { return {Bridge<Type>::blank(), 0, {}}; }
    static auto parts(auto& of) { return Bridge<Declaration>::parts(of, of.method_); }
};

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_GETTER(std::vector<Field>, Type, fields)
KILN_GETTER(std::vector<Property>, Type, properties)
KILN_GETTER(std::vector<Method>, Type, methods)
KILN_GETTER(std::vector<Method>, Type, constructors)
KILN_CONST(Field, Type, field, (std::string_view name), (name))
KILN_CONST(Property, Type, property, (std::string_view name), (name))
KILN_CONST(Method, Type, method, (std::string_view name), (name))
KILN_GETTER(std::vector<Attribute>, Type, attributes)
KILN_CONST(std::optional<Attribute>, Type, attribute, (std::string_view name), (name))
KILN_CONST(Method, Assembly, method, (std::string_view name), (name))
KILN_GETTER(std::vector<Attribute>, Assembly, attributes)

KILN_CONST(std::optional<Value>, Attribute, argument, (std::string_view name), (name))
KILN_GETTER(Object, Attribute, create)
KILN_GETTER(std::vector<Attribute>, Declaration, attributes)
KILN_CONST(std::optional<Attribute>, Declaration, attribute, (std::string_view name), (name))

KILN_GETTER(Type, Field, type)
KILN_GETTER(bool, Field, is_static)
KILN_GETTER(bool, Field, is_public)
KILN_GETTER(bool, Field, is_constant)
KILN_GETTER(bool, Field, can_write)
KILN_CONST(Value, Field, get, (const Object& target), (target))
KILN_CONST(void, Field, set, (const Object& target, const Value& value), (target, value))

KILN_GETTER(Type, Property, type)
KILN_GETTER(bool, Property, is_static)
KILN_GETTER(bool, Property, is_public)
KILN_GETTER(std::optional<Method>, Property, getter)
KILN_GETTER(std::optional<Method>, Property, setter)
KILN_CONST(Value, Property, get, (const Object& target), (target))
KILN_CONST(void, Property, set, (const Object& target, const Value& value), (target, value))

KILN_GETTER(std::string, Method, signature)
KILN_GETTER(Type, Method, result_type)
KILN_GETTER(std::vector<Parameter>, Method, parameters)
KILN_GETTER(bool, Method, is_static)
KILN_GETTER(bool, Method, is_public)
KILN_GETTER(bool, Method, is_generic)
KILN_CONST(Value, Method, call, (Arguments arguments), (arguments))
KILN_CONST(Value, Method, call_on, (const Object& target, Arguments arguments), (target, arguments))
KILN_CONST(detail::BindingPointer, Method, bind, (const detail::FunctionType& type), (type))

}  // namespace kiln
// clang-format on
