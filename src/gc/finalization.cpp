#include "gc/finalization.hpp"

#include <atomic>
#include <utility>

#include "gc/embedder.hpp"
#include "gc/space.hpp"
#include "gc/tracer.hpp"
#include "gc/try_allocating.hpp"

namespace kiln::gc {
namespace {

bool has_finalizer(const void* object) { return shape_of(object).finalizer != ObjectShape::Finalizer::none; }

std::pair<std::atomic_ref<uint8_t>, uint8_t> suppression_flag(const Space& space, const void* object) {
    size_t index = space.offset_of(object) / 16;
    return {std::atomic_ref(space.object_flags()[index / 8]), static_cast<uint8_t>(1U << index % 8)};
}

}  // namespace

bool FinalizationQueue::is_suppressed(const void* object) const {
    auto [flags, bit] = suppression_flag(space_, object);
    return (flags.load(std::memory_order_relaxed) & bit) != 0;
}

bool FinalizationQueue::exchange_suppressed(const void* object, bool suppressed) {
    if (is_suppressed(object) == suppressed) return suppressed;
    auto [flags, bit] = suppression_flag(space_, object);
    return ((suppressed ? flags.fetch_or(bit) : flags.fetch_and(static_cast<uint8_t>(~bit))) & bit) != 0;
}

void FinalizationQueue::add(void* object) {
    exchange_suppressed(object, false);  // an earlier object at this address may have left the flag set
    std::lock_guard lock(mutex_);
    registered_.push_back(object);
}

void FinalizationQueue::suppress(void* object) {
    if (has_finalizer(object)) exchange_suppressed(object, true);
}

void FinalizationQueue::register_again(void* object) {
    if (has_finalizer(object) && !exchange_suppressed(object, false)) add(object);
}

void* FinalizationQueue::take_ready() {
    std::lock_guard lock(mutex_);
    for (auto* queue : {&ready_, &ready_critical_}) {
        while (!queue->empty()) {
            void* object = queue->back();
            queue->pop_back();
            if (!exchange_suppressed(object, false)) return object;
        }
    }
    return nullptr;
}

size_t FinalizationQueue::ready_count() {
    std::lock_guard lock(mutex_);
    return ready_.size() + ready_critical_.size();
}

std::vector<void*> FinalizationQueue::pending() {
    std::lock_guard lock(mutex_);
    std::vector<void*> objects;
    for (const auto* queue : {&registered_, &ready_, &ready_critical_}) {
        for (void* object : *queue) {
            if (!is_suppressed(object)) objects.push_back(object);
        }
    }
    return objects;
}

void FinalizationQueue::visit_ready(Tracer& tracer) {
    std::lock_guard lock(mutex_);
    for (void*& object : ready_) tracer.visit(&object);
    for (void*& object : ready_critical_) tracer.visit(&object);
}

void FinalizationQueue::visit_young(Tracer& tracer) {
    std::lock_guard lock(mutex_);
    for (; old_count_ < registered_.size(); ++old_count_) tracer.visit(&registered_[old_count_]);
}

size_t FinalizationQueue::queue_dead(Tracer& tracer, Embedder& embedder, bool all) {
    std::lock_guard lock(mutex_);
    const size_t first = all ? 0 : old_count_, ready = ready_.size(), ready_critical = ready_critical_.size();
    size_t kept = first;
    bool keeps_dead = false;
    for (size_t i = first; i < registered_.size(); ++i) {
        void* object = registered_[i];
        if (void* survivor = tracer.survivor(object)) {
            object = survivor;
        } else {
            if (embedder.finalize_eagerly(object) || exchange_suppressed(object, false)) continue;
            bool critical = shape_of(object).finalizer == ObjectShape::Finalizer::critical;
            if (try_allocating([&] { (critical ? ready_critical_ : ready_).push_back(object); })) continue;
            keeps_dead = true;
        }
        registered_[kept++] = object;
    }
    registered_.resize(kept);
    old_count_ = kept;
    // Only now, because an object may be registered twice.
    for (size_t i = first; keeps_dead && i < kept; ++i) tracer.visit(&registered_[i]);
    for (size_t i = ready; i < ready_.size(); ++i) tracer.visit(&ready_[i]);
    for (size_t i = ready_critical; i < ready_critical_.size(); ++i) tracer.visit(&ready_critical_[i]);
    return ready_.size() - ready + ready_critical_.size() - ready_critical;
}

}  // namespace kiln::gc
