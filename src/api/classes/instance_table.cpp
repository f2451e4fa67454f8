#include "api/classes/instance_table.hpp"

#include <algorithm>

#include "gc/finalization.hpp"
#include "support/error.hpp"
#include "support/sanitizers.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::api {
namespace {

using detail::Holder;

constexpr size_t first_bucket_count = 256;

/// Whether a host function on this thread may be using the object: it has called back into the script, and a frame
/// outside that call refers to the wrapper.
__attribute__((no_sanitize("address"))) bool may_be_in_use(const vm::Thread& thread, const Wrapper* wrapper) {
    const ir::Link* link = thread.top;
    while (link != nullptr && link->kind != ir::Link::Kind::boundary) link = link->previous;
    if (link == nullptr || link->previous == nullptr) return false;
    const auto* end = reinterpret_cast<const Wrapper* const*>(thread.stack.high);
    for (auto* word = reinterpret_cast<const Wrapper* const*>(link); word < end; ++word) {
        if (*word == wrapper) return true;
    }
    return false;
}

}  // namespace

Releases::~Releases() {
    if (holders_.empty()) return;
    const vm::Blocking blocking(thread_);
    for (const Holder& holder : holders_) holder.release(holder.handle);
}

InstanceTable::InstanceTable(vm::Runtime& runtime) : heap_(runtime.heap()) {
    buckets_ = &all_buckets_.emplace_back(first_bucket_count);
}

InstanceTable::~InstanceTable() {
    for (const auto& [stamp, holder] : deferred_) holder.release(holder.handle);
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
        if (entry->is_owned) entry->holder.release(entry->holder.handle);
    }
}

InstanceTable::Entry* InstanceTable::entry_at(const BoundType& type, std::byte* address) const {
    const Buckets& buckets = *buckets_;
    Entry* entry = buckets[bucket_of(address, buckets)];
    while (entry != nullptr && (entry->address != address || entry->type->root != type.root)) entry = entry->next;
    return entry;
}

InstanceTable::Entry* InstanceTable::entry_of(Wrapper* wrapper) const {
    Entry* entry = wrapper->address != nullptr ? entry_at(*wrapper->bound, wrapper->address) : nullptr;
    return entry != nullptr && wrapper_of(*entry) == wrapper ? entry : nullptr;
}

Wrapper* InstanceTable::find(const BoundType& type, std::byte* address) {
    if (Wrapper* wrapper = find_quickly(type, address)) return wrapper;
    const std::lock_guard lock(mutex_);
    const Entry* entry = entry_at(type, address);
    return entry != nullptr && entry->type->derives_from(&type) ? live_wrapper_of(*entry) : nullptr;
}

bool InstanceTable::is_empty() {
    const std::lock_guard lock(mutex_);
    return free_entries_.size() == entries_.size();
}

/// The host need not revoke an object that the script has not kept, so another may now be at the same address.
bool InstanceTable::is_same_object(const Entry& entry, const Arrival& arrival) const {
    if (arrival.is_new) return false;
    if (arrival.type.derives_from(entry.type)) return true;
    if (!entry.type->derives_from(&arrival.type)) return false;
    return entry.is_owned ||
           (wrapper_of(entry) != nullptr && wrapper_of(entry)->stamp == stamp_of(arrival.type, arrival.address));
}

Wrapper* InstanceTable::add(vm::Thread& thread, const Arrival& arrival, Wrapper* blank, vm::Type* managed) {
    Releases releases(thread);
    const std::lock_guard lock(mutex_);
    Holder holder = arrival.holder;
    if (Entry* known = entry_at(arrival.type, arrival.address)) {
        const bool is_same = is_same_object(*known, arrival);
        if (is_same && wrapper_of(*known) != nullptr) return update(*known, arrival, managed, releases);
        const Holder old = remove(*known);
        if (is_same && holder.release == nullptr) {
            holder = old;  // the script had suppressed the old wrapper's finalizer
        } else if (old.is_shared) {
            releases.add(old);
        }
    }
    Entry& entry = insert(arrival, blank);
    entry.holder = holder;
    entry.is_owned = holder.release != nullptr;
    if (!entry.is_owned && arrival.origin != nullptr) depend(thread, entry, arrival.origin);
    return blank;
}

