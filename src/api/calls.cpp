// Calls from the host into C#.

#include "api/calls.hpp"

#include <algorithm>
#include <bit>

#include "api/conversion.hpp"
#include "api/matching.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/scalar_call.hpp"

namespace kiln {
namespace {

static_assert(detail::register_count == backend::direct_arguments);

/// Larger arguments would not be safe to hold on a host thread's stack.
constexpr size_t largest_frame = 32 << 10;

size_t room_for(vm::Type* type) { return type->is_void() ? 0 : (type->size() + 15) & ~size_t{15}; }

size_t frame_size(const types::Signature& signature) {
    size_t size = room_for(signature.result);
    for (vm::Type* parameter : signature.parameters) size += room_for(parameter);
    return size;
}

[[noreturn]] void fail_empty() { fail("this function handle is empty"); }

/// Leaves the runtime after a direct call that threw, or was affected by an abort.
[[gnu::noinline]] detail::Registers finish_slowly(vm::Thread& thread, detail::Registers result) {
    const vm::Entered entered(std::adopt_lock, thread);
    if (thread.pending != nullptr) api::throw_pending(thread);
    api::throw_if_aborted(thread);
    return result;
}

/// The general path of `call_in_registers`, for calls that cannot be made directly.
[[gnu::noinline]] detail::Registers call_through_words(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                       const detail::Binding* binding, double w, double x, double y,
                                                       double z) {
    if (binding == nullptr) fail_empty();
    const vm::Entered entered(binding->state->runtime());
    const ir::Signature& signature = vm::lowered_signature(entered.thread().runtime, binding->method);
    const uint64_t integers[] = {reinterpret_cast<uintptr_t>(binding->self), a, b, c, d};
    const double floats[] = {w, x, y, z};
    const uint64_t* integer = integers + (binding->self == nullptr);
    const double* floating = floats;
    uint64_t words[std::size(integers) + std::size(floats)], *word = words, result = 0;
    for (const ir::Type type : signature.parameters) {
        *word++ = ir::is_integer(type) ? *integer++ : std::bit_cast<uint64_t>(*floating++);
    }
    if (!vm::invoke_lowered(entered.thread(), binding->method, signature, words, &result))
        api::throw_pending(entered.thread());
    if (entered.thread().aborted) api::throw_if_aborted(entered.thread());
    return {result, std::bit_cast<double>(result)};
}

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
    const auto lowered = vm::lowered_signature(thread.runtime, method).parameters;
    if (std::count_if(lowered.begin(), lowered.end(), ir::is_integer) <= backend::direct_arguments) {
        direct_identity = thread.runtime.threads().identity();
    }
}

/// The managed values lie in memory from `alloca`, which the collector scans even under AddressSanitizer.
void api::call_bound(vm::Thread& thread, const detail::Binding& binding, const void* const* arguments, void* result) {
    const types::Signature& signature = binding.method->signature();
    const size_t count = signature.parameters.size();
    auto* addresses = static_cast<void**>(__builtin_alloca((count + 1) * sizeof(void*)));
    auto* frame = static_cast<std::byte*>(__builtin_alloca(frame_size(signature) + 1));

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

detail::Registers detail::call_in_registers(uint64_t a, uint64_t b, uint64_t c, uint64_t d, const Binding* binding,
                                            double w, double x, double y, double z) {
    if constexpr (backend::has_direct_entry) {
        if (binding != nullptr && binding->state->is_open()) [[likely]] {
            if (vm::Thread* thread = vm::Entered::try_outermost(binding->direct_identity)) [[likely]] {
                vm::Thread* outer = std::exchange(*thread->current_slot, thread);
                if (binding->self != nullptr) [[unlikely]]
                    d = std::exchange(c, std::exchange(b, std::exchange(a, uint64_t(binding->self))));
                backend::DirectResult result;
                const bool returned = vm::invoke_outermost(*thread, binding->method, result, a, b, c, d, w, x, y, z);
                *thread->current_slot = outer;
                if (!returned || thread->aborted) [[unlikely]]
                    return finish_slowly(*thread, {result.integer, result.floating});
                thread->stopped_stack.store(vm::Thread::outside, std::memory_order_release);
                return {result.integer, result.floating};
            }
        }
    }
    return call_through_words(a, b, c, d, binding, w, x, y, z);
}

}  // namespace kiln
