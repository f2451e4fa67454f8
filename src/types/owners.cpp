#include "types/owners.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kiln::types {

Owner::Owner(Owners& all, Kind kind, MemoryAccount* account)
    : all_(all),
      mutex_(all.mutex_),
      kind_(kind),
      arena_(account, MemoryKind::types, kind != Kind::runtime ? static_cast<Listener*>(this) : nullptr) {}

Owner::~Owner() = default;

void Owner::chunk_added(const void* start, size_t size) { all_.add_range_locked(*this, start, size); }

void* Owner::allocate(size_t size, size_t alignment) {
    std::lock_guard lock(mutex_);
    return arena_.allocate_zeroed(size, alignment);
}

std::vector<Owner*> Owner::kept() const {
    std::lock_guard lock(mutex_);
    std::vector<Owner*> reached = parts_;
    for (size_t i = 0; i < reached.size(); ++i) {
        for (Owner* next : reached[i]->dependencies_) {
            if (std::ranges::count(reached, next) == 0) reached.push_back(next);
        }
    }
    return reached;
}

bool Owner::keeps(const Owner& other) const {
    if (&other == this || !other.is_collectible()) return true;
    if (!is_collectible()) return false;
    const std::vector<Owner*> all = kept();
    return std::ranges::all_of(other.parts_, [&](Owner* part) { return std::ranges::count(all, part) != 0; });
}

bool Owner::depend_on(Owner& other) {
    if (keeps(other)) return true;
    if (!is_collectible()) return false;
    KILN_CHECK(kind_ != Kind::joint);
    for (Owner* part : other.parts_) {
        if (keeps(*part)) continue;
        // The collector learns first, so that `keeps` never promises too much.
        if (all_.listener_ != nullptr) all_.listener_->dependency_added(*this, *part);
        std::lock_guard lock(mutex_);
        dependencies_.push_back(part);
    }
    return true;
}

OwnerHold Owner::hold() {
    if (!is_collectible()) return nullptr;
    std::lock_guard lock(mutex_);
    if (hold_ == nullptr) hold_ = std::make_shared<char>();
    return hold_;
}

void Owner::on_free(std::function<void()> action) {
    if (!is_collectible()) return;
    std::lock_guard lock(mutex_);
    on_free_.push_back(std::move(action));
}

Owner& joint_owner(Owner& a, Owner& b) {
    std::vector<Owner*> parts;
    std::ranges::set_union(a.parts_, b.parts_, std::back_inserter(parts));
    Owners& all = a.all_;
    std::lock_guard lock(all.mutex_);
    if (const auto found = all.joint_.find(parts); found != all.joint_.end()) return *found->second;
    Owner& made = all.add_locked(Owner::Kind::joint, parts);
    all.joint_.emplace(std::move(parts), &made);
    return made;
}

Owners::Owners(std::mutex& mutex, MemoryAccount* account)
    : mutex_(mutex), account_(account), permanent_(*this, Owner::Kind::runtime, account) {}

Owner& Owners::add(Owner::Kind kind) {
    std::lock_guard lock(mutex_);
    return add_locked(kind, {});
}

Owner& Owners::add_locked(Owner::Kind kind, std::vector<Owner*> parts) {
    auto made = std::make_unique<Owner>(*this, kind, account_);
    made->parts_ = parts.empty() ? std::vector{made.get()} : std::move(parts);
    Owner& owner = *collectible_.emplace_back(std::move(made));
    add_range_locked(owner, &owner, sizeof(Owner));
    return owner;
}

void Owners::add_range(Owner& owner, const void* start, size_t size) {
    if (!owner.is_collectible() || size == 0) return;
    std::lock_guard lock(mutex_);
    add_range_locked(owner, start, size);
}

void Owners::add_range_locked(Owner& owner, const void* start, size_t size) {
    owner.ranges_.push_back(reinterpret_cast<uintptr_t>(start));
    if (ranges_.try_emplace(reinterpret_cast<uintptr_t>(start), Range{size, &owner}).second) bytes_ += size;
}

Owner* Owners::find_locked(uintptr_t address) const {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return nullptr;
    const auto& [start, range] = *std::prev(after);
    return address - start < range.size ? range.owner : nullptr;
}

Owner& Owners::at(const void* address) {
    if (!has_collectible()) return permanent_;
    std::lock_guard lock(mutex_);
    Owner* found = find_locked(reinterpret_cast<uintptr_t>(address));
    return found != nullptr ? *found : permanent_;
}

void Owners::for_each(const std::function<void(Owner&)>& visit) {
    std::lock_guard lock(mutex_);
    for (const auto& owner : collectible_) visit(*owner);
}

void Owners::find_held(std::vector<Owner*>& found) {
    std::lock_guard lock(mutex_);
    for (const auto& owner : collectible_) {
        if (owner->hold_.use_count() > 1) found.push_back(owner.get());
    }
}

// Not sanitized, because the words are a stack's.
[[gnu::no_sanitize("address", "thread")]] void Owners::find_pointed_to(std::span<const uintptr_t> words,
                                                                       std::vector<Owner*>& found) {
    std::lock_guard lock(mutex_);
    if (ranges_.empty()) return;
    const uintptr_t lowest = ranges_.begin()->first;
    const uintptr_t extent = ranges_.rbegin()->first + ranges_.rbegin()->second.size - lowest;
    for (const uintptr_t word : words) {
        Owner* owner = word - lowest < extent ? find_locked(word) : nullptr;
        if (owner != nullptr && (found.empty() || found.back() != owner)) found.push_back(owner);
    }
}

DeadOwners Owners::remove_dead(const std::function<bool(Owner&)>& has_died) {
    DeadOwners dead;
    {
        std::lock_guard lock(mutex_);
        size_t owner_count = 0, range_count = 0;
        // A joint owner comes after its parts.
        for (const auto& owner : collectible_) {
            const bool is_joint = owner->kind_ == Owner::Kind::joint;
            owner->is_dead_ = is_joint ? std::ranges::any_of(owner->parts_, &Owner::is_dead_) : has_died(*owner);
            owner_count += owner->is_dead_ ? 1 : 0;
            range_count += owner->is_dead_ ? owner->ranges_.size() : 0;
        }
        dead.owners.reserve(owner_count);
        dead.ranges.reserve(range_count);
        for (auto& owner : collectible_) {
            if (!owner->is_dead_) continue;
            if (owner->kind_ == Owner::Kind::joint) joint_.erase(owner->parts_);
            for (const uintptr_t start : owner->ranges_) {
                const auto range = ranges_.extract(start);
                if (range.empty()) continue;
                bytes_ -= range.mapped().size;
                dead.ranges.emplace_back(start, start + range.mapped().size);
            }
            dead.owners.push_back(std::move(owner));
        }
        std::erase(collectible_, nullptr);
    }
    std::ranges::sort(dead.ranges);
    for (const auto& owner : dead.owners) {
        for (const auto& action : owner->on_free_) action();
    }
    return dead;
}

bool DeadOwners::contains(const void* address) const {
    const auto word = reinterpret_cast<uintptr_t>(address);
    const auto after = std::ranges::upper_bound(ranges, std::pair(word, UINTPTR_MAX));
    return after != ranges.begin() && word < std::prev(after)->second;
}

}  // namespace kiln::types
