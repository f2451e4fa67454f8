// A thread that compiles hot methods while the interpreter carries on with them.

#include <algorithm>
#include <condition_variable>
#include <deque>

#include "types/owners.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/compiler.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"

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
        types::OwnerHold hold = owner_of(method).hold();
        std::unique_lock lock(mutex_);
        if (jobs_.size() >= longest_queue) return false;
        if (!std::exchange(is_running_, true)) {
            lock.unlock();
            bool started = start(thread.runtime);
            lock.lock();
            if (!started) return is_running_ = false;
        }
        // OSR jobs go first, since their thread is running nothing but that loop.
        jobs_.insert(loop != nullptr ? jobs_.begin() : jobs_.end(), {method, loop, std::move(hold)});
        work_arrived_.notify_one();
        return true;
    }

    void hasten(Method* method, LoopEntry* loop) {
        const std::lock_guard lock(mutex_);
        const auto job =
            std::ranges::find_if(jobs_, [&](const Job& each) { return each.method == method && each.loop == loop; });
        if (job != jobs_.end()) std::rotate(jobs_.begin(), job, job + 1);
    }

    /// The methods are queued again if they are called again.
    void withdraw_collectible(Thread& thread) {
        std::unique_lock lock(mutex_);
        std::erase_if(jobs_, [](const Job& job) {
            if (job.hold == nullptr) return false;
            (job.loop != nullptr ? job.loop->progress : state_of(job.method).progress) = Progress::idle;
            return true;
        });
        if (!has_collectible_job_ || thread.speculates) return;
        lock.unlock();
        const Blocking blocking(thread);
        std::unique_lock waiting(mutex_);
        job_done_.wait_for(waiting, std::chrono::seconds(sanitizer_slowdown), [&] { return !has_collectible_job_; });
    }

private:
    struct Job {
        Method* method;
        LoopEntry* loop;
        types::OwnerHold hold;
    };

    /// With more jobs than this the thread is behind, usually because the program's own keep every processor busy.
    static constexpr size_t longest_queue = 16;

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
            while (compiler.run_next(thread)) {
                compiler.finish_job();
                safepoint(thread);
            }
        } catch (...) {
            // The thread has been aborted. Unless the runtime is ending, the next job starts another.
            take_pending(thread);
            compiler.finish_job();
            std::lock_guard lock(compiler.mutex_);
            compiler.is_running_ = false;
        }
    }

    /// Not inlined, so that the job leaves no address in the caller's frame.
    [[gnu::noinline]] bool run_next(Thread& thread) {
        Job job{};
        if (!take(thread, job)) return false;
        run(thread, job);
        return true;
    }

    void finish_job() {
        std::lock_guard lock(mutex_);
        if (!std::exchange(has_collectible_job_, false)) return;
        clear_unused_stack();
        job_done_.notify_all();
    }

    /// Throws only if the thread must end.
    static void run(Thread& thread, const Job& job) {
        if (job.loop == nullptr && interp::code_of(*job.method) == nullptr) {  // an edit came while it was in the queue
            state_of(job.method).progress = Progress::idle;
            return;
        }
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
        job = std::move(jobs_.front());
        has_collectible_job_ = job.hold != nullptr;
        jobs_.pop_front();
        return true;
    }

    bool is_wanted_;
    std::mutex mutex_;  ///< Guards what follows.
    bool is_running_ = false;
    bool has_collectible_job_ = false;  ///< Of the job that is being compiled.
    std::condition_variable job_done_;
    std::deque<Job> jobs_;
    WaitQueue work_arrived_;
};

}  // namespace

bool promote_in_background(Thread& thread, Method* method, LoopEntry* loop) {
    return thread.runtime.part<BackgroundCompiler>().add(thread, method, loop);
}

void hasten_promotion(Thread& thread, Method* method, LoopEntry* loop) {
    thread.runtime.part<BackgroundCompiler>().hasten(method, loop);
}

void withdraw_collectible_jobs(Thread& thread) {
    if (thread.runtime.loader().owners().has_collectible())
        thread.runtime.part<BackgroundCompiler>().withdraw_collectible(thread);
}

}  // namespace kiln::vm
