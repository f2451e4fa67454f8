// Finds why an object is alive, by a breadth-first search that leaves the heap as it is.

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "gc/heap_state.hpp"
#include "gc/roots.hpp"

namespace kiln::gc {
namespace {

class Search final : Tracer {
public:
    explicit Search(HeapState& heap) : heap_(heap) {}

    std::optional<RootPath> find(char* target) {
        if (!heap_.space.contains(target)) return std::nullopt;
        heap_.handles.for_each(HandleKind::dependent, true,
                               [&](Handle handle) { dependents_.emplace(handle[0], handle[1]); });
        const Roots roots(heap_, Roots::Purpose::new_marking);
        roots.for_each_slot([&](void** slot) { add(*slot, {.root = RootPath::Root::slot, .slot = slot}); });
        for (HandleKind kind : {HandleKind::strong, HandleKind::pinned}) {
            heap_.handles.for_each(kind, true,
                                   [&](Handle slot) { add(*slot, {.root = RootPath::Root::handle, .slot = slot}); });
        }
        heap_.finalization.visit_ready(*this);
        // A stack word may be stale, so it is blamed only if nothing else is to blame.
        search(target);
        for (char* object : roots.conservative().objects()) add(object, {});
        search(target);
        for (char* object : roots.conservative().neighbours()) add(object, {});
        search(target);
        return reached_.contains(target) ? std::optional(path_to(target)) : std::nullopt;
    }

private:
    /// How an object was reached: from a parent, or else from a root.
    struct Origin {
        char* parent = nullptr;
        size_t offset = 0;
        RootPath::Root root = RootPath::Root::stack;
        const void* slot = nullptr;
    };

    void visit(void** slot) override { add(*slot, {.root = RootPath::Root::finalizer_queue}); }
    bool drain() override { return true; }
    void* survivor(void* reference) const override { return reference; }

    void add(void* reference, const Origin& origin) {
        auto* object = static_cast<char*>(reference);
        if (heap_.space.contains(object) && reached_.emplace(object, origin).second) queue_.push_back(object);
    }

    void search(char* target) {
        for (; !queue_.empty() && !reached_.contains(target); queue_.pop_front()) {
            char* object = queue_.front();
            for_each_slot(object, [&](void** slot) {
                add(*slot, {object, static_cast<size_t>(reinterpret_cast<char*>(slot) - object)});
            });
            if (shape_of(object).collectible) {
                for (size_t i = 0; void* keeper = heap_.embedder.keeper_of(type_of(object), i); ++i)
                    add(keeper, {object, RootPath::Link::through_type});
            }
            for (auto [next, end] = dependents_.equal_range(object); next != end; ++next) {
                add(next->second, {object, RootPath::Link::through_handle});
            }
        }
    }

    RootPath path_to(char* target) const {
        RootPath path;
        size_t offset = 0;
        for (char* object = target; object != nullptr;) {
            const Origin& origin = reached_.at(object);
            path.links.push_back({type_of(object), std::exchange(offset, origin.offset)});
            path.root = origin.root;
            path.slot = origin.slot;
            object = origin.parent;
        }
        std::reverse(path.links.begin(), path.links.end());
        return path;
    }

    HeapState& heap_;
    std::unordered_multimap<void*, void*> dependents_;
    std::unordered_map<char*, Origin> reached_;
    std::deque<char*> queue_;
};

}  // namespace

std::optional<RootPath> Heap::find_path(void* const* handle) {
    while (!state_->embedder.stop_world()) continue;
    StoppedWorld world{state_->embedder};
    std::lock_guard lock(state_->mutex);
    return Search(*state_).find(static_cast<char*>(*handle));
}

}  // namespace kiln::gc