Wrapper* InstanceTable::update(Entry& entry, const Arrival& arrival, vm::Type* managed, Releases& releases) {
    Wrapper* wrapper = wrapper_of(entry);
    revive(entry);
    if (arrival.holder.release != nullptr && entry.is_owned) {
        if (!arrival.holder.is_shared) fail("the script already owns this {}", entry.type->name);
        releases.add(arrival.holder);
    } else if (arrival.holder.release != nullptr) {
        entry.holder = arrival.holder;
        entry.is_owned = true;
        make_independent(entry);
        wrapper->owner = nullptr;
        keep_handlers(entry);
    }
    if (!entry.type->derives_from(&arrival.type) && !entry.is_constructed) {
        // The object was known only by its base. All bound classes have the same fields, so the wrapper can change
        // type.
        std::atomic_ref(wrapper->type).store(managed, std::memory_order_release);
        wrapper->bound = entry.type = &arrival.type;
    }
    wrapper->stamp = stamp_of(arrival.type, arrival.address);
    return wrapper;
}

/// An unreachable wrapper is coming back into use. Its finalizer will notice.
void InstanceTable::revive(Entry& entry) {
    for (Entry* level = &entry; level != nullptr && live_wrapper_of(*level) == nullptr; level = level->owner) {
        handles_.set(level->live, wrapper_of(*level));
    }
}

InstanceTable::Entry& InstanceTable::insert(const Arrival& arrival, Wrapper* wrapper) {
    if (free_entries_.empty()) {
        if (entries_.size() >= buckets_.load()->size() / 2) {
            Buckets& grown = all_buckets_.emplace_back(buckets_.load()->size() * 2);
            for (Entry& entry : entries_) link(entry, grown);
            buckets_ = &grown;
        }
        Entry& added = entries_.emplace_back();
        added.live = handles_.create(gc::HandleKind::weak, nullptr);
        added.lingering = handles_.create(gc::HandleKind::weak_long, nullptr);
        free_entries_.push_back(&added);
    }
    Entry& entry = *free_entries_.back();
    free_entries_.pop_back();
    wrapper->bound.store(entry.type = &arrival.type, std::memory_order_relaxed);
    wrapper->stamp.store(stamp_of(arrival.type, arrival.address), std::memory_order_relaxed);
    wrapper->address.store(arrival.address, std::memory_order_release);
    entry.address.store(arrival.address, std::memory_order_relaxed);
    entry.is_constructed = arrival.is_constructed;
    handles_.set(entry.lingering, wrapper);
    handles_.set(entry.live, wrapper);
    link(entry, *buckets_);
    return entry;
}

void InstanceTable::link(Entry& entry, Buckets& buckets) {
    std::atomic<Entry*>& first = buckets[bucket_of(entry.address, buckets)];
    entry.next.store(first, std::memory_order_release);
    first.store(&entry, std::memory_order_release);
}

Holder InstanceTable::remove(Entry& entry, const std::function<void(Wrapper*)>& visit) {
    while (entry.first_dependent != nullptr) remove(*entry.first_dependent, visit);
    make_independent(entry);
    if (Wrapper* wrapper = wrapper_of(entry)) {
        wrapper->address.store(nullptr, std::memory_order_release);
        wrapper->stamp.store(0, std::memory_order_relaxed);
        wrapper->handlers = nullptr;
        if (visit) visit(wrapper);
    }
    std::atomic<Entry*>* link = &(*buckets_)[bucket_of(entry.address, *buckets_)];
    while (*link != &entry) link = &link->load()->next;
    link->store(entry.next, std::memory_order_release);

    handles_.set(entry.live, nullptr);
    handles_.set(entry.lingering, nullptr);
    if (entry.keeper != nullptr) handles_.destroy(std::exchange(entry.keeper, nullptr));
    entry.is_owned.store(false, std::memory_order_relaxed);
    free_entries_.push_back(&entry);
    return std::exchange(entry.holder, {});
}

/// An object depends on one that it lies inside. It is also taken to belong to an object that the script owns, since
/// the script can destroy that without the host knowing.
void InstanceTable::depend(vm::Thread& thread, Entry& entry, Wrapper* origin) {
    Entry* owner = entry_of(origin);
    if (owner == nullptr) return;
    const auto start = reinterpret_cast<uintptr_t>(owner->address + owner->type->offset);
    if (reinterpret_cast<uintptr_t>(entry.address.load()) - start >= owner->type->type->size) {
        while (owner != nullptr && !owner->is_owned) owner = owner->owner;
        if (owner == nullptr) return;
    }
    entry.owner = owner;
    entry.next_dependent = std::exchange(owner->first_dependent, &entry);
    if (entry.next_dependent != nullptr) entry.next_dependent->previous_dependent = &entry;
    vm::store_reference(thread, &wrapper_of(entry)->owner, wrapper_of(*owner));
}

