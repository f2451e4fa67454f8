#pragma once

#include <string>

#include "vm/runtime.hpp"

namespace kiln::api {

/// Implements `Options::compiler`.
void set_compiler_folder(vm::Runtime& runtime, std::string folder);

}  // namespace kiln::api
