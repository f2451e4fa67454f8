#include "vm/unloading/unloader.hpp"

#include <algorithm>

#include "vm/service.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm {

Object* Unloader::adopt(Owner& owner, Object* keeper, std::string_view name) {
    const std::span<char> kept_name = owner.copy<char>(name);
    auto* state = new (owner.allocate(sizeof(OwnerState))) OwnerState{keeper, nullptr, {kept_name.data(), name.size()}};
    const std::lock_guard lock(mutex_);
    if (const OwnerState* existing = state_of(owner)) return existing->keeper;
    runtime_.heap().pin(keeper);
    state->handle = runtime_.heap().handles().create(gc::HandleKind::keeper, keeper);
    if (owner.kind() == Owner::Kind::joint) joint_with_keepers_.push_back(&owner);
    owner.upper().state.store(state, std::memory_order_release);
    runtime_.loader().owners().set_listener(this);
    return keeper;
}

void Unloader::dependency_added(Owner& from, Owner& to) {
    const Entered entered(runtime_);
    destroy_with(runtime_, from,
                 runtime_.heap().handles().create_dependent(state_of(from)->keeper, state_of(to)->keeper));
}

void Unloader::report_memory() {
    // Machine code and the tables that name an owner's parts take about as much again.
    const size_t bytes = 2 * runtime_.loader().owners().bytes();
    const size_t before = reported_bytes_.exchange(bytes);
    if (bytes > before) runtime_.heap().add_pressure(bytes - before);
    if (bytes < before) runtime_.heap().remove_pressure(before - bytes);
}

void Unloader::keep_with_thread(Thread& thread, Owner& owner, Object* keeper, Object* object) {
    const std::lock_guard lock(mutex_);
    ThreadHandle& added = thread_handles_.emplace_back(ThreadHandle{thread.serial, &owner, nullptr});
    added.handle = runtime_.heap().handles().create_dependent(keeper, object);
}

std::vector<Unloader::Use> Unloader::record_uses(const std::function<void()>& action) {
    struct Recording {
        Unloader& self;
        void set(bool is_on) const {
            const std::lock_guard lock(self.mutex_);
            self.records_uses_ = is_on;
        }
        ~Recording() { set(false); }
    } const recording{*this};
    recording.set(true);
    action();
    const std::lock_guard lock(mutex_);
    return std::exchange(uses_, {});
}

void Unloader::note_uses(const Thread* thread, std::span<const uintptr_t> words, std::span<Owner* const> found) {
    const auto note = [&](Owner& owner, Method* method) {
        for (Owner* part : owner.parts())
            uses_.push_back({part, thread != nullptr ? thread->managed_id : 0, thread == nullptr, method});
    };
    for (const ir::Link* link = thread != nullptr ? thread->top : nullptr; link != nullptr; link = link->previous) {
        if (link->kind != ir::Link::Kind::interpreted) continue;
        auto* method = static_cast<Method*>(interp::inlinees(*static_cast<const interp::Frame*>(link)->code)[0].method);
        note(owner_of(method), method);
    }
    for (const CompiledMethod* code : runtime_.engine().code_map().find_all(words)) {
        note(owner_of(code->method), code->method);
    }
    for (Owner* owner : found) note(*owner, nullptr);
}

void Unloader::scan_roots(gc::RootVisitor& visitor, std::span<const uintptr_t> (*stack)(const Thread&)) {
    types::Owners& owners = runtime_.loader().owners();
    RetiredCode& retired = runtime_.engine().retired_code();
    has_scanned_ = visitor.marks_old() && (owners.has_collectible() || !retired.empty() || !unfreed_.empty());
    if (!has_scanned_) return;
    const std::lock_guard lock(mutex_);
    forget_ended_threads();
    uses_.clear();
    std::vector<Owner*> found;
    std::vector<CompiledMethod*> running;
    owners.find_held(found);
    if (records_uses_) note_uses(nullptr, {}, found);
    for (auto& thread : runtime_.threads().locked()) {
        const std::span<const uintptr_t> words = stack(*thread);
        const size_t earlier = found.size();
        owners.find_pointed_to(words, found);
        for (CompiledMethod* code : runtime_.engine().code_map().find_all(words)) {
            running.push_back(code);
            found.push_back(&owner_of(code->method));
            found.insert(found.end(), code->borrowed.begin(), code->borrowed.end());
        }
        if (records_uses_ && !words.empty()) note_uses(thread.get(), words, std::span(found).subspan(earlier));
    }
    retired.set_running(std::move(running));
    for (Owner* owner : found) {
        for (Owner* part : owner->parts()) {
            if (const OwnerState* state = state_of(*part)) visitor.scan_slots(state->handle, 1);
        }
    }
}

void Unloader::forget_ended_threads() {
    if (thread_handles_.empty()) return;
    std::vector<uint32_t> serials;
    for (auto& thread : runtime_.threads().locked()) serials.push_back(thread->serial);
    std::ranges::sort(serials);
    std::erase_if(thread_handles_, [&](const ThreadHandle& entry) {
        if (std::ranges::binary_search(serials, entry.thread)) return false;
        runtime_.heap().handles().destroy(entry.handle);
        return true;
    });
}

void* Unloader::keeper_of(const Type* type, size_t index) {
    const std::span<Owner* const> parts = owner_of(type).parts();
    return index < parts.size() ? state_of(*parts[index])->keeper : nullptr;
}

void Unloader::drop_dead(const gc::Liveness& liveness) {
    if (!std::exchange(has_scanned_, false)) return;
    types::DeadOwners dead = runtime_.loader().owners().remove_dead([&](Owner& owner) {
        const OwnerState* state = state_of(owner);
        return state == nullptr || *state->handle == nullptr;
    });
    runtime_.engine().forget(dead);
    {
        const std::lock_guard lock(mutex_);
        std::erase_if(joint_with_keepers_, [](Owner* owner) { return owner->is_dead(); });
        std::erase_if(thread_handles_, [&](const ThreadHandle& entry) {
            if (entry.owner->is_dead()) runtime_.heap().handles().destroy(entry.handle);
            return entry.owner->is_dead();
        });
    }
    for (auto& owner : dead.owners) {
        if (const OwnerState* state = state_of(*owner)) runtime_.heap().handles().destroy(state->handle);
        unfreed_.push_back(std::move(owner));
    }
    // A stack word just past an object keeps it in the heap, with its keeper, although the program has lost both.
    const auto freed = std::ranges::partition(unfreed_, [&](const std::unique_ptr<Owner>& owner) {
        const OwnerState* state = state_of(*owner->parts()[0]);
        return state != nullptr && liveness.survives(state->keeper);
    });
    unfreed_.erase(freed.begin(), freed.end());
}

template class Service<Unloader>;

}  // namespace kiln::vm
