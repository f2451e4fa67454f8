#include "os/process_end.hpp"

#include "os/windows/system.hpp"

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();  // NOLINT(readability-identifier-naming)

namespace kiln {

bool were_other_threads_killed() { return RtlDllShutdownInProgress() != 0; }

}  // namespace kiln
