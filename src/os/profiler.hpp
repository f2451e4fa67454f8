#pragma once

#include <cstddef>
#include <string_view>

namespace kiln {

/// Tells the system's profiler the name of some generated code, which must lie in memory mapped with
/// `CodeBacking::for_profiler`. The record outlives the process. Thread-safe; throws `Error`.
void name_code_for_profiler(const void* start, size_t size, std::string_view name);

}  // namespace kiln
