// Compiled once for each target; see CMakeLists.txt.
#include <cstddef>

#include "fuzz/exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    kiln::fuzz::KILN_EXERCISE({data, size});
    return 0;
}

#ifdef KILN_MUTATE
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t /*max_size*/, unsigned seed) {
    kiln::fuzz::KILN_MUTATE({data, size}, seed);
    return size;
}
#endif
