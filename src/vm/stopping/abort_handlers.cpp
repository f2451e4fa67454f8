#include "vm/stopping/abort_handlers.hpp"

#include <algorithm>

#include "vm/stopping/aborts.hpp"
#include "vm/stopping/async_cleanup.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// Makes this thread a helper until it leaves the async method that threw the stand-in. Takes over one unit of
/// `cleanup`'s unfinished work.
void begin_helping(Thread& thread, std::shared_ptr<AsyncCleanup> cleanup) {
    AbortProgress& progress = thread.abort_progress;
    for (StackWalker walker(thread); progress.helping == nullptr && walker.next();) {
        if (!walker.is_managed() || !is_async_body(static_cast<Method*>(walker.position().inlinees[0].method)))
            continue;
        progress.helping = std::move(cleanup);
        progress.helping_frame = reinterpret_cast<uintptr_t>(walker.address());
        thread.aborted |= thread.is_host;  // so that helping also ends when the host's call returns
        thread.limit.store(Thread::summoned);
        return;
    }
    cleanup->finish_work();
}

/// Gives the handler its own copy of the stand-in, since several methods may have awaited the task that threw it.
void hold_stand_in(Thread& thread, const Handler& handler) {
    auto* thrown = static_cast<Object*>(thread.pending);
    if (!is_stand_in(thread, thrown) || as_async_handler(handler).kind != AsyncHandler::Kind::finally) return;
    if (Object* copy = copy_stand_in(thread, thrown)) {
        thread.runtime.stand_ins().add(copy, thread.abort_progress.helping, true);
        thread.pending = copy;
    }
}

bool enter_finally(Thread& thread, const Handler& handler) {
    if (handler.region().pad == ir::no_block) return false;  // the optimiser found that it does nothing
    const bool belongs_to_script = handler.belongs_to_script();
    // At shutdown the framework's `finally` blocks get no clean-up time, since they could wait in vain for the thread
    // pool.
    if (!belongs_to_script && thread.abort_request.load() == Abort::shutdown) return true;
    if (!begin_cleanup(thread, belongs_to_script)) return false;
    thread.abort_progress.finally_frame = handler.frame;
    thread.abort_progress.finally_region = handler.id;
    return true;
}

bool enter_async_handler(Thread& thread, const Handler& handler, AsyncHandler async) {
    AbortProgress& progress = thread.abort_progress;
    const bool is_finally = async.kind == AsyncHandler::Kind::finally;
    // Near the end of the stack, skip completing the task: that needs stack, and the callers are all being unwound
    // anyway.
    if (!is_finally && handler.frame < thread.stack_limit + (thread.stack_limit - thread.stack.low) / 2) return false;
    const bool has_time = begin_cleanup(thread, false) && monotonic_now() < cleanup_deadline(thread);
    Object* stand_in = has_time ? new_stand_in(thread, pending_abort(thread)) : nullptr;
    if (stand_in == nullptr) {
        if (is_finally) note_cleanup_cut(thread);
        return false;
    }
    if (progress.async_cleanup == nullptr) {
        // Set a deadline even after a stack overflow, since the continuation may have been posted to this same thread.
        const Deadline limit = monotonic_now() + thread.runtime.options().cleanup_nanoseconds;
        progress.async_cleanup = std::make_shared<AsyncCleanup>(std::min(cleanup_deadline(thread), limit));
    }
    thread.runtime.stand_ins().add(stand_in, progress.async_cleanup, is_finally);
    progress.async_frame = progress.known_cleanup_frame = handler.frame;
    progress.async_method = handler.method();
    progress.async_offset = async.il_offset;
    thread.pending = stand_in;
    return true;
}

/// On a framework thread (thread pool or timer), an abort ends once the script's frames are unwound. The framework then
/// catches a stand-in, as if the work item had thrown.
bool enter_framework_catch(Thread& thread, const Handler& handler) {
    if (!thread.belongs_to_framework || thread.abort_request.load() == Abort::shutdown) return false;
    const auto* caught = static_cast<const Type*>(handler.region().selector);
    if (!is_in_framework(handler.method()) || !(caught->is(Known::object) || caught->is(Known::exception)))
        return false;
    uintptr_t& outermost = thread.abort_progress.outermost_script_frame;
    if (outermost == 0) outermost = find_outermost_script_frame(thread);
    if (handler.frame < outermost) return false;
    Object* stand_in = new_stand_in(thread, pending_abort(thread));
    thread.runtime.monitors().release_all(thread);
    end_abort_of_work_item(thread);
    thread.pending = stand_in != nullptr ? stand_in : reserved_out_of_memory(thread);
    return true;
}

}  // namespace

Thrown classify_thrown(Thread& thread, Object* exception) {
    StandIns& stand_ins = thread.runtime.stand_ins();
    if (stand_ins.empty()) return Thrown::ordinary;
    std::shared_ptr<AsyncCleanup> cleanup = stand_ins.note_thrown(exception);
    if (cleanup == nullptr) return Thrown::ordinary;
    if (cleanup != thread.abort_progress.async_cleanup) {
        begin_helping(thread, std::move(cleanup));
        return Thrown::stand_in;
    }
    cleanup->finish_work();
    abort_now(thread, thread.abort_request.load());
    return Thrown::aborted;
}

bool hides_stand_in_from(const Handler& handler) {
    return handler.belongs_to_script() && is_async_body(handler.method()) &&
           as_async_handler(handler).kind == AsyncHandler::Kind::none;
}

bool lies_outside_cleanup(const Thread& thread, const Handler& handler) {
    const AbortProgress& progress = thread.abort_progress;
    if (handler.frame != progress.finally_frame) return false;
    for (ir::RegionId id = progress.finally_region; id != ir::no_region; id = handler.position.regions[id].parent) {
        if (id == handler.id) return true;
    }
    return false;
}

void check_before_handler(Thread& thread, const Handler& handler) {
    AbortProgress& progress = thread.abort_progress;
    if (handler.frame <= progress.async_frame && handler.method() == progress.async_method &&
        as_async_handler(handler).kind != AsyncHandler::Kind::none) {
        // The async clean-up has thrown an exception of its own.
        thread.runtime.stand_ins().release_latest(*progress.async_cleanup);
        return abort_now(thread, thread.abort_request.load());
    }
    if (handler.belongs_to_script()) check_abort_before_handler(thread);
    if (progress.helping != nullptr && thread.pending != nullptr && pending_abort(thread) == Abort::none)
        hold_stand_in(thread, handler);
}

bool abort_enters(Thread& thread, const Handler& handler) {
    if (handler.region().kind == ir::Region::Kind::cleanup) return enter_finally(thread, handler);
    if (handler.region().kind == ir::Region::Kind::filter || handler.region().pad == ir::no_block) return false;
    if (enter_framework_catch(thread, handler)) return true;
    const AsyncHandler async = as_async_handler(handler);
    return async.kind != AsyncHandler::Kind::none && enter_async_handler(thread, handler, async);
}

}  // namespace kiln::vm
