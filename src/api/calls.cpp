// Calls from the host into C#.

#include "api/calls.hpp"

#include <algorithm>
#include <bit>

#include "api/classes/instance_table.hpp"
#include "api/conversion.hpp"
#include "api/guarded_call.hpp"
#include "api/matching.hpp"
#include "c_base/boundary.hpp"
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

/// Null unless the script knows the object already.
[[gnu::always_inline]] inline api::Wrapper* known_wrapper(const detail::Binding& binding, const api::BoundType& type,
                                                          uint64_t object) {
    if (object == 0) return nullptr;
    return binding.instances->find_quickly(type, reinterpret_cast<std::byte*>(object - type.offset));
}

template <bool is_outermost>
[[gnu::always_inline]] inline void invoke(vm::Thread& thread, const detail::Binding& binding, void* self,
                                          const void* const* arguments, void* result) {
    if constexpr (is_outermost) {
        backend::DirectResult none;
        if (!vm::invoke_outermost(thread, binding.caller, none, uint64_t(self), uint64_t(arguments), uint64_t(result),
                                  0, 0.0, 0.0, 0.0, 0.0))
            throw vm::PendingException();
    } else {
        vm::invoke_quickly(thread, binding.caller, self, arguments, result);
    }
}

/// The managed values lie in memory from `alloca`, which the collector scans even under AddressSanitizer.
template <bool is_outermost>
[[gnu::always_inline]] inline void convert_and_call(vm::Thread& thread, const detail::Binding& binding,
                                                    const void* const* arguments, void* result, void* self) {
    if (binding.frame_size == 0) return invoke<is_outermost>(thread, binding, self, arguments, result);
    auto* frame = static_cast<std::byte*>(__builtin_alloca(binding.frame_size));
    auto* addresses = reinterpret_cast<const void**>(frame);
    const detail::Binding::Conversion* next = binding.converted_arguments.data();
    const detail::Binding::Conversion* const end = next + binding.converted_arguments.size();
    for (size_t at = 0; at < binding.type.parameters.size(); ++at) {
        addresses[at] = arguments[at];
        if (next == end || next->index != at) continue;
        api::Wrapper* known =
            next->bound ? known_wrapper(binding, *next->bound, load_unaligned<uint64_t>(arguments[at])) : nullptr;
        if (known != nullptr) {
            store_unaligned(frame + next->offset, known);
        } else {
            api::store_argument(thread, *next->native, arguments[at], next->managed, frame + next->offset);
        }
        addresses[at] = frame + next++->offset;
    }
    const detail::Binding::Conversion& returned = binding.converted_result;
    invoke<is_outermost>(thread, binding, self, addresses, returned.native ? frame + returned.offset : result);
    if (returned.native == nullptr) return;
    if (returned.native->kind == detail::Kind::object && returned.managed->is_reference()) {
        *static_cast<Object*>(result) =
            detail::Access::wrap(thread, load_unaligned<vm::Object*>(frame + returned.offset));
    } else {
        api::load_value(thread, returned.managed, frame + returned.offset, *returned.native, result);
    }
}

template <bool is_outermost>
[[gnu::always_inline]] inline void call_inside(vm::Thread& thread, const detail::Binding& binding,
                                               const void* const* arguments, void* result) {
    try {
        convert_and_call<is_outermost>(thread, binding, arguments, result, binding.self());
    } catch (const vm::PendingException&) {
        api::throw_pending(thread);
    }
    if (thread.aborted) [[unlikely]]
        api::throw_if_aborted(thread);
}

[[gnu::noinline]] void enter_and_call(const detail::Binding* binding, const void* const* arguments, void* result) {
    if (binding == nullptr) fail_empty();
    const vm::Entered entered(binding->state->runtime());
    call_inside<false>(entered.thread(), *binding, arguments, result);
}

/// Calls the method on a thread that `try_outermost` gave. False if the call must be finished slowly.
[[gnu::always_inline]] inline bool call_directly(vm::Thread& thread, const detail::Binding& binding,
                                                 backend::DirectResult& result, uint64_t a, uint64_t b, uint64_t c,
                                                 uint64_t d, auto... floats) {
    vm::Thread* outer = std::exchange(*thread.current_slot, &thread);
    if (binding.target_slot != nullptr) [[unlikely]]
        d = std::exchange(c, std::exchange(b, std::exchange(a, uint64_t(binding.self()))));
    const bool returned = vm::invoke_outermost(thread, binding.method, result, a, b, c, d, floats...);
    *thread.current_slot = outer;
    return returned && !thread.aborted;
}

void leave(vm::Thread& thread) { thread.stopped_stack.store(vm::Thread::outside, std::memory_order_release); }

