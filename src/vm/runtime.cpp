#include "vm/runtime.hpp"

#include "importer/importer.hpp"
#include "ir/target.hpp"
#include "support/error.hpp"
#include "vm/stopping/call_timer.hpp"
#include "vm/stopping/ending.hpp"
#include "vm/stopping/shutdown.hpp"
#include "vm/threads/heap_embedder.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm {

Runtime::Runtime(Options options, const Library& library)
    : options_(std::move(options)),
      library_(library),
      memory_(options_.memory_limit),
      console_(*this),
      program_(*this),
      classes_(*this),
      immortals_(*this),
      exception_reserve_(*this),
      stand_ins_(*this),
      stub_generators_(*this),
      dispatch_keys_(*this),
      deferred_errors_(*this),
      imported_libraries_(*this),
      call_targets_(*this),
      unloader_(*this) {
    threads_ = std::make_unique<Threads>(*this);
    safepoints_ = std::make_unique<Safepoints>(*threads_);
    monitors_ = std::make_unique<Monitors>(memory_);
    ending_ = std::make_unique<Ending>(*this);
    heap_embedder_ = std::make_unique<HeapEmbedder>(*this);
    heap_ = std::make_unique<gc::Heap>(*heap_embedder_,
                                       gc::HeapOptions{.limit = options_.heap_limit,
                                                       .stress_interval = options_.debug.gc_stress ? 16U : 0U,
                                                       .max_pause_nanoseconds = options_.max_pause_nanoseconds,
                                                       .account = &memory_,
                                                       .moves = true});
    engine_ = std::make_unique<Engine>(*this);
    loader_ = std::make_unique<types::Loader>(
        types::LoaderOptions{options_.framework_directory, engine_->dispatch_entry, engine_->dispatch_entry,
                             ir::target.vector_bytes, !options_.owns_process, &memory_});
    engine_->open_cache();
}

Runtime::~Runtime() {
    shut_down(*this);
    engine_->save_cache();
    while (!parts_in_order_.empty()) parts_in_order_.pop_back();
}

void Runtime::set_call_timeout(uint64_t nanoseconds) {
    call_timer_ = std::make_unique<CallTimer>(*threads_, nanoseconds);
}

unsigned Runtime::next_part_index() {
    static std::atomic<unsigned> count;
    unsigned index = count++;
    KILN_CHECK(index < max_parts);
    return index;
}

Part* Runtime::add_part(unsigned index, Part* (*make)(Runtime&)) {
    std::lock_guard lock(parts_lock_);
    if (Part* made = parts_[index].load(std::memory_order_relaxed)) return made;
    std::unique_ptr<Part> part(make(*this));
    parts_in_order_.push_back(std::move(part));
    parts_[index].store(parts_in_order_.back().get(), std::memory_order_release);
    return parts_in_order_.back().get();
}

}  // namespace kiln::vm
