#pragma once

#include "api/classes/registry.hpp"

// Objects of bound classes, as they pass between the host and scripts.

namespace kiln::api {

/// `Kiln.HostObject`: the C# object that stands for one object of the host.
struct Wrapper : vm::Object {
    /// The host's object as the class with this identity, which it must be of. Null once it has been revoked.
    void* address_as(const detail::Identity* identity) const {
        std::byte* const root = address;
        if (root == nullptr) return nullptr;
        const BoundType* level = bound;
        while (level != nullptr && level->type->identity != identity) level = level->base;
        return root + (level != nullptr ? level : level_of_other_module(identity))->offset;
    }
    [[gnu::cold, gnu::noinline]] const BoundType* level_of_other_module(const detail::Identity* identity) const {
        const BoundType* level = bound;
        while (!is_same_type(level->type->identity, identity)) level = level->base;
        return level;
    }

    vm::Object* owner;                ///< The wrapper of the object that this one lives in, which it keeps alive.
    vm::Object* handlers;             ///< See events.cpp.
    std::atomic<std::byte*> address;  ///< Of the part that is of the root class.
    std::atomic<const BoundType*> bound;
    std::atomic<uintptr_t> stamp;  ///< For a polymorphic class, the object's first word when `bound` was found.
};

void check_wrapper_layout(vm::Type* host_object);

/// The wrapper for a pointer, reference, value or smart pointer; null for null. A borrowed object that is new to the
/// script may come to depend on `origin`.
Wrapper* wrap_instance(vm::Thread& thread, const detail::ValueType& native, const void* in, Wrapper* origin);
/// Ends a constructor: makes `wrapper` the owner of the new object.
void adopt_instance(vm::Thread& thread, Wrapper* wrapper, const detail::ValueType& native, const void* in);
/// Null if the script does not know the object.
Wrapper* find_instance(vm::Thread& thread, const BoundType& type, void* object);

/// These two raise an exception for a revoked object, and for null unless `native` can be null.
void* address_of_instance(vm::Thread& thread, Wrapper* wrapper, const detail::ValueType& native);
void load_instance(vm::Thread& thread, Wrapper* wrapper, const detail::ValueType& native, void* out);

/// To be called after `handlers` has changed.
void note_handlers(vm::Thread& thread, Wrapper* wrapper);

vm::Object* new_disposed_exception(vm::Thread& thread, Wrapper* wrapper);
void dispose_instance(vm::Thread& thread, Wrapper* wrapper);
void finalize_instance(vm::Thread& thread, Wrapper* wrapper);

}  // namespace kiln::api
