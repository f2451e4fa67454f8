#pragma once

// The templates that describe C++ values to the library, and convert them. Not for direct use.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <kiln/detail/aggregates.hpp>
#include <kiln/detail/descriptions.hpp>
#include <kiln/error.hpp>
#include <memory>
#include <new>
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

template <class T>
constexpr const char* signature_naming() {
#if defined(__GNUC__) || defined(__clang__)
    return __PRETTY_FUNCTION__;
#else
    return __FUNCSIG__;
#endif
}

inline constexpr char this_module = 0;

template <class T>
inline constexpr Identity identity_of{signature_naming<T>(), &this_module};

/// The name of `T` in the signature of `signature_naming<T>`, in GCC's, Clang's or MSVC's form.
constexpr std::string_view name_in(std::string_view signature) {
    constexpr std::string_view gnu = "T = ", microsoft = "signature_naming<";
    if (const size_t at = signature.find(gnu); at != signature.npos && signature.ends_with(']'))
        return signature.substr(at + gnu.size(), signature.size() - at - gnu.size() - 1);
    const size_t at = signature.find(microsoft);
    if (at == signature.npos) return signature;
    std::string_view name = signature.substr(0, signature.rfind('>')).substr(at + microsoft.size());
    for (const std::string_view keyword : {"class ", "struct ", "union ", "enum "}) {
        if (name.starts_with(keyword)) name.remove_prefix(keyword.size());
    }
    return name.substr(0, name.find_last_not_of(' ') + 1);
}

template <class T>
inline constexpr bool is_named_std = name_in(signature_naming<T>()).starts_with("std::");

/// For the functions that the library calls: gives null, or the like, instead of throwing.
template <class Action>
auto or_nothing(Action action) noexcept -> decltype(action()) {
    try {
        return action();
    } catch (...) {
        return {};
    }
}

template <class T>
inline constexpr bool is_plain = std::is_trivially_copyable_v<T>&& std::is_copy_constructible_v<T>;

template <class T>
concept Callable = std::is_class_v<T> && requires {
    &T::operator();
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Args, template <class...> class Template>
inline constexpr bool is_a<Template<Args...>, Template> = true;

/// A class of the host's own, which `bind_class` or `bind_struct` may have bound.
template <class T>
concept HostClass = std::is_class_v<T> && !is_named_std<T> && !std::is_same_v<T, Object> && !is_a<T, Function> &&
                    !is_a<T, std::basic_string> && !is_a<T, std::basic_string_view> && !is_a<T, std::vector> &&
                    !is_a<T, std::optional> && !is_a<T, std::unique_ptr> && !is_a<T, std::shared_ptr>;

/// Converts a `T` for a call. Each specialisation has a `type` descriptor; an `In`, which `give` makes for the library
/// to read; and an `Out`, which the library fills and `take` turns into a `T`.
template <class T>
struct Marshal;

/// A mutable reference maps to a `ref` or `out` parameter, or to a bound class.
template <class T>
inline constexpr bool is_ref = std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>;
/// Any other reference is passed by value, unless its class turns out to be bound.
template <class T>
concept ConstantView = std::is_lvalue_reference_v<T> && !is_ref<T> && HostClass<std::remove_cvref_t<T>> &&
                       !Callable<std::remove_cvref_t<T>>;
template <class T>
using MarshalOf = Marshal<std::conditional_t<is_ref<T> || ConstantView<T>, T, std::decay_t<T>>>;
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
constexpr const Identity* identity_in() {
    using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_class_v<Target> || (std::is_enum_v<T> && !std::is_same_v<T, std::byte>)) {
        return &identity_of<Target>;
    } else {
        return nullptr;
    }
}

/// Whether `T` is, or points to, a class.
template <class T>
inline constexpr bool involves_class = std::is_class_v<std::remove_pointer_t<std::remove_cvref_t<T>>>;

template <class T>
size_t members_of(Member* found);

template <class T>
inline constexpr ValueType plain_type{.kind = plain_kind<T>(),
                                      .size = sizeof(T[1]),
                                      .alignment = alignof(T),
                                      .members = members_of<T>,
                                      .identity = identity_in<T>()};

template <class T>
constexpr ValueType class_type(bool is_borrowed) {
    ValueType type{.kind = Kind::instance, .size = sizeof(T), .alignment = alignof(T), .identity = &identity_of<T>};
    if constexpr (is_plain<T>) type = plain_type<T>;
    type.is_borrowed = is_borrowed;
    return type;
}

