#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Paths and whole files. Failures throw `Error` with the path and the system's reason.
namespace kiln::files {

bool is_file(const std::string& path);
bool is_directory(const std::string& path);

/// The names in a directory, sorted; empty if it cannot be read.
std::vector<std::string> list(const std::string& directory);

std::string read(const std::string& path);
void write(const std::string& path, std::string_view content);

/// Throws if anything written to standard output has been lost.
void flush_standard_output();

/// Copies content and permissions, replacing `to`.
void copy(const std::string& from, const std::string& to);
void make_directories(const std::string& path);

/// The absolute path of an existing file, with links resolved.
std::string real_path(const std::string& path);
std::string executable_path();

/// For "a/b.c": "a" ("." when there is no slash), "b.c" and "b".
std::string parent(std::string_view path);
std::string name(std::string_view path);
std::string stem(std::string_view path);
/// Such as ".cs", in any letter case.
bool has_extension(std::string_view path, std::string_view extension);

/// A new directory, removed with its content unless it is moved into place.
class TemporaryDirectory {
public:
    /// In the system's folder for temporary files.
    TemporaryDirectory();
    explicit TemporaryDirectory(const std::string& parent);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    const std::string& path() const { return path_; }

    /// Renames it atomically. Returns false, and changes nothing, if `destination` already has content.
    bool move_to(const std::string& destination);

private:
    std::string path_;
};

void remove_all(const std::string& path) noexcept;

}  // namespace kiln::files
