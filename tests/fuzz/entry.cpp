// Compiled once for each target; see CMakeLists.txt.
#include <cstddef>

#include "fuzz/exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    kiln::fuzz::KILN_EXERCISE({data, size});
    return 0;
}
