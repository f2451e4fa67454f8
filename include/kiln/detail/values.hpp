#pragma once

// How the templates of <kiln/runtime.hpp> describe C++ values to the library. Not for direct use.

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

class Object;
template <class Signature>
class Function;

namespace detail {

/// Those up to `pointer` are scalars, which fit a word and need no conversion.
enum class Kind : uint8_t {
    none,
    boolean,
    character,
    signed_integer,
    unsigned_integer,
    enumeration,
    floating,
    pointer,
    structure,
    string,
    object,
    span,
    read_only_span,
    vector,
    callable,
};

struct FunctionType;

struct ValueType {
    Kind kind;
    uint32_t size = 0;
    uint32_t alignment = 0;
    const ValueType* element = nullptr;
    const FunctionType* function = nullptr;
    void* (*resize)(void* vector, size_t count) = nullptr;  ///< Returns the elements.
};

struct FunctionType {
    const ValueType* result;
    std::span<const ValueType* const> parameters;
};

struct Items {
    void* data = nullptr;
    size_t count = 0;
};

/// A C++ callable that C# can call.
struct HostFunction {
    HostFunction(const FunctionType& described, void (*code)()) : type(described), entry(code) {}
    virtual ~HostFunction() = default;

    const FunctionType& type;
    void (*const entry)();  ///< `Closure::enter`.
};

/// The C# signature through which a host function is being called.
struct CallSite;

void load_argument(const CallSite* site, size_t index, const ValueType& type, uint64_t address, void* out);
void store_result(const CallSite* site, const ValueType& type, const void* in, void* result);
/// For a `catch` block: turns the exception in flight into one that C# can throw.
void store_failure(void** failure) noexcept;

/// Each specialisation has the `type`; `In`, which `give` makes for the library to read; and `Out`, which the library
/// fills for `take`.
template <class T>
struct Marshal;

/// A mutable reference is a `ref` or `out` parameter. Any other stands for its value.
template <class T>
inline constexpr bool is_ref = std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>;
template <class T>
using MarshalOf = Marshal<std::conditional_t<is_ref<T>, T, std::decay_t<T>>>;
template <class T>
inline constexpr bool is_scalar = MarshalOf<T>::type.kind <= Kind::pointer;

template <class R, class... Args>
struct Described {
    static constexpr const ValueType* parameters[] = {&MarshalOf<Args>::type..., nullptr};
    static constexpr FunctionType type{&MarshalOf<R>::type, {parameters, sizeof...(Args)}};
};

template <class T>
constexpr Kind plain_kind() {
    if (std::is_same_v<T, bool>) return Kind::boolean;
    if (std::is_same_v<T, char16_t>) return Kind::character;
    if (std::is_enum_v<T> || std::is_same_v<T, char>) return Kind::enumeration;
    if (std::is_integral_v<T>) return std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
    if (std::is_floating_point_v<T>) return Kind::floating;
    return std::is_pointer_v<T> ? Kind::pointer : Kind::structure;
}

template <class T>
concept Callable = std::is_class_v<T> && requires {
    &T::operator();
};

/// Numbers, enums, pointers and structs of them: the same bytes on both sides.
template <class T>
struct Marshal {
    static_assert(std::is_trivially_copyable_v<T>, "kiln cannot pass this type to or from C#");
    static constexpr ValueType type{plain_kind<T>(), sizeof(T[1]), alignof(T)};
    using In = T;
    struct Out {
        alignas(T) unsigned char bytes[sizeof(T[1])];
    };
    static T give(const T& value) { return value; }
    static T take(const Out& out) { return __builtin_bit_cast(T, out); }
};

template <>
struct Marshal<void> {
    static constexpr ValueType type{Kind::none};
    struct Out {};
    static void take(Out) {}
};

template <class T>
struct Marshal<T&> {
    static_assert(Marshal<T>::type.kind <= Kind::structure, "only plain values can be passed by reference");
    static constexpr ValueType type{Kind::pointer, sizeof(void*), alignof(void*), &Marshal<T>::type};
    using In = T*;
    using Out = T*;
    static T* give(T& value) { return &value; }
    static T& take(T* out) { return *out; }
};

template <>
struct Marshal<std::string> {
    static constexpr ValueType type{Kind::string, sizeof(std::string)};
    using In = std::string_view;
    using Out = std::string;
    static In give(std::string_view text) { return text; }
    static std::string&& take(std::string& out) { return std::move(out); }
};

template <>
struct Marshal<std::string_view> : Marshal<std::string> {};

template <>
struct Marshal<const char*> : Marshal<std::string> {
    static In give(const char* text) { return text ? text : ""; }
    static const char* take(const std::string& out) { return out.c_str(); }
};

template <class T>
struct Marshal<std::span<T>> {
    static_assert(MarshalOf<T>::type.kind <= Kind::structure, "a span must hold plain values; use std::vector");
    static constexpr ValueType type{std::is_const_v<T> ? Kind::read_only_span : Kind::span, 0, 0, &MarshalOf<T>::type};
    using In = Items;
    using Out = Items;
    static Items give(std::span<T> items) { return {const_cast<std::remove_const_t<T>*>(items.data()), items.size()}; }
    static std::span<T> take(Items out) { return {static_cast<T*>(out.data), out.count}; }
};

template <class T>
struct Marshal<std::vector<T>> {
    static_assert((Marshal<T>::type.kind <= Kind::structure && !std::is_same_v<T, bool>) ||
                      std::is_same_v<T, std::string> || std::is_same_v<T, Object>,
                  "a vector must hold std::string, kiln::Object or plain values other than bool");
    using In = Items;
    using Out = std::vector<T>;
    static void* resize(void* vector, size_t count) {
        static_cast<Out*>(vector)->resize(count);
        return static_cast<Out*>(vector)->data();
    }
    static constexpr ValueType type{Kind::vector, 0, 0, &Marshal<T>::type, nullptr, resize};
    static Items give(const Out& items) { return {const_cast<T*>(items.data()), items.size()}; }
    static Out&& take(Out& out) { return std::move(out); }
};

/// Integers are extended as their own type would be.
template <class T>
uint64_t to_word(T value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return static_cast<uint64_t>(value);
    } else {
        uint64_t word = 0;
        std::memcpy(&word, &value, sizeof(T[1]));
        return word;
    }
}

