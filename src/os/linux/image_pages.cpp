#include "os/image_pages.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "support/error.hpp"

namespace kiln {

std::byte* map_image_pages(size_t size, bool low) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
#ifdef MAP_32BIT
    if (low) flags |= MAP_32BIT;
#else
    if (low) fail("this system cannot place code in the first 2 GiB");
#endif
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (pages == MAP_FAILED) fail("cannot get memory for the code: {}", std::strerror(errno));
    return static_cast<std::byte*>(pages);
}

void seal_image_code(std::byte* start, size_t size) {
    if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
        fail("cannot make the code executable: {}", std::strerror(errno));
}

void unmap_image_pages(std::byte* start, size_t size) noexcept { munmap(start, size); }

}  // namespace kiln
