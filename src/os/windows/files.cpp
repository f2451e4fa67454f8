#include "os/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "os/thread.hpp"
#include "os/windows/system.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::files {

namespace {

constexpr std::string_view slashes = "/\\";
constexpr size_t largest_transfer = 1 << 30;

[[noreturn]] void fail_on(const char* action, const std::string& path, DWORD error = GetLastError()) {
    fail("cannot {} {}: {}", action, path, error_text(error));
}

DWORD attributes_of(const std::string& path) { return GetFileAttributesW(wide_path(path).c_str()); }

OwnedHandle open(const char* action, const std::string& path, DWORD access, DWORD disposition, DWORD flags = 0) {
    const std::wstring name = wide_path(path);
    OwnedHandle file(CreateFileW(name.c_str(), access, share_all, nullptr, disposition, flags, nullptr));
    if (file) return file;
    const DWORD error = GetLastError();
    if (is_directory(path)) fail("cannot {} {}: it is a directory", action, path);
    fail_on(action, path, error);
}

/// The length of `C:`, if the path starts with a drive.
size_t drive_length(std::string_view path) { return path.size() >= 2 && path[1] == ':' ? 2 : 0; }

std::string temporary_folder() {
    return parent(narrow_path(read_wide_text([](wchar_t* out, DWORD room) { return GetTempPathW(room, out); })));
}

}  // namespace

bool is_file(const std::string& path) {
    return (attributes_of(path) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_DEVICE)) == 0;
}

bool is_directory(const std::string& path) {
    const DWORD attributes = attributes_of(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

std::vector<std::string> list(const std::string& directory) {
    std::vector<std::string> names;
    if (directory.empty()) return names;
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileExW(wide_path(directory + "\\*").c_str(), FindExInfoBasic, &entry,
                                     FindExSearchNameMatch, nullptr, 0);
    if (search == INVALID_HANDLE_VALUE) return names;
    do {
        const std::wstring_view name = entry.cFileName;
        if (name != L"." && name != L"..") names.push_back(narrow(name));
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    std::sort(names.begin(), names.end());
    return names;
}

std::string read(const std::string& path) {
    const OwnedHandle file = open("read", path, GENERIC_READ, OPEN_EXISTING);
    std::string content;
    char buffer[16384];
    for (DWORD size = 0;; content.append(buffer, size)) {
        if (!ReadFile(file.get(), buffer, sizeof buffer, &size, nullptr) && GetLastError() != ERROR_BROKEN_PIPE)
            fail_on("read", path);
        if (size == 0) return content;
    }
}

void write(const std::string& path, std::string_view content) {
    const OwnedHandle file = open("write", path, GENERIC_WRITE, CREATE_ALWAYS);
    for (DWORD size = 0; !content.empty(); content.remove_prefix(size)) {
        if (!WriteFile(file.get(), content.data(), std::min(content.size(), largest_transfer), &size, nullptr))
            fail_on("write", path);
    }
}

void flush_standard_output() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) fail("cannot write the output: {}", std::strerror(errno));
}

void copy(const std::string& from, const std::string& to) {
    if (CopyFileW(wide_path(from).c_str(), wide_path(to).c_str(), FALSE)) return;
    const DWORD error = GetLastError();
    fail_on("copy", from + " to " + to, error);
}

void make_directories(const std::string& path) {
    if (is_directory(path)) return;
    if (const std::string above = parent(path); above.size() < path.size()) make_directories(above);
    if (CreateDirectoryW(wide_path(path).c_str(), nullptr)) return;
    const DWORD error = GetLastError();
    if (!is_directory(path)) fail_on("create", path, error);
}

std::string real_path(const std::string& path) {
    const OwnedHandle file = open("open", path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    const std::wstring resolved =
        read_wide_text([&](wchar_t* out, DWORD room) { return GetFinalPathNameByHandleW(file.get(), out, room, 0); });
    return narrow_path(resolved.empty() ? wide_path(path) : resolved);  // some virtual drives have no final paths
}

std::string executable_path() { return module_path(nullptr); }

std::string parent(std::string_view path) {
    const size_t slash = path.find_last_of(slashes), drive = drive_length(path);
    if (slash == std::string_view::npos) return std::string(path.substr(0, drive)) + ".";
    return std::string(path.substr(0, std::max(slash, drive + 1)));
}

std::string name(std::string_view path) {
    return std::string(path.substr(std::max(path.find_last_of(slashes) + 1, drive_length(path))));
}

void remove_all(const std::string& path) noexcept try {
    const std::wstring native = wide_path(path);
    const DWORD attributes = GetFileAttributesW(native.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES) return;
    if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) SetFileAttributesW(native.c_str(), FILE_ATTRIBUTE_NORMAL);
    if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return static_cast<void>(DeleteFileW(native.c_str()));
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
        for (const std::string& entry : list(path)) remove_all(fmt::format("{}\\{}", path, entry));
    }
    RemoveDirectoryW(native.c_str());
} catch (const std::bad_alloc&) {
}

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(temporary_folder()) {}

TemporaryDirectory::TemporaryDirectory(const std::string& parent) {
    for (uint64_t seed = hash_mix(monotonic_now(), GetCurrentThreadId());; seed = hash_mix(seed, 1)) {
        path_ = fmt::format("{}\\kiln-{:08x}", parent, static_cast<uint32_t>(seed));
        if (CreateDirectoryW(wide_path(path_).c_str(), nullptr)) return;
        if (GetLastError() != ERROR_ALREADY_EXISTS) fail_on("create a folder in", parent);
    }
}

bool TemporaryDirectory::move_to(const std::string& destination) {
    constexpr int attempts = 50;
    const std::wstring from = wide_path(path_), to = wide_path(destination);
    RemoveDirectoryW(to.c_str());  // only if it is empty
    for (int attempt = 1; !MoveFileExW(from.c_str(), to.c_str(), 0); ++attempt) {
        const DWORD error = GetLastError();
        if (is_directory(destination)) return false;
        // A virus scanner keeps new files open for a moment, and their folder cannot be renamed meanwhile.
        if (attempt == attempts || (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION))
            fail_on("create", destination, error);
        Sleep(20);
    }
    path_.clear();
    return true;
}

}  // namespace kiln::files
