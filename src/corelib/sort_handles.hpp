#pragma once

#include "corelib/natives.hpp"

namespace kiln::corelib {

/// CoreLib never frees ICU's sort handle for a culture, so runtimes share one instead of each leaking its own.
void add_sort_handle_natives(Natives& natives);

}  // namespace kiln::corelib
