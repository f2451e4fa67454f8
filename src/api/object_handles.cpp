// The handles behind `Object` and `WeakObject`.

#include <algorithm>

#include "api/runtime_state.hpp"
#include "os/thread.hpp"
#include "os/thread_local.hpp"
#include "support/error.hpp"

namespace kiln::detail {
namespace {

struct CountedHandle : ObjectHandle {
    CountedHandle(vm::Thread& thread, gc::HandleKind kind, vm::Object* object)
        : ObjectHandle{&RuntimeState::of(thread), thread.runtime.heap().handles().create(kind, object)},
          kept(state->shared_from_this()),
          runtime_identity(thread.runtime.threads().identity()),
          is_strong(kind == gc::HandleKind::strong) {}
    CountedHandle(const CountedHandle&) = delete;
    ~CountedHandle() { state->release(slot); }

    std::shared_ptr<RuntimeState> kept;
    const uint64_t runtime_identity;
    const bool is_strong;
    std::atomic<uint32_t> users{1};
};

/// The handles that a thread has released, for it to use again with no lock or allocation. They are all of one runtime.
class Spares {
public:
    CountedHandle* take(const RuntimeState& state) {
        return state_ == &state && count_ != 0 ? handles_[--count_] : nullptr;
    }

    /// False if the handle has to be deleted instead.
    bool keep(CountedHandle* handle) {
        if (handle->state != state_ && !serve(*handle)) return false;
        if (count_ == std::size(handles_)) return false;
        // The slot is cleared inside the runtime, so that no collection is using it. `close` waits for this flag.
        is_busy_.store(true, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        vm::Thread* thread = state_->is_open() ? vm::Entered::try_outermost(handle->runtime_identity) : nullptr;
        if (thread != nullptr) {
            *handle->slot = nullptr;
            thread->stopped_stack.store(vm::Thread::outside, std::memory_order_release);
            handles_[count_++] = handle;
        }
        is_busy_.store(false, std::memory_order_release);
        return thread != nullptr;
    }

private:
    /// Changes to the runtime of this handle.
    [[gnu::noinline]] bool serve(const CountedHandle& handle) {
        if (has_ended_ || !handle.state->is_open() || handle.state->is_inherited()) return false;
        if (kept_ == nullptr) at_thread_exit(end_this_thread);
        clear();
        handle.state->watch(is_busy_);
        kept_ = new std::shared_ptr(handle.kept);
        state_ = handle.state;
        return true;
    }

    static void end_this_thread();

    void clear() {
        if (state_ == nullptr) return;
        while (count_ != 0) delete handles_[--count_];
        std::exchange(state_, nullptr)->forget(is_busy_);
        delete kept_;
    }

    // With no destructor, it stays usable while the thread's other variables are destroyed.
    RuntimeState* state_ = nullptr;
    std::shared_ptr<RuntimeState>* kept_ = nullptr;
    CountedHandle* handles_[8] = {};
    size_t count_ = 0;
    std::atomic<bool> is_busy_{false};
    bool has_ended_ = false;
};

KILN_THREAD_LOCAL Spares spares;

void Spares::end_this_thread() {
    on_this_thread(spares).clear();
    on_this_thread(spares).has_ended_ = true;
}

}  // namespace

void RuntimeState::watch(const std::atomic<bool>& is_busy) {
    const std::lock_guard lock(closing_);
    watched_.push_back({&is_busy, std::this_thread::get_id()});
}

void RuntimeState::forget(const std::atomic<bool>& is_busy) {
    if (is_inherited()) return;
    const std::lock_guard lock(closing_);
    std::erase_if(watched_, [&](const auto& watched) { return watched.first == &is_busy; });
}

void RuntimeState::wait_for_watched() const {
    if (std::ranges::all_of(watched_, [](const auto& watched) { return watched.second == std::this_thread::get_id(); }))
        return;
    fence_all_threads();
    for (const auto& [is_busy, thread] : watched_) {
        while (is_busy->load(std::memory_order_acquire)) std::this_thread::yield();
    }
}

uintptr_t Access::new_handle(vm::Thread& thread, vm::Object* object) {
    if (object == nullptr) return 0;
    if (CountedHandle* spare = on_this_thread(spares).take(RuntimeState::of(thread))) {
        thread.runtime.heap().handles().set(spare->slot, object);
        spare->users.store(1, std::memory_order_relaxed);
        return reinterpret_cast<uintptr_t>(spare);
    }
    return reinterpret_cast<uintptr_t>(new CountedHandle(thread, gc::HandleKind::strong, object));
}

uintptr_t retain_object(uintptr_t bits) noexcept {
    if ((bits & ObjectPointer::borrowed) == 0) {
        reinterpret_cast<CountedHandle*>(bits)->users.fetch_add(1, std::memory_order_relaxed);
        return bits;
    }
    const auto* handle = reinterpret_cast<const ObjectHandle*>(bits & ~ObjectPointer::borrowed);
    const vm::Entered entered(handle->state->runtime());
    return Access::new_handle(entered.thread(), handle->object());
}

void release_object(uintptr_t bits) noexcept {
    auto* handle = reinterpret_cast<CountedHandle*>(bits);
    if (handle->users.load(std::memory_order_acquire) != 1 && handle->users.fetch_sub(1) != 1) return;
    if (!handle->is_strong || !on_this_thread(spares).keep(handle)) delete handle;
}

vm::Object* Access::unwrap(const vm::Thread& thread, const Object& object) {
    if (!object) return nullptr;
    if (!belongs_to(object, RuntimeState::of(thread))) fail("this object belongs to another runtime");
    return object.handle_->object();
}

const ObjectHandle& Access::handle_of(const Object& object) {
    if (!object) fail("this object handle is empty, like a null reference");
    return *object.handle_.get();
}

}  // namespace kiln::detail

namespace kiln {

using detail::Access;

bool Object::operator==(const Object& other) const {
    if (handle_.get() == other.handle_.get()) return true;
    if (!handle_ || !other.handle_ || handle_->state != other.handle_->state) return false;
    if (!handle_->state->is_open()) return false;
    const vm::Entered entered(handle_->state->runtime());
    return handle_->object() == other.handle_->object();
}

WeakObject::WeakObject(const Object& object) {
    if (!object) return;
    const detail::ObjectHandle& strong = Access::handle_of(object);
    const vm::Entered entered(strong.state->runtime());
    auto* weak = new detail::CountedHandle(entered.thread(), gc::HandleKind::weak, strong.object());
    handle_ = detail::ObjectPointer(reinterpret_cast<uintptr_t>(weak));
}

Object WeakObject::lock() const {
    if (!handle_ || !handle_->state->is_open()) return {};
    const vm::Entered entered(handle_->state->runtime());
    void* object = entered.thread().runtime.heap().handles().get(handle_->slot);
    return Access::wrap(entered.thread(), static_cast<vm::Object*>(object));
}

}  // namespace kiln
