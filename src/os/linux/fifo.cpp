#include "os/linux/fifo.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "os/linux/descriptors.hpp"

namespace kiln {
namespace {

/// Copying from an empty pipe consumes nothing, and fails rather than giving 0 only if it has a writer.
bool has_had_writer(int reader) {
    int scratch[2];
    if (pipe2(scratch, O_CLOEXEC) != 0) return true;
    bool has_writer = tee(reader, scratch[1], 1, SPLICE_F_NONBLOCK) != 0;
    close(scratch[0]);
    close(scratch[1]);
    DescriptorWait wait{reader, DescriptorWait::readable};
    return has_writer || poll_descriptors({&wait, 1}, 0);
}

}  // namespace

bool FifoOpener::is_fifo(const char* path) {
    struct stat status {};
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

FifoOpener::FifoOpener(const char* path, bool for_writing, bool inheritable)
    : path_(path), flags_((for_writing ? O_WRONLY : O_RDONLY) | (inheritable ? 0 : O_CLOEXEC)) {}

FifoOpener::~FifoOpener() {
    if (descriptor_ >= 0) close(descriptor_);
}

int FifoOpener::try_open() {
    if (descriptor_ < 0) descriptor_ = open(path_, flags_ | O_NONBLOCK);
    if (descriptor_ < 0 && errno != ENXIO) return -1;
    if (descriptor_ < 0 || ((flags_ & O_ACCMODE) == O_RDONLY && !has_had_writer(descriptor_))) {
        errno = EAGAIN;
        return -1;
    }
    set_blocking(descriptor_, true);
    return std::exchange(descriptor_, -1);
}

}  // namespace kiln
