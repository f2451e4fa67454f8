#include "os/warm_heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "support/bits.hpp"

namespace kiln {

void warm_heap(size_t size) {
    mallopt(M_MMAP_THRESHOLD, static_cast<int>(2 * size));
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(4 * size));
    void* block = std::malloc(size);
    if (block == nullptr) return;
    auto page = static_cast<size_t>(getpagesize());
    madvise(reinterpret_cast<void*>(align_up(reinterpret_cast<uintptr_t>(block), page)), size - page,
            MADV_POPULATE_WRITE);
    std::free(block);
}

}  // namespace kiln
