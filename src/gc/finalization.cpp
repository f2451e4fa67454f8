#include "gc/finalization.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "gc/conservative_roots.hpp"
#include "gc/embedder.hpp"
#include "gc/space.hpp"
#include "gc/tracer.hpp"
#include "gc/try_allocating.hpp"

namespace kiln::gc {
namespace {

constexpr size_t entries_at_once = 512;

/// Dealing with a dead object takes about as long as tracing this many bytes.
constexpr size_t bytes_per_dead_object = 48;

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
    if (count_ == registered_.size()) registered_.emplace_back();
    registered_[count_++] = object;
}

void FinalizationQueue::suppress(void* object) {
    if (has_finalizer(object)) exchange_suppressed(object, true);
}

void FinalizationQueue::register_again(void* object) {
    if (has_finalizer(object) && !exchange_suppressed(object, false)) add(object);
}

void* FinalizationQueue::take_ready() {
    std::lock_guard lock(mutex_);
    for (Ready* queue : {&ready_, &ready_critical_}) {
        while (queue->objects.size() > queue->held) {
            void* object = queue->objects.back();
            queue->objects.pop_back();
            if (!exchange_suppressed(object, false)) return object;
        }
    }
    return nullptr;
}

size_t FinalizationQueue::ready_count() {
    std::lock_guard lock(mutex_);
    return ready_.objects.size() - ready_.held + ready_critical_.objects.size() - ready_critical_.held;
}

std::vector<void*> FinalizationQueue::pending() {
    std::lock_guard lock(mutex_);
    std::vector<void*> objects;
    auto add_if_pending = [&](void* object) {
        if (object != nullptr && !is_suppressed(object)) objects.push_back(object);
    };
    std::for_each_n(registered_.begin(), count_, add_if_pending);
    for (Ready* queue : {&ready_, &ready_critical_}) std::ranges::for_each(queue->objects, add_if_pending);
    return objects;
}

void FinalizationQueue::visit_ready(Tracer& tracer) {
    std::lock_guard lock(mutex_);
    for (void*& object : ready_.objects) tracer.visit(&object);
    for (void*& object : ready_critical_.objects) tracer.visit(&object);
}

void FinalizationQueue::visit_ready(Tracer& tracer, std::span<const Place> places) {
    std::lock_guard lock(mutex_);
    for (Place place : places) {
        if (place.list == List::registered) continue;
        if (auto& objects = ready(place.list).objects; place.index < objects.size())
            tracer.visit(&objects[place.index]);
    }
}

void FinalizationQueue::visit_young(Tracer& tracer) {
    std::lock_guard lock(mutex_);
    for (; old_count_ < count_; ++old_count_) tracer.visit(&registered_[old_count_]);
}

/// For a dead object. False if it must stay registered, because the process is out of memory.
bool FinalizationQueue::dispose_of(void* object, Embedder& embedder, bool holds) {
    if (embedder.finalize_eagerly(object) || exchange_suppressed(object, false)) return true;
    Ready& queue = shape_of(object).finalizer == ObjectShape::Finalizer::critical ? ready_critical_ : ready_;
    return try_allocating([&] {
        holds ? queue.objects.push_front(object) : queue.objects.push_back(object);
        queue.held += holds ? 1 : 0;
    });
}

size_t FinalizationQueue::queue_dead(Tracer& tracer, Embedder& embedder, std::span<const Place> evacuated) {
    std::lock_guard lock(mutex_);
    const size_t normal = ready_.objects.size(), critical = ready_critical_.objects.size();
    auto stays = [&](void* object) {
        return tracer.survivor(object) != nullptr || !dispose_of(object, embedder, false);
    };
    for (Place place : evacuated) {
        if (place.list != List::registered) continue;
        if (void*& object = registered_[place.index]; object != nullptr && !stays(object)) object = nullptr;
    }
    const auto first = registered_.begin() + static_cast<ptrdiff_t>(old_count_);
    const auto end = std::remove_if(first, first + static_cast<ptrdiff_t>(count_ - old_count_),
                                    [&](void* object) { return !stays(object); });
    count_ = old_count_ = end - registered_.begin();

    // Only now, because an object may be registered twice. This also tells a marking of an old object that was added.
    for (Place place : evacuated) {
        if (place.list == List::registered) tracer.visit(&registered_[place.index]);
    }
    std::for_each(first, end, [&](void*& object) { tracer.visit(&object); });
    for (size_t i = normal; i < ready_.objects.size(); ++i) tracer.visit(&ready_.objects[i]);
    for (size_t i = critical; i < ready_critical_.objects.size(); ++i) tracer.visit(&ready_critical_.objects[i]);
    return ready_.objects.size() - normal + ready_critical_.objects.size() - critical;
}

size_t FinalizationQueue::bytes() {
    std::lock_guard lock(mutex_);
    return count_ * sizeof(void*);
}

size_t FinalizationQueue::visit_some(List list, size_t& position, const std::function<void(void**, size_t)>& visit) {
    std::lock_guard lock(mutex_);
    std::deque<void*>& objects = list == List::registered ? registered_ : ready(list).objects;
    const size_t size = list == List::registered ? old_count_ : objects.size();
    const size_t count = std::min(size - std::min(size, position), entries_at_once);
    for (const size_t end = position + count; position < end; ++position) {
        if (void*& object = objects[position]; object != nullptr) visit(&object, position);
    }
    return count * sizeof(void*);
}

void FinalizationQueue::begin_search() {
    std::lock_guard lock(mutex_);
    search_ = {.first_new = count_};
}

size_t FinalizationQueue::search_some(Tracer& marking, Embedder& embedder, const ConservativeRoots& stacks) {
    std::lock_guard lock(mutex_);
    size_t bytes = 0;
    for (const size_t end = std::min(count_, search_.next + entries_at_once); search_.next < end; ++search_.next) {
        void* object = std::exchange(registered_[search_.next], nullptr);
        bytes += sizeof(void*);
        if (object == nullptr) continue;
        if (search_.next < search_.first_new && marking.survivor(object) == nullptr) {
            bytes += bytes_per_dead_object;
            // The host may have brought it back, and a thread be in the middle of using it.
            if (!stacks.holds(object) && dispose_of(object, embedder, true)) continue;
            marking.visit(&object);
        }
        registered_[search_.kept++] = object;
    }
    if (search_.next == count_) {
        old_count_ -= count_ - search_.kept;
        count_ = search_.next = search_.kept;
        return 0;
    }
    return bytes;
}

size_t FinalizationQueue::release_held() {
    std::lock_guard lock(mutex_);
    return std::exchange(ready_.held, 0) + std::exchange(ready_critical_.held, 0);
}

}  // namespace kiln::gc
