#pragma once

#include <cstddef>

namespace kiln {

/// Has the system supply the C heap's next `size` bytes at once, which is much cheaper than a fault for each page.
/// It changes how `malloc` grows, so it is for a program's `main`, not for a library.
void warm_heap(size_t size);

}  // namespace kiln
