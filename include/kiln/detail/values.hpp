#pragma once

// How the templates of <kiln/runtime.hpp> describe C++ values to the library. Not for direct use.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <kiln/detail/aggregates.hpp>
#include <kiln/error.hpp>
#include <memory>
#include <optional>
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

/// The kinds up to `pointer` are scalars, which fit a word and need no conversion.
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
    optional,
    null,
    foreign,  ///< Can be copied as bytes, but C# would misread them.
};

struct FunctionType;
struct ValueType;

struct Items {
    void* data = nullptr;
    size_t count = 0;
};

/// A member of a struct. For an array, the count is that of its innermost elements.
struct Member {
    const ValueType* type;
    size_t offset;
    size_t count;
};

struct ValueType {
    Kind kind;
    uint32_t size = 0;
    uint32_t alignment = 0;
    const ValueType* element = nullptr;
    const FunctionType* function = nullptr;
    /// Resizes the `Out` of a vector, or of an optional (one element or none), and returns its elements.
    void* (*resize)(void* out, size_t count) = nullptr;
    /// Gives the `In` of an element, where that is not the element itself.
    Items (*items)(const void* value) = nullptr;
    /// Lists the members of a struct; empty if they cannot be discovered.
    std::vector<Member> (*members)() = nullptr;
};

struct FunctionType {
    const ValueType* result;
    std::span<const ValueType* const> parameters;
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

/// Converts a `T` for a call. Each specialisation has a `type` descriptor; an `In`, which `give` makes for the library
/// to read; and an `Out`, which the library fills and `take` turns into a `T`.
template <class T>
struct Marshal;

/// A mutable reference maps to a `ref` or `out` parameter. Any other reference is passed by value.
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

namespace lookup {
void as_const() = delete;  // so that only argument-dependent lookup can find the standard one
template <class T>
concept InStandardLibrary = requires(T& value) {
    as_const(value);
};
}  // namespace lookup

/// `std::complex`, whose layout the standard fixes.
template <class T>
concept Complex = lookup::InStandardLibrary<T> && requires(const T& value) {
    typename T::value_type;
    value.imag();
};

template <class T>
constexpr Kind plain_kind() {
    if constexpr (std::is_class_v<T> && !std::is_aggregate_v<T>) {
        if (lookup::InStandardLibrary<T> && !Complex<T>) return Kind::foreign;
    }
    if (std::is_member_pointer_v<T>) return Kind::foreign;
    if (std::is_same_v<T, bool>) return Kind::boolean;
    if (std::is_same_v<T, char16_t>) return Kind::character;
    if (std::is_enum_v<T> || std::is_same_v<T, char>) return Kind::enumeration;
    if (std::is_integral_v<T>) return std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
    if (std::is_floating_point_v<T>) return Kind::floating;
    return std::is_pointer_v<T> ? Kind::pointer : Kind::structure;
}

template <class T>
std::vector<Member> members_of();

template <class T>
inline constexpr ValueType plain_type{plain_kind<T>(), sizeof(T[1]), alignof(T), nullptr,
                                      nullptr,         nullptr,      nullptr,    members_of<T>};

/// Notes where the members of one object lie.
struct MemberFinder {
    template <class... Types>
    KILN_MISALIGNED void operator()(const Types&... members) {
        found = {{&plain_type<std::remove_cv_t<std::remove_all_extents_t<Types>>>,
                  reinterpret_cast<uintptr_t>(std::addressof(members)) - start,
                  sizeof(Types[1]) / sizeof(std::remove_all_extents_t<Types>[1])}...};
    }

