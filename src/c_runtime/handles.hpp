#pragma once

#include <kiln/kiln.h>

#include <deque>
#include <variant>

#include "api/dynamic/handles.hpp"
#include "c_base/boundary.hpp"

// What the handles of <kiln/kiln.h> are: the C++ API's, with room for the strings and lists that C borrows.

namespace kiln::c {

class HostTypes;

/// A value that is computed on first use, without a lock, since that may run managed code.
template <class T>
class Lazy {
public:
    Lazy() = default;
    Lazy(const Lazy&) = delete;
    ~Lazy() { delete value_.load(); }

    const T* find() const { return value_.load(std::memory_order_acquire); }

    template <class Make>
    T& get(Make make) {
        T* known = value_.load(std::memory_order_acquire);
        if (known != nullptr) return *known;
        std::unique_ptr<T> made(new T(make()));
        return value_.compare_exchange_strong(known, made.get(), std::memory_order_acq_rel) ? *made.release() : *known;
    }

private:
    std::atomic<T*> value_{nullptr};
};

/// How many reloads there have been, in any runtime.
inline std::atomic<uint64_t> reload_count{0};

/// As `Lazy`, but computed again after a reload. The earlier values stay, since the host may still point into them.
template <class T>
class LazyUntilReload {
public:
    template <class Make>
    T& get(Make make) {
        const uint64_t now = reload_count.load();
        Version* known = latest_.load(std::memory_order_acquire);
        if (known != nullptr && known->reloads == now) return known->value;
        std::unique_ptr<Version> made(new Version{make(), now, known});
        while (!latest_.compare_exchange_weak(made->earlier, made.get(), std::memory_order_acq_rel)) continue;
        return made.release()->value;
    }

    ~LazyUntilReload() {
        for (Version* version = latest_.load(); version != nullptr;) delete std::exchange(version, version->earlier);
    }

private:
    struct Version {
        T value;
        uint64_t reloads;
        Version* earlier;
    };

    std::atomic<Version*> latest_{nullptr};
};

/// Handles, then null.
template <class Handle>
struct List {
    std::vector<Handle*> items;
    std::deque<Handle> owned;  ///< Those that are not interned.
};

template <class Handle>
using LazyList = LazyUntilReload<List<Handle>>;

/// Lets `kiln_call` make a typed call of a method that has only a few scalars; see calls.cpp.
struct RegisterCall {
    static constexpr size_t capacity = 2 * detail::register_count;

    RegisterCall(const RegisterCall&) = delete;
    explicit RegisterCall(const Method& method);

    size_t count = SIZE_MAX;             ///< Of the parameters; no call has this many if the method does not qualify.
    size_t count_after_self = SIZE_MAX;  ///< The same for an instance method.
    bool has_floats = false;
    kiln_kind result = KILN_KIND_NULL;
    kiln_kind kinds[capacity] = {};
    std::shared_ptr<const detail::Binding> binding;
    const detail::ValueType* parameters[capacity + 1] = {};
    detail::FunctionType type{};
};

}  // namespace kiln::c

struct kiln_attribute {
    explicit kiln_attribute(kiln::Attribute of) : attribute(std::move(of)) {}
    const kiln::Attribute attribute;
};

struct kiln_parameter {
    explicit kiln_parameter(kiln::Parameter of) : parameter(std::move(of)), name(parameter.name()) {}
    const kiln::Parameter parameter;
    const std::string name;
    kiln::c::LazyList<kiln_attribute> attributes;
};

struct kiln_method {
    explicit kiln_method(kiln::Method of);
    kiln::c::Lazy<kiln::c::RegisterCall> register_call;
    const kiln::Method method;
    const std::string name;
    const uint32_t flags;
    kiln::c::Lazy<std::string> signature;
    kiln::c::LazyList<kiln_parameter> parameters;
    kiln::c::LazyList<kiln_attribute> attributes;
};

struct kiln_field {
    explicit kiln_field(const kiln::Field& of);
    explicit kiln_field(const kiln::Property& of);
    const std::variant<kiln::Field, kiln::Property> member;
    const std::string name;
    const uint32_t flags;
    kiln::c::LazyList<kiln_attribute> attributes;
};

struct kiln_type {
    explicit kiln_type(kiln::Type of);
    const kiln::Type type;
    const std::string name;
    const uint32_t flags;
    const kiln_kind kind;
    kiln::c::LazyList<kiln_type> interfaces, arguments;
    kiln::c::LazyList<kiln_field> fields, properties;
    kiln::c::LazyList<kiln_method> methods, constructors;
    kiln::c::LazyList<kiln_attribute> attributes;
};

struct kiln_assembly {
    explicit kiln_assembly(kiln::Assembly of) : assembly(std::move(of)), name(assembly.name()) {}
    const kiln::Assembly assembly;
    const std::string name;
    kiln::c::LazyUntilReload<std::vector<kiln::Diagnostic>> warnings;
    kiln::c::LazyList<kiln_type> types;
    kiln::c::LazyList<kiln_attribute> attributes;
};

struct kiln_runtime {
    explicit kiln_runtime(const kiln::Options& options);
    std::shared_ptr<kiln::c::HostTypes> types;  ///< Destroyed last.
    kiln::Runtime runtime;
};

namespace kiln::c {

/// The one handle of each, which its runtime owns.
kiln_assembly* intern(const Assembly& assembly);
kiln_type* intern(const Type& type);
kiln_field* intern(const Field& field);
kiln_field* intern(const Property& property);
kiln_method* intern(const Method& method);

using api::new_handle;
using api::object_at;

inline const Object& required_object(const kiln_object* object, const char* parameter) {
    if (object == nullptr) fail_null(parameter);
    return object_at(object);
}

/// A `Value` is only a `kiln_value`, so C's can be read in place.
inline const Value& required_value(const kiln_value* value, const char* parameter) {
    return reinterpret_cast<const Value&>(required(value, parameter));
}

inline Arguments arguments_at(const kiln_value* arguments, size_t count) {
    if (count > UINT16_MAX) fail("{} are too many arguments", count);
    return count != 0 ? Arguments(&required_value(arguments, "arguments"), count) : Arguments();
}

/// A list that ends with null, or is null.
std::vector<std::string> strings_at(const char* const* list);
std::vector<std::pair<std::string, std::string>> pairs_at(const char* const* list, const char* name);

/// Like `guard`, for an action that returns a `Value`.
template <class Action>
bool guard_value(kiln_value* result, kiln_error** error, Action action) noexcept {
    Value value;
    const bool succeeded = guard(error, [&] { value = action(); });
    if (result != nullptr) *result = value.release();
    return succeeded;
}

}  // namespace kiln::c
