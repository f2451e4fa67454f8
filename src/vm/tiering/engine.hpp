#pragma once

#include <mutex>

#include "backend/backend.hpp"
#include "interp/interpreter.hpp"
#include "vm/runtime.hpp"
#include "vm/tiering/code_map.hpp"
#include "vm/tiering/retiring.hpp"
#include "vm/tiering/statistics.hpp"
#include "vm/tiering/translation.hpp"

namespace kiln::vm {

namespace cache {
class CodeCache;
}

class PublishedSymbols;
struct LoopEntry;

/// Tiered execution: runs each method in its current tier, and promotes hot methods and loops to the JIT.
class Engine final : public interp::Host {
public:
    explicit Engine(Runtime& runtime);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    /// Call it once the runtime has its loader, before any code is prepared.
    void open_cache();
    /// Null if there is none.
    cache::CodeCache* cache() const { return cache_.get(); }
    /// As `CodeCache::save`.
    void save_cache() noexcept;

    void call(ir::ThreadState& state, types::Callable& callee, const ir::Signature& signature,
              const uint64_t* arguments, uint64_t* results) override;
    void hand_over(ir::ThreadState& state, types::Callable& callee, const ir::Signature& signature, uint64_t* arguments,
                   uint64_t* results) override;
    void tail_call(ir::ThreadState& state, types::Callable& callee, const ir::Signature& signature,
                   const uint64_t* arguments, uint64_t* results) override;
    bool replace(ir::ThreadState& state, interp::Frame& frame, uint64_t* results) override;
    ir::RegionId unwind(ir::ThreadState& state, interp::Frame& frame) override;
    void reach_mark(ir::ThreadState& state, interp::Frame& frame, ir::Mark mark) override;
    ir::VectorRoutine vector_routine(const ir::VectorOperation& operation) override {
        return backend_.vector_routine(operation);
    }

    /// Does now what the method's first call would, so that invalid CIL throws here.
    void prepare_ahead(Thread& thread, Method* method);

    /// Compiles an interpreted method, or one of its loops for OSR. If that fails, the method stays interpreted.
    void promote(Thread& thread, Method* method, LoopEntry* loop);

    const backend::Backend& backend() const { return backend_; }
    CodeMap& code_map() { return code_map_; }
    RetiredCode& retired_code() { return retired_code_; }
    /// See vm/editing/revisions.hpp.
    uint32_t edition() const { return edition_.load(std::memory_order_acquire); }

    // These three are for a thread that has stopped the world.

    uint32_t start_edition() { return ++edition_; }
    /// Drops the code and the profile of these editable methods in every tier, and retires all code that inlined one or
    /// made one of the other assumptions. Frames that are running finish as they are.
    void retire(std::span<Method* const> methods, std::vector<Assumption> broken);
    /// Frees the retired code that no stack holds, without a collection. Returns the editions of the rest, sorted.
    std::vector<uint32_t> free_retired_code(Thread& thread);

    /// Removes the dead from every profile, and frees code as `RetiredCode::sweep` does. The world must be stopped.
    void forget(const types::DeadOwners& dead);
    /// Names the stubs, and all code that is compiled from now on, to profilers and debuggers.
    void publish_symbols();
    /// Null unless `publish_symbols` has been called.
    PublishedSymbols* published_symbols() const { return published_symbols_; }
    /// Calls `change(Statistics&)` under a lock.
    template <class Change>
    auto update_statistics(Change change) {
        std::lock_guard lock(mutex_);
        return change(statistics_);
    }

private:
    static void* dispatch(ir::ThreadState* state, void* callable, backend::Registers* registers);

    /// Resolves `callee` to a method that is ready to be entered or interpreted. Null if that left an exception
    /// pending.
    Method* prepare(Thread& thread, types::Callable& callee, uint64_t first_argument) noexcept;
    void prepare_cold(Thread& thread, Method* method);
    bool load_prepared(Thread& thread, Method* method);
    uint32_t calls_before_compiling(Method* method, const interp::Code& code) const;
    void install_prepared(Method* method, interp::Code* code);
    void check_on(Thread& thread, Method* method, interp::Code& code);
    void translate(Thread& thread, Method* method);
    void compile_and_install(Thread& thread, Method* method, LoopEntry* loop);
    void request_promotion(Thread& thread, Method* method, LoopEntry* loop);
    bool is_compiled(const types::Callable& callable) const {
        return callable.entry.load(std::memory_order_acquire) != dispatch_entry;
    }
    /// Null if a prepared method is to be entered through its cell. That may have been reset since, by another thread.
    interp::Code* code_to_interpret(Method& method) const {
        return is_compiled(method) ? nullptr : interp::code_of(method);
    }
    // These two zero the arguments once the callee has them, unless `Word` is const.
    template <class Word>
    void run(Thread& thread, types::Callable& callee, const ir::Signature& signature, Word* arguments,
             uint64_t* results);
    template <class Word>
    void enter(Thread& thread, const types::Callable& callee, const ir::Signature& signature, Word* arguments,
               uint64_t* results);

    Runtime& runtime_;
    backend::Backend backend_;
    CodeMap code_map_;
    RetiredCode retired_code_{code_map_};
    std::unique_ptr<cache::CodeCache> cache_;
    PublishedSymbols* published_symbols_ = nullptr;
    std::atomic<uint32_t> compilations_{0};
    std::atomic<uint32_t> edition_{0};
    std::mutex mutex_;                                        ///< Guards what follows.
    Arena interpreter_memory_;                                ///< for the permanent owner's methods
    std::vector<interp::Code*> observers_;                    ///< the code that has value profiles
    std::vector<std::unique_ptr<Translation>> translations_;  ///< those that have not been retired
    Statistics statistics_;
};

}  // namespace kiln::vm
