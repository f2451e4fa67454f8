#include "os/io_waker.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.hpp"

namespace kiln {

IoWaker::~IoWaker() {
    if (handle_ != no_handle) close(handle_);
}

void IoWaker::open() {
    if (handle_ == no_handle) handle_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (handle_ == no_handle) fail("cannot create an event descriptor: {}", std::strerror(errno));
}

void IoWaker::wake() const { eventfd_write(handle_, 1); }

void IoWaker::reset() const {
    eventfd_t ignored;
    eventfd_read(handle_, &ignored);
}

}  // namespace kiln
