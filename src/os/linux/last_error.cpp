#include "os/last_error.hpp"

#include <cerrno>

namespace kiln {

int32_t last_system_error() { return errno; }

void set_last_system_error(int32_t code) { errno = code; }

}  // namespace kiln
