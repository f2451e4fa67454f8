#pragma once

#include "types/owners.hpp"
#include "vm/runtime.hpp"

// Each collectible owner has a *keeper*: a pinned object that lives exactly as long as the owner does. Whatever refers
// to the keeper keeps the owner alive, and the keeper holds the owner's objects. See docs/internals/unloading.md.

namespace kiln::vm {

using types::Owner;

/// Makes a collectible owner. It lives while its address, or its keeper, is on the caller's stack. `name` is for
/// reports.
Owner& new_owner(Thread& thread, Owner::Kind kind, std::string_view name = {});

/// Null for the permanent owner. Allocates only for a joint one.
Object* keeper_of(Thread& thread, Owner& owner);

/// Pins an object, and keeps it alive for as long as `owner` lives. The object may refer to the keeper.
void keep_with(Thread& thread, Owner& owner, Object* object);

/// The same, but only for as long as the thread lives too.
void keep_with_thread(Thread& thread, Owner& owner, Object* object);

/// As `string_literal`, but the string is only certain to last as long as `owner`.
String* literal_of(Thread& thread, Owner& owner, std::u16string_view text);

/// Destroys a handle when `owner` dies.
void destroy_with(Runtime& runtime, Owner& owner, void** handle);

/// Lets the collector know how much memory collectible owners take by now. May collect.
void report_owned_memory(Thread& thread);

}  // namespace kiln::vm
