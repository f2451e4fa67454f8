#include "os/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "os/linux/owned_descriptor.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

[[noreturn]] void fail_errno(const std::string& path) { fail("{}: {}", path, std::generic_category().message(errno)); }

}  // namespace

MappedFile::MappedFile(const std::string& path) {
    const OwnedDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // a FIFO would block
    struct stat status;
    if (file.number < 0 || fstat(file.number, &status) != 0) fail_errno(path);
    if (S_ISDIR(status.st_mode)) fail("{}: is a directory, not a file", path);
    if (!S_ISREG(status.st_mode)) fail("{}: is not a regular file", path);
    if (status.st_size == 0) return;
    auto size = static_cast<size_t>(status.st_size);
    void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
    if (data == MAP_FAILED) fail_errno(path);
    bytes_ = {static_cast<const uint8_t*>(data), size};
}

MappedFile::~MappedFile() {
    if (!bytes_.empty()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

}  // namespace kiln
