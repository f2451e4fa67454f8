#pragma once

#include <kiln/sdk.hpp>
#include <string_view>

namespace kiln::hosting {

/// Throws `CompileError` with a message that lists the errors.
[[noreturn]] void fail_to_compile(std::string_view subject, std::vector<Diagnostic> diagnostics);

/// The same, for what `csc` or MSBuild printed.
[[noreturn]] void fail_to_compile(std::string_view subject, std::string_view output);

}  // namespace kiln::hosting
