// System.Threading.Thread.

#include <algorithm>
#include <memory>
#include <unordered_map>

#include <kiln/abi.hpp>

#include "corelib/threading/threading.hpp"
#include "gc/heap.hpp"
#include "support/unicode.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/memory_limit.hpp"
#include "vm/program.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {
namespace {

constexpr std::string_view thread_class = "System.Threading.Thread";
constexpr int32_t normal_priority = 2;

/// Bits of `ThreadState`.
enum State : int32_t { background = 4, unstarted = 8, stopped = 16, wait_sleep_join = 32 };

/// What a `ThreadHandle` points to. It lasts as long as its `Thread` object.
struct ThreadRecord {
    Object* object;  ///< Pinned, and not a root.
    int32_t id;
    int32_t state = unstarted;
    Thread* running = nullptr;
    bool alerted_before_start = false;
    vm::WaitQueue joiners;
    std::atomic<Apartment> apartment{Apartment::unknown};
};

struct ThreadRecords : vm::Part {
    explicit ThreadRecords(vm::Runtime&) {}

    /// The runtime's first thread is always 1, as programs expect of their main thread.
    ThreadRecord& add(Object* object, bool first_thread) {
        int32_t id = 1;
        if (!first_thread && free_ids.empty()) {
            id = ++last_id;
        } else if (!first_thread) {
            id = free_ids.back();
            free_ids.pop_back();
        }
        ThreadRecord& record = by_id[id];
        record.object = object;
        record.id = id;
        return record;
    }

