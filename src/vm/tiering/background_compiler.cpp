// A thread that compiles hot methods while the interpreter carries on with them.

#include <deque>

#include "vm/threads/threads.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/tiering/engine.hpp"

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
            bool started = start(thread.runtime);
            lock.lock();
            if (!started) return is_running_ = false;
        }
        // OSR jobs go first, since their thread is running nothing but that loop.
        jobs_.insert(loop != nullptr ? jobs_.begin() : jobs_.end(), {method, loop});
        work_arrived_.notify_one();
        return true;
    }

private:
    struct Job {
        Method* method;
        LoopEntry* loop;
    };

    /// The thread exits after being idle this long, so that an idle runtime has no compiler thread.
    static constexpr uint64_t patience = 200 * nanoseconds_per_millisecond;

    bool start(Runtime& runtime) try {
        return runtime.threads().start({.body = serve, .argument = this}) != nullptr;
    } catch (const std::bad_alloc&) {
        return false;
    }

    static void serve(Thread& thread, void* self) {
        thread.speculates = true;
        auto& compiler = *static_cast<BackgroundCompiler*>(self);
        try {
            for (Job job{}; compiler.take(thread, job); safepoint(thread)) run(thread, job);
        } catch (...) {
            // The thread has been aborted. Unless the runtime is ending, the next job starts another.
            take_pending(thread);
            std::lock_guard lock(compiler.mutex_);
            compiler.is_running_ = false;
        }
    }

    /// Throws only if the thread must end.
    static void run(Thread& thread, const Job& job) {
        Engine& engine = thread.runtime.engine();
        try {
            engine.promote(thread, job.method, job.loop);
        } catch (...) {
            engine.update_statistics([](Statistics& figures) { ++figures.failed_compilations; });
            if (pending_abort(thread) != Abort::none) throw;
            take_pending(thread);
        }
        if (thread.abort_request.load() != Abort::none) throw PendingException();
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
