#include "vm/objects/statics.hpp"

#include <unordered_map>

#include <algorithm>
#include "types/held_types.hpp"
#include "types/names.hpp"
#include "vm/cache/namer.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/objects/objects.hpp"
#include "vm/service.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"
#include "vm/threads/waiting.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/unloading/keepers.hpp"

namespace kiln::vm {

struct ClassState {
    std::atomic<uint8_t> initialized;    ///< generated code tests this
    std::atomic<uint32_t> thread_index;  ///< plus one
    std::atomic<std::byte*> statics;
    std::atomic<Type*> thread_holder;  ///< of a collectible type's thread statics
    // Guarded by `Classes::mutex`.
    Thread* runner;
    Object* failure;
};

struct Classes {
    /// Whether `thread` waiting for `state` would create a cycle of waiting threads.
    bool would_deadlock(const Thread& thread, const ClassState* state) const {
        while (state->runner != nullptr && state->runner != &thread) {
            auto found = waiting_for.find(state->runner);
            if (found == waiting_for.end()) return false;
            state = found->second;
        }
        return state->runner == &thread;
    }

    std::mutex mutex;
    WaitQueue finished;
    std::unordered_map<const Thread*, const ClassState*> waiting_for;
    std::vector<Type*> with_roots;       ///< the permanent types whose shared statics have references
    std::vector<Type*> by_thread_index;  ///< null where an index is free
    std::vector<uint32_t> free_thread_indexes;
    std::vector<uint64_t> reserved_thread_indexes;  ///< see `reserve_thread_statics`
};

namespace {

ClassState& state_of(Type* type) { return attached(owner_of(type), type->upper().class_state); }

/// Claims a class for initialisation. True if this thread must run the class constructor.
bool claim(Thread& thread, Type* type) {
    ClassState& state = state_of(type);
    // The framework meets its class constructors in the middle of its updates, and they are short.
    const Wait kind = type->assembly()->is_in_framework() ? Wait::critical : Wait::plain;
    Classes& classes = thread.runtime.classes();
    std::unique_lock lock(classes.mutex);
    while (state.runner != nullptr) {
        if (classes.would_deadlock(thread, &state)) return false;
        classes.waiting_for[&thread] = &state;
        try {
            classes.finished.wait(thread, lock, no_deadline, kind);
        } catch (...) {
            classes.waiting_for.erase(&thread);
            throw;
        }
        classes.waiting_for.erase(&thread);
    }
    if (Object* failure = state.failure) {
        lock.unlock();
        raise(thread, failure);
    }
    if (state.initialized.load(std::memory_order_relaxed) != 0) return false;
    state.runner = &thread;
    return true;
}

/// Ends a claim. With neither success nor a failure, as after an abort, the class constructor will be run again.
void release(Thread& thread, Type* type, bool succeeded, Object* failure) {
    Classes& classes = thread.runtime.classes();
    ClassState& state = state_of(type);
    std::lock_guard lock(classes.mutex);
    state.runner = nullptr;
    state.failure = failure;
    if (succeeded) state.initialized.store(1, std::memory_order_release);
    classes.finished.notify_all();
}

Object* wrap_failure(Thread& thread, Type* type, Object* cause) {
    Type* wrapper = corelib_type(thread.runtime, "System.TypeInitializationException");
    types::Loader& loader = thread.runtime.loader();
    Type* const parameters[] = {loader.known(Known::string), loader.known(Known::exception)};
    Object* failure = new_object(thread, wrapper);
    std::string name = type->enclosing() != nullptr ? std::string(type->name()) : types::full_name(type->definition());
    call(thread, wrapper->find_method(".ctor", parameters), failure, new_string(thread, name.substr(0, name.find('['))),
         cause);
    keep_with(thread, owner_of(type), failure);
    return failure;
}

/// Returns the exception to record for the class, or null on success.
Object* run_class_constructor(Thread& thread, Type* type) {
    try {
        if (thread.runtime.library().prepares_class(type)) thread.runtime.library().prepare_class(thread, type);
        if (Method* constructor = type->class_constructor()) call(thread, constructor);
        return nullptr;
    } catch (const PendingException&) {
        if (pending_abort(thread) != Abort::none) throw;
        // Do not record running out of memory as a framework class's permanent failure: it must work once there is
        // room.
        const bool lacked_memory =
            static_cast<Object*>(thread.pending)->type->is_corelib("System", "OutOfMemoryException");
        if (lacked_memory && type->assembly()->is_in_framework()) throw;
        return wrap_failure(thread, type, take_pending(thread));
    }
}

std::byte* collectible_block(Thread& thread, Type* type) {
    Object* holder = new_object(thread, type->loader().statics_holder(type, type->static_layout().shared));
    keep_with(thread, owner_of(type), holder);
    std::byte* first = nullptr;
    return state_of(type).statics.compare_exchange_strong(first, holder->data()) ? holder->data() : first;
}

std::byte* collectible_thread_block(Thread& thread, Type* type, uint32_t index) {
    std::atomic<Type*>& holder_type = state_of(type).thread_holder;
    if (holder_type.load() == nullptr) {
        Type* none = nullptr;
        holder_type.compare_exchange_strong(none,
                                            type->loader().statics_holder(type, type->static_layout().per_thread));
    }
    Object* holder = new_object(thread, holder_type.load());
    keep_with_thread(thread, owner_of(type), holder);
    if (index >= thread.static_block_count) thread.add_static_block(index, {});  // grows the table
    thread.static_blocks[index] = holder->data();
    return holder->data();
}

uint32_t take_thread_index(Classes& classes, Type* type) {
    if (const std::vector<uint64_t>& reserved = classes.reserved_thread_indexes;
        !reserved.empty() && !owner_of(type).is_collectible()) {
        const auto index =
            static_cast<uint32_t>(std::ranges::find(reserved, cache::stable_hash(type)) - reserved.begin());
        if (index < reserved.size() && classes.by_thread_index[index] == nullptr) return index;
    }
    if (classes.free_thread_indexes.empty()) {
        classes.by_thread_index.push_back(nullptr);
        return static_cast<uint32_t>(classes.by_thread_index.size() - 1);
    }
    const uint32_t taken = classes.free_thread_indexes.back();
    classes.free_thread_indexes.pop_back();
    return taken;
}

void free_thread_index(Runtime& runtime, uint32_t index) {
    for (auto& thread : runtime.threads().locked()) {
        if (index < thread->static_block_count) thread->static_blocks[index] = nullptr;
    }
    Classes& classes = runtime.classes();
    std::lock_guard lock(classes.mutex);
    classes.by_thread_index[index] = nullptr;
    classes.free_thread_indexes.push_back(index);
}

Field* static_field_of(Type* type, bool per_thread, size_t offset) {
    for (metadata::Token token : type->laid_out_field_tokens()) {
        Field* field = type->field(token);
        if (!field->is_static() || field->is_literal() || field->has_rva() || field->is_thread_static() != per_thread)
            continue;
        if (offset - field->offset() < types::held_type(field)->size()) return field;
    }
    return nullptr;
}

}  // namespace

bool has_initializer(Runtime& runtime, Type* type) {
    return type->class_constructor() != nullptr || runtime.library().prepares_class(type);
}

const void* initialization_flag(Type* type) { return &state_of(type).initialized; }

const void* pending_initialization(Runtime& runtime, Type* type) {
    if (!has_initializer(runtime, type)) return nullptr;
    std::atomic<uint8_t>& flag = state_of(type).initialized;
    return flag.load(std::memory_order_acquire) != 0 ? nullptr : &flag;
}

bool is_initialized(Runtime& runtime, Type* type) { return pending_initialization(runtime, type) == nullptr; }

bool has_started_initialization(Type* type) {
    const ClassState* state = type->upper().class_state.load(std::memory_order_acquire);
    return state != nullptr && (state->initialized != 0 || state->runner != nullptr);
}

void skip_initialization_if_used(Type* type) {
    ClassState* state = type->upper().class_state.load(std::memory_order_acquire);
    if (state != nullptr && (state->statics != nullptr || state->thread_index != 0)) state->initialized = 1;
}

void initialize_class(Thread& thread, Type* type) {
    if (is_initialized(thread.runtime, type) || !claim(thread, type)) return;
    Object* failure = nullptr;
    try {
        failure = run_class_constructor(thread, type);
    } catch (...) {
        release(thread, type, false, nullptr);
        throw;
    }
    release(thread, type, failure == nullptr, failure);
    if (failure != nullptr) raise(thread, failure);
}

bool is_module_initialized(Runtime& runtime, types::Assembly* assembly) {
    std::atomic<bool>& done = assembly->upper().is_initialized;
    if (done.load(std::memory_order_acquire)) return true;
    if (!is_initialized(runtime, assembly->global_type())) return false;
    done.store(true, std::memory_order_release);
    return true;
}

void initialize_module(Thread& thread, types::Assembly* assembly) {
    if (!is_module_initialized(thread.runtime, assembly)) initialize_class(thread, assembly->global_type());
}

std::byte* static_block(Runtime& runtime, Type* type) {
    ClassState& state = state_of(type);
    if (std::byte* block = state.statics.load(std::memory_order_acquire)) return block;
    if (owner_of(type).is_collectible()) return collectible_block(current_thread(), type);
    const types::StaticBlock& layout = type->static_layout().shared;
    std::lock_guard lock(runtime.classes().mutex);
    if (std::byte* block = state.statics.load(std::memory_order_relaxed)) return block;
    auto* block = static_cast<std::byte*>(runtime.loader().allocate(std::max(layout.size, 1U), 16));
    for (std::span<const uint32_t> rest = layout.references; !rest.empty();) {
        size_t run = 1;
        while (run < rest.size() && rest[run] == rest[0] + 8 * run) ++run;
        runtime.heap().add_roots(reinterpret_cast<void**>(block + rest[0]), run);
        rest = rest.subspan(run);
    }
    if (!layout.references.empty()) runtime.classes().with_roots.push_back(type);
    state.statics.store(block, std::memory_order_release);
    return block;
}

uint32_t thread_statics_index(Runtime& runtime, Type* type) {
    std::atomic<uint32_t>& index = state_of(type).thread_index;
    if (index.load(std::memory_order_acquire) == 0) {
        Classes& classes = runtime.classes();
        std::lock_guard lock(classes.mutex);
        if (index.load(std::memory_order_relaxed) == 0) {
            const uint32_t taken = take_thread_index(classes, type);
            classes.by_thread_index[taken] = type;
            owner_of(type).on_free([&runtime, taken] { free_thread_index(runtime, taken); });
            index.store(taken + 1);
        }
    }
    return index.load(std::memory_order_relaxed) - 1;
}

std::vector<uint64_t> thread_statics_by_index(Runtime& runtime) {
    Classes& classes = runtime.classes();
    std::lock_guard lock(classes.mutex);
    std::vector<uint64_t> hashes = classes.reserved_thread_indexes;
    hashes.resize(classes.by_thread_index.size());
    for (size_t i = 0; i < hashes.size(); ++i) {
        Type* type = classes.by_thread_index[i];
        if (type == nullptr || owner_of(type).is_collectible()) continue;
        const uint64_t hash = cache::stable_hash(type);
        if (std::ranges::count(hashes, hash) == 0) hashes[i] = hash;
    }
    return hashes;
}

void reserve_thread_statics(Runtime& runtime, std::span<const uint64_t> hashes) {
    Classes& classes = runtime.classes();
    classes.reserved_thread_indexes.assign(hashes.begin(), hashes.end());
    classes.by_thread_index.resize(hashes.size());
    classes.free_thread_indexes.clear();
    for (uint32_t i = 0; i < hashes.size(); ++i) {
        if (hashes[i] == 0) classes.free_thread_indexes.push_back(i);
    }
}

std::byte* thread_static_block(Thread& thread, Type* type) {
    uint32_t index = thread_statics_index(thread.runtime, type);
    void* block = index < thread.static_block_count ? thread.static_blocks[index] : nullptr;
    if (block != nullptr) return static_cast<std::byte*>(block);
    return owner_of(type).is_collectible() ? collectible_thread_block(thread, type, index)
                                           : thread.add_static_block(index, type->static_layout().per_thread);
}

Field* static_field_at(Runtime& runtime, const void* slot) {
    const auto offset_in = [&](const void* block) {
        return reinterpret_cast<uintptr_t>(slot) - reinterpret_cast<uintptr_t>(block);
    };
    std::unique_lock lock(runtime.classes().mutex);
    const std::vector<Type*> shared = runtime.classes().with_roots;
    const std::vector<Type*> per_thread = runtime.classes().by_thread_index;
    lock.unlock();
    for (Type* type : shared) {
        const size_t offset = offset_in(state_of(type).statics.load());
        if (offset < type->static_layout().shared.size) return static_field_of(type, false, offset);
    }
    // The block that holds the slot is the nearest one below it.
    Type* nearest = nullptr;
    size_t distance = SIZE_MAX;
    while (!runtime.safepoints().stop_world()) continue;
    for (auto& thread : runtime.threads().locked()) {
        for (size_t i = 0; i < std::min<size_t>(per_thread.size(), thread->static_block_count); ++i) {
            if (thread->static_blocks[i] == nullptr || offset_in(thread->static_blocks[i]) >= distance) continue;
            distance = offset_in(thread->static_blocks[i]);
            nearest = runtime.classes().by_thread_index[i];
        }
    }
    runtime.safepoints().resume_world();
    return nearest != nullptr ? static_field_of(nearest, true, distance) : nullptr;
}

Field* static_field_in(Type* holder, size_t offset) {
    Type* type = holder->element();
    return static_field_of(type, state_of(type).thread_holder.load() == holder, offset - Object::data_offset);
}

std::byte* static_address(Thread& thread, Field* field) {
    if (field->has_rva()) return reinterpret_cast<std::byte*>(const_cast<uint8_t*>(field->rva_data().data()));
    Type* owner = field->owner();
    std::byte* block =
        field->is_thread_static() ? thread_static_block(thread, owner) : static_block(thread.runtime, owner);
    // No CIL assigns `String.Empty`; generated code uses the empty literal instead.
    if (owner->is(Known::string) && field->name() == "Empty") {
        store_reference(thread, block + field->offset(), string_literal(thread, {}));
    }
    return block + field->offset();
}

template class Service<Classes>;

}  // namespace kiln::vm
