// The interpreter's handlers that may call the runtime: allocation, lookups, polls, profiling and OSR.

#include <algorithm>

#include "interp/step.hpp"
#include "os/clear_stack.hpp"
#include "support/object_shape.hpp"
#include "types/object.hpp"

namespace kiln::interp::handlers {

namespace {

/// The allocation fast path. Null if the runtime's slow path is needed.
void* bump(ir::ThreadState& thread, std::byte* type, uint32_t length) {
    const auto& shape = *reinterpret_cast<const ObjectShape*>(type + object_shape_offset);
    size_t size = shape.size_for(length);
    if (size > thread.allocation.room() || shape.finalizer != ObjectShape::Finalizer::none) return nullptr;
    char* object = thread.allocation.next;
    thread.allocation.next += size;
    store_unaligned(object, type);
    store_unaligned(object + object_length_offset, length);
    return object;
}

/// Gives what a service returns, unless it throws.
template <auto service, class... Arguments>
[[gnu::noinline]] Ip ask_runtime(Ip ip, std::byte* base, Arguments... arguments) {
    Activation& frame = call_out(ip, base);
    auto result = (frame.host->services.*service)(frame.thread, arguments...);
    if (frame.thread->pending != nullptr) return unwind(base);
    write(base, ip->to, result);
    return ip + 1;
}

[[gnu::noinline]] Ip stop_at_poll(Ip ip, std::byte* base) {
    Activation& frame = call_out(ip, base);
    frame.host->services.poll(frame.thread, reinterpret_cast<uintptr_t>(base));
    return frame.thread->pending != nullptr ? unwind(base) : ip + 1;
}

const Counter& iterations(Ip loop_entry) { return *reinterpret_cast<const Counter*>(&loop_entry->c); }

[[gnu::noinline]] Ip offer_loop(Ip ip, std::byte* base) {
    Activation& frame = call_out(ip, base);
    iterations(ip).set(0);
    uint64_t results[ir::max_results];
    if (!frame.host->replace(*frame.thread, frame, results)) {
        return frame.thread->pending != nullptr ? unwind(base) : static_cast<Ip>(frame.position) + 1;
    }
    if (frame.thread->pending == nullptr) std::copy_n(results, frame.code->result_count, frame.results);
    return nullptr;
}

/// Clears the stack before OSR. The compiled frames may run indefinitely, and must not inherit stale references.
[[gnu::noinline]] Ip leave_hot_loop(Ip ip, std::byte* base) {
    clear_stack<4096>();
    return offer_loop(ip, base);
}

[[gnu::noinline]] Ip report_mark(Ip ip, std::byte* base) {
    const auto kind = static_cast<ir::Mark>(ip->c);
    if (kind == ir::Mark::resume_point) return ip + 1;
    Activation& frame = call_out(ip, base);
    frame.host->reach_mark(*frame.thread, frame, kind);
    return frame.thread->pending != nullptr ? unwind(base) : ip + 1;
}

}  // namespace

Ip allocate(Ip ip, std::byte* base) {
    auto* type = read<std::byte*>(base, ip->a);
    if (void* object = bump(*activation(base).thread, type, 0)) return give(ip, base, object);
    return ask_runtime<&ir::Services::allocate>(ip, base, type);
}

Ip allocate_array(Ip ip, std::byte* base) {
    auto* type = read<std::byte*>(base, ip->a);
    auto length = read<int64_t>(base, ip->b);
    if (length >= 0 && length <= types::Array::max_length) {
        if (void* array = bump(*activation(base).thread, type, static_cast<uint32_t>(length))) {
            return give(ip, base, array);
        }
    }
    return ask_runtime<&ir::Services::allocate_array>(ip, base, type, length);
}

Ip lookup(Ip ip, std::byte* base) {
    auto* type = read<types::Type*>(base, ip->a);
    void* key = read<void*>(base, ip->b);
    if (const types::LookupCell* cell = type->lookup(key)) return give(ip, base, cell->value);
    return ask_runtime<&ir::Services::lookup>(ip, base, type, key);
}

Ip initialize(Ip ip, std::byte* base) {
    if (__atomic_load_n(ip->wide<const uint8_t*>(), __ATOMIC_ACQUIRE) != 0) [[likely]]
        return go(ip + 1, base);
    Activation& frame = call_out(ip, base);
    frame.host->services.initialize(frame.thread, read<void*>(base, ip->a));
    return resume(ip, base);
}

Ip poll(Ip ip, std::byte* base) {
    if (must_poll(*activation(base).thread, base)) [[unlikely]]
        return stop_at_poll(ip, base);
    return go(ip + 1, base);
}

Ip loop_entry(Ip ip, std::byte* base) {
    const Activation& frame = activation(base);
    if (must_poll(*frame.thread, base)) [[unlikely]]
        return stop_at_poll(ip, base);
    uint32_t count = iterations(ip).get() + 1;
    iterations(ip).set(count);
    if (count >= frame.host->loop_threshold) [[unlikely]]
        return leave_hot_loop(ip, base);
    return go(ip + 1, base);
}

Ip mark(Ip ip, std::byte* base) {
    if (activation(base).host->reports_marks.load(std::memory_order_relaxed)) [[unlikely]]
        return report_mark(ip, base);
    return go(ip + 1, base);
}

// Records a value in the profile. A new value decrements the rarest entry until it can replace it, so counts are never
// too high.
Ip observe(Ip ip, std::byte* base) {
    Observations& seen = *ip->wide<Observations*>();
    auto value = read<uint64_t>(base, ip->a);
    seen.total.increment();
    Observations::Entry* rarest = seen.entries;
    for (Observations::Entry& entry : seen.entries) {
        if (entry.value.load(std::memory_order_relaxed) == value) {
            entry.count.increment();
            return go(ip + 1, base);
        }
        if (entry.count.get() < rarest->count.get()) rarest = &entry;
    }
    uint32_t count = rarest->count.get();
    if (count <= 1) rarest->value.store(value, std::memory_order_relaxed);
    rarest->count.set(std::max(count, 2U) - 1);
    return go(ip + 1, base);
}

// `localloc`. The memory is in this handler's own C++ frame, so the rest of the activation runs nested inside it.
Ip stack_allocate(Ip ip, std::byte* base) {
    auto size = read<uint64_t>(base, ip->a);
    auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    uintptr_t lowest = stack - std::min<uint64_t>(size, stack);
    Activation& frame = call_out(ip, base);
    if (must_poll(*frame.thread, reinterpret_cast<void*>(lowest))) {
        frame.host->services.poll(frame.thread, lowest);
        if (frame.thread->pending != nullptr) return unwind(base);
    }
    void* memory = __builtin_alloca(size);
    if (ip->c != 0) std::memset(memory, 0, size);
    write(base, ip->to, memory);
    drive(ip + 1, base);
    return nullptr;
}

}  // namespace kiln::interp::handlers
