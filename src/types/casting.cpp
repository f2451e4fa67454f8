#include "types/casting.hpp"

#include "types/constraints.hpp"
#include "types/loader_state.hpp"
#include "types/names.hpp"

namespace kiln::types {
namespace {

namespace parameter_flags = metadata::generic_param_flags;

constexpr unsigned max_steps = 1'000'000;

/// A cast check in progress, linked to the enclosing checks that depend on it.
struct Question {
    Type* from;
    Type* to;
    const Question* outer;
    unsigned depth;
    unsigned& steps;  ///< the work done so far for the outermost check
};

bool decide(const Question& question);

/// A nested cast check. One that depends on itself has no finite proof, so it fails.
bool ask(Type* from, Type* to, const Question& outer) {
    if (from == to) return true;
    for (const Question* waiting = &outer; waiting != nullptr; waiting = waiting->outer) {
        if (waiting->from == from && waiting->to == to) return false;
    }
    if (outer.depth > Type::max_depth || ++outer.steps > max_steps) {
        fail<TypeLoadError>("A cast to '{}' needs more than {} levels or {} steps of variance.", to->name(),
                            Type::max_depth, max_steps);
    }
    return decide({from, to, &outer, outer.depth + 1, outer.steps});
}

ElementType signed_storage(const Type* type) {
    switch (type->storage()) {
    case ElementType::u1: return ElementType::i1;
    case ElementType::u2: return ElementType::i2;
    case ElementType::u4: return ElementType::i4;
    case ElementType::u8: return ElementType::i8;
    case ElementType::u: return ElementType::i;
    default: return type->storage();
    }
}

bool is_scalar_value(const Type* type) { return type->is_primitive() || type->is_enum(); }

bool element_casts(Type* from, Type* to, const Question& question) {
    if (from == to) return true;
    if (is_known_reference(from)) return ask(from, to, question);
    return is_scalar_value(from) && is_scalar_value(to) && signed_storage(from) == signed_storage(to);
}

bool casts_by_variance(Type* from, Type* to, const Question& question) {
    if (from == to) return true;
    if (from->definition() != to->definition() || !to->has_variance()) return false;
    const Image& image = image_of(to);
    metadata::TokenRange parameters = image.generic_params_of(to->token());
    for (uint32_t i = 0; i < parameters.size(); ++i) {
        Type* source = from->arguments()[i];
        Type* target = to->arguments()[i];
        if (source == target) continue;
        uint32_t variance = image.generic_param(parameters[i]).flags() & parameter_flags::variance_mask;
        if (variance == parameter_flags::contravariant) std::swap(source, target);
        if (variance == 0 || !is_known_reference(source) || !ask(source, target, question)) return false;
    }
    return true;
}

bool array_casts(const Question& question) {
    Type* from = question.from;
    Type* to = question.to;
    if (to->is_array()) {
        bool same_shape = to->is_vector() ? from->is_vector() : from->rank() == to->rank();
        return same_shape && element_casts(from->element(), to->element(), question);
    }
    if (!to->is_generic()) return ask(from->parent(), to, question);
    TypeList all = from->interfaces();
    return std::any_of(all.begin(), all.end(), [&](Type* each) { return each->definition() == to->definition(); }) &&
           element_casts(from->element(), to->arguments()[0], question);
}

bool parameter_casts(const Question& question) {
    if (question.to->is(Known::object)) return true;
    if (question.to->is(Known::value_type) && (question.from->flags() & parameter_flags::value_type) != 0) return true;
    std::vector<Type*> constraints = constraints_of(question.from);
    return std::any_of(constraints.begin(), constraints.end(),
                       [&](Type* each) { return ask(each, question.to, question); });
}

bool decide(const Question& question) {
    Type* from = question.from;
    Type* to = question.to;
    if (from->is_generic_parameter()) return parameter_casts(question);
    if (from->is_pointer() || from->is_byref()) {
        return from->kind() == to->kind() && element_casts(from->element(), to->element(), question);
    }
    if (from->is_type_desc() || to->is_type_desc()) return false;
    if (to->is(Known::object)) return true;
    if (from->is_array()) return array_casts(question);
    if (casts_by_variance(from, to, question)) return true;
    if (!to->is_interface()) return from->derives_from(to);
    TypeList all = from->interfaces();
    return std::any_of(all.begin(), all.end(), [&](Type* each) { return casts_by_variance(each, to, question); });
}

bool is_dynamically_castable(Type* type) {
    if (!type->is_reference() || type->is_interface() || type->is_array() || type->is_type_desc()) return false;
    return std::ranges::any_of(type->interfaces(), [](const Type* each) {
        return each->is_corelib("System.Runtime.InteropServices", "IDynamicInterfaceCastable");
    });
}

}  // namespace

Cast compute_cast(Type* from, Type* to) {
    if (from == to || (to->is_nullable() && to->arguments()[0] == from && !from->is_type_desc())) return Cast::passes;
    unsigned steps = 0;
    if (decide({from, to, nullptr, 0, steps})) return Cast::passes;
    return to->is_interface() && is_dynamically_castable(from) ? Cast::ask_object : Cast::fails;
}

bool is_exact(Type* type) {
    if (type->is_vector()) return !is_scalar_value(type->element()) && is_exact(type->element());
    return type->is_sealed() && !type->has_variance() && !type->is_nullable();
}

}  // namespace kiln::types
