#pragma once

#include <cstddef>
#include <string_view>

namespace kiln {

/// Adds a line to /tmp/perf-PID.map, where `perf` looks for the names of generated code. The file outlives the process,
/// since `perf report` reads it. Thread-safe.
void add_to_perf_map(const void* start, size_t size, std::string_view name);

}  // namespace kiln