    uintptr_t start;
    std::vector<Member> found;
};

template <class T>
inline constexpr bool is_std_array = false;
template <class T, size_t count>
inline constexpr bool is_std_array<std::array<T, count>> = count != 0;

template <class T>
std::vector<Member> members_of() {
    if constexpr (is_std_array<T> || Complex<T>) {
        using Element = std::remove_cv_t<std::remove_all_extents_t<typename T::value_type>>;
        return {{&plain_type<Element>, 0, sizeof(T) / sizeof(Element[1])}};
    } else if constexpr (constexpr size_t count = member_count<T>(); count != 0) {
        struct Storage {
            alignas(T) unsigned char bytes[sizeof(T)];
        };
        const auto storage = std::make_unique<Storage>();  // raw bytes, since constructing a `T` could run initialisers
        MemberFinder finder{reinterpret_cast<uintptr_t>(storage.get()), {}};
        Members<count>::visit(*reinterpret_cast<const T*>(storage.get()), finder);
        for (const Member& member : finder.found) {
            if (member.offset >= sizeof(T)) return {};  // bound to a copy, as a bit-field is
        }
        return std::move(finder.found);
    } else {
        return {};
    }
}

template <class T>
concept Callable = std::is_class_v<T> && requires {
    &T::operator();
};

/// Numbers, enums, pointers and structs of them: the same bytes on both sides.
template <class T>
struct Marshal {
    static_assert(std::is_trivially_copyable_v<T>, "kiln cannot pass this type to or from C#");
    static_assert(plain_kind<T>() != Kind::foreign,
                  "C# would misread the bytes of this standard library type: pass a struct of plain fields");
    static constexpr ValueType type = plain_type<std::remove_cv_t<T>>;
    using In = T;
    struct Out {
        alignas(T) unsigned char bytes[sizeof(T[1])];
    };
    static T give(const T& value) { return value; }
    static T take(const Out& out) { return std::bit_cast<T>(out); }
};

template <>
struct Marshal<void> {
    static constexpr ValueType type{Kind::none};
    struct Out {};
    static void take(Out) {}
};

template <class T>
struct Marshal<T&> {
    static_assert(Marshal<T>::type.kind <= Kind::structure,
                  "only plain values can be passed by reference: a string, vector or optional has to be converted");
    static constexpr ValueType type{Kind::pointer, sizeof(void*), alignof(void*), &Marshal<T>::type};
    using In = T*;
    using Out = T*;
    static T* give(T& value) { return &value; }
    static T& take(T* out) {
        if (out == nullptr) throw Error("null cannot be passed as a C++ reference");
        return *out;
    }
};

template <>
struct Marshal<std::nullptr_t> {
    static constexpr ValueType type{Kind::null};
    using In = std::nullptr_t;
    struct Out {};
    template <class Null>
    static In give(const Null&) {
        return nullptr;
    }
    static std::nullptr_t take(Out) { return nullptr; }
};

template <>
struct Marshal<std::nullopt_t> : Marshal<std::nullptr_t> {};

template <class T>
Items items_in(const void* value) {
    return Marshal<T>::give(*static_cast<const T*>(value));
}

template <class T>
void* resize_optional(void* out, size_t count) {
    auto& optional = *static_cast<std::optional<T>*>(out);
    optional.reset();
    if (count == 0) return nullptr;
    typename Marshal<T>::Out blank{};
    return std::addressof(optional.emplace(Marshal<T>::take(blank)));
}

template <class Text>
struct TextMarshal {
    static constexpr ValueType type{Kind::string, sizeof(Text), 0, nullptr, nullptr, nullptr, items_in<Text>};
    using In = Items;  ///< Without `data` for null.
    using Out = std::string;
    static In give(std::string_view text) { return {const_cast<char*>(text.empty() ? "" : text.data()), text.size()}; }
    static std::string&& take(std::string& out) { return std::move(out); }
};

template <>
struct Marshal<std::string> : TextMarshal<std::string> {};

template <>
struct Marshal<std::string_view> : TextMarshal<std::string_view> {};

template <>
struct Marshal<const char*> {
    static constexpr ValueType type{Kind::string, 0, 0, nullptr, nullptr, resize_optional<std::string>};
    using In = Items;
    using Out = std::optional<std::string>;
    static In give(const char* text) { return text ? Marshal<std::string_view>::give(text) : Items{}; }
    static const char* take(const Out& out) { return out ? out->c_str() : nullptr; }
};

template <class T>
struct Marshal<std::optional<T>> {
    static_assert(Marshal<T>::type.kind <= Kind::structure || Marshal<T>::type.kind == Kind::vector ||
                      std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>,
                  "an optional must hold a plain value, a string or a vector");
    using Owned = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;
    using In = Items;
    using Out = std::optional<Owned>;
    static constexpr ValueType type{
        Kind::optional, sizeof(Out), 0, &Marshal<T>::type, nullptr, resize_optional<Owned>, items_in<std::optional<T>>};
    static Items give(const std::optional<T>& value) {
        return value ? Items{const_cast<T*>(std::addressof(*value)), 1} : Items{};
    }
    static Out&& take(Out& out) { return std::move(out); }
};

template <class T>
struct Marshal<std::span<T>> {
    static_assert(MarshalOf<T>::type.kind <= Kind::structure,
                  "a span must hold plain values: for strings, objects or optionals use std::vector");
    static constexpr ValueType type{std::is_const_v<T> ? Kind::read_only_span : Kind::span, 0, 0, &MarshalOf<T>::type};
    using In = Items;
    using Out = Items;
    static Items give(std::span<T> items) { return {const_cast<std::remove_const_t<T>*>(items.data()), items.size()}; }
    static std::span<T> take(Items out) { return {static_cast<T*>(out.data), out.count}; }
};

template <class T>
struct Marshal<std::vector<T>> {
    static_assert((Marshal<T>::type.kind <= Kind::structure && !std::is_same_v<T, bool>) ||
                      std::is_same_v<T, typename Marshal<T>::Out>,
                  "a vector must hold std::string, kiln::Object, optionals, vectors or plain values other than bool");
    using In = Items;
    using Out = std::vector<T>;
    static void* resize(void* vector, size_t count) {
        static_cast<Out*>(vector)->resize(count);
        return static_cast<Out*>(vector)->data();
    }
    static constexpr ValueType type{Kind::vector, sizeof(Out), 0, &Marshal<T>::type, nullptr, resize, items_in<Out>};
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
