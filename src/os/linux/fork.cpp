#include "os/fork.hpp"

#include <pthread.h>

namespace kiln {

void after_fork_in_child(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }

}  // namespace kiln
