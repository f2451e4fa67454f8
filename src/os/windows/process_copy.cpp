#include "os/process_copy.hpp"

// Windows never copies a process.

namespace kiln {

void around_process_copy(void (*)(), void (*)()) {}

void in_process_copy(void (*)()) {}

}  // namespace kiln
