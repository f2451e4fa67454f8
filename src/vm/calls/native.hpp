#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "vm/exceptions/exceptions.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {

class StubBuilder;

/// A C++ implementation of a managed method. It may replace an internal call, a P/Invoke import or a method that has
/// CIL.
struct Native {
    enum class Kind : uint8_t { runtime, leaf, pure, generated, import };
    static constexpr int8_t any_count = -1;

    /// A CoreLib type's full name, with `+` before a nested name; or, for an import, the library's name as written in
    /// the `DllImport` ("QCall", "libSystem.Native").
    std::string_view owner;
    /// The method's name; or the import's entry point. Overloads are told apart by `parameter_count`, or by their
    /// parameters' bare type names: "Exchange(Int32&,Int32)".
    std::string_view name;
    Kind kind;
    int8_t parameter_count;  ///< counting `this`
    int8_t word_count;       ///< of a `runtime` function's arguments, which binding checks against the signature
    const void* function;
};

/// The runtime's interface to the class library: its natives and its hooks. `corelib` implements it.
class Library {
public:
    /// Every entry for this owner and bare name. Thread-safe.
    virtual std::span<const Native* const> find(std::string_view owner, std::string_view name) const = 0;
    /// Called once, inside the runtime, before any other managed code runs.
    virtual void start(Thread& thread) const = 0;
    /// Whether the library initialises this class's statics on first use, before any class constructor.
    virtual bool prepares_class(Type* type) const = 0;
    virtual void prepare_class(Thread& thread, Type* type) const = 0;
    /// As in `gc::Embedder`.
    virtual bool finalize_eagerly(Runtime&, Object*) const = 0;
    virtual void finalizers_ready(Runtime&) const = 0;
    /// Whether a thread other than this one has finalizers to run.
    virtual bool is_finalizing_elsewhere(Thread&) const = 0;
    /// Called just before a thread leaves the runtime for good. Must not throw or run managed code.
    virtual void thread_ended(Thread&) const = 0;

    /// One wait that a `SynchronizationContext` makes for the runtime.
    class ContextWait {
    public:
        virtual ~ContextWait() = default;
        /// Runs managed code. False if the context reports a timeout.
        virtual bool wait(Deadline deadline) = 0;
        /// May be called by any thread in the runtime.
        virtual void wake() = 0;
    };
    /// Null unless the thread's context has asked to be told of waits. No safepoint.
    virtual std::unique_ptr<ContextWait> context_wait(Thread& thread) const = 0;

    /// Whether a framework method is the thread pool's or timers' own code, or runs a work item; see
    /// `runs_scheduler_code`.
    enum class Role : uint8_t { other, scheduler, work_item };
    virtual Role role_of(Method* method) const = 0;

    // Hooks for shutting down an embedded runtime's program; see `Ending`.
    virtual bool may_have_exit_handlers(Runtime&) const = 0;
    /// Calls each `ProcessExit` handler through `run`, and removes the handlers.
    virtual void run_exit_handlers(Thread&, void (*run)(Thread&, const std::function<void()>&)) const = 0;
    virtual void release_script_handles(Thread&) const = 0;
    /// Whether handles are still open after all threads have ended, so that one more thread must call
    /// `release_all_handles`.
    virtual bool holds_handles(Runtime&) const = 0;
    virtual void release_all_handles(Thread&) const = 0;

protected:
    ~Library() = default;
};

/// Whether an entry of the right owner and name suits the method's signature.
bool fits(const Native& native, Method* method);
/// The library's entry that stands for `method` in this runtime, or null.
const Native* find_native(Runtime& runtime, Method* method);

