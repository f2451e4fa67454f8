#pragma once

#include <fmt/core.h>
#include <kiln/error.hpp>

namespace kiln {

/// Throws `E` with a formatted message: for bad input, missing resources and unsupported features.
template <class E = Error, class... Args>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw E(fmt::vformat(format, fmt::make_format_args(args...)));
}

/// A broken invariant: a bug in kiln, never in its input.
class InternalError : public Error {
public:
    using Error::Error;
};

[[noreturn, gnu::cold]] void fail_check(const char* condition, const char* file, int line);

}  // namespace kiln

/// Throws `InternalError` unless the invariant holds. Stays on in every build, so keep it off hot paths.
#define KILN_CHECK(condition) ((condition) ? void() : ::kiln::fail_check(#condition, __FILE_NAME__, __LINE__))
#define KILN_UNREACHABLE() ::kiln::fail_check("unreachable", __FILE_NAME__, __LINE__)
