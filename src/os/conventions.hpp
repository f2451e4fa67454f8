#pragma once

#include <algorithm>
#include <string>
#include <string_view>

/// How the target system spells paths and names its files.
namespace kiln::conventions {

#if defined(_WIN32)
inline constexpr std::string_view separators = "\\/";
inline constexpr char path_list_separator = ';';
inline constexpr bool has_drives = true;
inline constexpr std::string_view executable_suffix = ".exe";
inline constexpr std::string_view library_prefix = "";
inline constexpr std::string_view library_suffix = ".dll";
inline constexpr std::string_view library_noun = "DLL";
/// Whether the system's own functions take UTF-16.
inline constexpr bool has_wide_text = true;
/// The names by which .NET packages mark assets for this system, the most specific first.
inline constexpr const char* runtime_identifiers[] = {"win-x64", "win", "any"};
#else
inline constexpr std::string_view separators = "/";
inline constexpr char path_list_separator = ':';
inline constexpr bool has_drives = false;
inline constexpr std::string_view executable_suffix = "";
inline constexpr std::string_view library_prefix = "lib";
inline constexpr std::string_view library_suffix = ".so";
inline constexpr std::string_view library_noun = "shared library";
inline constexpr bool has_wide_text = false;
#if defined(__aarch64__)
inline constexpr const char* runtime_identifiers[] = {"linux-arm64", "linux", "unix-arm64", "unix", "any"};
#else
inline constexpr const char* runtime_identifiers[] = {"linux-x64", "linux", "unix-x64", "unix", "any"};
#endif
#endif

/// The one that the system itself writes.
inline constexpr char separator = separators[0];

constexpr bool is_separator(char c) { return separators.find(c) != std::string_view::npos; }

/// The start of an absolute path: "/", "C:\" or the "\\" before a server's name. Empty for a relative path.
constexpr std::string_view root_of(std::string_view path) {
    if (has_drives && path.size() > 2 && path[1] == ':' && is_separator(path[2])) return path.substr(0, 3);
    if (has_drives && path.size() > 1 && is_separator(path[0]) && is_separator(path[1])) return path.substr(0, 2);
    return path.substr(0, !path.empty() && is_separator(path[0]) ? 1 : 0);
}

constexpr bool is_absolute(std::string_view path) { return !root_of(path).empty(); }

/// With the system's own separator throughout. kiln joins paths with slashes, which a program should not see.
inline std::string native_path(std::string path) {
    std::replace(path.begin(), path.end(), '/', separator);
    return path;
}

/// The same, with a final separator.
inline std::string native_folder(std::string path) {
    if (path.empty() || !is_separator(path.back())) path += separator;
    return native_path(std::move(path));
}

/// "libNAME.so" or "NAME.dll".
inline std::string library_file(std::string_view name) {
    return std::string(library_prefix).append(name).append(library_suffix);
}

}  // namespace kiln::conventions
