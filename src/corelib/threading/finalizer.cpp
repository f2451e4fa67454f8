// The finalizer thread, which does not exist until there is something to finalize.

#include "corelib/threading/threading.hpp"
#include "gc/finalization.hpp"
#include "gc/heap.hpp"
#include "types/dispatch.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {
namespace {

class Finalizer : public vm::Part {
public:
    explicit Finalizer(vm::Runtime& runtime) : runtime_(runtime) {}

    void wake() {
        std::lock_guard lock(mutex_);
        wake_locked();
    }

    void wait_until_idle(Thread& thread) {
        std::unique_lock lock(mutex_);
        if (&thread == thread_) return;
        // Another thread's collection may have queued objects without waking the finalizer yet.
        if (runtime_.heap().finalization().ready_count() != 0) wake_locked();
        for (uint64_t round = requested_; finished_ < round && thread_ != nullptr;) {
            idle_.wait(thread, lock, no_deadline, vm::Wait::alertable);
        }
    }

    bool is_busy_elsewhere(const Thread& thread) {
        std::lock_guard lock(mutex_);
        return thread_ != nullptr && thread_ != &thread && finished_ != requested_;
    }

    /// `Object.Finalize`. Only for the finalizer thread.
    Method* declaration() {
        if (declaration_ == nullptr) declaration_ = runtime_.loader().known(Known::object)->get_method("Finalize", 0);
        return declaration_;
    }

private:
    /// If no thread can be started, the objects stay queued for the next attempt.
    void wake_locked() {
        ++requested_;
        work_.notify_one();
        if (thread_ != nullptr) return;
        thread_ = runtime_.threads().start(
            {[](Thread& thread, void* self) { static_cast<Finalizer*>(self)->run(thread); }, this});
    }

    /// The thread's loop. It runs until it is aborted, and a new thread then takes over.
    void run(Thread& thread) {
        name_current_thread(".NET Finalizer");
        vm::clear_unused_stack();  // the address of a freed block may become that of a collectible type
        try {
            while (run_round(thread)) {
            }
        } catch (...) {
            vm::make_pending(thread);
            vm::take_pending(thread);
        }
        std::lock_guard lock(mutex_);
        thread_ = nullptr;
        if (runtime_.heap().finalization().ready_count() != 0) wake_locked();
        idle_.notify_all();
    }

    [[gnu::noinline]] bool run_round(Thread& thread) {
        std::unique_lock lock(mutex_);
        while (finished_ == requested_) work_.wait(thread, lock);
        uint64_t round = requested_;
        lock.unlock();
        if (!run_at_thread_base(thread, vm::corelib_method(runtime_, CoreMethod::gc_run_finalizers))) return false;
        vm::clear_unused_stack();
        lock.lock();
        finished_ = round;
        idle_.notify_all();
        return true;
    }

    vm::Runtime& runtime_;
    Method* declaration_ = nullptr;
    std::mutex mutex_;
    Thread* thread_ = nullptr;
    uint64_t requested_ = 0;
    uint64_t finished_ = 0;
    vm::WaitQueue work_;
    vm::WaitQueue idle_;
};

types::Callable* next_finalizer(Thread& thread, OnStack<> result) {
    auto* object = *result = static_cast<Object*>(thread.runtime.heap().finalization().take_ready());
    if (object == nullptr) return nullptr;
    return types::resolve_virtual(object->type, thread.runtime.part<Finalizer>().declaration());
}

void wait_for_finalizers(Thread& thread) { thread.runtime.part<Finalizer>().wait_until_idle(thread); }

void suppress(Thread& thread, Object* object) { thread.runtime.heap().finalization().suppress(object); }

void register_again(Thread& thread, OnStack<> object) { thread.runtime.heap().finalization().register_again(*object); }

}  // namespace

void wake_finalizer(vm::Runtime& runtime) { runtime.part<Finalizer>().wake(); }

bool finalizer_is_busy_elsewhere(Thread& thread) { return thread.runtime.part<Finalizer>().is_busy_elsewhere(thread); }

void add_finalizer_natives(Natives& natives) {
    natives.add({
        qcall<next_finalizer>("GCInterface_GetNextFinalizableObject"),
        qcall<wait_for_finalizers>("GCInterface_WaitForPendingFinalizers"),
        native<suppress>("System.GC", "SuppressFinalizeInternal"),
        qcall<register_again>("GCInterface_ReRegisterForFinalize"),
    });
}

}  // namespace kiln::corelib
