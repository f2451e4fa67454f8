#include "api/matching.hpp"

#include "api/classes/registry.hpp"
#include "api/lookup.hpp"
#include "api/struct_matching.hpp"
#include "support/error.hpp"
#include "types/names.hpp"

namespace kiln::api {
namespace {

using detail::FunctionType;
using detail::Kind;
using detail::ValueType;
using types::ElementType;
using types::Known;
using types::Method;
using types::Type;

constexpr Cost loose = 1, loosest = 2;

Cost when(bool matches, Cost cost = 0) { return matches ? cost : no_match; }

Direction opposite(Direction direction) {
    return direction == Direction::to_host ? Direction::to_script : Direction::to_host;
}

/// Of a primitive or an enum's underlying type; `structure` for any other.
Kind primitive_kind(Type* type) {
    if (!type->is_value_type()) return Kind::structure;
    switch (type->storage()) {
    case ElementType::boolean: return Kind::boolean;
    case ElementType::char_: return Kind::character;
    case ElementType::i1:
    case ElementType::i2:
    case ElementType::i4:
    case ElementType::i8:
    case ElementType::i: return Kind::signed_integer;
    case ElementType::u1:
    case ElementType::u2:
    case ElementType::u4:
    case ElementType::u8:
    case ElementType::u: return Kind::unsigned_integer;
    case ElementType::r4:
    case ElementType::r8: return Kind::floating;
    default: return Kind::structure;
    }
}

bool is_native_integer(Type* type) { return type->is(Known::native_int) || type->is(Known::native_uint); }

Cost cost_of_number(const ValueType& native, Type* managed) {
    const Kind kind = primitive_kind(managed);
    if (kind == Kind::structure || managed->size() != native.size) return no_match;
    if (native.identity != nullptr && managed->is_enum()) {
        if (const BoundType* bound = Registry::current().find(managed))
            return when(bound == Registry::current().find(native.identity));
    }
    if (native.kind != Kind::enumeration)
        return when(kind == native.kind, managed->is_enum() || is_native_integer(managed));
    return when(kind == Kind::signed_integer || kind == Kind::unsigned_integer, managed->is_enum() ? 0 : loose);
}

/// For a value that both sides use where it lies, so that it cannot be converted.
Cost cost_in_place(const ValueType& native, Type* managed, Direction direction) {
    return managed->is_reference() ? no_match : cost_of(native, managed, direction);
}

/// The closer two bound classes are in their hierarchy, the less it costs.
Cost cost_of_instance(const ValueType& native, Type* managed, Direction direction) {
    if (native.identity == nullptr || !managed->is_reference()) return no_match;
    const Registry& registry = Registry::current();
    const BoundType* own = registry.find(native.identity);
    if (own == nullptr || !own->is_class()) return no_match;
    if (direction == Direction::to_host) {
        Cost distance = 0;
        for (; managed != nullptr; managed = managed->parent(), ++distance) {
            if (registry.find(managed) == own) return distance;
        }
        return no_match;
    }
    if (native.kind == Kind::structure && !native.is_borrowed && own->copy == nullptr) return no_match;
    const BoundType* wanted = registry.find(managed);
    Cost distance = 0;
    for (; own != nullptr; own = own->base, ++distance) {
        if (own == wanted) return distance;
    }
    if (managed->is(Known::object)) return distance + loosest;
    return when(managed == registry.host_object() || managed->is_corelib("System", "IDisposable"), distance);
}

Cost cost_of_pointer(const ValueType& native, Type* managed, Direction direction) {
    if (managed->is_reference()) return cost_of_instance(native, managed, direction);
    const bool has_target = managed->is_byref() || managed->is_pointer();
    if (native.element != nullptr)
        return has_target ? cost_in_place(*native.element, managed->element(), direction) : no_match;
    if (managed->is_pointer() || managed->is_function_pointer()) return 0;
    return when(is_native_integer(managed) || (managed->is_byref() && !managed->element()->contains_references()),
                loose);
}

bool is_blittable_as(const ValueType& native, Type* managed) {
    if (native.identity != nullptr && managed->is_struct()) {
        const BoundType* bound = Registry::current().find(managed);
        if (bound != nullptr)
            return bound == Registry::current().find(native.identity) && managed->size() == native.size;
    }
    return managed->is_struct() && !managed->contains_references() && !managed->value_layout().has_auto_layout &&
           managed->size() == native.size && first_difference(native, managed).empty();
}

Cost cost_of_optional(const ValueType& element, Type* managed, Direction direction) {
    if (element.kind > Kind::structure) return cost_of(element, managed, direction);
    return managed->is_nullable() ? cost_of(element, managed->arguments()[0], direction) : no_match;
}

Cost cost_of_null(Type* managed, Direction direction) {
    const bool is_address = managed->is_pointer() || managed->is_function_pointer();
    const bool may_be_null = managed->is_reference() || managed->is_nullable() || is_address;
    return when(direction == Direction::to_script && may_be_null, managed->is(Known::string) ? 0 : loose);
}

Cost cost_of_span(const ValueType& native, Type* managed, Direction direction) {
    if (managed->is_vector()) {
        return when(direction == Direction::to_host,
                    loose + cost_in_place(*native.element, managed->element(), direction));
    }
    if (!managed->is(Known::span) && !managed->is(Known::read_only_span)) return no_match;
    const Cost element = cost_in_place(*native.element, managed->arguments()[0], direction);
    const bool writable = native.kind == Kind::span;
    if (writable == managed->is(Known::span)) return element;
    return when(writable == (direction == Direction::to_script), loose + element);
}

/// The recursion ends: a delegate type can refer to itself, but the C++ signature that it is matched with cannot.
Cost cost_of_callable(const ValueType& native, Type* managed, Direction direction) {
    if (!managed->is_delegate()) return no_match;
    return cost_of(*native.function, managed->get_method("Invoke")->signature(), opposite(direction));
}

}  // namespace

Cost cost_of(const ValueType& native, Type* managed, Direction direction) {
    if (managed->is_void() || native.kind == Kind::none) return when(managed->is_void() && native.kind == Kind::none);
    switch (native.kind) {
    case Kind::pointer: return cost_of_pointer(native, managed, direction);
    case Kind::structure:
        if (!managed->is_reference()) return when(is_blittable_as(native, managed));
        return cost_of_instance(native, managed, direction);
    case Kind::instance:
    case Kind::unique:
    case Kind::shared: return cost_of_instance(native, managed, direction);
    case Kind::string:
        if (managed->is(Known::string)) return 0;
        return when(direction == Direction::to_script && managed->is(Known::object), loose);
    case Kind::object:
        if (managed->is_struct()) return when(!managed->is_byref_like(), loosest);
        return when(managed->is_reference(), managed->is(Known::string) || managed->is_array() ? loose : 0);
    case Kind::span:
    case Kind::read_only_span: return cost_of_span(native, managed, direction);
    case Kind::vector: return managed->is_vector() ? cost_of(*native.element, managed->element(), direction) : no_match;
    case Kind::callable: return cost_of_callable(native, managed, direction);
    case Kind::optional: return cost_of_optional(*native.element, managed, direction);
    case Kind::null: return cost_of_null(managed, direction);
    case Kind::foreign: return no_match;
    default: return cost_of_number(native, managed);
    }
}

Cost cost_of(const FunctionType& native, const types::Signature& managed, Direction direction) {
    if (native.parameters.size() != managed.parameters.size() || managed.result->is_byref()) return no_match;
    Cost total = cost_of(*native.result, managed.result, opposite(direction));
    for (size_t at = 0; at < managed.parameters.size(); ++at) {
        total += cost_of(*native.parameters[at], managed.parameters[at], direction);
    }
    return std::min(total, no_match);
}

Method* choose_overload(const std::vector<Method*>& overloads, const FunctionType& native) {
    std::vector<Method*> best;
    Cost lowest = no_match;
    for (Method* method : overloads) {
        const Cost cost = method->is_open() ? no_match : cost_of(native, method->signature(), Direction::to_script);
        if (cost < lowest) best.clear();
        lowest = std::min(lowest, cost);
        // On a tie, a derived class's method wins over the base method that it hides or overrides.
        if (cost == lowest && cost < no_match && (best.empty() || best[0]->owner() == method->owner())) {
            best.push_back(method);
        }
    }
    if (best.size() == 1) return best[0];
    const std::string name = qualified_name(overloads[0]);
    if (!best.empty()) fail("the signature {} fits several overloads of {}:{}", describe(native), name, list_of(best));
    std::string listed;
    for (Method* method : overloads) {
        listed += list_of({method}) + (method->is_open() ? "" : explain_mismatch(native, method->signature()));
    }
    fail("the signature {} does not fit {}, which is:{}", describe(native), name, listed);
}

std::string explain_mismatch(const ValueType& native, Type* managed) {
    if (native.identity != nullptr && native.kind != Kind::enumeration && managed->is_reference()) {
        const std::string name = name_of(*native.identity);
        const BoundType* bound = Registry::current().find(native.identity);
        if (bound == nullptr) return fmt::format(" (bind_class has not bound {})", name);
        const bool fits = std::min(cost_of(native, managed, Direction::to_host),
                                   cost_of(native, managed, Direction::to_script)) < no_match;
        return fits ? "" : fmt::format(" ({} is bound as {})", name, bound->name);
    }
    if (native.function != nullptr && managed->is_delegate()) {
        return explain_mismatch(*native.function, managed->get_method("Invoke")->signature());
    }
    if (native.element != nullptr) {
        const bool wraps = managed->is_nullable() || managed->is(Known::span) || managed->is(Known::read_only_span);
        Type* element = wraps ? managed->arguments()[0] : managed->element();
        if (native.kind == Kind::optional && !managed->is_nullable()) element = managed;
        return element != nullptr ? explain_mismatch(*native.element, element) : "";
    }
    if (native.kind != Kind::structure || !managed->is_struct()) return "";
    const std::string name = full_name(managed);
    if (managed->contains_references()) return fmt::format(" ({} holds references)", name);
    if (managed->value_layout().has_auto_layout) return fmt::format(" ({} has an automatic layout)", name);
    if (const std::string field = first_difference(native, managed); !field.empty()) return " (" + field + ')';
    return managed->size() != native.size ? fmt::format(" ({} has {} bytes)", name, managed->size()) : "";
}

std::string explain_mismatch(const FunctionType& native, const types::Signature& managed) {
    if (native.parameters.size() != managed.parameters.size()) return "";
    for (size_t at = 0; at < managed.parameters.size(); ++at) {
        std::string cause = explain_mismatch(*native.parameters[at], managed.parameters[at]);
        if (!cause.empty()) return cause;
    }
    return explain_mismatch(*native.result, managed.result);
}

std::string describe(const ValueType& type) {
    switch (type.kind) {
    case Kind::none: return "void";
    case Kind::boolean: return "bool";
    case Kind::character: return "char16_t";
    case Kind::signed_integer: return fmt::format("int{}_t", type.size * 8);
    case Kind::unsigned_integer: return fmt::format("uint{}_t", type.size * 8);
    case Kind::enumeration: return fmt::format("{}-byte enum", type.size);
    case Kind::floating: return type.size == 4 ? "float" : type.size == 8 ? "double" : "long double";
    case Kind::pointer: return type.element ? describe(*type.element) + '&' : "pointer";
    case Kind::structure: return fmt::format("{}-byte struct", type.size);
    case Kind::string: return "string";
    case Kind::object: return "Object";
    case Kind::span: return "span<" + describe(*type.element) + '>';
    case Kind::read_only_span: return "span<const " + describe(*type.element) + '>';
    case Kind::vector: return "vector<" + describe(*type.element) + '>';
    case Kind::callable: return "function<" + describe(*type.function) + '>';
    case Kind::optional: return "optional<" + describe(*type.element) + '>';
    case Kind::null: return "null";
    case Kind::foreign: return "a standard library type";
    case Kind::instance: return name_of(*type.identity);
    case Kind::unique: return "unique_ptr<" + name_of(*type.identity) + '>';
    case Kind::shared: return "shared_ptr<" + name_of(*type.identity) + '>';
    }
    KILN_UNREACHABLE();
}

std::string name_of(const detail::Identity& identity) { return std::string(detail::name_in(identity.name)); }

std::string describe(const FunctionType& type) {
    std::string parameters;
    for (const ValueType* parameter : type.parameters)
        parameters += (parameters.empty() ? "" : ", ") + describe(*parameter);
    return describe(*type.result) + '(' + parameters + ')';
}

}  // namespace kiln::api
