// Keeps the thread pool and the timers of an embedded runtime working when a work item throws. On `dotnet` that ends
// the process, so the framework lets the exception kill the pool's thread and leave its bookkeeping wrong.

#include <algorithm>

#include "corelib/threading/threading.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/objects/statics.hpp"
#include "vm/program.hpp"
#include "vm/stopping/async_cleanup.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::corelib {
namespace {

/// The framework methods that invoke a work item.
struct WorkItemEntry {
    std::string_view owner, name;
};
constexpr std::string_view threading_prefix = "System.Threading.";
constexpr WorkItemEntry work_item_entries[] = {
    {"System.Threading.ThreadPoolWorkQueue", "DispatchWorkItem"},
    {"System.Threading.TimerQueueTimer", "CallCallback"},
    {"System.Threading._ThreadPoolWaitOrTimerCallback", "PerformWaitOrTimerCallback"},
};

void report_failure(Thread& thread, Object* exception) try {
    if (!vm::is_stand_in(thread, exception)) vm::report_unhandled(thread, exception);
} catch (...) {
    vm::make_pending(thread);
    vm::take_pending(thread);  // an abort stays requested, and comes again at the next poll
}

void catch_failures(vm::StubBuilder& il) {
    using enum cil::Op;
    static const Native report = native<report_failure>({}, {});
    Type* const object[] = {il.loader().known(Known::object)};
    const cil::Label done = il.new_label(), guarded = il.here();
    il.load_arguments().emit(call, vm::with_own_cil(il.method)).emit(leave, done);
    const cil::Label handler = il.here();
    il.call_native(report, {il.loader().known(Known::void_), object}).emit(leave, done);
    il.bind(done).emit(ret);
    il.add_clause({metadata::ClauseKind::catch_, guarded, handler, handler, done, {}, il.token_of(object[0])});
}

// The bits of `worker_counts` that count the workers, including one that is being started.
constexpr uint64_t one_existing = uint64_t{1} << 16, all_existing = 0xFFFF * one_existing;

std::atomic_ref<uint64_t> worker_counts(Thread& thread) {
    const auto field = [&](CoreField which) { return vm::corelib_field(thread.runtime, which); };
    auto* pool = load_unaligned<Object*>(vm::static_address(thread, field(CoreField::thread_pool_instance)));
    return std::atomic_ref(pool->at<uint64_t>(field(CoreField::thread_pool_separated)->offset() +
                                              field(CoreField::pool_counters_counts)->offset()));
}

}  // namespace

vm::Library::Role role_in_thread_pool(Method* method) {
    using Role = vm::Library::Role;
    Type* outermost = method->owner();
    while (outermost->enclosing() != nullptr) outermost = outermost->enclosing();
    if (!outermost->assembly()->is_corelib() || outermost->name_space() != "System.Threading") return Role::other;
    const auto is_method = [&](const WorkItemEntry& entry) {
        return entry.owner.substr(threading_prefix.size()) == outermost->name() && entry.name == method->name();
    };
    if (std::any_of(std::begin(work_item_entries), std::end(work_item_entries), is_method)) return Role::work_item;
    const auto is_named = [&](CoreMethod which) { return method->name() == entry_of(which).name; };
    const bool schedules =
        matches(outermost, CoreType::thread_pool) || matches(outermost, CoreType::timer_queue) ||
        (matches(outermost, CoreType::timer) && (is_named(CoreMethod::timer_fire) || method->is_class_constructor())) ||
        matches(method, CoreMethod::thread_initialize_current);  // the finalizer thread's first step
    return schedules ? Role::scheduler : Role::other;
}

bool is_further_worker(Thread& thread, Method* starter) {
    return matches(starter, CoreMethod::pool_worker_create) &&
           (worker_counts(thread).load() & all_existing) > one_existing;
}

/// The pool has already counted the worker, so that is undone. Another worker takes the signal meant for it.
bool do_without_worker(Thread& thread, Method* starter) {
    if (!matches(starter, CoreMethod::pool_worker_create)) return false;
    return (worker_counts(thread).fetch_sub(one_existing) & all_existing) > one_existing;
}

void add_thread_pool_natives(Natives& natives) {
    for (const WorkItemEntry& entry : work_item_entries)
        natives.add({wrapped_when_embedded<catch_failures>(entry.owner, entry.name)});
}

}  // namespace kiln::corelib
