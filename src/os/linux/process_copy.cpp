#include "os/process_copy.hpp"

#include <pthread.h>

namespace kiln {

void around_process_copy(void (*before)(), void (*after)()) { pthread_atfork(before, after, after); }

void in_process_copy(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }

}  // namespace kiln
