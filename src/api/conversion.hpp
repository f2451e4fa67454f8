#pragma once

#include "api/classes/instances.hpp"
#include "api/runtime_state.hpp"

// Converting values between types that matching.hpp has accepted. `in` and `out` are as `detail::Marshal` has them.

namespace kiln::api {

/// Whether copying the bytes is the whole conversion.
inline bool has_same_bytes(const detail::ValueType& native, vm::Type* managed) {
    return native.kind <= detail::Kind::structure && !managed->is_reference();
}

/// Calls `native.resize`, and throws if that finds no memory.
void* resize(const detail::ValueType& native, void* out, size_t count);

/// `to` may be on the heap, a static or on the stack. `origin` is the bound object whose member gave the value, if any.
void store_value(vm::Thread& thread, const detail::ValueType& native, const void* in, vm::Type* managed, void* to,
                 Wrapper* origin = nullptr);

/// `store_value` to the stack, with the commonest cases inline.
[[gnu::always_inline]] inline void store_argument(vm::Thread& thread, const detail::ValueType& native, const void* in,
                                                  vm::Type* managed, void* to) {
    if (native.kind == detail::Kind::span || native.kind == detail::Kind::read_only_span) {
        const auto& items = *static_cast<const detail::Items*>(in);
        if (items.count <= vm::Array::max_length) {
            *static_cast<types::Span<void>*>(to) = {items.data, static_cast<int32_t>(items.count)};
            return;
        }
    } else if (native.kind == detail::Kind::object) {
        const Object& object = *static_cast<const Object*>(in);
        if (detail::Access::belongs_to(object, detail::RuntimeState::of(thread))) {
            vm::Object* held = detail::Access::handle_if_any(object)->object();
            if ((held->type == managed && managed->is_reference()) || managed->is(vm::Known::object)) {
                *static_cast<vm::Object**>(to) = held;
                return;
            }
        }
    }
    store_value(thread, native, in, managed, to);
}

void load_value(vm::Thread& thread, vm::Type* managed, const void* from, const detail::ValueType& native, void* out);

// These two also work outside the runtime, on an object that a stack refers to.

void load_string(vm::String* text, const detail::ValueType& native, void* out);

/// The elements of the span or array at `from`.
inline detail::Items items_of(vm::Type* managed, const void* from) {
    if (!managed->is_vector()) {
        const auto& span = *static_cast<const types::Span<void>*>(from);
        return {span.items, size_t(span.length)};
    }
    auto* array = *static_cast<vm::Array* const*>(from);
    return array ? detail::Items{array->elements<std::byte>(), array->length} : detail::Items{};
}

}  // namespace kiln::api
