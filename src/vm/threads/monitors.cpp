#include "vm/threads/monitors.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "vm/threads/safepoints.hpp"

namespace kiln::vm {
namespace {

constexpr size_t smallest_table = 16;

/// Keeps the table in the processor's cache when a program locks many objects between collections.
constexpr size_t most_idle_monitors = 6000;

/// Most locks are held briefly, so a thread spins for this many rounds, with growing back-off, before it sleeps.
constexpr unsigned spin_rounds = 7;

size_t table_size_for(size_t count) { return std::bit_ceil(2 * count + smallest_table); }

}  // namespace

/// Pins a monitor in the table. The mutex must be held when this is constructed and when it is destroyed.
class Monitors::Use {
public:
    explicit Use(Monitor& monitor) : monitor_(monitor) { ++monitor_.users; }
    Use(const Use&) = delete;
    ~Use() { --monitor_.users; }

private:
    Monitor& monitor_;
};

void Monitors::Table::insert(Monitor& monitor) {
    size_t index = home_of(monitor.object);
    while (slots[index].load(std::memory_order_relaxed) != nullptr) index = (index + 1) & mask;
    slots[index].store(&monitor, std::memory_order_release);
}

Monitors::Monitors(MemoryAccount& memory) : charge_(&memory, MemoryKind::handles) {
    rebuild_table(0);
    forget_recent();
}

Monitors::~Monitors() = default;

void Monitors::forget_recent() {
    for (Recent& recent : recent_) recent.monitor.store(&no_monitor_, std::memory_order_relaxed);
}

void Monitors::rebuild_table(size_t expected_count) {
    Table& table = *tables_.emplace_back(std::make_unique<Table>(table_size_for(expected_count)));
    for (Monitor* monitor : active_) table.insert(*monitor);
    table_.store(&table, std::memory_order_release);
}

/// Reuses the current table, unless that is too large and a smaller one can be had. The world must be stopped.
void Monitors::refill_table(size_t expected_count) noexcept {
    Table& table = *tables_.back();
    try {
        if (table.mask >= 2 * table_size_for(expected_count)) rebuild_table(expected_count);
    } catch (const std::bad_alloc&) {
    }
    if (&table == tables_.back().get()) {
        for (size_t i = 0; i <= table.mask; ++i) table.slots[i].store(nullptr, std::memory_order_relaxed);
        for (Monitor* monitor : active_) table.insert(*monitor);
    }
    tables_.erase(tables_.begin(), tables_.end() - 1);
}

Monitors::Monitor& Monitors::add(Thread& thread, Object* object) {
    std::unique_lock lock(mutex_);
    if (active_.size() > 2 * kept_count_ + most_idle_monitors) {
        lock.unlock();
        prune_without_collecting(thread);
        lock.lock();
    }
    if (Monitor* found = find(object)) return *found;
    if (2 * active_.size() > tables_.back()->mask) rebuild_table(active_.size());
    if (spare_.empty()) {
        spare_.reserve(std::bit_ceil(storage_.size() + 1));  // so that `prune` need not allocate
        spare_.push_back(&storage_.emplace_back());
        charge_.add(sizeof(Monitor) + 8 * sizeof(Monitor*));  // with its places in the lists and the tables
    }
    Monitor& monitor = *active_.emplace_back(spare_.back());
    spare_.pop_back();
    monitor.object = object;
    tables_.back()->insert(monitor);
    return monitor;
}

void Monitors::prune_without_collecting(Thread& thread) {
    struct : gc::Liveness {
        bool survives(const void*) const override { return true; }
    } everything;
    Safepoints& world = thread.runtime.safepoints();
    if (!world.stop_world()) return;
    prune(everything);
    world.resume_world();
}

bool Monitors::enter_slowly(Thread& thread, Monitor& monitor, int32_t milliseconds) {
    for (unsigned round = 0; round < spin_rounds; ++round) {
        uint32_t state = monitor.state.load(std::memory_order_relaxed);
        if (state == 0 && monitor.state.compare_exchange_strong(state, owned_by(thread))) return true;
        if (milliseconds == 0) return false;
        for (unsigned i = 0; i < 2U << round; ++i) pause_processor();
    }
    contention_count_.fetch_add(1, std::memory_order_relaxed);
    std::unique_lock lock(mutex_);
    Use use(monitor);
    return acquire(thread, monitor, lock, deadline_after(milliseconds), Wait::lock);
}

bool Monitors::acquire(Thread& thread, Monitor& monitor, std::unique_lock<std::mutex>& lock, Deadline deadline,
                       Wait kind) {
    for (;;) {
        uint32_t state = monitor.state.load();
        uint32_t wanted =
            state != 0 ? state | contended : owned_by(thread) | (monitor.entering.empty() ? 0 : contended);
        if (!monitor.state.compare_exchange_weak(state, wanted)) continue;
        if (state == 0) return true;
        const bool woken = kind == Wait::lock ? monitor.entering.wait_in_context(thread, lock, deadline, kind)
                                              : monitor.entering.wait(thread, lock, deadline, kind);
        if (!woken) return false;
    }
}

void Monitors::wake_next(Monitor& monitor) {
    std::lock_guard lock(mutex_);
    monitor.entering.notify_one();
}

bool Monitors::wait(Thread& thread, Object* object, int32_t milliseconds) {
    Monitor& monitor = *find(object);
    std::unique_lock lock(mutex_);
    Use use(monitor);
    uint32_t recursion = std::exchange(monitor.recursion, 0);
    if ((monitor.state.exchange(0) & contended) != 0) monitor.entering.notify_one();
    auto reacquire = [&] {
        acquire(thread, monitor, lock, no_deadline, Wait::plain);
        monitor.recursion = recursion;
    };
    bool pulsed = false;
    try {
        pulsed = monitor.waiting.wait_in_context(thread, lock, deadline_after(milliseconds), Wait::alertable);
    } catch (...) {
        reacquire();
        throw;
    }
    reacquire();
    return pulsed;
}

void Monitors::pulse(Object* object, bool all) {
    WaitQueue& waiting = find(object)->waiting;
    std::lock_guard lock(mutex_);
    all ? waiting.notify_all() : waiting.notify_one();
}

void Monitors::release_all(Thread& thread) {
    std::lock_guard lock(mutex_);
    for (Monitor* monitor : active_) {
        if (!holds(thread, *monitor)) continue;
        monitor->recursion = 0;
        if ((monitor->state.exchange(0) & contended) != 0) monitor->entering.notify_one();
    }
}

void Monitors::prune(const gc::Liveness& liveness) noexcept {
    std::lock_guard lock(mutex_);
    size_t count = active_.size();
    if (count == 0) return;
    forget_recent();
    std::erase_if(active_, [&](Monitor* monitor) {
        bool held = monitor->state.load(std::memory_order_relaxed) != 0;
        if (held || monitor->users != 0) {
            const bool survives = monitor->object != nullptr && liveness.survives(monitor->object);
            monitor->object = survives ? static_cast<Object*>(liveness.new_address(monitor->object)) : nullptr;
            if (survives || monitor->users != 0) return false;
        }
        monitor->state.store(0, std::memory_order_relaxed);
        monitor->recursion = 0;
        spare_.push_back(monitor);
        return true;
    });
    kept_count_ = active_.size();
    usual_count_ = std::max(count, usual_count_ / 2);
    refill_table(usual_count_);
}

}  // namespace kiln::vm
