#pragma once

// The only header that includes <windows.h>. The build defines NOMINMAX and WIN32_LEAN_AND_MEAN.

#include <windows.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "os/handle.hpp"

namespace kiln {

inline constexpr size_t system_page_size = 4096;
inline constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// From and to UTF-8.
std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

/// A path that the system takes at any length: a long one is made absolute and gets the prefix `\\?\`.
std::wstring wide_path(std::string_view path);
/// Without that prefix.
std::string narrow_path(std::wstring_view path);

/// The system's description of an error, with no full stop.
std::string error_text(DWORD code = GetLastError());

inline HANDLE to_native(OsHandle handle) { return reinterpret_cast<HANDLE>(static_cast<intptr_t>(handle)); }
inline OsHandle from_native(HANDLE handle) { return static_cast<OsHandle>(reinterpret_cast<intptr_t>(handle)); }

inline uint64_t nanoseconds_of(FILETIME time) {
    return (uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) * 100;
}

/// Takes either of the values by which the system reports a failure.
class OwnedHandle {
public:
    OwnedHandle() = default;
    explicit OwnedHandle(HANDLE handle) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
    OwnedHandle(OwnedHandle&& other) noexcept : handle_(other.release()) {}
    OwnedHandle& operator=(OwnedHandle other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~OwnedHandle() {
        if (handle_ != nullptr) CloseHandle(handle_);
    }

    explicit operator bool() const { return handle_ != nullptr; }
    HANDLE get() const { return handle_; }
    HANDLE release() { return std::exchange(handle_, nullptr); }

private:
    HANDLE handle_ = nullptr;
};

/// Calls `fill(buffer, capacity)` with more room until the text fits. Empty if it returns 0.
template <class Fill>
std::wstring read_wide_text(Fill fill) {
    std::wstring text(MAX_PATH, L'\0');
    for (;; text.resize(text.size() * 4)) {
        const size_t length = fill(text.data(), static_cast<DWORD>(text.size()));
        if (length >= text.size()) continue;
        text.resize(length);
        return text;
    }
}

/// Null if the loaded library lacks it.
template <class Function>
Function* system_function(const wchar_t* library, const char* name) {
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(library), name)));
}

/// Null for the program.
std::string module_path(HMODULE module);

}  // namespace kiln
