#include "os/windows/system.hpp"

#include <fmt/core.h>

#include <iterator>

#include "support/unicode.hpp"

namespace kiln {

namespace {

constexpr std::wstring_view verbatim = LR"(\\?\)";
constexpr std::wstring_view verbatim_share = LR"(\\?\UNC\)";

}  // namespace

std::wstring wide(std::string_view text) {
    const std::u16string units = unicode::to_utf16(text);
    return {units.begin(), units.end()};
}

std::string narrow(std::wstring_view text) {
    return unicode::to_utf8({reinterpret_cast<const char16_t*>(text.data()), text.size()});
}

std::wstring wide_path(std::string_view path) {
    constexpr size_t longest_plain_folder = MAX_PATH - 13;
    std::wstring given = wide(path);
    if (given.starts_with(verbatim)) return given;
    const std::wstring full =
        read_wide_text([&](wchar_t* out, DWORD room) { return GetFullPathNameW(given.c_str(), room, out, nullptr); });
    if (full.size() <= longest_plain_folder) return full.empty() ? given : full;
    return full.starts_with(LR"(\\)") ? std::wstring(verbatim_share) + full.substr(2) : std::wstring(verbatim) + full;
}

std::string narrow_path(std::wstring_view path) {
    if (path.starts_with(verbatim_share)) return R"(\\)" + narrow(path.substr(verbatim_share.size()));
    const bool has_drive = path.starts_with(verbatim) && path.substr(verbatim.size()).find(L':') == 1;
    return narrow(has_drive ? path.substr(verbatim.size()) : path);
}

std::string error_text(DWORD code) {
    wchar_t buffer[512];
    const DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0,
                                        buffer, std::size(buffer), nullptr);
    const std::string text = narrow({buffer, length});
    return length == 0 ? fmt::format("error {}", code) : text.substr(0, text.find_last_not_of(". \r\n") + 1);
}

std::string module_path(HMODULE module) {
    return narrow_path(read_wide_text([&](wchar_t* out, DWORD room) { return GetModuleFileNameW(module, out, room); }));
}

}  // namespace kiln
