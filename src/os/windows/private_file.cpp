#include "os/private_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "os/files.hpp"
#include "os/last_error.hpp"
#include "os/thread.hpp"
#include "os/windows/access.hpp"
#include "os/windows/file_stamp.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::files {

namespace {

OVERLAPPED position_at(uint64_t offset) {
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset);
    position.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return position;
}

/// Unlike a file that was opened to be deleted on closing, one that is marked so can still be kept.
bool delete_on_closing(const OwnedHandle& file, bool deletes) {
    FILE_DISPOSITION_INFO disposition{deletes};
    return SetFileInformationByHandle(file.get(), FileDispositionInfo, &disposition, sizeof disposition);
}

/// Fails if there is a file of that name.
bool rename(const OwnedHandle& file, const std::string& path) {
    const std::wstring name = wide_path(path);
    std::vector<std::byte> request(sizeof(FILE_RENAME_INFO) + name.size() * sizeof(wchar_t));
    auto* renaming = reinterpret_cast<FILE_RENAME_INFO*>(request.data());
    renaming->FileNameLength = name.size() * sizeof(wchar_t);
    std::ranges::copy(std::as_bytes(std::span(name)), request.data() + offsetof(FILE_RENAME_INFO, FileName));
    return SetFileInformationByHandle(file.get(), FileRenameInfo, renaming, request.size());
}

std::string unused_name_beside(const std::string& path) {
    const uint64_t number = hash_mix(hash_mix(0, monotonic_now()), GetCurrentThreadId());
    return fmt::format("{}/{:016x}.{}", parent(path), number, name(path));
}

/// A file that is open cannot be replaced, and on some systems keeps its name when it is deleted. It can be renamed.
void clear_name(const std::string& path) {
    const OwnedHandle old(CreateFileW(wide_path(path).c_str(), DELETE, share_all, nullptr, OPEN_EXISTING, 0, nullptr));
    if (old && rename(old, unused_name_beside(path))) delete_on_closing(old, true);
}

class OpenFile final : public PrivateFile {
public:
    OpenFile(OwnedHandle file, FileStamp stamp) : file_(std::move(file)), stamp_(stamp) {}

    FileStamp stamp() const override { return stamp_; }

    bool read(uint64_t offset, std::span<std::byte> bytes) const override {
        const LastErrorGuard keep_error;
        OVERLAPPED position = position_at(offset);
        DWORD size = 0;
        return ReadFile(file_.get(), bytes.data(), bytes.size(), &size, &position) && size == bytes.size();
    }

    bool write(uint64_t offset, std::span<const std::byte> bytes) const override {
        const LastErrorGuard keep_error;
        OVERLAPPED position = position_at(offset);
        DWORD size = 0;
        return WriteFile(file_.get(), bytes.data(), bytes.size(), &size, &position) && size == bytes.size();
    }

    bool publish(const std::string& path) const override {
        clear_name(path);
        if (delete_on_closing(file_, false) && rename(file_, path)) return true;
        delete_on_closing(file_, true);
        return false;
    }

private:
    OwnedHandle file_;
    FileStamp stamp_;
};

}  // namespace

std::unique_ptr<PrivateFile> PrivateFile::open(const std::string& path, Use use) {
    OwnedHandle file(CreateFileW(wide_path(path).c_str(), GENERIC_READ, share_all, nullptr, OPEN_EXISTING, 0, nullptr));
    const std::optional<FileStamp> stamp = stamp_of(file);
    if (!stamp || (use == Use::personal && !has_only_trusted_writers(file))) return nullptr;
    return std::make_unique<OpenFile>(std::move(file), *stamp);
}

std::unique_ptr<PrivateFile> PrivateFile::create_for(const std::string& path, Use use) {
    const LastErrorGuard keep_error;
    try {
        make_directories(parent(path));
    } catch (const Error&) {
        return nullptr;
    }
    UserOnly security(use == Use::shipped ? FILE_GENERIC_READ : 0);
    if (!security.is_valid()) return nullptr;
    OwnedHandle file(CreateFileW(wide_path(unused_name_beside(path)).c_str(), GENERIC_WRITE | DELETE, share_all,
                                 security.attributes(), CREATE_NEW, 0, nullptr));
    if (!file || !delete_on_closing(file, true)) return nullptr;
    return std::make_unique<OpenFile>(std::move(file), FileStamp{});
}

}  // namespace kiln::files
