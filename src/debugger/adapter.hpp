#pragma once

#include <string>

namespace kiln::debugger {

/// Speaks the Debug Adapter Protocol on the standard streams, launches or finds the debuggee, and relays the rest of
/// the session to it. `kiln` is the path of the command that runs a program. Ends the process.
[[noreturn]] void run_adapter(const std::string& kiln);

}  // namespace kiln::debugger
