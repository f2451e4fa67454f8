#include "vm/threads/thread.hpp"

#include "gc/heap.hpp"
#include "os/clear_stack.hpp"
#include "vm/memory_limit.hpp"
#include "vm/stopping/scheduler_code.hpp"

namespace kiln::vm {

KILN_THREAD_LOCAL detail::ThreadLocal detail::thread_local_variable{};

Thread::Thread(Runtime& owner, uint32_t number, bool of_host)
    : runtime(owner), serial(number), is_host(of_host), mutator(owner.heap(), allocation) {
    limit.store(summoned, std::memory_order_relaxed);  // a collection may be under way
    stopped_stack.store(outside, std::memory_order_relaxed);
}

/// Once a thread has needed the reserve it tries that first, since each failed heap allocation costs a full collection.
void* Thread::allocate_with_reserve(Type* type, uint32_t length) {
    const bool has_tried_heap = reserve_ == nullptr;
    if (may_allocate_from_reserve(*this)) {
        if (has_tried_heap) reserve_ = std::make_unique<Reserve>(runtime.heap());
        if (void* object = reserve_->mutator.allocate(type, length)) return object;
    }
    if (void* object = has_tried_heap ? nullptr : mutator.allocate(type, length)) return object;
    return runtime.memory().has_limit() && await_finalizers(*this) ? mutator.allocate(type, length) : nullptr;
}

void clear_unused_stack() { clear_stack<16384>(); }

std::byte* Thread::add_static_block(uint32_t index, const types::StaticBlock& layout) {
    if (index >= static_table_.size()) {
        static_table_.resize(index + index / 2 + 8);
        static_blocks = static_table_.data();
        static_block_count = static_cast<uint32_t>(static_table_.size());
    }
    std::byte* block = static_storage_.emplace_back(std::make_unique<std::byte[]>(layout.size)).get();
    for (uint32_t offset : layout.references) static_roots_.emplace_back(reinterpret_cast<void**>(block + offset), 1);
    static_table_[index] = block;
    return block;
}

}  // namespace kiln::vm
