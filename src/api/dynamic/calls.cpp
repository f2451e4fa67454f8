#include "api/dynamic/calls.hpp"

#include "api/dynamic/conversion.hpp"
#include "api/lookup.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/stub_builder.hpp"

namespace kiln::api {
namespace {

using cil::Op;

size_t room_for(vm::Type* type) { return type->is_void() ? 0 : (type->size() + 15) & ~size_t{15}; }

/// The type of the value behind a parameter.
vm::Type* held_type(vm::Type* parameter) { return parameter->is_byref() ? parameter->element() : parameter; }

/// The value that a parameter starts with; null for an `out` parameter, which starts zeroed.
const kiln_value* incoming(vm::Method* method, size_t index, const kiln_value& argument) {
    if (!method->signature().parameters[index]->is_byref()) return &argument;
    check_value(argument);
    if (is_out_parameter(method, index)) return nullptr;
    return argument.kind == KILN_KIND_REFERENCE ? argument.as.reference : &argument;
}

Cost cost_of_call(vm::Thread& thread, vm::Method* method, Arguments arguments) {
    if (method->is_open()) return no_match;
    const types::TypeList parameters = method->signature().parameters;
    Cost total = arguments.size() > parameters.size() ? no_match : 0;
    for (size_t at = 0; at < parameters.size() && total < no_match; ++at) {
        if (at >= arguments.size()) {
            total += default_argument(method, at) ? 1 : no_match;
            continue;
        }
        const kiln_value& argument = arguments[at].raw();
        total += parameters[at]->is_byref() && argument.kind != KILN_KIND_REFERENCE;
        if (const kiln_value* value = incoming(method, at, argument)) {
            total += cost_of(thread, *value, held_type(parameters[at]));
        }
    }
    return std::min(total, no_match);
}

[[noreturn]] void fail_count(vm::Method* method, size_t given) {
    const size_t count = method->signature().parameters.size();
    fail("{} takes {} argument{}, not {}", qualified_name(method), count, count == 1 ? "" : "s", given);
}

void store_argument(vm::Thread& thread, vm::Method* method, size_t index, Arguments arguments, void* to) {
    vm::Type* type = held_type(method->signature().parameters[index]);
    std::optional<Value> fallback;
    if (index >= arguments.size()) {
        fallback = default_argument(method, index);
        if (!fallback) fail_count(method, arguments.size());
        if (fallback->is_null()) return;  // also `default` of a struct
    }
    const kiln_value* value = incoming(method, index, (fallback ? *fallback : arguments[index]).raw());
    if (value != nullptr && !try_store(thread, *value, type, to)) {
        fail("argument {} of {} is {}, which cannot be converted to {}", index + 1, qualified_name(method),
             describe(*value), full_name(type));
    }
}

/// What a call needs of the stack for its result, its arguments and the values that they refer to.
size_t frame_size(vm::Method* method, vm::Type* result, Arguments arguments) {
    const types::TypeList parameters = method->signature().parameters;
    size_t size = room_for(result);
    for (size_t at = 0; at < parameters.size(); ++at) {
        size += room_for(held_type(parameters[at])) + (parameters[at]->is_byref() ? room_for(parameters[at]) : 0);
        if (at < arguments.size() && arguments[at].kind() == ValueKind::reference) check_loadable(parameters[at]);
    }
    if (size > largest_dynamic_value) {
        fail("{} takes more than {} bytes, too many for a dynamic call", full_name(method), largest_dynamic_value);
    }
    return size;
}

vm::Method* callee_of(vm::Runtime& runtime, vm::Method* method, vm::Object* target) {
    if (method->is_open()) fail("{} needs type arguments, as in Name<int>", qualified_name(method));
    if (method->is_constructor()) {
        if (target != nullptr) fail("a constructor makes its own object, so it takes none");
        return static_forms(runtime, method).front();
    }
    check_target(method, target);
    vm::Method* callee = target && method->is_virtual() ? types::resolve_virtual(target->type, method) : method;
    if (callee == nullptr || callee->is_abstract()) fail("{} is abstract", qualified_name(method));
    return callee;
}

void generate_static_form(vm::StubBuilder& stub) {
    auto* method = static_cast<vm::Method*>(vm::stub_target(stub.method));
    if (method->is_constructor()) {
        stub.load_arguments().emit(Op::newobj, method).emit(Op::ret);
        return;
    }
    const bool is_of_struct = method->owner()->is_value_type();
    stub.emit(Op::ldarg_0);
    if (is_of_struct && !stub.method->signature().parameters[0]->is_byref()) stub.emit(Op::unbox, method->owner());
    stub.load_arguments(1).emit(is_of_struct ? Op::call : Op::callvirt, method).emit(Op::ret);
}

}  // namespace

vm::Method* choose_overload(vm::Thread& thread, const std::vector<vm::Method*>& overloads, Arguments arguments) {
    if (overloads.size() == 1) return overloads[0];  // the call explains a mismatch better
    std::vector<vm::Method*> best;
    Cost lowest = no_match;
    for (vm::Method* method : overloads) {
        const Cost cost = cost_of_call(thread, method, arguments);
        if (cost < lowest) best.clear();
        lowest = std::min(lowest, cost);
        // On a tie, a derived class's method wins over the base method that it hides or overrides.
        if (cost == lowest && cost < no_match && (best.empty() || best[0]->owner() == method->owner())) {
            best.push_back(method);
        }
    }
    if (best.size() == 1) return best[0];
    std::string given;
    for (const Value& argument : arguments) given += (given.empty() ? "" : ", ") + describe(argument.raw());
    const std::string name = qualified_name(overloads[0]);
    if (!best.empty()) fail("several overloads of {} take ({}):{}", name, given, list_of(best));
    fail("no overload of {} takes ({}). There are:{}", name, given, list_of(overloads));
}

/// The managed values lie in memory from `alloca`, which the collector scans even under AddressSanitizer.
Value call_dynamically(vm::Thread& thread, vm::Method* method, vm::Object* target, Arguments arguments) {
    vm::Method* callee = callee_of(thread.runtime, method, target);
    const types::TypeList parameters = method->signature().parameters;
    vm::Type* result = callee->signature().result;
    if (arguments.size() > parameters.size()) fail_count(method, arguments.size());
    check_loadable(result);

    const size_t size = frame_size(method, result, arguments);
    auto* frame = static_cast<std::byte*>(std::memset(__builtin_alloca(size + 1), 0, size));
    auto* addresses = static_cast<void**>(__builtin_alloca((parameters.size() + 1) * sizeof(void*)));
    void* self = target != nullptr && callee->this_type()->is_byref() ? static_cast<void*>(target->data()) : target;
    addresses[0] = &self;
    std::byte* next = frame + room_for(result);
    const auto take_room = [&](vm::Type* type) { return std::exchange(next, next + room_for(type)); };
    for (size_t at = 0; at < parameters.size(); ++at) {
        void* value = take_room(held_type(parameters[at]));
        store_argument(thread, method, at, arguments, value);
        addresses[at + 1] = value;
        if (parameters[at]->is_byref()) addresses[at + 1] = new (take_room(parameters[at])) void*(value);
    }
    vm::invoke(thread, callee, addresses + (self == nullptr), frame);

    // The result may be a view of a variable, so it is copied before those are replaced.
    Value returned = load(thread, result, frame);
    for (size_t at = 0; at < arguments.size(); ++at) {
        if (arguments[at].kind() != ValueKind::reference) continue;
        *reinterpret_cast<Value*>(arguments[at].raw().as.reference) = load(thread, parameters[at], addresses[at + 1]);
    }
    return returned;
}

template <class Member>
void check_target(Member* member, vm::Object* target) {
    vm::Type* owner = member->owner();
    if (member->is_static()) {
        if (target != nullptr) fail("{} is static: it takes no object", full_name(member));
    } else if (target == nullptr) {
        fail("{} is not static: it needs an object", full_name(member));
    } else if (owner->is_value_type() ? target->type != owner : !types::can_cast(target->type, owner)) {
        fail("{} needs a {}, not a {}", full_name(member), full_name(owner), full_name(target->type));
    }
}
template void check_target(vm::Field*, vm::Object*);
template void check_target(vm::Method*, vm::Object*);

void check_creatable(vm::Type* type) {
    if (type->is_abstract()) fail("cannot create a {}: it is abstract, static or an interface", full_name(type));
    if (type->is_open()) fail("{} needs type arguments, as in Name<int>", full_name(type));
    if (!type->is_defined() || type->is_delegate() || type->is_void() || type->is_byref_like()) {
        fail("cannot create a {} with a constructor", full_name(type));
    }
}

metadata::Token parameter_row(vm::Method* method, size_t index) {
    if (method->kind() != types::MethodKind::defined) return {};
    const metadata::Image& image = method->assembly()->image();
    for (const metadata::Token row : image.params_of(method->token())) {
        if (image.param(row).sequence() == index + 1) return row;
    }
    return {};
}

bool is_out_parameter(vm::Method* method, size_t index) {
    using namespace metadata::param_flags;
    const metadata::Token row = parameter_row(method, index);
    return row && method->signature().parameters[index]->is_byref() &&
           (method->assembly()->image().param(row).flags() & (in | out)) == out;
}

std::optional<Value> default_argument(vm::Method* method, size_t index) {
    const metadata::Image& image = method->assembly()->image();
    const metadata::Token row = parameter_row(method, index);
    const metadata::Token constant = row ? image.constant_of(row) : row;
    return constant ? std::optional(constant_value(image, constant)) : std::nullopt;
}

std::vector<vm::Method*> static_forms(vm::Runtime& runtime, vm::Method* method) {
    if (method->is_static() || method->is_open()) return {method};
    vm::Type* owner = method->owner();
    const auto form = [&](vm::Type* result, vm::Type* self) {
        const types::TypeList own = method->signature().parameters;
        std::vector<vm::Type*> parameters(self != nullptr, self);
        parameters.insert(parameters.end(), own.begin(), own.end());
        return vm::make_stub(runtime, owner, method->name(), *runtime.loader().intern({result, parameters}),
                             generate_static_form, method);
    };
    if (method->is_constructor()) {
        check_creatable(owner);
        return {form(owner, nullptr)};
    }
    vm::Type* result = method->signature().result;
    std::vector<vm::Method*> forms{form(result, method->this_type())};
    if (owner->is_value_type() && !owner->is_byref_like() && !owner->is_nullable()) {
        forms.push_back(form(result, runtime.loader().known(vm::Known::object)));
    }
    return forms;
}

}  // namespace kiln::api
