#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace kiln {

/// The members of the public `MemoryUse`.
enum class MemoryKind : uint8_t { heap, handles, types, code, stacks, native };

/// Counts the memory of one runtime. It only counts: the limit is enforced where a refusal does no harm, which is in
/// the heap and in vm/memory_limit.hpp. Thread-safe.
class MemoryAccount {
public:
    /// 0 for no limit.
    explicit MemoryAccount(size_t limit) : limit_(limit != 0 ? limit : SIZE_MAX) {}

    bool has_limit() const { return limit_ != SIZE_MAX; }
    size_t limit() const { return limit_; }
    size_t used(MemoryKind kind) const { return used_[static_cast<size_t>(kind)].load(std::memory_order_relaxed); }

    size_t total() const {
        size_t sum = 0;
        for (const auto& part : used_) sum += part.load(std::memory_order_relaxed);
        return sum;
    }

    /// The most that one kind may use, given what the others do.
    size_t limit_of(MemoryKind kind) const {
        size_t others = 0;
        for (size_t i = 0; i < kind_count; ++i) others += MemoryKind(i) != kind ? used(MemoryKind(i)) : 0;
        return others < limit_ ? limit_ - others : 0;
    }

    bool has_room_for(size_t bytes) const { return !has_limit() || (bytes <= limit_ && total() <= limit_ - bytes); }

private:
    friend class MemoryCharge;
    static constexpr size_t kind_count = static_cast<size_t>(MemoryKind::native) + 1;

    const size_t limit_;
    std::atomic<size_t> used_[kind_count]{};
};

/// Keeps some bytes on an account until it is destroyed. Make one a member of whatever owns the memory. Not
/// synchronised.
class MemoryCharge {
public:
    /// Counts nothing.
    MemoryCharge() = default;
    /// `account` may be null, and otherwise must outlive the charge.
    MemoryCharge(MemoryAccount* account, MemoryKind kind, size_t bytes = 0)
        : counter_(account != nullptr ? &account->used_[static_cast<size_t>(kind)] : nullptr) {
        set(bytes);
    }
    MemoryCharge(const MemoryCharge&) = delete;
    MemoryCharge& operator=(const MemoryCharge&) = delete;
    ~MemoryCharge() { set(0); }

    size_t bytes() const { return bytes_; }

    void set(size_t bytes) {
        if (counter_ != nullptr && bytes != bytes_) counter_->fetch_add(bytes - bytes_, std::memory_order_relaxed);
        bytes_ = bytes;
    }
    void add(size_t bytes) { set(bytes_ + bytes); }
    void remove(size_t bytes) { set(bytes_ - bytes); }

private:
    std::atomic<size_t>* counter_ = nullptr;
    size_t bytes_ = 0;
};

}  // namespace kiln
