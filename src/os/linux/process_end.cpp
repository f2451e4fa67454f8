#include "os/process_end.hpp"

namespace kiln {

bool were_other_threads_killed() { return false; }

}  // namespace kiln
