#pragma once

#include <map>

#include "types/owner.hpp"

namespace kiln::types {

/// The hook through which vm tells the collector that one owner keeps another alive.
class DependencyListener {
public:
    /// Neither is permanent or joint. No lock is held.
    virtual void dependency_added(Owner& from, Owner& to) = 0;

protected:
    ~DependencyListener() = default;
};

/// The owners that died in one collection. Their memory lasts as long as `owners` holds them.
struct DeadOwners {
    bool contains(const void* address) const;

    std::vector<std::unique_ptr<Owner>> owners;
    std::vector<std::pair<uintptr_t, uintptr_t>> ranges;  ///< starts and ends, in order
};

/// All the owners of one loader, and the addresses that the collectible ones occupy. Thread-safe.
class Owners {
public:
    /// `mutex` is the loader's.
    Owners(std::mutex& mutex, MemoryAccount* account);

    Owner& permanent() { return permanent_; }
    /// A new collectible owner, of any kind but `joint`.
    Owner& add(Owner::Kind kind);
    void set_listener(DependencyListener* listener) { listener_ = listener; }

    bool has_collectible() const { return bytes() != 0; }
    /// The size of all the ranges of collectible owners.
    size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
    /// Declares that memory outside its arena, such as an image, is freed with `owner`.
    void add_range(Owner& owner, const void* start, size_t size);
    /// Calls `visit` for each collectible owner, under the lock.
    void for_each(const std::function<void(Owner&)>& visit);
    /// The collectible owner whose memory holds `address`; else the permanent one.
    Owner& at(const void* address);

    // For the collector's embedder, while the world is stopped.

    /// Appends the owners that are held, and those that any of `words` points into.
    void find_held(std::vector<Owner*>& found);
    void find_pointed_to(std::span<const uintptr_t> words, std::vector<Owner*>& found);
    /// Removes the owners that have a part for which `has_died` holds, and runs their `on_free` actions. `has_died`
    /// runs under the lock.
    DeadOwners remove_dead(const std::function<bool(Owner&)>& has_died);

private:
    friend class Owner;
    friend Owner& joint_owner(Owner& a, Owner& b);

    struct Range {
        size_t size;
        Owner* owner;
    };

    // The caller of these holds the lock.
    Owner& add_locked(Owner::Kind kind, std::vector<Owner*> parts);
    void add_range_locked(Owner& owner, const void* start, size_t size);
    Owner* find_locked(uintptr_t address) const;

    std::mutex& mutex_;  ///< Guards what follows `bytes_`.
    MemoryAccount* account_;
    DependencyListener* listener_ = nullptr;
    std::atomic<size_t> bytes_{0};
    Owner permanent_;
    std::vector<std::unique_ptr<Owner>> collectible_;
    std::map<std::vector<Owner*>, Owner*> joint_;
    std::map<uintptr_t, Range> ranges_;
};

}  // namespace kiln::types
