// The events, semaphores and mutexes behind WaitHandle, with the Win32 semantics that CoreLib expects.

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "corelib/system.hpp"
#include "os/last_error.hpp"
#include "os/named_lock.hpp"
#include "support/unicode.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::corelib {
namespace {

using Handle = WaitableHandle;

// Results of a wait, besides the index of the handle.
constexpr int32_t wait_abandoned = 0x80;
constexpr int32_t wait_timed_out = 0x102;
constexpr int32_t too_many_posts = 0x12A;

constexpr int invalid_handle_error = 6;
constexpr size_t most_handles = 64;

struct Request;

struct Waitable {
    enum class Kind : uint8_t { manual_event, automatic_event, semaphore, mutex };

    bool is_ready_for(const Thread& thread) const {
        return kind == Kind::mutex ? owner == nullptr || owner == &thread : count > 0;
    }

    /// Returns whether this was an abandoned mutex.
    bool take(Thread& thread) {
        if (kind == Kind::mutex) owner = &thread;
        if (kind != Kind::manual_event) count += kind == Kind::mutex ? 1 : -1;
        return std::exchange(abandoned, false);
    }

    Kind kind;
    int32_t count = 0;  ///< The signal count; for a mutex, the recursion count.
    int32_t maximum = 1;
    Thread* owner = nullptr;
    bool abandoned = false;
    std::vector<Request*> requests;

    // For a named mutex: the lock shared with other runtimes and processes, which the owner takes next.
    std::unique_ptr<NamedLock> shared;
    std::string name;
    uint32_t times_opened = 1;
};

/// A wait in progress. The signalling thread completes the waits that it satisfies, so a signal that is reset at once
/// is not missed.
struct Request {
    bool try_complete() {
        auto ready = [&](const Waitable* object) { return object->is_ready_for(thread); };
        if (all && std::all_of(objects.begin(), objects.end(), ready)) {
            result = 0;
            for (Waitable* object : objects) result = object->take(thread) ? wait_abandoned : *result;
        } else if (auto found = std::find_if(objects.begin(), objects.end(), ready); !all && found != objects.end()) {
            result = static_cast<int32_t>(found - objects.begin()) + ((*found)->take(thread) ? wait_abandoned : 0);
        }
        return result.has_value();
    }

    Thread& thread;
    std::span<Waitable* const> objects;
    bool all = false;
    bool newest_first = false;
    vm::Wait kind = vm::Wait::alertable;
    std::optional<int32_t> result;
    vm::WaitQueue completed;
};

struct Waitables : vm::Part {
    explicit Waitables(vm::Runtime&) {}

    std::mutex mutex;  ///< Also guards every object and request.
    std::unordered_map<Handle, Waitable> by_handle;
    std::vector<Handle> mutexes;
    Handle last_handle = 0;
};

/// Locked access to the runtime's waitable objects.
class Access {
public:
    explicit Access(Thread& thread) : thread_(thread), all_(thread.runtime.part<Waitables>()), lock_(all_.mutex) {}

    /// If a mutex of the same name is already open, returns its handle instead.
    Handle add(Waitable object) {
        for (size_t i = 0; !object.name.empty() && i < all_.mutexes.size(); ++i) {
            if (Waitable* same = find(all_.mutexes[i]); same->name == object.name) {
                ++same->times_opened;
                return all_.mutexes[i];
            }
        }
        if (object.kind == Waitable::Kind::mutex) all_.mutexes.push_back(all_.last_handle + 1);
        all_.by_handle.emplace(++all_.last_handle, std::move(object));
        return all_.last_handle;
    }

    bool close(Handle handle) {
        Waitable* object = find(handle);
        if (object != nullptr && object->times_opened > 1) return --object->times_opened != 0;
        if (object == nullptr || !object->requests.empty()) return false;
        if (object->kind == Waitable::Kind::mutex) std::erase(all_.mutexes, handle);
        return all_.by_handle.erase(handle) != 0;
    }

    Waitable* find(Handle handle) const {
        auto found = all_.by_handle.find(handle);
        if (found != all_.by_handle.end()) return &found->second;
        set_last_system_error(invalid_handle_error);
        return nullptr;
    }

    Waitable* get(Handle handle) {
        Waitable* object = find(handle);
        if (object == nullptr) raise("System.InvalidOperationException", "The handle is invalid.");
        return object;
    }

    /// Sets an event, or releases a semaphore `count` times or a mutex once. False if that is not allowed.
    bool signal(Waitable& object, int32_t count) const {
        if (object.kind == Waitable::Kind::semaphore) {
            if (count > object.maximum - object.count) return false;
            object.count += count;
        } else if (object.kind == Waitable::Kind::mutex) {
            if (object.owner != &thread_) return false;
            if (--object.count != 0) return true;
            object.owner = nullptr;
            if (object.shared != nullptr) object.shared->unlock(object.abandoned);
        } else {
            object.count = 1;
        }
        complete_requests(object);
        return true;
    }

