#pragma once

// With KILN_SHARED the C++ headers call the shared library, through C functions only; see <kiln/detail/bridge.hpp>.
// Without it they call the static library, which must then come from a compatible compiler.

#if defined(_MSC_VER) && !defined(KILN_SHARED)
#define KILN_SHARED
#endif

namespace kiln::detail {

template <class T>
struct Bridge;

}  // namespace kiln::detail
