// Calls from the host into C#.

#include "api/calls.hpp"

#include <alloca.h>

#include "api/conversion.hpp"
#include "api/matching.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/invoke.hpp"

namespace kiln {
namespace {

/// Larger arguments would not be safe to hold on a host thread's stack.
constexpr size_t largest_frame = 32 << 10;

size_t room_for(vm::Type* type) { return type->is_void() ? 0 : (type->size() + 15) & ~size_t{15}; }

size_t frame_size(const types::Signature& signature) {
    size_t size = room_for(signature.result);
    for (vm::Type* parameter : signature.parameters) size += room_for(parameter);
    return size;
}

[[noreturn]] void fail_empty() { fail("this function handle is empty"); }

}  // namespace

detail::Binding::Binding(vm::Thread& thread, const std::vector<vm::Method*>& overloads, const FunctionType& native,
                         Object object)
    : state(RuntimeState::of(thread).shared_from_this()),
      type(native),
      method(api::choose_overload(overloads, native)),
      target(std::move(object)) {
    if (vm::Object* receiver = Access::unwrap(thread, target)) {
        if (method->is_virtual()) method = types::resolve_virtual(receiver->type, method);
        KILN_CHECK(method != nullptr);
        self = method->this_type()->is_byref() ? static_cast<void*>(receiver->data()) : receiver;
    }
    if (frame_size(method->signature()) > largest_frame) {
        fail("{} takes more than {} bytes by value: pass a reference or a span", full_name(method), largest_frame);
    }
    scalar_call = vm::ScalarCall(thread.runtime, method, self == nullptr ? 1 : 0);
}

/// The managed values lie in memory from `alloca`, which the collector scans even under AddressSanitizer.
void api::call_bound(vm::Thread& thread, const detail::Binding& binding, const void* const* arguments, void* result) {
    const types::Signature& signature = binding.method->signature();
    const size_t count = signature.parameters.size();
    auto* addresses = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
    auto* frame = static_cast<std::byte*>(alloca(frame_size(signature) + 1));

    void* self = binding.self;
    addresses[0] = &self;
    std::byte* next = frame + room_for(signature.result);
    for (size_t at = 0; at < count; ++at) {
        store_value(thread, *binding.type.parameters[at], arguments[at], signature.parameters[at], next);
        addresses[at + 1] = std::exchange(next, next + room_for(signature.parameters[at]));
    }
    vm::invoke(thread, binding.method, addresses + (self == nullptr), frame);
    if (!signature.result->is_void()) load_value(thread, signature.result, frame, *binding.type.result, result);
}

void detail::call(const Binding* binding, const void* const* arguments, void* result) {
    if (binding == nullptr) fail_empty();
    api::inside(*binding->state, [&](vm::Thread& thread) { api::call_bound(thread, *binding, arguments, result); });
}

uint64_t detail::call_with_words(const Binding* binding, uint64_t* words) {
    if (binding == nullptr) fail_empty();
    const vm::Entered entered(binding->state->runtime());
    words[0] = reinterpret_cast<uintptr_t>(binding->self);
    uint64_t result = 0;
    if (!binding->scalar_call(entered.thread(), words, result)) [[unlikely]]
        api::throw_pending(entered.thread());
    return result;
}

}  // namespace kiln