/// `finish_slowly` for a result that is of a bound class, and may have been revoked.
[[gnu::noinline]] detail::Registers finish_with_instance(vm::Thread& thread, const detail::Binding& binding,
                                                         api::Wrapper* wrapper) {
    const vm::Entered entered(std::adopt_lock, thread);
    if (thread.pending != nullptr) api::throw_pending(thread);
    if (thread.aborted) api::throw_if_aborted(thread);
    try {
        return {uint64_t(api::address_of_instance(thread, wrapper, *binding.converted_result.native)), 0};
    } catch (const vm::PendingException&) {
        api::throw_pending(thread);
    }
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

/// The direct path for objects of bound classes, once the script knows them.
[[gnu::noinline, maybe_unused]] detail::Registers call_with_instances(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                                      const detail::Binding* binding, double w,
                                                                      double x, double y, double z) {
    vm::Thread* thread = vm::Entered::try_outermost(binding->instances_identity);
    if (thread == nullptr) return call_through_words(a, b, c, d, binding, w, x, y, z);
    uint64_t words[] = {a, b, c, d};
    for (const detail::Binding::Conversion& argument : binding->converted_arguments) {
        uint64_t& word = words[argument.word];
        if (word == 0 || (word = uint64_t(known_wrapper(*binding, *argument.bound, word))) != 0) continue;
        leave(*thread);
        return call_through_words(a, b, c, d, binding, w, x, y, z);
    }
    backend::DirectResult result;
    const bool is_done = call_directly(*thread, *binding, result, words[0], words[1], words[2], words[3], w, x, y, z);
    if (const detail::ValueType* returned = binding->converted_result.native) {
        auto* wrapper = reinterpret_cast<api::Wrapper*>(result.integer);
        result.integer = is_done && wrapper != nullptr ? uint64_t(wrapper->address_as(returned->identity)) : 0;
        if (result.integer == 0) return finish_with_instance(*thread, *binding, wrapper);
    } else if (!is_done) {
        return finish_slowly(*thread, {result.integer, result.floating});
    }
    leave(*thread);
    return {result.integer, result.floating};
}

[[gnu::always_inline]] inline detail::Registers call_with_registers(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                                    const detail::Binding* binding, double w, double x,
                                                                    double y, double z) {
    if (binding != nullptr && binding->state->is_open()) [[likely]] {
        if (vm::Thread* thread = vm::Entered::try_outermost(binding->direct_identity)) [[likely]] {
            backend::DirectResult result;
            if (!call_directly(*thread, *binding, result, a, b, c, d, w, x, y, z)) [[unlikely]]
                return finish_slowly(*thread, {result.integer, result.floating});
            leave(*thread);
            return {result.integer, result.floating};
        }
        return call_with_instances(a, b, c, d, binding, w, x, y, z);
    }
    return call_through_words(a, b, c, d, binding, w, x, y, z);
}

}  // namespace

detail::Binding::Binding(vm::Thread& thread, const std::vector<vm::Method*>& overloads, const FunctionType& native,
                         Object object)
    : state(RuntimeState::of(thread).shared_from_this()),
      type(native),
      method(api::choose_overload(overloads, native)),
      target(std::move(object)),
      runtime_identity(thread.runtime.threads().identity()) {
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
    state = state->shared_keeping(owner_of(method));
    caller = vm::quick_caller(thread.runtime, method);

    // The frame holds the addresses of the arguments, and then the converted values.
    size_t offset = align_up<size_t>(signature.parameters.size() * sizeof(void*), 16);
    bool converts_only_instances = true;
    const auto place = [&](const ValueType* from, vm::Type* managed, size_t index) {
        const bool is_instance = from->kind == Kind::pointer;
        if (is_instance) instances = &thread.runtime.part<api::InstanceTable>();
        converts_only_instances = converts_only_instances && is_instance;
        const auto integers = std::count_if(native.parameters.begin(), native.parameters.begin() + index,
                                            [](const ValueType* before) { return before->kind != Kind::floating; });
        const Conversion conversion{from,
                                    managed,
                                    uint32_t(index),
                                    uint32_t(offset),
                                    is_instance ? api::Registry::current().find(from->identity) : nullptr,
                                    uint32_t(integers)};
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
    if (converts_only_instances &&
        std::count_if(lowered.begin(), lowered.end(), ir::is_integer) <= backend::direct_arguments) {
        (frame_size == 0 ? direct_identity : instances_identity) = runtime_identity;
    }
}

void api::call_bound(vm::Thread& thread, const detail::Binding& binding, const void* const* arguments, void* result,
                     void* self) {
    convert_and_call<false>(thread, binding, arguments, result, self != nullptr ? self : binding.self());
}

void detail::call(const Binding* binding, const void* const* arguments, void* result) {
    vm::Thread* thread = binding != nullptr && binding->state->is_open()
                             ? vm::Entered::try_outermost(binding->runtime_identity)
                             : nullptr;
    if (thread == nullptr) [[unlikely]]
        return enter_and_call(binding, arguments, result);
    const vm::Entered entered(std::adopt_lock, *thread);
    call_inside<true>(*thread, *binding, arguments, result);
}

detail::Registers detail::call_in_registers(uint64_t a, uint64_t b, uint64_t c, uint64_t d, const Binding* binding,
                                            double w, double x, double y, double z) {
    return call_with_registers(a, b, c, d, binding, w, x, y, z);
}

detail::Registers api::guarded_call_in_registers(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                 const detail::Binding* binding, double w, double x, double y, double z,
                                                 kiln_error** error) noexcept {
    try {
        return call_with_registers(a, b, c, d, binding, w, x, y, z);
    } catch (...) {
        c::store_error(error);
        return {};
    }
}

}  // namespace kiln