namespace detail {

template <class T>
inline constexpr size_t words_of = (sizeof(T[1]) + 7) / 8;

template <class T>
T take(const uint64_t*& words) {
    T value;
    std::memcpy(static_cast<void*>(&value), words, sizeof(T[1]));
    words += words_of<T>;
    return value;
}

template <auto function, class Indices, class Result, class... Args>
struct Adapter;

template <auto function, size_t... indices, class Result, class... Args>
struct Adapter<function, std::index_sequence<indices...>, Result, Args...> {
    template <size_t>
    using Word = uint64_t;

    /// Brace initialisation guarantees that the arguments are evaluated in order.
    struct Call {
        Call(Thread& thread, [[maybe_unused]] void* result, Args... arguments) {
            if constexpr (std::is_void_v<Result>) {
                function(thread, arguments...);
            } else {
                Result value = function(thread, arguments...);
                std::memcpy(result, static_cast<const void*>(&value), sizeof(Result[1]));
            }
        }
    };

    static uint64_t enter(ir::ThreadState* state, Word<indices>... arguments) noexcept {
        Thread& thread = static_cast<Thread&>(*state);
        const uint64_t words[] = {0, arguments...};
        [[maybe_unused]] const uint64_t* next = words + 1;
        uint64_t small_result = 0;
        void* result = &small_result;
        if constexpr (sizeof...(indices) > (words_of<Args> + ... + 0)) {
            result = reinterpret_cast<void*>(words[sizeof...(indices)]);
        }
        try {
            Call{thread, result, take<Args>(next)...};
        } catch (...) {
            make_pending(thread);
        }
        return small_result;
    }
};

template <auto function, class Result, class... Args>
Native adapt(std::string_view owner, std::string_view name, Result (*)(Thread&, Args...)) {
    constexpr size_t words = (words_of<Args> + ... + 0);
    using Stored = std::conditional_t<std::is_void_v<Result>, char, Result>;
    constexpr bool large_result = words_of<Stored> != 1;
    using Entry = Adapter<function, std::make_index_sequence<words + large_result>, Result, Args...>;
    return {owner, name, Native::Kind::runtime, sizeof...(Args), words, reinterpret_cast<const void*>(&Entry::enter)};
}

}  // namespace detail

/// Declares a native. `function` takes a `Thread&`, then the managed arguments (`this` first) as C++ values of the same
/// size: pointers for objects and byrefs, plain structs for structs. It runs inside the runtime, so objects on its
/// stack stay alive, a reference that it stores into the heap needs `store_reference`, and anything slow needs a
/// `Blocking` scope. Whatever it throws becomes a managed exception.
template <auto function>
Native native(std::string_view owner, std::string_view name) {
    return detail::adapt<function>(owner, name, function);
}

template <auto function>
Native qcall(std::string_view entry_point) {
    return native<function>("QCall", entry_point);
}

/// A short function of scalars that neither throws, allocates nor blocks. Cheaper to call.
template <class Result, class... Args>
Native leaf(std::string_view owner, std::string_view name, Result (*function)(Args...)) {
    return {owner, name, Native::Kind::leaf, sizeof...(Args), 0, reinterpret_cast<const void*>(function)};
}

/// A leaf that depends on its arguments alone.
template <class Result, class... Args>
Native pure(std::string_view owner, std::string_view name, Result (*function)(Args...)) {
    return {owner, name, Native::Kind::pure, sizeof...(Args), 0, reinterpret_cast<const void*>(function)};
}

/// `generate` writes the CIL of each instantiation of the method, when it is first needed.
inline Native generated(std::string_view owner, std::string_view name, void (*generate)(StubBuilder&)) {
    return {owner, name, Native::Kind::generated, Native::any_count, 0, reinterpret_cast<const void*>(generate)};
}

/// An import or method that each runtime may replace: `choose` returns the native to use, or null to keep the original.
inline Native redirected(std::string_view library, std::string_view entry_point, const Native* (*choose)(Runtime&)) {
    return {library, entry_point, Native::Kind::import, Native::any_count, 0, reinterpret_cast<const void*>(choose)};
}

}  // namespace kiln::vm
