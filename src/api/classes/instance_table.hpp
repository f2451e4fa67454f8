#pragma once

#include "api/classes/instances.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "support/bits.hpp"

namespace kiln::api {

/// The claims that a table has given up. Releasing one runs the host's code, so it waits until the table is unlocked.
class Releases {
public:
    explicit Releases(vm::Thread& thread) : thread_(thread) {}
    Releases(const Releases&) = delete;
    ~Releases();

    void add(detail::Holder holder) {
        if (holder.release != nullptr) holders_.push_back(holder);
    }

private:
    vm::Thread& thread_;
    std::vector<detail::Holder> holders_;
};

/// Gives each object of the host one wrapper, and records who owns it. It refers to a wrapper weakly, unless that has
/// event handlers which the host may yet raise. Thread-safe, for threads inside the runtime.
class InstanceTable final : public vm::Part {
public:
    explicit InstanceTable(vm::Runtime& runtime);
    /// Destroys what the script still owns.
    ~InstanceTable() override;

    /// What `add` is told of an object.
    struct Arrival {
        const BoundType& type;  ///< As far as is known.
        std::byte* address;
        detail::Holder holder = {};  ///< The table takes it over, even if it throws.
        bool is_new = false;         ///< So any earlier object at this address is gone.
        bool is_constructed = false;
        Wrapper* origin = nullptr;
    };

    /// The live wrapper of the object, if that is of this class and, if asked, is owned. Takes no lock, and may miss.
    Wrapper* find_quickly(const BoundType& type, std::byte* address, bool is_owned = false) const {
        const Buckets& buckets = *buckets_.load(std::memory_order_acquire);
        const Entry* entry = buckets[bucket_of(address, buckets)].load(std::memory_order_acquire);
        for (unsigned steps = 0; entry != nullptr && steps < 8;
             ++steps, entry = entry->next.load(std::memory_order_acquire)) {
            if (entry->address.load(std::memory_order_relaxed) != address) continue;
            // An entry may be reused meanwhile, so only the wrapper can be trusted.
            Wrapper* wrapper = live_wrapper_of(*entry);
            if (wrapper == nullptr || wrapper->address != address || !wrapper->bound.load()->derives_from(&type))
                continue;
            if (wrapper->stamp != stamp_of(type, address) || (is_owned && !entry->is_owned)) return nullptr;
            return wrapper;
        }
        return nullptr;
    }
    Wrapper* find(const BoundType& type, std::byte* address);
    bool is_empty();

    /// Returns the object's wrapper if it has one, and otherwise makes `blank` its wrapper. `managed` is the C# type of
    /// the arrival's class.
    Wrapper* add(vm::Thread& thread, const Arrival& arrival, Wrapper* blank, vm::Type* managed);

    // Each of these four also revokes the objects that depend on the one that is removed.
    void revoke(vm::Thread& thread, const BoundType& type, std::byte* address);
    /// Does nothing to a borrowed object.
    void dispose(vm::Thread& thread, Wrapper* wrapper);
    void finalize(vm::Thread& thread, Wrapper* wrapper);
    /// Hands an object over to the host. False unless the script is its only owner.
    bool give_up(Wrapper* wrapper);

    /// Makes `out` a shared pointer to `object`. False if the script has only borrowed it.
    bool share(Wrapper* wrapper, const detail::Ownership& ownership, void* object, void* out);

    void note_handlers(Wrapper* wrapper);

private:
    /// Entries and their two weak handles are reused and never freed, so that `find_quickly` can read any of them.
    struct Entry {
        std::atomic<Entry*> next{nullptr};
        std::atomic<std::byte*> address{nullptr};
        gc::Handle live = nullptr;       ///< Cleared when the wrapper becomes unreachable.
        gc::Handle lingering = nullptr;  ///< Cleared only after its finalizer has run.
        std::atomic<bool> is_owned{false};

        bool is_constructed = false;  ///< By C#, whose code may rely on the wrapper's exact type.
        const BoundType* type = nullptr;
        detail::Holder holder;
        gc::Handle keeper = nullptr;  ///< Keeps the handlers alive.

        // The objects that depend on this one are a doubly linked list.
        Entry* owner = nullptr;
        Entry* first_dependent = nullptr;
        Entry* next_dependent = nullptr;
        Entry* previous_dependent = nullptr;
    };
    using Buckets = std::vector<std::atomic<Entry*>>;

    static size_t bucket_of(const std::byte* address, const Buckets& buckets) {
        return (reinterpret_cast<uintptr_t>(address) * 0x9E3779B97F4A7C15 >> 32) & (buckets.size() - 1);
    }
    static uintptr_t stamp_of(const BoundType& type, const std::byte* address) {
        return type.root->starts_with_vtable ? load_unaligned<uintptr_t>(address) : 0;
    }

    Wrapper* live_wrapper_of(const Entry& entry) const { return static_cast<Wrapper*>(handles_.get(entry.live)); }
    Wrapper* wrapper_of(const Entry& entry) const { return static_cast<Wrapper*>(handles_.get(entry.lingering)); }

    Entry* entry_at(const BoundType& type, std::byte* address) const;
    Entry* entry_of(Wrapper* wrapper) const;
    bool is_same_object(const Entry& entry, const Arrival& arrival) const;
    Wrapper* update(Entry& entry, const Arrival& arrival, vm::Type* managed, Releases& releases);
    Entry& insert(const Arrival& arrival, Wrapper* wrapper);
    void link(Entry& entry, Buckets& buckets);
    /// Returns its claim. `visit` sees the wrapper of each entry that is removed.
    detail::Holder remove(Entry& entry, const std::function<void(Wrapper*)>& visit = {});
    void revive(Entry& entry);
    void depend(vm::Thread& thread, Entry& entry, Wrapper* origin);
    void make_independent(Entry& entry);
    void keep_handlers(Entry& entry);
    void free_unshared();

    gc::Heap& heap_;
    gc::HandleTable& handles_ = heap_.handles();
    std::atomic<Buckets*> buckets_;

    std::mutex mutex_;
    std::deque<Buckets> all_buckets_;  ///< Outgrown ones may still have readers.
    std::deque<Entry> entries_;
    std::vector<Entry*> free_entries_;
    /// The claims of wrappers that were disposed of while in use, by their `stamp`.
    std::map<uintptr_t, detail::Holder> deferred_;
    uintptr_t last_deferred_ = 0;
    size_t keepers_until_sweep_ = 0;
};

}  // namespace kiln::api
