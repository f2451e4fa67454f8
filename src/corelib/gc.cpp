// System.GC and GCSettings. kiln has two generations where .NET has three: an old object is in generation 2, and a
// collection of generation 1 is a full one.

#include <algorithm>

#include "corelib/natives.hpp"
#include "gc/finalization.hpp"
#include "gc/heap.hpp"
#include "os/reserved_memory.hpp"
#include "os/resource_limits.hpp"
#include "vm/threads/heap_embedder.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {
namespace {

constexpr int32_t oldest_generation = 2;

/// `GCLatencyMode`
enum Latency : int32_t { interactive = 1, no_gc_region = 4 };

struct Settings : vm::Part {
    explicit Settings(vm::Runtime&) {}

    std::atomic<int32_t> latency{interactive};
    std::atomic<int32_t> large_object_compaction{1};
    /// During a no-GC region: the number of collections at its start, which is never 0.
    std::atomic<uint64_t> region_start{0};
    std::atomic<bool> induced{false};
};

Settings& settings(Thread& thread) { return thread.runtime.part<Settings>(); }

gc::Statistics statistics(Thread& thread) {
    thread.mutator.publish();
    return thread.runtime.heap().statistics();
}

uint64_t collections(Thread& thread) {
    gc::Statistics now = statistics(thread);
    return now.young.count + now.full.count;
}

void collect(Thread& thread, int32_t generation, int32_t mode, uint8_t) {
    constexpr int32_t only_if_worthwhile = 4;
    if ((mode & only_if_worthwhile) != 0) return;  // the heap collects by itself when worthwhile
    settings(thread).induced = true;
    vm::HeapEmbedder::collect(thread, generation == 0 ? gc::CollectionKind::young : gc::CollectionKind::full);
}

int32_t collection_count(Thread& thread, int32_t generation, int32_t special) {
    if (generation > oldest_generation || special != 0) return 0;
    return static_cast<int32_t>(generation == 0 ? collections(thread) : statistics(thread).full.count);
}

int32_t generation_of(Thread& thread, Object* object) {
    return thread.runtime.heap().is_old(object) ? oldest_generation : 0;
}

uint64_t total_memory(Thread& thread) { return statistics(thread).object_bytes; }

uint64_t total_allocated(Thread& thread) { return statistics(thread).allocated_bytes; }

uint64_t allocated_by_thread(Thread& thread) {
    thread.mutator.publish();
    return thread.mutator.published_bytes();
}

uint64_t total_pause_ticks(Thread& thread) {
    gc::Statistics now = statistics(thread);
    return (now.young.total_nanoseconds + now.full.total_nanoseconds) / nanoseconds_per_tick;
}

const gc::Statistics::Last& latest(const gc::Statistics& now) {
    return now.last_full.number > now.last_young.number ? now.last_full : now.last_young;
}

uint64_t generation_size(Thread& thread, int32_t generation) {
    return generation == oldest_generation ? latest(statistics(thread)).old_bytes : 0;
}

uint64_t generation_budget(Thread& thread, int32_t generation) {
    return generation == 0 ? statistics(thread).nursery_bytes : 0;
}

/// In hundredths of a per cent.
int32_t pause_share(const gc::Statistics& now) {
    uint64_t paused = now.young.total_nanoseconds + now.full.total_nanoseconds;
    return static_cast<int32_t>(paused / (now.age_nanoseconds / 10'000 + 1));
}

int32_t pause_percentage(Thread& thread) { return pause_share(statistics(thread)) / 100; }

/// The limit that the runtime is to stay under, by which the framework trims its pools.
struct Budget {
    size_t available, load, highest_load;
};

Budget budget_of(vm::Runtime& runtime, const gc::Statistics& now) {
    const MemoryAccount& memory = runtime.memory();
    const size_t heap_limit = runtime.options().heap_limit;
    const bool counts_all = memory.has_limit() && (heap_limit == 0 || memory.limit() <= heap_limit);
    const size_t available = std::min(counts_all ? memory.limit() : now.limit, physical_memory_size());
    if (counts_all) return {available, memory.total(), available};
    if (heap_limit != 0) return {available, now.committed_bytes, available};
    if (const auto container = container_memory_limit()) return {available, container_memory_in_use(), *container};
    return {available, resident_memory_size(), available};
}

void memory_info(Thread& thread, Object* data, int32_t kind) {
    enum Kind : int32_t { any, ephemeral, full_blocking };
    gc::Statistics now = statistics(thread);
    gc::Statistics::Last last = kind == any             ? latest(now)
                                : kind == ephemeral     ? now.last_young
                                : kind == full_blocking ? now.last_full
                                                        : gc::Statistics::Last{};
    const Budget budget = budget_of(thread.runtime, now);
    auto set = [&](CoreField field, uint64_t value) { vm::field_of<uint64_t>(data, field) = value; };
    set(CoreField::gc_info_available, budget.available);
    set(CoreField::gc_info_high_load, budget.highest_load / 10 * 9);
    if (last.number == 0) return;
    set(CoreField::gc_info_load, budget.load);
    set(CoreField::gc_info_heap_size, last.used_bytes);
    set(CoreField::gc_info_fragmented, last.used_bytes - last.old_bytes);
    set(CoreField::gc_info_committed, now.committed_bytes);
    set(CoreField::gc_info_promoted, last.marked_bytes);
    set(CoreField::gc_info_pending_finalizers, thread.runtime.heap().finalization().ready_count());
    set(CoreField::gc_info_index, last.number);
    set(CoreField::gc_info_pause, last.pause_nanoseconds / nanoseconds_per_tick);
    vm::field_of<int32_t>(data, CoreField::gc_info_generation) =
        last.number == now.last_full.number ? oldest_generation : 0;
    vm::field_of<int32_t>(data, CoreField::gc_info_pause_percentage) = pause_share(now);
    struct GenerationInfo {
        uint64_t size_before, fragmentation_before, size_after, fragmentation_after;
    };
    auto& old = vm::field_of<GenerationInfo>(data, CoreField::gc_info_oldest_generation);
    old.size_after = last.used_bytes;
    old.fragmentation_after = last.used_bytes - last.old_bytes;
}

/// The array is zeroed even where the flags say that it need not be.
void allocate_array(Thread& thread, TypeHandle type, int32_t length, int32_t flags, OnStack<> result) {
    constexpr int32_t pinned = 64;
    *result = vm::new_vector(thread, type.type()->element(), length);
    if ((flags & pinned) != 0) thread.runtime.heap().pin(*result);
}

void add_pressure(Thread& thread, uint64_t bytes) { thread.runtime.heap().add_pressure(bytes); }

void remove_pressure(Thread& thread, uint64_t bytes) { thread.runtime.heap().remove_pressure(bytes); }

int32_t latency(Thread& thread) {
    uint64_t start = settings(thread).region_start;
    return start != 0 && start == collections(thread) ? no_gc_region : settings(thread).latency.load();
}

/// Returns a `SetLatencyModeStatus`. The mode is stored, but has no effect.
int32_t set_latency(Thread& thread, int32_t mode) {
    if (latency(thread) == no_gc_region) return 1;
    settings(thread).latency = mode;
    return 0;
}

int32_t large_object_compaction(Thread& thread) { return settings(thread).large_object_compaction; }

void set_large_object_compaction(Thread& thread, int32_t mode) { settings(thread).large_object_compaction = mode; }

int32_t start_region(Thread& thread, uint64_t size, Bool, uint64_t, Bool) {
    enum Status : int32_t { started, no_memory, too_large, already_started };
    if (latency(thread) == no_gc_region) return already_started;
    if (size > std::min(statistics(thread).limit, physical_memory_size())) return too_large;
    vm::HeapEmbedder::collect(thread, gc::CollectionKind::full);
    if (!thread.runtime.heap().postpone_collection(size)) return no_memory;
    settings(thread).induced = false;
    settings(thread).region_start = collections(thread);
    return started;
}

int32_t end_region(Thread& thread) {
    enum Status : int32_t { ended, not_started, induced, exceeded };
    uint64_t start = settings(thread).region_start.exchange(0);
    if (start == 0) return not_started;
    thread.runtime.heap().postpone_collection(0);
    if (start == collections(thread)) return ended;
    return settings(thread).induced ? induced : exceeded;
}

}  // namespace

void add_gc_natives(Natives& natives) {
    constexpr std::string_view gc = "System.GC", gc_settings = "System.Runtime.GCSettings";
    constexpr std::string_view frame = "System.Runtime.GCFrameRegistration";
    constexpr auto on_the_stack_already = +[](void*) {};
    natives.add({
        qcall<collect>("GCInterface_Collect"),
        native<collection_count>(gc, "_CollectionCount"),
        pure(
            gc, "GetMaxGeneration", +[] { return oldest_generation; }),
        native<generation_of>(gc, "GetGenerationInternal"),
        qcall<total_memory>("GCInterface_GetTotalMemory"),
        native<total_allocated>(gc, "GetTotalAllocatedBytesApproximate"),
        qcall<total_allocated>("GCInterface_GetTotalAllocatedBytesPrecise"),
        native<allocated_by_thread>(gc, "GetAllocatedBytesForCurrentThread"),
        native<total_pause_ticks>(gc, "_GetTotalPauseDuration"),
        native<generation_size>(gc, "GetGenerationSize"),
        qcall<generation_budget>("GCInterface_GetGenerationBudget"),
        native<pause_percentage>(gc, "GetLastGCPercentTimeInGC"),
        native<memory_info>(gc, "GetMemoryInfo"),
        pure(
            gc, "GetSegmentSize", +[] { return uint64_t{256} << 20; }),  // the step in which MemoryFailPoint counts
        qcall<allocate_array>("GCInterface_AllocateNewArray"),
        qcall<add_pressure>("GCInterface_AddMemoryPressure"),
        qcall<remove_pressure>("GCInterface_RemoveMemoryPressure"),
        qcall<start_region>("GCInterface_StartNoGCRegion"),
        qcall<end_region>("GCInterface_EndNoGCRegion"),
        pure(
            gc_settings, "get_IsServerGC", +[] { return false; }),
        native<latency>(gc_settings, "GetGCLatencyMode"),
        native<set_latency>(gc_settings, "SetGCLatencyMode"),
        native<large_object_compaction>(gc_settings, "GetLOHCompactionMode"),
        native<set_large_object_compaction>(gc_settings, "SetLOHCompactionMode"),
        leaf(frame, "RegisterForGCReporting", on_the_stack_already),
        leaf(frame, "UnregisterForGCReporting", on_the_stack_already),
    });
}

}  // namespace kiln::corelib
