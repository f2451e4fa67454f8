#pragma once

#include "gc/embedder.hpp"
#include "gc/heap.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// What the collector needs from the runtime: stopping the world, the threads' roots, and finalization.
class HeapEmbedder final : public gc::Embedder {
public:
    explicit HeapEmbedder(Runtime& runtime) : runtime_(runtime) {}

    /// Like `Heap::collect`, but stale words in the collector's own frames keep nothing alive, now or later.
    static void collect(Thread& thread, gc::CollectionKind kind);
    /// The same for `Heap::step`.
    static bool step(Thread& thread, uint64_t nanoseconds);
    /// The same for `Heap::find_path`.
    static std::optional<gc::RootPath> find_path(Thread& thread, void* const* handle);

private:
    template <class Action>
    static void with_stack_marked(Thread& thread, Action action);

    bool stop_world() override;
    void scan_roots(gc::RootVisitor& visitor) override;
    void* keeper_of(const void* type, size_t index) override;
    bool mark_implied(gc::Tracer& tracer) override;
    bool finalize_eagerly(void* object) override;
    void drop_dead(const gc::Liveness& liveness) override;
    void resume_world() override;
    void finalizers_ready() override;
    void pause_ended(const gc::Pause& pause) override;

    Runtime& runtime_;
};

}  // namespace kiln::vm
