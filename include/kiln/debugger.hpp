#pragma once

#include <chrono>
#include <kiln/detail/linkage.hpp>
#include <string>

// See docs/debugger.md.

namespace kiln {

class Runtime;

/// Waits until a debugger has attached to a `debuggable` runtime and set its breakpoints, so that it misses nothing.
/// False if none has come within the timeout; 0 for no timeout.
bool wait_for_debugger(const Runtime& runtime, std::chrono::duration<double> timeout = {});

/// As `assembly_for`, but source is compiled in the Debug configuration.
std::string debuggable_assembly_for(const std::string& program);

/// What `kiln debug` does, which then ends the process. It launches programs with the `kiln` at the path `command`.
void run_debug_adapter(const std::string& command);

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/debugger.hpp>
#endif
