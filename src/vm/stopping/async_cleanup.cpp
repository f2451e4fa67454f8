#include "vm/stopping/async_cleanup.hpp"

#include <algorithm>

#include "gc/heap.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/service.hpp"

namespace kiln::vm {
namespace {

constexpr int32_t thread_aborted_result = static_cast<int32_t>(0x80131530);

Object* make_stand_in(Thread& thread, Type* type) {
    Object* exception = thread.allocate(type->complete());
    if (exception != nullptr) field_of<int32_t>(exception, CoreField::exception_hresult) = thread_aborted_result;
    return exception;
}

void set_message(Thread& thread, Object* exception, Object* message) {
    store_reference(thread, &field_of<Object*>(exception, CoreField::exception_message), message);
}

bool is_over(const AsyncCleanup& cleanup) { return !cleanup.is_unwinding.load() && !cleanup.has_work(); }

}  // namespace

void AsyncCleanup::finish_work() {
    if (unfinished_.fetch_sub(1) == 1) wake_word(unfinished_);
}

bool AsyncCleanup::wait(Thread& thread) const {
    const Blocking blocking(thread);
    for (uint32_t left = unfinished_.load(); left != 0; left = unfinished_.load()) {
        if (!wait_on_word(unfinished_, left, deadline)) return false;
    }
    return true;
}

void StandIns::add(Object* stand_in, std::shared_ptr<AsyncCleanup> cleanup, bool is_held) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() >= next_sweep_at_) forget_finished();
    entries_.push_back({runtime_.heap().handles().create(gc::HandleKind::weak, stand_in), cleanup, is_held});
    count_ = entries_.size();
    if (is_held) cleanup->add_work();
}

std::shared_ptr<AsyncCleanup> StandIns::note_thrown(Object* exception) {
    const std::lock_guard lock(mutex_);
    const auto entry = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& it) {
        return runtime_.heap().handles().get(it.exception) == exception;
    });
    if (entry == entries_.rend() || is_over(*entry->cleanup)) {
        forget_finished();
        return nullptr;
    }
    if (!std::exchange(entry->is_held, false)) entry->cleanup->add_work();
    return entry->cleanup;
}

void StandIns::release_latest(const AsyncCleanup& cleanup) {
    const std::lock_guard lock(mutex_);
    const auto entry =
        std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& it) { return it.cleanup.get() == &cleanup; });
    if (entry != entries_.rend() && std::exchange(entry->is_held, false)) entry->cleanup->finish_work();
}

bool StandIns::any_unfinished() {
    const std::lock_guard lock(mutex_);
    return std::any_of(entries_.begin(), entries_.end(), [](const Entry& entry) { return entry.cleanup->has_work(); });
}

bool StandIns::any_held() {
    const std::lock_guard lock(mutex_);
    return std::any_of(entries_.begin(), entries_.end(), [](const Entry& entry) { return entry.is_held; });
}

void StandIns::forget_finished() {
    std::erase_if(entries_, [&](const Entry& entry) {
        if (!is_over(*entry.cleanup)) return false;
        runtime_.heap().handles().destroy(entry.exception);
        return true;
    });
    count_ = entries_.size();
    next_sweep_at_ = 2 * entries_.size();
}

/// A task that ends with an `OperationCanceledException` is cancelled, so it is never reported as unobserved.
Object* new_stand_in(Thread& thread, Abort reason) noexcept try {
    const bool is_overflow = reason == Abort::stack_overflow;
    Object* exception =
        make_stand_in(thread, corelib_type(thread.runtime, is_overflow ? "System.InsufficientExecutionStackException"
                                                                       : "System.OperationCanceledException"));
    if (exception == nullptr) return nullptr;
    const std::u16string_view text = is_overflow ? u"The script ran out of stack." : u"The script was stopped.";
    auto* message = static_cast<String*>(
        thread.allocate(thread.runtime.loader().known(Known::string)->complete(), static_cast<uint32_t>(text.size())));
    if (message != nullptr) text.copy(message->chars(), text.size());
    set_message(thread, exception, message);
    return exception;
} catch (const std::bad_alloc&) {
    return nullptr;
}

Object* copy_stand_in(Thread& thread, Object* original) noexcept try {
    Object* exception = make_stand_in(thread, original->type);
    if (exception != nullptr) set_message(thread, exception, field_of<Object*>(original, CoreField::exception_message));
    return exception;
} catch (const std::bad_alloc&) {
    return nullptr;
}

bool is_stand_in(Thread& thread, Object* exception) {
    return exception->type->derives_from(thread.runtime.loader().known(Known::exception)) &&
           field_of<int32_t>(exception, CoreField::exception_hresult) == thread_aborted_result;
}

template class Service<StandIns>;

}  // namespace kiln::vm