    int32_t wait(Request& request, int32_t milliseconds) {
        auto is_named = [](const Waitable* object) { return object->shared != nullptr; };
        if (std::none_of(request.objects.begin(), request.objects.end(), is_named))
            return wait_here(request, milliseconds);
        if (request.objects.size() > 1) {
            raise("System.PlatformNotSupportedException",
                  "A named mutex cannot be waited for together with other handles.");
        }
        Deadline deadline = deadline_after(milliseconds);
        Waitable& mutex = *request.objects[0];
        int32_t result = wait_here(request, milliseconds);
        return result == wait_timed_out || mutex.count > 1 ? result : wait_for_other_processes(mutex, deadline);
    }

    int32_t wait_here(Request& request, int32_t milliseconds) {
        if (request.try_complete()) return *request.result;
        if (milliseconds == 0) return wait_timed_out;
        for (Waitable* object : request.objects) {
            object->requests.insert(request.newest_first ? object->requests.begin() : object->requests.end(), &request);
        }
        try {
            request.completed.wait(thread_, lock_, deadline_after(milliseconds), request.kind);
        } catch (...) {
            withdraw(request);
            if (!request.result) throw;
            // The signal was already consumed, so the wait succeeds. Leave the interruption to end the next wait.
            if (vm::take_pending(thread_) != nullptr) thread_.alerted.store(true);
        }
        withdraw(request);
        return request.result.value_or(wait_timed_out);
    }

    void abandon_mutexes() const {
        for (Handle handle : all_.mutexes) {
            Waitable* object = find(handle);
            if (object->owner != &thread_) continue;
            object->abandoned = true;
            object->count = 1;
            signal(*object, 1);
        }
    }

    [[noreturn]] void raise(std::string_view type, std::string_view message) {
        lock_.unlock();
        vm::raise(thread_, type, message);
    }

private:
    /// Polls, because a thread blocked in the kernel on a file lock could not be woken.
    int32_t wait_for_other_processes(Waitable& mutex, Deadline deadline) {
        try {
            for (vm::WaitQueue nobody;;
                 nobody.wait(thread_, lock_, std::min(deadline, deadline_after(2)), vm::Wait::alertable)) {
                NamedLock::Attempt attempt = mutex.shared->try_lock();
                if (attempt != NamedLock::Attempt::busy)
                    return attempt == NamedLock::Attempt::taken ? 0 : wait_abandoned;
                if (monotonic_now() >= deadline) break;
            }
        } catch (...) {
            signal(mutex, 1);
            throw;
        }
        signal(mutex, 1);
        return wait_timed_out;
    }

    static void complete_requests(Waitable& object) {
        for (Request* request : object.requests) {
            if (!request->result && object.is_ready_for(request->thread) && request->try_complete()) {
                request->completed.notify_one();
            }
        }
    }

    static void withdraw(Request& request) {
        for (Waitable* object : request.objects) std::erase(object->requests, &request);
    }

