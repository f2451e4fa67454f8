#pragma once

#include <kiln/runtime.hpp>
#include <mutex>
#include <thread>

#include "corelib/library.hpp"
#include "gc/handles.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::detail {

/// The state that a `Runtime` and its handles share. It outlives the `vm::Runtime`, so that a handle can detect that
/// the runtime is gone. It is also that runtime's `Library`: CoreLib's natives, and the imports from "host".
class RuntimeState final : public corelib::Library, public std::enable_shared_from_this<RuntimeState> {
public:
    explicit RuntimeState(const Options& options);
    ~RuntimeState();

    static RuntimeState& of(const vm::Thread& thread) {
        return const_cast<RuntimeState&>(static_cast<const RuntimeState&>(thread.runtime.library()));
    }

    /// Throws in a child of `fork`, and once the runtime has been closed, unless the script's clean-up is the caller.
    vm::Runtime& runtime() const {
        vm::Runtime* open = runtime_.load(std::memory_order_relaxed);
        if (open == nullptr) [[unlikely]]
            return closing_runtime();
        if (is_inherited()) [[unlikely]]
            fail_inherited();
        return *open;
    }

    bool is_open() const { return runtime_.load(std::memory_order_relaxed) != nullptr; }
    /// As `shared_from_this`, but the result also keeps `owner` alive.
    std::shared_ptr<RuntimeState> shared_keeping(types::Owner& owner);
    /// Whether `runtime` would succeed.
    bool is_usable() const;
    void close() noexcept;

    /// Safe to call from any thread, at any time.
    void release(gc::Handle handle) noexcept;

    /// While the calling thread has this flag set, and has then seen `is_open`, closing waits. It needs no fence.
    void watch(const std::atomic<bool>& is_busy);
    void forget(const std::atomic<bool>& is_busy);

    std::span<const vm::Native* const> find(std::string_view owner, std::string_view name) const override;

    /// As `vm::Threads::is_inherited`, but safe while the runtime is being closed.
    bool is_inherited() const { return forks_ != vm::detail::fork_count.load(std::memory_order_relaxed); }
    [[noreturn]] static void fail_inherited();

private:
    vm::Runtime& closing_runtime() const;
    void wait_for_watched() const;

    const uint32_t forks_ = vm::detail::fork_count;
    std::atomic<vm::Runtime*> runtime_{nullptr};
    std::mutex closing_;
    std::vector<std::pair<const std::atomic<bool>*, std::thread::id>> watched_;
};

struct ObjectHandle {
    /// Call it only inside the runtime, since objects move.
    vm::Object* object() const { return static_cast<vm::Object*>(*slot); }

    RuntimeState* state;
    gc::Handle slot;  ///< For a borrowed handle, a word of the caller's stack.
};

/// Wraps vm objects in the public handles, and unwraps them.
struct Access {
    static Object wrap(vm::Thread& thread, vm::Object* object) {
        return Marshal<Object>::adopt(new_handle(thread, object));
    }
    /// The bits of a new `ObjectPointer`; 0 for null.
    static uintptr_t new_handle(vm::Thread& thread, vm::Object* object);
    static Type wrap(RuntimeState& state, vm::Type* type) { return {state.shared_keeping(owner_of(type)), type}; }
    static Assembly wrap(RuntimeState& state, types::Assembly* assembly) {
        return {state.shared_keeping(owner_of(assembly)), assembly};
    }

    /// Throws for an object of another runtime.
    static vm::Object* unwrap(const vm::Thread& thread, const Object& object);
    static types::Assembly* unwrap(const Assembly& assembly) {
        return static_cast<types::Assembly*>(assembly.assembly_);
    }

    /// Throws for an empty object.
    static const ObjectHandle& handle_of(const Object& object);
    static const ObjectHandle* handle_if_any(const Object& object) { return object.handle_.get(); }
    static RuntimeState& state_of(const Assembly& assembly) { return *assembly.state_; }
    static bool belongs_to(const Object& object, const RuntimeState& state) {
        return object && object.handle_->state == &state;
    }
};

}  // namespace kiln::detail

namespace kiln::api {

/// Takes the thread's pending exception or abort, and throws what the host should see.
[[noreturn]] void throw_pending(vm::Thread& thread);

/// For a call that has returned normally on a thread that is `aborted`; see `vm::resume_abort`.
void throw_if_aborted(vm::Thread& thread);

/// Runs `action(thread)` inside the runtime.
template <class Action>
auto inside(const detail::RuntimeState& state, Action action) {
    const vm::Entered entered(state.runtime());
    try {
        if constexpr (std::is_void_v<decltype(action(entered.thread()))>) {
            action(entered.thread());
            if (entered.thread().aborted) throw_if_aborted(entered.thread());
        } else {
            auto result = action(entered.thread());
            if (entered.thread().aborted) throw_if_aborted(entered.thread());
            return result;
        }
    } catch (const vm::PendingException&) {
        throw_pending(entered.thread());
    }
}

}  // namespace kiln::api
