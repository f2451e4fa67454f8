// The lock is a file. Everyone who has it open shares a lock on one byte, its holder has an exclusive lock on another,
// and the file is empty unless it is held or has been abandoned.

#include "os/named_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

enum Byte : off_t { users, holder };

bool lock_byte(int descriptor, Byte byte, short type, int command = F_OFD_SETLK) {
    struct flock range {};
    range.l_type = type;
    range.l_start = byte;
    range.l_len = 1;
    return fcntl(descriptor, command, &range) == 0;
}

struct stat status_of(int descriptor) {
    struct stat status {};
    fstat(descriptor, &status);
    return status;
}

void resize(int descriptor, off_t size) {
    if (ftruncate(descriptor, size) != 0) fail("cannot write a named lock: {}", std::strerror(errno));
}

}  // namespace

std::unique_ptr<NamedLock> NamedLock::open(std::string_view name, bool global, bool create) {
    uint64_t hash = 0;
    for (char character : name) hash = hash_mix(hash + 1, static_cast<unsigned char>(character));
    // No number can stand for "global": in a container the session may be 0.
    std::string scope = global ? "global" : std::to_string(getsid(0));
    std::string path = fmt::format("/tmp/kiln-lock-{}-{}-{:016x}", geteuid(), scope, hash);
    for (;;) {
        int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
        if (descriptor < 0) fail("cannot open {}: {}", path, std::strerror(errno));
        auto lock = std::make_unique<NamedLock>(path, descriptor);
        if (status_of(descriptor).st_uid != geteuid()) fail("cannot use {}: another user owns it", path);
        lock->created_ = lock_byte(descriptor, users, F_WRLCK);
        if (lock->created_ && !create) return nullptr;
        if (lock->created_) resize(descriptor, 0);
        // The last user may have removed the file meanwhile.
        if (lock_byte(descriptor, users, F_RDLCK, F_OFD_SETLKW) && status_of(descriptor).st_nlink != 0) return lock;
    }
}

NamedLock::~NamedLock() {
    if (lock_byte(handle_, users, F_WRLCK) && status_of(handle_).st_nlink != 0) unlink(path_.c_str());
    close(handle_);
}

NamedLock::Attempt NamedLock::try_lock() {
    if (!lock_byte(handle_, holder, F_WRLCK)) return Attempt::busy;
    held_ = true;
    if (status_of(handle_).st_size != 0) return Attempt::taken_abandoned;
    resize(handle_, 1);
    return Attempt::taken;
}

void NamedLock::unlock(bool abandon) {
    if (!std::exchange(held_, false)) return;
    if (!abandon) resize(handle_, 0);
    lock_byte(handle_, holder, F_UNLCK);
}

}  // namespace kiln
