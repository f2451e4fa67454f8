#include "types/constraints.hpp"

#include "types/casting.hpp"
#include "types/loader_state.hpp"

namespace kiln::types {
namespace {

namespace flags = metadata::generic_param_flags;

bool has_flag(const Type* parameter, uint32_t flag) { return (parameter->flags() & flag) != 0; }

/// Whether the parameter is constrained, directly or through other parameters, to a class that no value type derives
/// from.
bool has_class_constraint(Type* parameter) {
    std::vector<Type*> parameters{parameter};
    for (size_t i = 0; i < parameters.size(); ++i) {
        for (Type* constraint : constraints_of(parameters[i])) {
            if (constraint->is_generic_parameter() && !contains(parameters, constraint))
                parameters.push_back(constraint);
            if (constraint->is_reference() && !constraint->is_interface() && !constraint->is(Known::object) &&
                !constraint->is(Known::value_type) && !constraint->is(Known::enum_)) {
                return true;
            }
        }
    }
    return false;
}

bool is_plain_value_type(Type* type) {
    if (type->is_generic_parameter()) return has_flag(type, flags::value_type);
    return type->is_value_type() && !type->is(Known::nullable);
}

bool is_constructible(Type* type) {
    if (type->is_generic_parameter()) return has_flag(type, flags::value_type | flags::default_constructor);
    Method* constructor = type->default_constructor();
    if (constructor == nullptr) return type->is_value_type();
    return constructor->is_public() && !type->is_abstract();
}

bool satisfies(Type* parameter, Type* argument, const GenericContext& context) {
    if (has_flag(parameter, flags::reference_type) && !is_known_reference(argument)) return false;
    if (has_flag(parameter, flags::value_type) && !is_plain_value_type(argument)) return false;
    if (has_flag(parameter, flags::default_constructor) && !is_constructible(argument)) return false;
    bool byref_like =
        argument->is_generic_parameter() ? has_flag(argument, flags::allow_byref_like) : argument->is_byref_like();
    if (byref_like && !has_flag(parameter, flags::allow_byref_like)) return false;
    std::vector<Type*> constraints = constraints_of(parameter, context);
    return std::all_of(constraints.begin(), constraints.end(), [&](Type* each) { return can_cast(argument, each); });
}

}  // namespace

std::vector<Type*> constraints_of(Type* parameter, const GenericContext& context) {
    const Image& image = image_of(parameter);
    std::vector<Type*> constraints;
    for (Token row : image.constraints_of(parameter->token())) {
        constraints.push_back(
            parameter->assembly()->resolve_type(image.generic_param_constraint(row).constraint(), context));
    }
    return constraints;
}

std::vector<Type*> constraints_of(Type* parameter) {
    Assembly* assembly = parameter->assembly();
    Token owner = parameter->parameter_owner();
    return constraints_of(parameter, owner.table() == Table::type_def ? assembly->resolve_type(owner)->context()
                                                                      : assembly->resolve_method(owner)->context());
}

int find_constraint_violation(TypeList parameters, TypeList arguments, const GenericContext& context) {
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (!satisfies(parameters[i], arguments[i], context)) return static_cast<int>(i);
    }
    return -1;
}

bool is_known_reference(Type* type) {
    if (!type->is_generic_parameter()) return type->is_reference();
    return has_flag(type, flags::reference_type) || has_class_constraint(type);
}

}  // namespace kiln::types
