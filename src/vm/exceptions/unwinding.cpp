#include "vm/exceptions/unwinding.hpp"

#include <algorithm>
#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/exceptions/thrown_objects.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/program.hpp"
#include "vm/stopping/abort_handlers.hpp"
#include "vm/stopping/scheduler_code.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {

namespace {

/// Matches no handler, so unwinding continues to the boundary with C++.
constexpr uint64_t no_handler = UINT64_MAX;

uint64_t handler_identity(const void* frame, ir::RegionId region) {
    return reinterpret_cast<uint64_t>(frame) << 16 | region;
}

struct ExceptionLayout : Part {
    explicit ExceptionLayout(Runtime& runtime)
        : type(runtime.loader().known(Known::exception)),
          trace_type(runtime.loader().vector_of(runtime.loader().known(Known::i64))->complete()),
          trace_offset(offset_in(type, CoreField::exception_trace)),
          text_offset(offset_in(type, CoreField::exception_trace_text)) {
        Field* event = corelib_field(runtime, CoreField::app_context_first_chance_exception);
        first_chance_handlers = reinterpret_cast<Object**>(static_block(runtime, event->owner()) + event->offset());
    }

    Type* type;
    Type* trace_type;
    uint32_t trace_offset;
    uint32_t text_offset;
    Object* const* first_chance_handlers;
};

struct ExceptionCount : Part {
    explicit ExceptionCount(Runtime& /*runtime*/) {}
    std::atomic<uint32_t> value{0};
};

/// Finds the handler, running filters and recording the frames on the way.
class FirstPass {
public:
    explicit FirstPass(Thread& thread)
        : thread_(thread),
          layout_(thread.runtime.part<ExceptionLayout>()),
          mode_(thread.trace_mode),
          exception_(take_pending(thread)) {
        trace_.reserve(32);
        if (mode_ == TraceMode::restart) return;
        std::span<const TraceEntry> earlier = exception_trace(thread, exception_);
        trace_.assign(earlier.begin(), earlier.end());
        if (mode_ == TraceMode::extend_foreign && !trace_.empty()) trace_.back().ends_foreign_part = true;
    }

    /// Leaves the exception pending again, unless a filter was aborted.
    void run() {
        if (thread_.runtime.options().debug.log_exceptions && mode_ == TraceMode::restart) log();
        thrown_ = classify_thrown(thread_, exception_);
        if (exception_->type->is_corelib("System", "OutOfMemoryException") && runs_scheduler_code(thread_))
            thread_.runtime.note_damage();
        if (mode_ != TraceMode::extend && thrown_ == Thrown::ordinary) announce();
        uint64_t handler = thread_.pending == nullptr ? search() : no_handler;
        if (thread_.pending == nullptr) {
            store_trace();
            tell_debugger(handler == no_handler && !stopped_at_inner_boundary_);
            thread_.pending = exception_;
        }
        thread_.unwinding_to = handler;
    }

private:
    /// Raises `AppDomain.FirstChanceException`. What a handler throws is dropped.
    void announce() {
        thread_.runtime.part<ExceptionCount>().value.fetch_add(1, std::memory_order_relaxed);
        Object* handlers = *layout_.first_chance_handlers;
        if (handlers == nullptr) return;
        try {
            Type* type =
                corelib_type(thread_.runtime, "System.Runtime.ExceptionServices.FirstChanceExceptionEventArgs");
            Object* event = new_object(thread_, type);
            call(thread_, type->get_method(".ctor", 1), event, exception_);
            auto* domain =
                call<Object*>(thread_, corelib_method(thread_.runtime, "System.AppDomain", "get_CurrentDomain"));
            call(thread_, handlers->type->get_method("Invoke"), handlers, domain, event);
        } catch (const PendingException&) {
            if (pending_abort(thread_) == Abort::none) take_pending(thread_);
        }
    }

    void tell_debugger(bool is_unhandled) {
        Debugger* debugger = attached_debugger(thread_.runtime);
        if (debugger == nullptr || thrown_ != Thrown::ordinary || std::exchange(is_told_, true)) return;
        debugger->exception_thrown(thread_, exception_, mode_ != TraceMode::extend, is_unhandled);
    }

