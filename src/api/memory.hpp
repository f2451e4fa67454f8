#pragma once

#include <kiln/runtime.hpp>

#include "vm/options.hpp"

namespace kiln::api {

/// Converts the options that concern memory and the collector.
void set_memory_options(const Options& options, vm::Options& converted);

}  // namespace kiln::api
