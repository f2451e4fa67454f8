#include "os/files.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "support/error.hpp"

namespace kiln::files {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

[[noreturn]] void fail_on(const char* action, const std::string& path, int error = errno) {
    fail("cannot {} {}: {}", action, path, std::strerror(error));
}

}  // namespace

bool is_file(const std::string& path) {
    struct stat status;
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_directory(const std::string& path) {
    struct stat status;
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> list(const std::string& directory) {
    std::vector<std::string> names;
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
    if (!stream) return names;
    while (const dirent* entry = readdir(stream.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::string read(const std::string& path) {
    const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
    if (!file) fail_on("read", path);
    std::string content;
    char buffer[4096];
    while (const size_t size = std::fread(buffer, 1, sizeof buffer, file.get())) content.append(buffer, size);
    if (std::ferror(file.get())) fail_on("read", path);
    return content;
}

void write(const std::string& path, std::string_view content) {
    const File file(std::fopen(path.c_str(), "wbe"), std::fclose);
    if (!file || std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
        std::fflush(file.get()) != 0) {
        fail_on("write", path);
    }
}

void flush_standard_output() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) fail_on("write", "the output");
}

void copy(const std::string& from, const std::string& to) {
    std::error_code error;
    std::filesystem::copy_file(from, to, std::filesystem::copy_options::overwrite_existing, error);
    if (error) fail_on("copy", from + " to " + to, error.value());
}

void make_directories(const std::string& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) fail_on("create", path, error.value());
}

std::string real_path(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
    if (!resolved) fail_on("open", path);
    return resolved.get();
}

std::string executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string parent(std::string_view path) {
    const size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? "." : std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

std::string name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

void remove_all(const std::string& path) noexcept {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory("/tmp") {}

TemporaryDirectory::TemporaryDirectory(const std::string& parent) : path_(parent + "/kiln-XXXXXX") {
    if (!mkdtemp(path_.data())) fail_on("create a folder in", parent);
}

bool TemporaryDirectory::move_to(const std::string& destination) {
    if (std::rename(path_.c_str(), destination.c_str()) != 0) {
        if (errno == ENOTEMPTY || errno == EEXIST) return false;
        fail_on("create", destination);
    }
    path_.clear();
    return true;
}

}  // namespace kiln::files