/// Notes where the members of one object lie.
struct MemberFinder {
    template <class... Types>
    KILN_MISALIGNED void operator()(const Types&... members) {
        ((*next++ = {&plain_type<std::remove_cv_t<std::remove_all_extents_t<Types>>>,
                     reinterpret_cast<uintptr_t>(std::addressof(members)) - start,
                     sizeof(Types[1]) / sizeof(std::remove_all_extents_t<Types>[1])}),
         ...);
    }

    uintptr_t start;
    Member* next;
};

template <class T>
inline constexpr bool is_std_array = false;
template <class T, size_t count>
inline constexpr bool is_std_array<std::array<T, count>> = count != 0;

template <class T>
size_t members_of([[maybe_unused]] Member* found) {
    if constexpr (is_std_array<T> || Complex<T>) {
        using Element = std::remove_cv_t<std::remove_all_extents_t<typename T::value_type>>;
        *found = {&plain_type<Element>, 0, sizeof(T) / sizeof(Element[1])};
        return 1;
    } else if constexpr (constexpr size_t count = member_count<T>(); count != 0) {
        struct Storage {
            alignas(T) unsigned char bytes[sizeof(T)];
        };
        // Raw bytes, since constructing a `T` could run initialisers.
        const std::unique_ptr<Storage> storage(new (std::nothrow) Storage());
        if (!storage) return SIZE_MAX;
        MemberFinder finder{reinterpret_cast<uintptr_t>(storage.get()), found};
        Members<count>::visit(*reinterpret_cast<const T*>(storage.get()), finder);
        for (const Member& member : std::span(found, count)) {
            if (member.offset >= sizeof(T)) return 0;  // bound to a copy, as a bit-field is
        }
        return count;
    } else {
        return 0;
    }
}

/// Numbers, enums, pointers and structs of them: the same bytes on both sides.
template <class T>
struct Marshal {
    static_assert(std::is_trivially_copyable_v<T>, "kiln cannot pass this type to or from C#");
    static_assert(plain_kind<T>() != Kind::foreign || !std::is_trivially_copyable_v<T>,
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
    static constexpr ValueType target = [] {
        if constexpr (HostClass<T>) {
            return class_type<T>(false);
        } else {
            static_assert(Marshal<T>::type.kind <= Kind::structure,
                          "only plain values and classes can be passed by reference: a string, vector, optional or "
                          "smart pointer has to be converted");
            return Marshal<T>::type;
        }
    }();
    static constexpr ValueType type{.kind = Kind::pointer,
                                    .size = sizeof(void*),
                                    .alignment = alignof(void*),
                                    .element = &target,
                                    .identity = identity_in<T*>()};
    using In = T*;
    using Out = T*;
    static T* give(T& value) { return std::addressof(value); }
    static T& take(T* out) {
        if (out == nullptr) throw Error("null cannot be passed as a C++ reference");
        return *out;
    }
};

template <class T>
struct Marshal<const T&> {
    static constexpr ValueType type = class_type<T>(true);
    static_assert(type.kind != Kind::foreign,
                  "C# would misread the bytes of this standard library type: pass a struct of plain fields");
    static const T& give(const T& value) { return value; }
};

template <class T>
void destroy_object(void* object) {
    std::default_delete<T>()(static_cast<T*>(object));
}

/// The `In` and `Out` of an object that changes its owner. The library clears `object` when it takes over.
template <class T>
struct Owned {
    Owned() = default;
    explicit Owned(const T* owned) : object(const_cast<T*>(owned)) {}
    Owned(const Owned&) = delete;
    ~Owned() {
        if (object != nullptr) destroy_object<T>(object);
    }
    static constexpr Ownership ownership{destroy_object<T>, std::has_virtual_destructor_v<T>};

