#pragma once

#include <kiln/error.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <string_view>

#include "support/error.hpp"

// What every function of the C API does at the boundary: check its arguments, and let no exception out.

/// A C++ exception that was caught at the boundary.
struct kiln_error {
    std::exception_ptr exception;
    const std::exception* thrown;  ///< What `exception` refers to.
};

namespace kiln::c {

/// For a `catch` block: stores the exception in flight, unless `error` is null.
[[gnu::cold]] void store_error(kiln_error** error) noexcept;

/// Frees an error that a callback returned, and throws it.
[[noreturn]] void rethrow(kiln_error* error);

/// Returns what `action` does, or true if that is void. If it throws, stores the error and returns null, zero or false.
template <class Action>
auto guard(kiln_error** error, Action&& action) noexcept {
    using Result = decltype(action());
    try {
        if constexpr (std::is_void_v<Result>) {
            action();
            return true;
        } else {
            return action();
        }
    } catch (...) {
        store_error(error);
        return std::conditional_t<std::is_void_v<Result>, bool, Result>{};
    }
}

[[noreturn, gnu::cold]] void fail_null(const char* parameter);

/// A pointer argument that may not be null.
template <class T>
T& required(T* argument, const char* parameter) {
    if (argument == nullptr) [[unlikely]]
        fail_null(parameter);
    return *argument;
}

inline std::string_view required_text(const char* argument, const char* parameter) {
    return &required(argument, parameter);
}

/// Throws if a struct's `size` was not set, or if it sets members that this version does not have.
void check_struct(const void* given, size_t given_size, size_t known_size, const char* name);

/// Reads a struct that can grow, whose first member is its `size`. Members that the caller's version lacks are zero, as
/// are all of them for null.
template <class Struct>
Struct read_struct(const Struct* given, const char* name) {
    Struct copy{};
    if (given == nullptr) return copy;
    check_struct(given, given->size, sizeof copy, name);
    std::memcpy(&copy, given, std::min(given->size, sizeof copy));
    return copy;
}

/// Fills as much of such a struct as the caller's version has.
template <class Struct>
void write_struct(Struct* to, Struct value, const char* name) {
    value.size = required(to, name).size;
    check_struct(to, value.size, SIZE_MAX, name);
    std::memset(to, 0, value.size);
    std::memcpy(to, &value, std::min(value.size, sizeof value));
}

}  // namespace kiln::c
