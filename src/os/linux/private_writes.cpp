#include "os/private_writes.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "support/error.hpp"

namespace kiln {

void allow_private_writes(std::span<const uint8_t> mapping) {
    if (mprotect(const_cast<uint8_t*>(mapping.data()), mapping.size(), PROT_READ | PROT_WRITE) != 0) {
        fail("cannot make a mapped file writable: {}", std::generic_category().message(errno));
    }
}

}  // namespace kiln
