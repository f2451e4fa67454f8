// Calls from C. A method of a few scalars takes the same path as a typed call from C++.

#include "api/calls.hpp"

#include "api/dynamic/calls.hpp"
#include "api/dynamic/conversion.hpp"
#include "api/dynamic/scalars.hpp"
#include "c_runtime/handles.hpp"
#include "c_runtime/scalar_types.hpp"

namespace kiln::c {
namespace {

using detail::register_count;

bool is_bare_scalar(vm::Type* type) {
    return !type->is_struct() && !type->is_byref() && api::is_scalar(api::kind_of(type));
}

/// False if the argument needs the general conversion, which also explains a mismatch.
[[gnu::always_inline]] inline bool load_word(const kiln_value& argument, kiln_kind kind, uint64_t& word) {
    if (argument.kind == kind) [[likely]] {
        // A load wider than the caller's store would have to wait for that to retire.
        word = kind == KILN_KIND_I32                            ? static_cast<uint64_t>(int64_t{argument.as.i32})
               : kind == KILN_KIND_I64 || kind == KILN_KIND_F64 ? argument.as.u64
                                                                : api::bits_of(argument);
        return true;
    }
    uint64_t converted = 0;
    const bool fits = api::is_integer(argument.kind) && api::convert_scalar(argument, kind, converted);
    word = converted;
    return fits;
}

/// Empty if an argument needs the general conversion.
std::optional<Value> call_on_object(const RegisterCall& call, const kiln_object* self, Arguments arguments) {
    uint64_t words[RegisterCall::capacity], returned = 0;
    const void* addresses[RegisterCall::capacity + 1] = {&object_at(self)};
    for (size_t at = 0; at < arguments.size(); ++at) {
        if (!load_word(arguments[at].raw(), call.kinds[at], words[at])) return std::nullopt;
        addresses[at + 1] = &words[at];
    }
    detail::call(call.binding.get(), addresses, &returned);
    return call.result != KILN_KIND_NULL ? Value::adopt(api::scalar_at(call.result, &returned)) : Value();
}

[[gnu::noinline]] bool call_in_general(kiln_method* method, const kiln_object* self, const kiln_value* arguments,
                                       size_t count, kiln_value* result, kiln_error** error) noexcept {
    return guard_value(result, error, [&] {
        const RegisterCall& call =
            required(method, "method").register_call.get([&] { return RegisterCall(method->method); });
        const Arguments values = arguments_at(arguments, count);
        if (self != nullptr && count == call.count_after_self) {
            if (std::optional<Value> returned = call_on_object(call, self, values)) return std::move(*returned);
        }
        return method->method.call_on(object_at(self), values);
    });
}

[[gnu::always_inline]] inline bool call_with(const RegisterCall& call, const uint64_t* integers, const uint64_t* floats,
                                             kiln_value* result, kiln_error** error) noexcept {
    try {
        const auto real = [&](size_t index) { return std::bit_cast<double>(floats[index]); };
        const detail::Registers returned = detail::call_in_registers(
            integers[0], integers[1], integers[2], integers[3], call.binding.get(), real(0), real(1), real(2), real(3));
        if (result == nullptr) return true;
        result->kind = call.result;
        result->owned = 0;
        result->as.u64 = api::is_floating(call.result) ? std::bit_cast<uint64_t>(returned.floating) : returned.integer;
        return true;
    } catch (...) {
        if (result != nullptr) *result = {};
        store_error(error);
        return false;
    }
}

[[gnu::noinline]] bool call_with_floats(const RegisterCall& call, kiln_method* method, const kiln_value* arguments,
                                        kiln_value* result, kiln_error** error) noexcept {
    uint64_t integers[register_count] = {}, floats[register_count] = {}, *integer = integers, *floating = floats;
    for (size_t at = 0; at < call.count; ++at) {
        if (!load_word(arguments[at], call.kinds[at], api::is_floating(call.kinds[at]) ? *floating++ : *integer++))
            return call_in_general(method, nullptr, arguments, call.count, result, error);
    }
    return call_with(call, integers, floats, result, error);
}

}  // namespace

RegisterCall::RegisterCall(const Method& method) {
    if (method.is_constructor() || method.is_generic()) return;
    api::inside_of(method, [&](vm::Thread& thread) {
        vm::Method* callee = detail::Reflection::unwrap(method);
        const types::Signature& signature = callee->signature();
        const bool has_self = !callee->is_static();
        if (has_self ? callee->owner()->is_value_type() : callee->is_abstract()) return;
        if (!signature.result->is_void() && !is_bare_scalar(signature.result)) return;
        parameters[0] = &detail::Marshal<Object>::type;
        size_t used[2] = {}, at = 0;
        for (vm::Type* parameter : signature.parameters) {
            if (!is_bare_scalar(parameter)) return;
            const kiln_kind kind = api::kind_of(parameter);
            if (++used[api::is_floating(kind)] > register_count) return;
            kinds[at] = kind;
            parameters[has_self + at++] = &scalar_type(kind);
        }
        has_floats = used[true] != 0;
        result = api::kind_of(signature.result);
        type = {&scalar_type(result), {parameters, has_self + at}};
        binding = std::make_shared<detail::Binding>(thread, api::static_forms(thread.runtime, callee), type);
        (has_self ? count_after_self : count) = at;
    });
}

}  // namespace kiln::c

using namespace kiln::c;

bool kiln_call(kiln_method* method, const kiln_object* self, const kiln_value* arguments, size_t count,
               kiln_value* result, kiln_error** error) {
    const RegisterCall* call = method != nullptr ? method->register_call.find() : nullptr;
    if (call == nullptr || count != call->count || count > RegisterCall::capacity || self != nullptr ||
        (arguments == nullptr && count != 0)) [[unlikely]]
        return call_in_general(method, self, arguments, count, result, error);
    if (call->has_floats) return call_with_floats(*call, method, arguments, result, error);

    uint64_t integers[register_count] = {};
    const auto load = [&](size_t at) { return at >= count || load_word(arguments[at], call->kinds[at], integers[at]); };
    if (!(load(0) && load(1) && (count <= 2 || (load(2) && load(3))))) [[unlikely]]
        return call_in_general(method, self, arguments, count, result, error);
    constexpr uint64_t floats[register_count] = {};
    return call_with(*call, integers, floats, result, error);
}

kiln_object* kiln_type_create(kiln_type* type, const kiln_value* arguments, size_t count, kiln_error** error) {
    return guard(error,
                 [&] { return new_handle(required(type, "type").type.create_with(arguments_at(arguments, count))); });
}

bool kiln_type_call(kiln_type* type, const char* name, const kiln_value* arguments, size_t count, kiln_value* result,
                    kiln_error** error) {
    return guard_value(result, error, [&] {
        return required(type, "type").type.call(required_text(name, "name"), arguments_at(arguments, count));
    });
}

bool kiln_object_call(const kiln_object* object, const char* name, const kiln_value* arguments, size_t count,
                      kiln_value* result, kiln_error** error) {
    return guard_value(result, error, [&] {
        return required_object(object, "object").call(required_text(name, "name"), arguments_at(arguments, count));
    });
}