    Thread& thread_;
    Waitables& all_;
    std::unique_lock<std::mutex> lock_;
};

Handle create_event(Thread& thread, void*, const char16_t*, uint32_t flags, uint32_t) {
    constexpr uint32_t manual_reset = 1, initially_set = 2;
    return Access(thread).add(
        {(flags & manual_reset) != 0 ? Waitable::Kind::manual_event : Waitable::Kind::automatic_event,
         (flags & initially_set) != 0 ? 1 : 0});
}

Handle create_semaphore(Thread& thread, void*, int32_t count, int32_t maximum, const char16_t*, uint32_t, uint32_t) {
    return Access(thread).add({Waitable::Kind::semaphore, count, maximum});
}

/// Gives 0 if the mutex does not exist and `create` is false. The last system error tells CoreLib the rest.
Handle open_named_mutex(Thread& thread, std::u16string_view wide_name, bool create, bool owned) {
    constexpr int not_found = 2, invalid_name = 123, already_exists = 183;
    std::string name = unicode::to_utf8(wide_name);
    bool global = name.starts_with("Global\\");
    if (global || name.starts_with("Local\\")) name.erase(0, name.find('\\') + 1);
    if (name.empty() || name.find_first_of("/\\") != std::string::npos) {
        set_last_system_error(invalid_name);
        return 0;
    }
    Waitable mutex{.kind = Waitable::Kind::mutex, .shared = NamedLock::open(name, global, create)};
    bool created = mutex.shared != nullptr && mutex.shared->was_created();
    if (created && owned && mutex.shared->try_lock() != NamedLock::Attempt::busy) mutex.take(thread);
    mutex.name = (global ? "/" : "") + name;
    Handle handle = mutex.shared != nullptr ? Access(thread).add(std::move(mutex)) : 0;
    set_last_system_error(handle == 0 ? not_found : created ? 0 : already_exists);
    return handle;
}

Handle open_mutex(Thread& thread, const char16_t* name, Bool, char* details, uint32_t) {
    *details = 0;
    return open_named_mutex(thread, name, false, false);
}

Handle create_mutex(Thread& thread, Bool owned, const char16_t* name, Bool, char* details, uint32_t) {
    if (details != nullptr) *details = 0;
    if (name != nullptr && *name != 0) return open_named_mutex(thread, name, true, owned != 0);
    Waitable mutex{Waitable::Kind::mutex};
    if (owned != 0) mutex.take(thread);
    return Access(thread).add(std::move(mutex));
}

Bool close(Thread& thread, Handle handle) { return Access(thread).close(handle); }

Bool signal(Thread& thread, Handle handle) {
    Access access(thread);
    Waitable* object = access.find(handle);
    return object != nullptr && access.signal(*object, 1);
}

Bool reset(Thread& thread, Handle handle) {
    Access access(thread);
    Waitable* event = access.find(handle);
    if (event != nullptr) event->count = 0;
    return event != nullptr;
}

Bool release_semaphore(Thread& thread, Handle handle, int32_t count, int32_t* earlier_count) {
    Access access(thread);
    Waitable* semaphore = access.find(handle);
    if (semaphore == nullptr) return false;
    *earlier_count = semaphore->count;
    return access.signal(*semaphore, count);
}

int32_t wait_one(Thread& thread, Handle handle, int32_t milliseconds, Bool trivial) {
    if (trivial == 0) vm::check_alert(thread);
    Access access(thread);
    Waitable* object = access.get(handle);
    Request request{
        .thread = thread, .objects = {&object, 1}, .kind = trivial != 0 ? vm::Wait::critical : vm::Wait::alertable};
    return access.wait(request, milliseconds);
}

/// The thread pool wakes the worker that went to sleep last, so that the others can retire.
int32_t wait_as_worker(Thread& thread, Handle handle, int32_t milliseconds) {
    Access access(thread);
    Waitable* object = access.get(handle);
    Request request{.thread = thread, .objects = {&object, 1}, .newest_first = true, .kind = vm::Wait::plain};
    return access.wait(request, milliseconds);
}

int32_t wait_many(Thread& thread, const Handle* handles, int32_t count, Bool all, int32_t milliseconds) {
    vm::check_alert(thread);
    Access access(thread);
    if (count < 1 || static_cast<size_t>(count) > most_handles) access.raise("System.ArgumentException", {});
    Waitable* objects[most_handles];
    for (int32_t i = 0; i < count; ++i) {
        objects[i] = access.get(handles[i]);
        if (all != 0 && std::count(objects, objects + i, objects[i]) != 0) {
            access.raise("System.DuplicateWaitObjectException", {});
        }
    }
    Request request{.thread = thread, .objects = {objects, objects + count}, .all = all != 0};
    return access.wait(request, milliseconds);
}

int32_t signal_and_wait(Thread& thread, Handle to_signal, Handle to_wait_for, int32_t milliseconds) {
    Access access(thread);
    Waitable* signalled = access.get(to_signal);
    Waitable* object = access.get(to_wait_for);
    if (!access.signal(*signalled, 1)) {
        if (signalled->kind == Waitable::Kind::semaphore) return too_many_posts;
        access.raise("System.ApplicationException", "Attempt to release mutex not owned by caller.");
    }
    Request request{.thread = thread, .objects = {&object, 1}};
    return access.wait(request, milliseconds);
}

}  // namespace

WaitableHandle create_automatic_event(Thread& thread) { return Access(thread).add({Waitable::Kind::automatic_event}); }
void set_event(Thread& thread, WaitableHandle event) { signal(thread, event); }
void close_event(Thread& thread, WaitableHandle event) { close(thread, event); }

bool wait_for_event(Thread& thread, WaitableHandle event, int32_t milliseconds) {
    return wait_one(thread, event, milliseconds, false) != wait_timed_out;
}

void abandon_mutexes(Thread& thread) try {
    Access(thread).abandon_mutexes();
} catch (const std::bad_alloc&) {  // the table could not be made, so there is no mutex
}

void add_wait_handle_natives(Natives& natives) {
    natives.add({
        qcall<create_event>("CreateEventExW"),
        qcall<create_semaphore>("CreateSemaphoreExW"),
        qcall<create_mutex>("PAL_CreateMutexW"),
        qcall<open_mutex>("PAL_OpenMutexW"),
        qcall<close>("CloseHandle"),
        qcall<signal>("SetEvent"),
        qcall<reset>("ResetEvent"),
        qcall<signal>("ReleaseMutex"),
        qcall<release_semaphore>("ReleaseSemaphore"),
        qcall<wait_one>("WaitHandle_WaitOneCore"),
        qcall<wait_as_worker>("WaitHandle_WaitOnePrioritized"),
        qcall<wait_many>("WaitHandle_WaitMultipleIgnoringSyncContext"),
        qcall<signal_and_wait>("WaitHandle_SignalAndWait"),
    });
}

}  // namespace kiln::corelib
