#pragma once

#include <kiln/value.h>

#include <bit>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <kiln/detail/linkage.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// Values whose types are known only at run time; docs/host-reflection.md is the manual.

namespace kiln {

class Object;
class Type;

enum class ValueKind : kiln_kind {
    null = KILN_KIND_NULL,
    boolean = KILN_KIND_BOOL,
    character = KILN_KIND_CHAR,
    i8 = KILN_KIND_I8,
    u8 = KILN_KIND_U8,
    i16 = KILN_KIND_I16,
    u16 = KILN_KIND_U16,
    i32 = KILN_KIND_I32,
    u32 = KILN_KIND_U32,
    i64 = KILN_KIND_I64,
    u64 = KILN_KIND_U64,
    f32 = KILN_KIND_F32,
    f64 = KILN_KIND_F64,
    pointer = KILN_KIND_POINTER,
    string = KILN_KIND_STRING,
    bytes = KILN_KIND_BYTES,
    buffer = KILN_KIND_BUFFER,
    object = KILN_KIND_OBJECT,
    reference = KILN_KIND_REFERENCE,
};

namespace detail {

/// The copy owns its string, bytes or object.
kiln_value copy_value(const kiln_value& value);
void release_value(kiln_value& value) noexcept;

/// The bits of `value` as a scalar of this kind. Throws if that would change it by more than rounding.
uint64_t scalar_of(const kiln_value& value, kiln_kind kind);

template <class T>
concept DynamicScalar = ((std::is_arithmetic_v<T> || std::is_enum_v<T>)&&sizeof(T) <= sizeof(uint64_t)) ||
                        (std::is_pointer_v<T> && !std::is_convertible_v<T, const char*>);

template <DynamicScalar T>
constexpr kiln_kind scalar_kind() {
    if constexpr (std::is_enum_v<T>) return scalar_kind<std::underlying_type_t<T>>();
    if (std::is_same_v<T, bool>) return KILN_KIND_BOOL;
    if (std::is_same_v<T, char16_t>) return KILN_KIND_CHAR;
    if (std::is_pointer_v<T>) return KILN_KIND_POINTER;
    if (std::is_floating_point_v<T>) return sizeof(T[1]) == 4 ? KILN_KIND_F32 : KILN_KIND_F64;
    return KILN_KIND_I8 + 2 * std::countr_zero(sizeof(T[1])) + std::is_unsigned_v<T>;
}

}  // namespace detail

/// Null, a number, a string, plain bytes or an object. An enum is its number, and a struct is a boxed copy.
class Value {
public:
    Value() = default;
    Value(std::nullptr_t) {}
    template <detail::DynamicScalar T>
    Value(T scalar) {
        raw_.kind = detail::scalar_kind<T>();
        std::memcpy(&raw_.as, &scalar, sizeof(T[1]));
    }
    Value(std::string_view text) : Value(KILN_KIND_STRING, text.data(), text.size()) {}
    Value(const std::string& text) : Value(std::string_view(text)) {}
    Value(const char* text) : Value(text != nullptr ? Value(std::string_view(text)) : Value()) {}
    Value(const Object& object);
    /// Its `System.Type`.
    Value(const Type& type);
    /// `std::ref(value)` receives what a call leaves in a `ref` or `out` parameter. Taken by value, it would tie with
    /// the wrapper's own conversion.
    Value(std::reference_wrapper<Value>& variable) : Value(std::ref(variable.get())) {}
    Value(std::reference_wrapper<Value>&& variable) {
        raw_.kind = KILN_KIND_REFERENCE;
        raw_.as.reference = &variable.get().raw_;
    }
    /// A copy of a struct, or of the elements of an array or a span.
    static Value bytes(std::span<const std::byte> data) { return {KILN_KIND_BYTES, data.data(), data.size()}; }

    Value(const Value& other) : raw_(detail::copy_value(other.raw_)) {}
    Value(Value&& other) noexcept : raw_(other.release()) {}
    Value& operator=(Value other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~Value() {
        if (raw_.owned != 0) detail::release_value(raw_);
    }

    ValueKind kind() const { return static_cast<ValueKind>(raw_.kind); }
    bool is_null() const { return raw_.kind == KILN_KIND_NULL; }
    /// Numbers are compared by value, whatever their kinds, and objects by identity.
    bool operator==(const Value& other) const;

    /// A number converts to any type that holds it. `T` may also be `std::string`, `Object`, `Type`, whatever
    /// `Object::as` takes, or an optional of one of those. Throws `Error` for a value of another kind.
    template <class T>
    T as() const {
        return convert(std::type_identity<T>());
    }
    std::span<const std::byte> as_bytes() const;

    /// For display. Objects format themselves, in the invariant culture.
    std::string to_string() const;

    /// The same value for <kiln/kiln.h>. `adopt` and `release` hand over what it owns.
    const kiln_value& raw() const { return raw_; }
    static Value adopt(const kiln_value& raw) {
        Value value;
        value.raw_ = raw;
        return value;
    }
    kiln_value release() noexcept { return std::exchange(raw_, {}); }

private:
    template <class>
    friend struct detail::Bridge;
    Value(kiln_kind kind, const void* data, size_t size) {
        kiln_value view{kind, 0, {}};
        view.as.bytes = {data, size};
        raw_ = detail::copy_value(view);
    }

    std::string convert(std::type_identity<std::string>) const;
    Object convert(std::type_identity<Object>) const;
    Type convert(std::type_identity<Type>) const;
    Value convert(std::type_identity<Value>) const { return *this; }
    template <class T>
    std::optional<T> convert(std::type_identity<std::optional<T>>) const {
        return is_null() ? std::nullopt : std::optional<T>(as<T>());
    }
    template <class T, class Handle = Object>
    T convert(std::type_identity<T>) const {
        if constexpr (detail::DynamicScalar<T>) {
            if (raw_.kind != KILN_KIND_OBJECT) {
                const uint64_t bits = detail::scalar_of(raw_, detail::scalar_kind<T>());
                T scalar;
                std::memcpy(&scalar, &bits, sizeof(T[1]));
                return scalar;
            }
        }
        return as<Handle>().template as<T>();
    }

    kiln_value raw_{};
};

/// The arguments of a dynamic call: a list in braces, or a vector, array or span of values. Only for use as a
/// parameter.
struct Arguments : std::span<const Value> {
    using std::span<const Value>::span;
    Arguments(std::initializer_list<Value> values) : std::span<const Value>(values) {}
};

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/runtime.hpp>
#endif
