#pragma once

#include "api/runtime_state.hpp"

namespace kiln::detail {

/// Makes the handles of <kiln/reflection.hpp>, and looks inside them.
struct Reflection {
    static RuntimeState& state_of(const Runtime& runtime) { return runtime.state(); }
    static RuntimeState& state_of(const Type& type) { return *type.state_; }
    static RuntimeState& state_of(const Declaration& declaration) { return state_of(declaration.owner_); }
    /// Throws for an empty object.
    static RuntimeState& state_of(const Object& object) { return *Access::handle_of(object).state; }
    static uint32_t token_of(const Declaration& declaration) { return declaration.token_; }

    /// These throw once the runtime is gone.
    static vm::Type* unwrap(const Type& type) {
        type.state_->runtime();
        return static_cast<vm::Type*>(type.type_);
    }
    static vm::Field* unwrap(const Field& field) { return unwrap(field.owner_)->field(metadata::Token(field.token_)); }
    static vm::Method* unwrap(const Method& method) {
        state_of(method).runtime();
        return static_cast<vm::Method*>(method.method_);
    }
    /// Also throws for a type of another runtime.
    static vm::Type* unwrap(const vm::Thread& thread, const Type& type);

    static Type wrap(vm::Thread& thread, vm::Type* type) { return Access::wrap(RuntimeState::of(thread), type); }
    static Field wrap(vm::Thread& thread, vm::Field* field);
    static Method wrap(vm::Thread& thread, vm::Method* method);
    static Property property(vm::Thread& thread, vm::Type* owner, metadata::Token token, vm::Method* getter,
                             vm::Method* setter);
    static Parameter parameter(vm::Thread& thread, vm::Method* method, size_t index);
    static Attribute attribute(vm::Thread& thread, vm::Method* constructor, metadata::Bytes blob,
                               types::Assembly& user);
};

}  // namespace kiln::detail

namespace kiln::api {

/// A `kiln_object*` is the address of an `Object`.
inline const Object& object_at(const kiln_object* object) {
    static constinit const Object null;
    return object != nullptr ? *reinterpret_cast<const Object*>(object) : null;
}

/// Null for an empty object.
inline kiln_object* new_handle(Object object) {
    return object ? reinterpret_cast<kiln_object*>(new Object(std::move(object))) : nullptr;
}

/// Runs `action(thread)` inside the runtime of a type, member or object.
template <class Handle, class Action>
auto inside_of(const Handle& handle, Action action) {
    return inside(detail::Reflection::state_of(handle), action);
}

}  // namespace kiln::api
