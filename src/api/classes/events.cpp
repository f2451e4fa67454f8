#include "api/classes/events.hpp"

#include <algorithm>

#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

/// The handlers of all an object's events are an array of delegates, which is replaced and never changed. It is null
/// when it would be empty.
std::atomic_ref<vm::Object*> handlers_of(vm::Thread& thread, Wrapper* wrapper) {
    return std::atomic_ref(wrapper != nullptr ? wrapper->handlers : thread.runtime.part<Registry>().static_handlers());
}

std::span<vm::Object*> delegates_in(vm::Object* handlers) {
    auto* array = static_cast<vm::Array*>(handlers);
    return array != nullptr ? std::span(array->elements<vm::Object*>(), array->length) : std::span<vm::Object*>();
}

vm::Object* delegate_at(vm::Object* handlers, uint32_t index) {
    const std::span<vm::Object*> delegates = delegates_in(handlers);
    return index < delegates.size() ? delegates[index] : nullptr;
}

vm::Object* with_delegate(vm::Thread& thread, vm::Object* handlers, uint32_t index, vm::Object* delegate) {
    const size_t length = std::max<size_t>(delegates_in(handlers).size(), index + 1);
    vm::Array* changed = vm::new_vector(thread, thread.runtime.loader().known(vm::Known::object), int64_t(length));
    for (uint32_t at = 0; at < length; ++at) {
        vm::store_reference(thread, &delegates_in(changed)[at], at == index ? delegate : delegate_at(handlers, at));
    }
    return std::ranges::count(delegates_in(changed), nullptr) == ptrdiff_t(length) ? nullptr : changed;
}

/// Null if the event has no handlers.
vm::Object* delegate_to_raise(vm::Thread& thread, const BoundMember& event, const void* const* arguments) {
    Wrapper* wrapper = nullptr;
    if (!event.is_static) {
        wrapper = find_instance(thread, *event.owner, *static_cast<void* const*>(arguments[0]));
        if (wrapper == nullptr) return nullptr;
    }
    return delegate_at(handlers_of(thread, wrapper).load(std::memory_order_acquire), event.event_index);
}

}  // namespace

void change_handlers(vm::Thread& thread, Wrapper* wrapper, vm::Object* handler, const BoundMember* event,
                     intptr_t adds) {
    if (wrapper != nullptr && wrapper->address == nullptr) {
        if (adds != 0) vm::raise(thread, new_disposed_exception(thread, wrapper));
        return;  // clean-up code may unsubscribe from an object that is gone
    }
    vm::Type* delegate_type = thread.runtime.loader().known(vm::Known::delegate);
    vm::Type* const both[] = {delegate_type, delegate_type};
    vm::Method* change = delegate_type->find_method(adds != 0 ? "Combine" : "Remove", both);
    for (;;) {
        vm::Object* old = handlers_of(thread, wrapper).load();
        auto* delegate = vm::call<vm::Object*>(thread, change, delegate_at(old, event->event_index), handler);
        vm::Object* changed = with_delegate(thread, old, event->event_index, delegate);
        if (handlers_of(thread, wrapper).compare_exchange_strong(old, changed)) break;
    }
    if (wrapper == nullptr) return;
    thread.runtime.heap().cards().record_store(&wrapper->handlers);
    note_handlers(thread, wrapper);
}

}  // namespace kiln::api

namespace kiln::detail {

void raise_event(const EventSource* source, const void* const* arguments) {
    if (!source->state->is_usable()) return;
    const vm::Entered entered(source->state->runtime());
    vm::Thread& thread = entered.thread();
    const api::BoundMember& event = *source->member;
    vm::Object* delegate = api::delegate_to_raise(thread, event, arguments);
    if (delegate == nullptr) return;
    try {
        const Binding& invocation = thread.runtime.part<api::Registry>().invocation_of(thread, event, delegate->type);
        api::call_bound(thread, invocation, arguments, nullptr, delegate);
    } catch (const vm::PendingException&) {
        api::throw_pending(thread);
    }
    if (thread.aborted) api::throw_if_aborted(thread);
}

bool is_open(const EventSource* source) { return source->state->is_open(); }

void release_event(EventSource* source) { delete source; }

}  // namespace kiln::detail