    std::mutex mutex;  ///< Also guards every record.
    std::unordered_map<int32_t, ThreadRecord> by_id;
    std::vector<int32_t> free_ids;
    int32_t last_id = 1;
};

ThreadRecords& records(Thread& thread) { return thread.runtime.part<ThreadRecords>(); }

ThreadRecord*& record_of(Object* object) { return vm::field_of<ThreadRecord*>(object, CoreField::thread_handle); }

[[noreturn]] void raise_state(Thread& thread, std::string_view message) {
    vm::raise(thread, "System.Threading.ThreadStateException", message);
}

ThreadRecord& attach_record(Thread& thread, Object* object, bool first_thread) {
    thread.runtime.heap().pin(object);
    ThreadRecords& all = records(thread);
    std::lock_guard lock(all.mutex);
    ThreadRecord& record = all.add(object, first_thread);
    record_of(object) = &record;
    vm::field_of<int32_t>(object, CoreField::thread_id) = record.id;
    vm::field_of<int32_t>(object, CoreField::thread_priority) = normal_priority;
    return record;
}

void initialize(Thread& thread, OnStack<> object) { attach_record(thread, *object, false); }

void finalize(Thread& thread, Object* object) {
    ThreadRecords& all = records(thread);
    std::lock_guard lock(all.mutex);
    ThreadRecord* record = std::exchange(record_of(object), nullptr);
    if (record == nullptr) return;
    all.free_ids.push_back(record->id);
    all.by_id.erase(all.free_ids.back());
}

/// Creates the `Thread` object for a thread that `Thread.Start` did not start.
void adopt(Thread& thread) {
    Object* object = vm::new_object(thread, thread.runtime.loader().known(Known::thread));
    ThreadRecord& record = attach_record(thread, object, thread.serial == 1);
    record.state = thread.serial == 1 && thread.runtime.options().owns_process ? 0 : background;
    record.running = &thread;
    thread.managed_thread = object;
    thread.managed_id = record.id;
}

void current(Thread& thread, OnStack<> result) {
    if (thread.managed_thread == nullptr) adopt(thread);
    *result = thread.managed_thread;
}

int32_t current_id(Thread& thread) {
    if (thread.managed_thread == nullptr) adopt(thread);
    return thread.managed_id;
}

void run(Thread& thread, void* record) {
    thread.managed_id = static_cast<ThreadRecord*>(record)->id;
    if (auto* name = vm::field_of<String*>(thread.managed_thread, CoreField::thread_name))
        name_current_thread(vm::to_utf8(name));
    Object* self = thread.managed_thread;
    enter_apartment(thread, apartment_of(self));
    const bool has_returned =
        run_at_thread_base(thread, vm::corelib_method(thread.runtime, CoreMethod::thread_start_callback), self);
    if (!has_returned && thread.belongs_to_framework && thread.abort_request != vm::Abort::shutdown)
        thread.runtime.note_damage();
}

/// The caller of `Thread.Start`, if that is the framework of an embedded runtime.
Method* starter_in_framework(Thread& thread) {
    constexpr size_t deepest_caller = 8;
    if (thread.runtime.options().owns_process) return nullptr;
    for (const vm::TraceEntry& entry : vm::current_trace(thread, deepest_caller)) {
        if (!entry.method->owner()->is(Known::thread))
            return vm::is_in_framework(entry.method) ? entry.method : nullptr;
    }
    return nullptr;
}

void start(Thread& thread, ThreadRecord* record, int32_t stack_size, int32_t, Bool, const char16_t*) {
    Method* const starter = starter_in_framework(thread);
    // The framework cannot work without its own few threads, so only further pool workers are refused.
    const bool has_room = vm::has_room(thread, vm::StackCharge::first_bytes) ||
                          (starter != nullptr && !is_further_worker(thread, starter));
    std::unique_lock lock(records(thread).mutex);
    if ((record->state & unstarted) == 0) {
        lock.unlock();
        raise_state(thread, "Thread is running or terminated; it cannot restart.");
    }
    const vm::ThreadStart start{.body = run,
                                .argument = record,
                                .managed_thread = record->object,
                                .stack_size = static_cast<size_t>(stack_size),
                                .background = (record->state & background) != 0,
                                .is_service = false,
                                .belongs_to_framework = starter != nullptr,
                                .alerted = record->alerted_before_start};
    record->running = has_room ? thread.runtime.threads().start(start) : nullptr;
    if (record->running == nullptr) {
        lock.unlock();
        if (thread.abort_request != vm::Abort::shutdown) {
            if (starter != nullptr && do_without_worker(thread, starter)) return;
            throw std::bad_alloc();
        }
        vm::set_abort(thread, vm::Abort::shutdown);
        throw vm::PendingException();
    }
    record->state &= ~unstarted;
}

Bool join(Thread& thread, OnStack<> object, int32_t milliseconds) {
    ThreadRecord* record = record_of(*object);
    if (record == nullptr) return true;
    Deadline deadline = deadline_after(milliseconds);
    std::unique_lock lock(records(thread).mutex);
    if ((record->state & unstarted) != 0) {
        lock.unlock();
        raise_state(thread, "Thread has not been started.");
    }
    while ((record->state & stopped) == 0) {
        if (!record->joiners.wait_in_context(thread, lock, deadline, vm::Wait::alertable)) return false;
    }
    lock.unlock();
    await_abandoned_mutexes(thread);
    return true;
}

int32_t state(Thread& thread, ThreadRecord* record) {
    std::lock_guard lock(records(thread).mutex);
    bool waiting = record->running != nullptr && record->running->in_alertable_wait.load(std::memory_order_relaxed);
    return record->state | (waiting ? wait_sleep_join : 0);
}

Bool is_background(Thread& thread, ThreadRecord* record) { return (state(thread, record) & background) != 0; }

void set_background(Thread& thread, ThreadRecord* record, Bool value) {
    std::lock_guard lock(records(thread).mutex);
    record->state = value != 0 ? record->state | background : record->state & ~background;
    if (record->running != nullptr) thread.runtime.threads().set_background(*record->running, value != 0);
}

/// The priority is only stored, since Linux does not let an ordinary process change it.
void set_priority(Thread& thread, OnStack<> object, int32_t priority) {
    if (priority < 0 || priority > 2 * normal_priority) {
        vm::raise(thread, "System.ArgumentOutOfRangeException", "priority");
    }
    if (vm::field_of<bool>(*object, CoreField::thread_is_dead))
        raise_state(thread, "Thread is dead; priority cannot be accessed.");
    vm::field_of<int32_t>(*object, CoreField::thread_priority) = priority;
}

void set_name(Thread& thread, ThreadRecord* record, const char16_t* name, int32_t length) {
    // Do not rename a host thread: the host owns its name, and the main thread's name is the process's.
    if (thread.is_host || record->object != thread.managed_thread || name == nullptr) return;
    name_current_thread(unicode::to_utf8(std::u16string_view(name, length)));
}

void interrupt(Thread& thread, ThreadRecord* record) {
    std::lock_guard lock(records(thread).mutex);
    record->alerted_before_start = true;
    if (record->running == nullptr) return;
    record->running->alerted.store(true);
    vm::unpark(*record->running);
}

/// A thread that is being stopped keeps its processor. Its spinning would otherwise use up the time that framework code
/// has to reach a wait that can be ended.
Bool yield(Thread& thread) {
    if (thread.abort_request.load() != vm::Abort::none) return false;
    vm::Blocking blocking(thread);
    yield_processor();
    return true;
}

void sleep(Thread& thread, int32_t milliseconds) {
    Deadline deadline = deadline_after(milliseconds);
    while (vm::park(thread, deadline, vm::Wait::alertable)) {
    }
    if (milliseconds == 0) yield(thread);
}

/// CoreLib assumes that an iteration takes about 37 ns, which is two pause instructions on recent processors. Aborts
/// are checked between stretches. The framework's own spins are far shorter than one stretch, so that affects only a
/// script's.
void spin(Thread& thread, int32_t iterations) {
    constexpr int32_t stretch = 2048;
    for (int32_t left = iterations; left > 0; left -= stretch) {
        if (left != iterations) vm::check_abort_in_wait(thread, vm::Wait::plain);
        vm::Blocking blocking(thread);
        for (int32_t i = 0; i < 2 * std::min(left, stretch); ++i) pause_processor();
    }
}

/// `ControlledExecution.Run` calls this as it ends. There is nothing to reset, since cancelling it is not supported.
void reset_abort() {}

bool is_summoned(Thread& thread) { return thread.is_summoned(); }

void fence(Thread&) { fence_all_threads(); }

/// An interlocked operation is a full fence, which C++'s is only on x86.
void complete_interlocked() {
    if constexpr (host_abi == Abi::aarch64) std::atomic_thread_fence(std::memory_order_seq_cst);
}

Object* exchange(Thread& thread, Object** location, Object* value) {
    Object* earlier = std::atomic_ref(*location).exchange(value);
    complete_interlocked();
    thread.runtime.heap().cards().record_store(location);
    return earlier;
}

Object* compare_exchange(Thread& thread, Object** location, Object* value, Object* expected) {
    if (std::atomic_ref(*location).compare_exchange_strong(expected, value)) {
        thread.runtime.heap().cards().record_store(location);
    }
    complete_interlocked();
    return expected;
}

}  // namespace