    uint64_t search() {
        bool is_recorded = mode_ == TraceMode::rethrow && !trace_.empty();
        for (StackWalker walker(thread_); walker.next();) {
            if (walker.kind() == StackWalker::Kind::boundary) return reach_boundary(walker.link());
            if (!walker.is_managed()) continue;
            if (!std::exchange(is_recorded, false)) walker.append_trace(trace_, true);
            const FramePosition& position = walker.position();
            const auto frame = reinterpret_cast<uintptr_t>(walker.address());
            for (ir::RegionId id = position.site->region; id != ir::no_region; id = position.regions[id].parent) {
                const Handler handler{frame, position, id};
                if (lies_outside_cleanup(thread_, handler)) return resume_abort();
                if (catches(walker, handler)) return handler_identity(walker.address(), id);
                if (thread_.pending != nullptr) return no_handler;
            }
            if (frame == thread_.abort_progress.finally_frame) return resume_abort();
        }
        return no_handler;
    }

    /// An exception that escapes a `finally` block during an abort is dropped, and the abort continues.
    uint64_t resume_abort() {
        set_abort(thread_, thread_.abort_request.load());
        return no_handler;
    }

    bool catches(const StackWalker& walker, const Handler& handler) {
        const ir::Region& region = handler.region();
        if (region.kind == ir::Region::Kind::cleanup) return false;
        if (thrown_ == Thrown::stand_in && hides_stand_in_from(handler)) return false;
        Object* seen = exception_seen_by(thread_, handler.method(), exception_);
        if (region.kind == ir::Region::Kind::typed_catch) {
            return types::can_cast(seen->type, static_cast<Type*>(region.selector));
        }
        if (thread_.is_summoned()) check_before_handler(thread_, handler);
        if (thread_.pending != nullptr) return false;
        store_trace();
        auto* filter = static_cast<Method*>(region.selector);
        const uint64_t arguments[] = {reinterpret_cast<uint64_t>(walker.filter_context()),
                                      reinterpret_cast<uint64_t>(seen)};
        uint64_t results[ir::max_results];
        if (invoke_lowered(thread_, filter, lowered_signature(thread_.runtime, filter), arguments, results)) {
            return static_cast<uint32_t>(results[0]) == 1;
        }
        if (pending_abort(thread_) == Abort::none) take_pending(thread_);  // a filter that throws counts as false
        return false;
    }

    uint64_t reach_boundary(const ir::Link& boundary) {
        stopped_at_inner_boundary_ = boundary.previous != nullptr;
        if (boundary.previous == nullptr && std::exchange(thread_.reports_unhandled, false)) {
            store_trace();
            tell_debugger(true);
            report_unhandled(thread_, exception_);
        }
        return no_handler;
    }

    /// If there is no memory for the trace, it is left out.
    void store_trace() {
        if (!exception_->type->derives_from(layout_.type)) return;
        size_t size = trace_.size() * sizeof(TraceEntry);
        auto* stored = static_cast<Array*>(thread_.allocate(layout_.trace_type, static_cast<uint32_t>(size / 8)));
        if (stored != nullptr && size != 0) std::memcpy(stored->elements<std::byte>(), trace_.data(), size);
        const auto is_collectible = [](const TraceEntry& entry) { return owner_of(entry.method).is_collectible(); };
        if (stored != nullptr && std::ranges::any_of(trace_, is_collectible))
            stored = keepers_of_trace(thread_, trace_, stored);
        store_reference(thread_, &exception_->at<Object*>(layout_.trace_offset), stored);
        exception_->at<Object*>(layout_.text_offset) = nullptr;
    }

    void log() {
        bool has_message = exception_->type->derives_from(layout_.type);
        fmt::print(stderr, "kiln: throwing {}: {}\n", types::full_name(exception_->type),
                   has_message ? to_utf8(field_of<String*>(exception_, CoreField::exception_message)) : "");
        for (const TraceEntry& entry : shown_trace(thread_, 12)) {
            fmt::print(stderr, "    at {} IL_{:04x}\n", types::qualified_name(entry.method), entry.il_offset);
        }
    }

