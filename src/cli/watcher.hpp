#pragma once

#include <kiln/runtime.hpp>
#include <string>

namespace kiln::cli {

/// Starts a thread that reloads the assembly whenever the files of `program` are saved, until the process ends. It
/// reports on standard error.
void watch(const std::string& program, const Assembly& assembly);

}  // namespace kiln::cli
