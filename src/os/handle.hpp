#pragma once

#include <cstdint>

namespace kiln {

/// Names something that the system has opened for this process, such as a file. Only a platform's own code may do more
/// than store one. Descriptors and Windows' handles both fit in 32 bits.
using OsHandle = int32_t;
inline constexpr OsHandle no_handle = -1;

}  // namespace kiln