    void* object = nullptr;
};

/// An object of a bound class, by value. The script gets a copy of its own.
template <HostClass T>
requires(!is_plain<T> && !Callable<T>) struct Marshal<T> {
    static constexpr ValueType type{
        .kind = Kind::instance, .identity = &identity_of<T>, .ownership = &Owned<T>::ownership};
    using In = Owned<T>;
    struct Out {};
    template <class Source>
    static In give(Source&& value) {
        static_assert(std::is_constructible_v<T, Source>, "this object cannot be copied: pass a pointer to it");
        return In(new T(std::forward<Source>(value)));
    }
    template <class Never>
    static T take(const Never&) {
        static_assert(sizeof(Never) == 0, "C# cannot return this class by value: ask for a pointer or a smart pointer");
    }
};

template <class T>
struct Marshal<std::unique_ptr<T>> {
    static_assert(HostClass<std::remove_cv_t<T>>, "a unique_ptr must point to a class that bind_class can bind");
    using In = Owned<std::remove_cv_t<T>>;
    using Out = In;
    static constexpr ValueType type{.kind = Kind::unique, .identity = identity_in<T>(), .ownership = &In::ownership};
    template <class Source>
    static In give(Source&& pointer) {
        static_assert(!std::is_const_v<std::remove_reference_t<Source>>,
                      "a const unique_ptr cannot give its object away: pass the pointer that get() returns");
        return In(pointer.release());
    }
    static std::unique_ptr<T> take(Out& out) {
        return std::unique_ptr<T>(static_cast<T*>(std::exchange(out.object, nullptr)));
    }
};

template <class T>
struct Marshal<std::shared_ptr<T>> {
    static_assert(HostClass<std::remove_cv_t<T>>, "a shared_ptr must point to a class that bind_class can bind");
    using In = Items;  ///< The address of the pointer.
    using Out = std::shared_ptr<T>;
    using Erased = std::shared_ptr<const void>;

    static void* target(const void* pointer) {
        return const_cast<std::remove_cv_t<T>*>(static_cast<const Out*>(pointer)->get());
    }
    static Holder holder_of(Erased* erased) {
        return {erased, destroy_object<Erased>, true,
                [](void* own) { return static_cast<Erased*>(own)->use_count() == 1; }};
    }
    static Holder share(const void* pointer) {
        return holder_of(new (std::nothrow) Erased(*static_cast<const Out*>(pointer)));
    }
    static bool receive(Holder* holder, void* object, void* out) {
        return or_nothing([&] { return receive_or_throw(holder, object, out), true; });
    }
    static void receive_or_throw(Holder* holder, void* object, void* out) {
        if (!holder->is_shared) {
            // Nothing is released if an allocation fails.
            auto erased = std::make_unique<Erased>();
            auto held = std::make_shared<Holder>(Holder{nullptr, [](void*) {}, false});
            *erased = Out(static_cast<T*>(object), [held](T*) { held->release(held->handle); });
            *held = std::exchange(*holder, holder_of(erased.release()));
        }
        *static_cast<Out*>(out) = Out(*static_cast<const Erased*>(holder->handle), static_cast<T*>(object));
    }
    static Items items(const void* pointer) { return {const_cast<void*>(pointer), 1}; }

    static constexpr Ownership ownership{.target = target, .share = share, .receive = receive};
    static constexpr ValueType type{.kind = Kind::shared,
                                    .size = sizeof(Out),
                                    .items = items,
                                    .identity = identity_in<T>(),
                                    .ownership = &ownership};
    static In give(const Out& pointer) { return items(&pointer); }
    static Out&& take(Out& out) { return std::move(out); }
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
    return or_nothing([&] {
        typename Marshal<T>::Out blank{};
        return std::addressof(optional.emplace(Marshal<T>::take(blank)));
    });
}

inline void* resize_text(void* out, size_t size) {
    auto& text = *static_cast<std::string*>(out);
    return or_nothing([&] { return text.resize(size), text.data(); });
}

template <class Text>
struct TextMarshal {
    static constexpr ValueType type{Kind::string, sizeof(Text), 0, nullptr, nullptr, resize_text, items_in<Text>};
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
    using In = Items;
    using Out = std::optional<std::string>;
    static void* resize(void* out, size_t size) {
        return or_nothing([&] { return static_cast<Out*>(out)->emplace(size, '\0').data(); });
    }
    static constexpr ValueType type{Kind::string, 0, 0, nullptr, nullptr, resize};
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
                  "a vector must hold std::string, kiln::Object, shared_ptr, optionals, vectors, or plain values other "
                  "than bool");
    using In = Items;
    using Out = std::vector<T>;
    static void* resize(void* vector, size_t count) {
        Out& items = *static_cast<Out*>(vector);
        return or_nothing([&] { return items.resize(count), items.data(); });
    }
    static constexpr ValueType type{Kind::vector, sizeof(Out), 0, &Marshal<T>::type, nullptr, resize, items_in<Out>};
    static Items give(const Out& items) { return {const_cast<T*>(items.data()), items.size()}; }
    static Out&& take(Out& out) { return std::move(out); }
};

/// The addresses of converted arguments, which last until the end of the full expression.
template <size_t count>
struct Addresses {
    explicit Addresses(const auto&... values) : items{std::addressof(values)..., nullptr} {}
    const void* items[count + 1];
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

}  // namespace detail
}  // namespace kiln