void InstanceTable::make_independent(Entry& entry) {
    if (entry.owner == nullptr) return;
    (entry.previous_dependent != nullptr ? entry.previous_dependent->next_dependent : entry.owner->first_dependent) =
        entry.next_dependent;
    if (entry.next_dependent != nullptr) entry.next_dependent->previous_dependent = entry.previous_dependent;
    entry.owner = entry.next_dependent = entry.previous_dependent = nullptr;
}

void InstanceTable::revoke(vm::Thread& thread, const BoundType& type, std::byte* address) {
    Releases releases(thread);
    const std::lock_guard lock(mutex_);
    if (Entry* entry = entry_at(type, address)) releases.add(remove(*entry));
}

void InstanceTable::dispose(vm::Thread& thread, Wrapper* wrapper) {
    Releases releases(thread);
    const std::lock_guard lock(mutex_);
    Entry* entry = entry_of(wrapper);
    if (entry == nullptr || !entry->is_owned) return;
    bool is_in_use = false;
    const Holder holder =
        remove(*entry, [&](Wrapper* removed) { is_in_use = is_in_use || may_be_in_use(thread, removed); });
    if (!is_in_use) return releases.add(holder);
    deferred_[wrapper->stamp = ++last_deferred_] = holder;
}

void InstanceTable::finalize(vm::Thread& thread, Wrapper* wrapper) {
    if (wrapper->address == nullptr && wrapper->stamp == 0) return;
    Releases releases(thread);
    const std::lock_guard lock(mutex_);
    if (Entry* entry = entry_of(wrapper)) {
        if (live_wrapper_of(*entry) != nullptr) return heap_.finalization().register_again(wrapper);
        releases.add(remove(*entry));
    } else if (wrapper->address == nullptr) {
        if (const auto deferred = deferred_.extract(wrapper->stamp)) releases.add(deferred.mapped());
    }
}

bool InstanceTable::give_up(Wrapper* wrapper) {
    const std::lock_guard lock(mutex_);
    Entry* entry = entry_of(wrapper);
    if (entry == nullptr || !entry->is_owned || entry->holder.is_shared) return false;
    remove(*entry);
    return true;
}

bool InstanceTable::share(Wrapper* wrapper, const detail::Ownership& ownership, void* object, void* out) {
    const std::lock_guard lock(mutex_);
    Entry* entry = entry_of(wrapper);
    if (entry == nullptr || !entry->is_owned) return false;
    if (!ownership.receive(&entry->holder, object, out)) throw std::bad_alloc();
    keep_handlers(*entry);
    return true;
}

void InstanceTable::note_handlers(Wrapper* wrapper) {
    const std::lock_guard lock(mutex_);
    if (Entry* entry = entry_of(wrapper)) keep_handlers(*entry);
    if (keepers_until_sweep_-- == 0) free_unshared();
}

/// Handlers must last as long as the host can raise their event. For an object that only the script owns, and those
/// that depend on it, that is while the script can reach it.
void InstanceTable::keep_handlers(Entry& entry) {
    if (entry.keeper != nullptr) handles_.destroy(std::exchange(entry.keeper, nullptr));
    if (Wrapper* wrapper = wrapper_of(entry); wrapper != nullptr && wrapper->handlers != nullptr) {
        const Entry* top = &entry;
        while (top->owner != nullptr) top = top->owner;
        const Holder& holder = top->holder;
        if (!top->is_owned || (holder.is_shared && (holder.is_last == nullptr || !holder.is_last(holder.handle)))) {
            entry.keeper = handles_.create(gc::HandleKind::strong, wrapper);
        } else if (top != &entry) {
            entry.keeper = handles_.create_dependent(wrapper_of(*top), wrapper);
        }
    }
    for (Entry* next = entry.first_dependent; next != nullptr; next = next->next_dependent) keep_handlers(*next);
}

/// Stops keeping the handlers of shared objects that the host has let go of.
void InstanceTable::free_unshared() {
    for (Entry& entry : entries_) {
        if (entry.is_owned && entry.holder.is_shared) keep_handlers(entry);
    }
    keepers_until_sweep_ = entries_.size() / 4 + 16;
}

}  // namespace kiln::api
