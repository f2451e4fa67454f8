#include "os/private_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "os/files.hpp"
#include "os/linux/file_stamp.hpp"
#include "os/linux/owned_descriptor.hpp"

namespace kiln::files {

namespace {

/// Never gives the number of a standard stream that is closed, to which the program might write.
int open_apart(const std::string& path, int flags, mode_t mode = 0) {
    const int first = ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode);
    if (first < 0 || first > STDERR_FILENO) return first;
    const OwnedDescriptor low(first);
    return fcntl(low.number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void make_folders(const std::string& path, mode_t mode) {
    if (mkdir(path.c_str(), mode) == 0 || errno != ENOENT || parent(path) == path) return;
    make_folders(parent(path), mode);
    mkdir(path.c_str(), mode);
}

class OpenFile final : public PrivateFile {
public:
    explicit OpenFile(int descriptor) : file_(descriptor) {}

    static std::unique_ptr<PrivateFile> if_trusted(int descriptor, Use use) {
        auto file = std::make_unique<OpenFile>(descriptor);
        const struct stat& status = file->status_;
        if (descriptor < 0 || fstat(descriptor, &file->status_) != 0 || !S_ISREG(status.st_mode)) return nullptr;
        const bool has_trusted_owner = status.st_uid == geteuid() || status.st_uid == 0;
        if (use == Use::personal && (!has_trusted_owner || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)) return nullptr;
        return file;
    }

    FileStamp stamp() const override { return stamp_of(status_); }

    bool read(uint64_t offset, std::span<std::byte> bytes) const override {
        return pread(file_.number, bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes);
    }

    bool write(uint64_t offset, std::span<const std::byte> bytes) const override {
        rlimit limit{};
        if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || offset + bytes.size() > limit.rlim_cur) return false;  // SIGXFSZ
        return is_still_open() &&
               pwrite(file_.number, bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes);
    }

    bool publish(const std::string& path) const override {
        const std::string own = "/proc/self/fd/" + std::to_string(file_.number);
        const std::string draft = parent(path) + '/' + std::to_string(status_.st_ino) + '.' + name(path);
        if (!is_still_open() || linkat(AT_FDCWD, own.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0)
            return false;
        if (std::rename(draft.c_str(), path.c_str()) == 0) return true;
        unlink(draft.c_str());
        return false;
    }

private:
    /// A program may close descriptors that are not its own, and open a file of its own under the same number.
    bool is_still_open() const {
        struct stat now = {};
        return fstat(file_.number, &now) == 0 && now.st_ino == status_.st_ino && now.st_dev == status_.st_dev;
    }

    OwnedDescriptor file_;
    struct stat status_ = {};
};

}  // namespace

std::unique_ptr<PrivateFile> PrivateFile::open(const std::string& path, Use use) {
    return OpenFile::if_trusted(open_apart(path, O_RDONLY), use);
}

std::unique_ptr<PrivateFile> PrivateFile::create_for(const std::string& path, Use use) {
    const std::string folder = parent(path);
    make_folders(folder, use == Use::shipped ? 0755 : 0700);
    return OpenFile::if_trusted(open_apart(folder, O_WRONLY | O_TMPFILE, use == Use::shipped ? 0644 : 0600), use);
}

}  // namespace kiln::files
