#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "support/sanitizers.hpp"
#include "types/intern_table.hpp"
#include "types/signature.hpp"
#include "types/upper_slots.hpp"

namespace kiln::types {

class Field;
class Method;
class Owners;

/// Keeps an owner alive from C++. It may be copied and destroyed on any thread, even after the runtime.
using OwnerHold = std::shared_ptr<const void>;

/// Memory with a lifetime. Every assembly, type, member and signature has one owner, which also holds what the layers
/// above attach to it. See docs/internals/unloading.md. Thread-safe.
class Owner final : private Arena::Listener {
public:
    enum class Kind : uint8_t {
        runtime,  ///< the one permanent owner
        load_context,
        dynamic_assembly,
        dynamic_method,
        joint,  ///< of what is made from the parts of several others; it lives for as long as they all do
    };

    Owner(Owners& all, Kind kind, MemoryAccount* account);
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner();

    Kind kind() const { return kind_; }
    bool is_collectible() const { return kind_ != Kind::runtime; }
    /// The owners whose death ends this one: none if it is permanent, several if it is joint, and otherwise itself.
    std::span<Owner* const> parts() const { return parts_; }

    /// True only during the pause that frees it.
    bool is_dead() const { return is_dead_; }

    /// Zeroed.
    void* allocate(size_t size, size_t alignment = alignof(void*));
    template <class T>
    std::span<T> copy(std::span<const T> items) {
        T* stored = static_cast<T*>(allocate(items.size_bytes(), alignof(T[1])));
        std::uninitialized_copy(items.begin(), items.end(), stored);
        return {stored, items.size()};
    }
    template <class T>
    T* keep(const T& item) {
        return copy(std::span<const T>(&item, 1)).data();
    }
    /// Calls `use(Arena&)` under the loader's lock, so `use` must not call the loader.
    template <class Use>
    auto with_arena(const Use& use) {
        std::lock_guard lock(mutex_);
        return use(arena_);
    }

    /// Whether `other` is certain to live as long as this does.
    bool keeps(const Owner& other) const;
    /// Makes this keep `other` alive. False if it cannot, being permanent. Not for a joint owner. May be a safepoint.
    bool depend_on(Owner& other);
    /// The parts of this owner, and all that they keep alive.
    std::vector<Owner*> kept() const;
    /// Empty if the owner is permanent.
    OwnerHold hold();
    /// Registers an action that makes a table forget this owner's addresses. It runs while the world is stopped, before
    /// any memory is freed, and must not throw. It never runs for the permanent owner, or as the runtime ends.
    void on_free(std::function<void()> action);

    OwnerSlots& upper() { return upper_; }

    // For this layer only.

    /// Finds the item that `matches`, or adds the one that `make(Arena&)` allocates under the lock.
    template <class T, class Matches, class Make>
    T* intern(InternTable<T>& table, uint64_t hash, const Matches& matches, const Make& make) {
        if (T* found = table.find(hash, matches)) return found;
        std::lock_guard lock(mutex_);
        if (T* found = table.find(hash, matches)) return found;
        T* made = make_unchecked([&] { return make(arena_); });
        table.insert(arena_, hash, made);
        return made;
    }

    InternTable<Type> types;
    InternTable<Method> methods;
    InternTable<Field> fields;
    InternTable<const Signature> signatures;

private:
    friend class Owners;
    friend Owner& joint_owner(Owner& a, Owner& b);

    void chunk_added(const void* start, size_t size) override;

    Owners& all_;
    std::mutex& mutex_;  ///< The loader's. Guards what follows `parts_`.
    const Kind kind_;
    std::vector<Owner*> parts_;  ///< by address
    bool is_dead_ = false;
    Arena arena_;
    std::vector<Owner*> dependencies_;
    std::vector<uintptr_t> ranges_;  ///< its keys in `Owners::ranges_`
    std::vector<std::function<void()>> on_free_;
    OwnerHold hold_;
    OwnerSlots upper_{};
};

/// The slow path of `join`.
Owner& joint_owner(Owner& a, Owner& b);

/// The owner of something that is made from a part of `a` and a part of `b`.
inline Owner& join(Owner& a, Owner& b) {
    if (&a == &b || !b.is_collectible()) return a;
    return a.is_collectible() ? joint_owner(a, b) : b;
}

}  // namespace kiln::types
