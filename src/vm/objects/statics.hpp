#pragma once

#include "vm/runtime.hpp"

namespace kiln::vm {

/// Runs the class constructor unless it has run, or this thread is running it or would deadlock by waiting.
/// Throws `TypeInitializationException` if it failed, now or earlier.
void initialize_class(Thread& thread, Type* type);
bool is_initialized(Runtime& runtime, Type* type);
/// These two are for edits, while the world is stopped. The second is for a class that has just gained a constructor.
bool has_started_initialization(Type* type);
void skip_initialization_if_used(Type* type);
/// Runs an assembly's module initialiser, once.
void initialize_module(Thread& thread, types::Assembly* assembly);
bool is_module_initialized(Runtime& runtime, types::Assembly* assembly);

/// Zeroed on first use. Their references are roots, so stores to them need no barrier, unless the type is collectible:
/// its blocks are inside pinned objects, which the calling thread allocates.
std::byte* static_block(Runtime& runtime, Type* type);
std::byte* thread_static_block(Thread& thread, Type* type);
/// Of any static field but a literal. Does not initialise its class.
std::byte* static_address(Thread& thread, Field* field);

/// The field that holds this root, for reports; null if there is none.
Field* static_field_at(Runtime& runtime, const void* slot);
/// The same, for an offset in an object of a `Loader::statics_holder`.
Field* static_field_in(Type* holder, size_t offset);

/// For generated code; see `importer::Environment`.
uint32_t thread_statics_index(Runtime& runtime, Type* type);
const void* pending_initialization(Runtime& runtime, Type* type);
bool has_initializer(Runtime& runtime, Type* type);
/// What `pending_initialization` gives until the class is initialised.
const void* initialization_flag(Type* type);

/// A `cache::stable_hash` for each `thread_statics_index` so far, or 0.
std::vector<uint64_t> thread_statics_by_index(Runtime& runtime);
/// Keeps for these types the indexes that they had in another runtime. Call it first.
void reserve_thread_statics(Runtime& runtime, std::span<const uint64_t> hashes);

}  // namespace kiln::vm
