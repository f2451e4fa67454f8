#include "os/last_error.hpp"

#include "os/windows/system.hpp"

namespace kiln {

int32_t last_system_error() { return static_cast<int32_t>(GetLastError()); }

void set_last_system_error(int32_t code) { SetLastError(static_cast<DWORD>(code)); }

}  // namespace kiln
