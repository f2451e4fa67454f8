#pragma once

namespace kiln {

/// Whether the process is ending, and the system has killed all threads but the caller's. Windows does that before it
/// destroys the static objects of a DLL.
bool were_other_threads_killed();

}  // namespace kiln
