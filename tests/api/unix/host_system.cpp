#include "api/host_system.hpp"

#include <malloc.h>

#include <csignal>

#include "os/files.hpp"

namespace kiln {

size_t count_threads() { return files::list("/proc/self/task").size(); }

size_t count_handles() { return files::list("/proc/self/fd").size(); }

size_t allocated_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

bool process_exists(int id) { return kill(id, 0) == 0; }

}  // namespace kiln
