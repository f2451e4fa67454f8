// Calls from the host into C#.

#include "api/calls.hpp"

#include <algorithm>
#include <bit>

#include "api/conversion.hpp"
#include "api/matching.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/quick_call.hpp"

namespace kiln {
namespace {

static_assert(detail::register_count == backend::direct_arguments);

/// Larger arguments would not be safe to hold on a host thread's stack.
constexpr size_t largest_frame = 32 << 10;

size_t room_for(vm::Type* type) { return type->is_void() ? 0 : align_up<size_t>(type->size(), 16); }

size_t size_by_value(const types::Signature& signature) {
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

/// The managed values lie in memory from `alloca`, which the collector scans even under AddressSanitizer.
[[gnu::always_inline]] inline void convert_and_call(vm::Thread& thread, const detail::Binding& binding,
                                                    const void* const* arguments, void* result, void* self) {
    if (binding.frame_size == 0) return vm::invoke_quickly(thread, binding.caller, self, arguments, result);
    auto* frame = static_cast<std::byte*>(__builtin_alloca(binding.frame_size));
    auto* addresses = reinterpret_cast<const void**>(frame);
    const detail::Binding::Conversion* next = binding.converted_arguments.data();
    const detail::Binding::Conversion* const end = next + binding.converted_arguments.size();
    for (size_t at = 0; at < binding.type.parameters.size(); ++at) {
        addresses[at] = arguments[at];
        if (next == end || next->index != at) continue;
        api::store_argument(thread, *next->native, arguments[at], next->managed, frame + next->offset);
        addresses[at] = frame + next++->offset;
    }
    const detail::Binding::Conversion& returned = binding.converted_result;
    vm::invoke_quickly(thread, binding.caller, self, addresses, returned.native ? frame + returned.offset : result);
    if (returned.native) api::load_value(thread, returned.managed, frame + returned.offset, *returned.native, result);
}

/// The general path of `call_in_registers`, for calls that cannot be made directly.
[[gnu::noinline]] detail::Registers call_through_words(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                       const detail::Binding* binding, double w, double x, double y,
                                                       double z) {
    if (binding == nullptr) fail_empty();
    const uint64_t integers[] = {a, b, c, d};
    const double floats[] = {w, x, y, z};
    const uint64_t* integer = integers;
    const double* floating = floats;
    const void *addresses[std::size(integers) + std::size(floats)], **address = addresses;
    for (const detail::ValueType* type : binding->type.parameters) {
        *address++ = type->kind == detail::Kind::floating ? static_cast<const void*>(floating++) : integer++;
    }
    // Read at its own size, since a wider load would have to wait for the store.
    uint64_t result = 0;
    detail::call(binding, addresses, &result);
    const uint64_t word = binding->type.result->size > 4 ? result : load_unaligned<uint32_t>(&result);
    return {word, std::bit_cast<double>(word)};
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
        target_slot = Access::handle_of(target).slot;
        self_offset = method->this_type()->is_byref() ? vm::Object::data_offset : 0;
    }
    const types::Signature& signature = method->signature();
    if (size_by_value(signature) > largest_frame) {
        fail("{} takes more than {} bytes by value: pass a reference or a span", full_name(method), largest_frame);
    }
    caller = vm::quick_caller(thread.runtime, method);

    // The frame holds the addresses of the arguments, and then the converted values.
    size_t offset = align_up<size_t>(signature.parameters.size() * sizeof(void*), 16);
    const auto place = [&](const ValueType* from, vm::Type* managed, size_t index) {
        const Conversion conversion{from, managed, uint32_t(index), uint32_t(offset)};
        frame_size = uint32_t(offset += room_for(managed));
        return conversion;
    };
    for (size_t at = 0; at < signature.parameters.size(); ++at) {
        if (api::has_same_bytes(*native.parameters[at], signature.parameters[at])) continue;
        converted_arguments.push_back(place(native.parameters[at], signature.parameters[at], at));
    }
    if (!api::has_same_bytes(*native.result, signature.result))
        converted_result = place(native.result, signature.result, 0);

    const auto lowered = vm::lowered_signature(thread.runtime, method).parameters;
    if (frame_size == 0 && std::count_if(lowered.begin(), lowered.end(), ir::is_integer) <= backend::direct_arguments) {
        direct_identity = thread.runtime.threads().identity();
    }
}

void api::call_bound(vm::Thread& thread, const detail::Binding& binding, const void* const* arguments, void* result,
                     void* self) {
    convert_and_call(thread, binding, arguments, result, self != nullptr ? self : binding.self());
}

void detail::call(const Binding* binding, const void* const* arguments, void* result) {
    if (binding == nullptr) fail_empty();
    const vm::Entered entered(binding->state->runtime());
    vm::Thread& thread = entered.thread();
    try {
        convert_and_call(thread, *binding, arguments, result, binding->self());
    } catch (const vm::PendingException&) {
        api::throw_pending(thread);
    }
    if (thread.aborted) [[unlikely]]
        api::throw_if_aborted(thread);
}

detail::Registers detail::call_in_registers(uint64_t a, uint64_t b, uint64_t c, uint64_t d, const Binding* binding,
                                            double w, double x, double y, double z) {
    if constexpr (backend::has_direct_entry) {
        if (binding != nullptr && binding->state->is_open()) [[likely]] {
            if (vm::Thread* thread = vm::Entered::try_outermost(binding->direct_identity)) [[likely]] {
                vm::Thread* outer = std::exchange(*thread->current_slot, thread);
                if (binding->target_slot != nullptr) [[unlikely]]
                    d = std::exchange(c, std::exchange(b, std::exchange(a, uint64_t(binding->self()))));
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
