#include "vm/unloading/unloader.hpp"

#include <algorithm>

#include "gc/tracer.hpp"
#include "vm/service.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm {

namespace {

template <class Visit>
void for_each_keeper(std::span<Owner* const> owners, const Visit& visit) {
    for (Owner* owner : owners) {
        for (Owner* part : owner->parts()) {
            if (const OwnerState* state = state_of(*part)) visit(state->handle);
        }
    }
}

}  // namespace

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
    keep_with(entered.thread(), from, state_of(to)->keeper);
}

void Unloader::report_memory() {
    // Machine code and the tables that name an owner's parts take about as much again.
    const size_t bytes = 2 * runtime_.loader().owners().bytes();
    const size_t before = reported_bytes_.exchange(bytes);
    if (bytes > before) runtime_.heap().add_pressure(bytes - before);
    if (bytes < before) runtime_.heap().remove_pressure(before - bytes);
}

void Unloader::add_thread_slot(Thread& thread, Owner& owner, Object** slot) {
    const std::lock_guard lock(mutex_);
    thread_slots_.push_back({thread.serial, &owner, slot});
}

Object** Unloader::reuse_thread_slot(Thread& thread, Owner& owner) {
    const std::lock_guard lock(mutex_);
    for (ThreadSlot& entry : thread_slots_) {
        if (entry.thread != 0 || entry.owner != &owner) continue;
        entry.thread = thread.serial;
        return entry.slot;
    }
    return nullptr;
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
    has_scanned_ = visitor.marks_old() && (owners.has_collectible() || !retired.empty());
    if (!has_scanned_) return;
    const std::lock_guard lock(mutex_);
    forget_ended_threads();
    uses_.clear();
    std::vector<Owner*> found;
    std::vector<CompiledMethod*> running;
    owners.find_held(found);
    if (records_uses_) note_uses(nullptr, {}, found);
    for_each_keeper(found, [&](gc::Handle keeper) { visitor.scan_slots(keeper, 1); });
    for (auto& thread : runtime_.threads().locked()) {
        const std::span<const uintptr_t> words = stack(*thread);
        found.clear();
        owners.find_pointed_to(words, found);
        retired.note_stack(words);
        for (const TraceEntry& entry : thread->abort_progress.trace) found.push_back(&owner_of(entry.method));
        for (CompiledMethod* code : runtime_.engine().code_map().find_all(words)) {
            running.push_back(code);
            found.push_back(&owner_of(code->method));
            found.insert(found.end(), code->borrowed.begin(), code->borrowed.end());
        }
        if (records_uses_ && !words.empty()) note_uses(thread.get(), words, found);
        for_each_keeper(found, [&](gc::Handle keeper) { visitor.scan_conservatively(keeper, keeper + 1); });
    }
    retired.set_running(std::move(running));
}

void Unloader::forget_ended_threads() {
    if (thread_slots_.empty()) return;
    std::vector<uint32_t> serials;
    for (auto& thread : runtime_.threads().locked()) serials.push_back(thread->serial);
    std::ranges::sort(serials);
    for (ThreadSlot& entry : thread_slots_) {
        if (std::ranges::binary_search(serials, entry.thread)) continue;
        entry.thread = 0;
        *entry.slot = nullptr;
    }
}

void* Unloader::keeper_of(const Type* type, size_t index) {
    const std::span<Owner* const> parts = owner_of(type).parts();
    return index < parts.size() ? state_of(*parts[index])->keeper : nullptr;
}

bool Unloader::mark_implied(gc::Tracer& tracer) {
    const std::lock_guard lock(mutex_);
    const auto is_reached = [&](Owner* owner) { return tracer.survivor(state_of(*owner)->keeper) != nullptr; };
    bool has_marked = false;
    for (Owner* joint : joint_with_keepers_) {
        if (is_reached(joint) || !std::ranges::all_of(joint->parts(), is_reached)) continue;
        tracer.visit(state_of(*joint)->handle);
        has_marked = true;
    }
    return has_marked;
}

void Unloader::drop_dead(const gc::Liveness& liveness) {
    if (!liveness.is_full() || !std::exchange(has_scanned_, false)) return;
    const types::DeadOwners dead = runtime_.loader().owners().remove_dead([&](Owner& owner) {
        const OwnerState* state = state_of(owner);
        return state == nullptr || *state->handle == nullptr;
    });
    runtime_.engine().forget(dead);
    for (const auto& owner : dead.owners) {
        if (const OwnerState* state = state_of(*owner)) runtime_.heap().handles().destroy(state->handle);
    }
    const std::lock_guard lock(mutex_);
    std::erase_if(joint_with_keepers_, [](Owner* owner) { return owner->is_dead(); });
    std::erase_if(thread_slots_, [](const ThreadSlot& entry) { return entry.owner->is_dead(); });
}

template class Service<Unloader>;

}  // namespace kiln::vm
