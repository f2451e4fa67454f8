// A thread that compiles hot methods while the interpreter carries on with them.

#include <deque>

#include "vm/compiler.hpp"
#include "vm/engine.hpp"
#include "vm/threads.hpp"

namespace kiln::vm {

namespace {

class BackgroundCompiler : public Part {
public:
    explicit BackgroundCompiler(Runtime& runtime) {
        const DebugOptions& debug = runtime.options().debug;
        is_wanted_ = !debug.foreground_compiler && !debug.eager_tiers && !debug.verify && processor_count() > 1;
    }

    bool add(Thread& thread, Method* method, LoopEntry* loop) {
        if (!is_wanted_) return false;
        std::unique_lock lock(mutex_);
        if (!std::exchange(is_running_, true)) {
            lock.unlock();
            bool started = thread.runtime.threads().start({.body = serve, .argument = this}) != nullptr;
            lock.lock();
            if (!started) return is_running_ = false;
        }
        // A loop that is waiting is all that its thread is doing.
        jobs_.insert(loop != nullptr ? jobs_.begin() : jobs_.end(), {method, loop});
        work_arrived_.notify_one();
        return true;
    }

private:
    struct Job {
        Method* method;
        LoopEntry* loop;
    };

    /// The thread ends when idle for this long, so that a quiet runtime holds none.
    static constexpr uint64_t patience = 200 * nanoseconds_per_millisecond;

    static void serve(Thread& thread, void* self) {
        for (Job job{}; static_cast<BackgroundCompiler*>(self)->take(thread, job);) {
            try {
                thread.runtime.engine().promote(thread, job.method, job.loop);
            } catch (const PendingException&) {
                if (pending_abort(thread) != Abort::none) throw;
                take_pending(thread);
            }
            if (thread.abort_request.load() != Abort::none) return;
            safepoint(thread);
        }
    }

    bool take(Thread& thread, Job& job) {
        std::unique_lock lock(mutex_);
        while (jobs_.empty()) {
            if (!work_arrived_.wait(thread, lock, monotonic_now() + patience) && jobs_.empty())
                return is_running_ = false;
        }
        job = jobs_.front();
        jobs_.pop_front();
        return true;
    }

    bool is_wanted_;
    std::mutex mutex_;  ///< Guards what follows.
    bool is_running_ = false;
    std::deque<Job> jobs_;
    WaitQueue work_arrived_;
};

}  // namespace

bool promote_in_background(Thread& thread, Method* method, LoopEntry* loop) {
    return thread.runtime.part<BackgroundCompiler>().add(thread, method, loop);
}

}  // namespace kiln::vm