std::atomic<Apartment>& apartment_of(Object* managed_thread) { return record_of(managed_thread)->apartment; }

bool run_at_thread_base(Thread& thread, Method* method, Object* self) {
    thread.reports_unhandled = thread.runtime.options().owns_process;
    try {
        self != nullptr ? vm::call(thread, method, self) : vm::call(thread, method);
        return true;
    } catch (...) {
        vm::make_pending(thread);
    }
    vm::drop_uncaught(thread);
    return false;
}

void end_managed_thread(Thread& thread) {
    if (thread.managed_thread == nullptr) return;
    std::lock_guard lock(records(thread).mutex);
    vm::field_of<bool>(thread.managed_thread, CoreField::thread_is_dead) = true;
    ThreadRecord& record = *record_of(thread.managed_thread);
    record.state = stopped;
    record.running = nullptr;
    record.joiners.notify_all();
}

void add_thread_natives(Natives& natives) {
    natives.add({
        qcall<initialize>("ThreadNative_Initialize"),
        native<finalize>(thread_class, "InternalFinalize"),
        qcall<current>("ThreadNative_GetCurrentThread"),
        native<current_id>("System.Environment", "get_CurrentManagedThreadId"),
        leaf("QCall", "ThreadNative_GetCurrentOSThreadId", current_os_thread_id),
        qcall<start>("ThreadNative_Start"),
        qcall<join>("ThreadNative_Join"),
        qcall<state>("ThreadNative_GetThreadState"),
        qcall<is_background>("ThreadNative_GetIsBackground"),
        qcall<set_background>("ThreadNative_SetIsBackground"),
        qcall<set_priority>("ThreadNative_SetPriority"),
        qcall<set_name>("ThreadNative_InformThreadNameChange"),
        qcall<interrupt>("ThreadNative_Interrupt"),
        leaf("QCall", "ThreadNative_ResetAbort", reset_abort),
        qcall<yield>("ThreadNative_YieldThread"),
        qcall<sleep>("ThreadNative_Sleep"),
        qcall<spin>("ThreadNative_SpinWait"),
        pure(
            thread_class, "get_OptimalMaxSpinWaitsPerSpinIteration", +[]() -> int32_t { return 7; }),
        native<is_summoned>(thread_class, "CatchAtSafePoint"),
        qcall<vm::safepoint>("ThreadNative_PollGC"),
        qcall<fence>("Interlocked_MemoryBarrierProcessWide"),
        native<exchange>("System.Threading.Interlocked", "ExchangeObject"),
        native<compare_exchange>("System.Threading.Interlocked", "CompareExchangeObject"),
    });
}

}  // namespace kiln::corelib