    Thread& thread_;
    const ExceptionLayout& layout_;
    TraceMode mode_;
    Object* exception_;
    Thrown thrown_ = Thrown::ordinary;
    std::vector<TraceEntry> trace_;
    bool stopped_at_inner_boundary_ = false;
    bool is_told_ = false;  ///< the debugger
};

void find_handler(Thread& thread) {
    if (thread.unwinding_to != 0) return;
    if (pending_abort(thread) == Abort::none) {
        try {
            return FirstPass(thread).run();
        } catch (...) {
            make_pending(thread);
        }
    }
    thread.unwinding_to = no_handler;
}

/// Whether a thread that is being stopped, or may be about to be, enters this handler.
[[gnu::noinline]] bool enters_while_stopping(Thread& thread, const Handler& handler, bool is_wanted) {
    try {
        if (pending_abort(thread) == Abort::none && is_wanted) check_before_handler(thread, handler);
        if (pending_abort(thread) == Abort::none) return is_wanted;
        thread.unwinding_to = no_handler;
        thread.abort_progress.finally_frame = 0;
        return abort_enters(thread, handler);
    } catch (const std::exception&) {
        return is_wanted;  // no memory for the bookkeeping
    }
}

/// The second pass over one frame: gives the exception to the innermost landing pad that should run.
ir::RegionId land(Thread& thread, const void* frame, const FramePosition& position) {
    const bool is_aborted = pending_abort(thread) != Abort::none;
    if (is_aborted) thread.abort_progress.finally_frame = 0;
    for (ir::RegionId id = position.site->region; id != ir::no_region; id = position.regions[id].parent) {
        const ir::Region& region = position.regions[id];
        // The optimiser removes the pad of a cleanup that does nothing.
        bool is_wanted = (region.kind == ir::Region::Kind::cleanup && region.pad != ir::no_block) ||
                         handler_identity(frame, id) == thread.unwinding_to;
        if (is_aborted || thread.is_summoned()) [[unlikely]]
            is_wanted = enters_while_stopping(thread, {reinterpret_cast<uintptr_t>(frame), position, id}, is_wanted);
        if (!is_wanted) continue;
        thread.caught = std::exchange(thread.pending, nullptr);
        thread.caught_by = std::exchange(thread.unwinding_to, 0);
        return id;
    }
    return ir::no_region;
}

}  // namespace

uint32_t exception_count(Runtime& runtime) { return runtime.part<ExceptionCount>().value; }

ir::Landing unwind_compiled(Thread& thread) {
    find_handler(thread);
    StackWalker walker(thread);
    while (walker.next() && walker.kind() == StackWalker::Kind::compiled) {
        ir::RegionId region = land(thread, walker.address(), walker.position());
        if (region != ir::no_region)
            return {walker.pad_address(region), static_cast<const uintptr_t*>(walker.address())};
    }
    return {walker.return_address(), static_cast<const uintptr_t*>(walker.address())};
}

ir::RegionId unwind_interpreted(Thread& thread, interp::Frame& frame) {
    if (frame.replaced) return ir::no_region;
    find_handler(thread);
    return land(thread, &frame, position_of(frame));
}

std::span<const TraceEntry> trace_in(Array* stored) {
    if (stored == nullptr) return {};
    if (stored->type->element()->is_reference()) stored = stored->elements<Array*>()[0];  // see `keepers_of_trace`
    return {stored->elements<TraceEntry>(), size_t{stored->length} * 8 / sizeof(TraceEntry)};
}

std::span<const TraceEntry> exception_trace(Thread& thread, Object* exception) {
    const ExceptionLayout& layout = thread.runtime.part<ExceptionLayout>();
    return trace_in(exception->type->derives_from(layout.type) ? exception->at<Array*>(layout.trace_offset) : nullptr);
}

}  // namespace kiln::vm
