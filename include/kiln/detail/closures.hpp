#pragma once

// The templates that make a C++ callable into a `HostFunction`. Not for direct use.

#include <kiln/detail/values.hpp>

namespace kiln::detail {

/// One argument of a host function, for the length of the call.
template <class T>
struct Received {
    Received([[maybe_unused]] const CallSite* site, [[maybe_unused]] size_t index, const uint64_t& wire) {
        if constexpr (is_scalar<T> && involves_class<T>) {
            const uint64_t address =
                site->has_objects ? address_of_argument(site, index, MarshalOf<T>::type, wire) : wire;
            std::memcpy(&out, &address, sizeof(void*));
        } else if constexpr (is_scalar<T>) {
            std::memcpy(&out, &wire, MarshalOf<T>::type.size);
        } else {
            load_argument(site, index, MarshalOf<T>::type, wire, &out);
        }
    }
    decltype(auto) get() { return MarshalOf<T>::take(out); }

    typename MarshalOf<T>::Out out;
};

/// A struct, or an object of a bound class.
template <class T>
requires(MarshalOf<T>::type.kind == Kind::structure || MarshalOf<T>::type.kind == Kind::instance) struct Received<T> {
    using Value = std::remove_cvref_t<T>;

    Received(const CallSite* site, size_t index, uint64_t wire) {
        const uint64_t address = site->has_objects ? address_of_argument(site, index, MarshalOf<T>::type, wire) : wire;
        value = reinterpret_cast<const void*>(address);
        if constexpr (is_plain<Value>) {
            if (address == wire) value = std::memcpy(copy, value, sizeof(Value));  // C# may align a struct less
        }
    }
    std::conditional_t<std::is_lvalue_reference_v<T>, const Value&, Value> get() {
        static_assert(std::is_lvalue_reference_v<T> || std::is_copy_constructible_v<Value>,
                      "this class cannot be copied: take it by reference or as a smart pointer");
        if constexpr (std::is_lvalue_reference_v<T> || std::is_copy_constructible_v<Value>) {
            return *static_cast<const Value*>(value);
        }
    }

    const void* value;
    alignas(Value) unsigned char copy[is_plain<Value> ? sizeof(Value) : 1];
};

/// A view of a short string needs no allocation.
template <class T>
requires std::is_same_v<std::decay_t<T>, std::string_view> || std::is_same_v < std::decay_t<T>,
const char* > struct Received<T> {
    static void* resize(void* out, size_t size) {
        Received& self = *static_cast<Received*>(out);
        if (size >= sizeof(self.local)) {
            self.large.reset(new (std::nothrow) char[size + 1]);
            if (!self.large) return nullptr;
        }
        self.text = self.large ? self.large.get() : self.local;
        self.text[self.length = size] = '\0';
        return self.text;
    }
    static constexpr ValueType type{.kind = Kind::string, .resize = resize};

    Received(const CallSite* site, size_t index, uint64_t wire) { load_argument(site, index, type, wire, this); }
    std::decay_t<T> get() {
        if constexpr (std::is_pointer_v<std::decay_t<T>>) {
            return text;
        } else {
            return {text, length};
        }
    }

    char* text = nullptr;
    size_t length = 0;
    std::unique_ptr<char[]> large;
    char local[256];
};

/// The caller's frame keeps the object alive, so it needs a handle only if the host function keeps it.
template <class T>
requires std::is_same_v<std::decay_t<T>, Object>
struct Received<T> {
    Received(const CallSite* site, size_t index, uint64_t wire) : handle(borrow_argument(site, index, wire, storage)) {}
    std::decay_t<T> get() { return MarshalOf<T>::adopt(handle); }

    void* storage[borrowed_handle_words];
    uintptr_t handle;
};

template <class F, class R, class... Args>
struct Closure final : HostFunction {
    explicit Closure(F callable)
        : HostFunction{&Described<R, Args...>::type, run,
                       [](HostFunction* self) { delete static_cast<Closure*>(self); }},
          body(std::move(callable)) {}

    template <size_t... indices>
    void call(std::index_sequence<indices...>, [[maybe_unused]] const CallSite* site, [[maybe_unused]] void* result,
              [[maybe_unused]] const uint64_t* wires) {
        if constexpr (std::is_void_v<R>) {
            body(Received<Args>(site, indices, wires[indices]).get()...);
        } else {
            // One expression, since the result may be a view of an argument.
            deliver(site, result, MarshalOf<R>::give(body(Received<Args>(site, indices, wires[indices]).get()...)));
        }
    }

    static void deliver([[maybe_unused]] const CallSite* site, void* result, const auto& in) {
        if constexpr (MarshalOf<R>::type.kind <= Kind::structure) {
            if (!involves_class<R> || !site->returns_object) {
                std::memcpy(result, std::addressof(in), MarshalOf<R>::type.size);
                return;
            }
        }
        store_result(site, MarshalOf<R>::type, std::addressof(in), result);
    }

    static void run(HostFunction* self, const CallSite* site, void* result, void** failure,
                    const uint64_t* wires) noexcept {
        try {
            static_cast<Closure*>(self)->call(std::index_sequence_for<Args...>(), site, result, wires);
        } catch (...) {
            store_failure(failure);
        }
    }

    F body;
};

/// The `In` of a callable. The library clears `function` when it takes over.
struct GivenFunction {
    explicit GivenFunction(HostFunction* owned) : function(owned) {}
    GivenFunction(const GivenFunction&) = delete;
    ~GivenFunction() {
        if (function != nullptr) function->destroy(function);
    }

    mutable HostFunction* function;
};

template <class Signature>
struct CallableMarshal;

template <class R, class... Args>
struct CallableMarshal<R(Args...)> {
    static constexpr ValueType type{Kind::callable, 0, 0, nullptr, &Described<R, Args...>::type};
    using In = GivenFunction;
    using Out = Object;
    template <class F>
    static In give(F callable) {
        if constexpr (std::is_constructible_v<bool, F> && !std::is_empty_v<F>) {
            if (!callable) return In(nullptr);
        }
        return In(new Closure<F, R, Args...>(std::move(callable)));
    }
    template <class Handle>
    static Function<R(Args...)> take(const Handle& out) {
        return out ? out.template method<R(Args...)>("Invoke") : Function<R(Args...)>();
    }
};

// Unlike std::function's own deduction, these also take a callable that cannot be copied.
template <class R, class... Args>
std::type_identity<R(Args...)> signature_of(R (*)(Args...));
template <class R, class Class, class... Args>
std::type_identity<R(Args...)> signature_of(R (Class::*)(Args...));
template <class R, class Class, class... Args>
std::type_identity<R(Args...)> signature_of(R (Class::*)(Args...) const);
template <Callable F>
decltype(signature_of(&F::operator())) signature_of(const F&);

template <class F>
using CallableMarshalOf = CallableMarshal<typename decltype(signature_of(std::declval<F>()))::type>;

template <Callable F>
struct Marshal<F> : CallableMarshalOf<F> {};

template <class Signature>
struct Marshal<std::function<Signature>> : CallableMarshal<Signature> {
    template <class Handle>
    static std::function<Signature> take(const Handle& out) {
        if (!out) return nullptr;
        return out.template method<Signature>("Invoke");
    }
};

}  // namespace kiln::detail