/// How C# passes an argument to a host function: a scalar as itself, anything else by its address.
template <class T>
using Wire = std::conditional_t<std::is_floating_point_v<std::decay_t<T>> && !is_ref<T>, std::decay_t<T>, uint64_t>;

template <class T>
struct Received {
    Received([[maybe_unused]] const CallSite* site, [[maybe_unused]] size_t index, Wire<T> wire) {
        if constexpr (is_scalar<T>) {
            std::memcpy(&out, &wire, MarshalOf<T>::type.size);
        } else {
            load_argument(site, index, MarshalOf<T>::type, wire, &out);
        }
    }
    decltype(auto) get() { return MarshalOf<T>::take(out); }

    typename MarshalOf<T>::Out out;
};

template <class F, class R, class... Args>
struct Closure final : HostFunction {
    explicit Closure(F callable)
        : HostFunction(Described<R, Args...>::type, reinterpret_cast<void (*)()>(&enter)), body(std::move(callable)) {}

    template <size_t... indices>
    void call(std::index_sequence<indices...>, [[maybe_unused]] const CallSite* site, [[maybe_unused]] void* result,
              Wire<Args>... wires) {
        if constexpr (std::is_void_v<R>) {
            body(Received<Args>(site, indices, wires).get()...);
        } else {
            // One expression, since the result may be a view of an argument.
            deliver(site, result, MarshalOf<R>::give(body(Received<Args>(site, indices, wires).get()...)));
        }
    }

    static void deliver([[maybe_unused]] const CallSite* site, void* result, const auto& in) {
        if constexpr (is_scalar<R>) {
            std::memcpy(result, &in, MarshalOf<R>::type.size);
        } else {
            store_result(site, MarshalOf<R>::type, &in, result);
        }
    }

    static void enter(HostFunction* self, const CallSite* site, void* result, void** failure,
                      Wire<Args>... wires) noexcept {
        try {
            static_cast<Closure*>(self)->call(std::index_sequence_for<Args...>(), site, result, wires...);
        } catch (...) {
            store_failure(failure);
        }
    }

    F body;
};

template <class Signature>
struct CallableMarshal;

template <class R, class... Args>
struct CallableMarshal<R(Args...)> {
    static constexpr ValueType type{Kind::callable, 0, 0, nullptr, &Described<R, Args...>::type};
    using In = std::shared_ptr<HostFunction>;
    using Out = Object;
    template <class F>
    static In give(F callable) {
        if constexpr (std::is_constructible_v<bool, F> && !std::is_empty_v<F>) {
            if (!callable) return nullptr;
        }
        return std::make_shared<Closure<F, R, Args...>>(std::move(callable));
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

}  // namespace detail
}  // namespace kiln
