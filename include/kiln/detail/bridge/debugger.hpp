#pragma once

// What <kiln/debugger.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/debugger.hpp>
#include <kiln/detail/bridge/runtime.hpp>

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_FUNCTION(wait_for_debugger, bool, wait_for_debugger, (const Runtime& runtime, std::chrono::duration<double> timeout),
              (runtime, timeout))
KILN_FUNCTION(debuggable_assembly_for, std::string, debuggable_assembly_for, (const std::string& program), (program))
KILN_FUNCTION(run_debug_adapter, void, run_debug_adapter, (const std::string& command), (command))

}  // namespace kiln
// clang-format on
