#include "os/file_stamp.hpp"

#include <bit>

#include "os/windows/system.hpp"

namespace kiln {

/// Opening the file follows a link, and asking for no access keeps out no editor.
std::optional<FileStamp> stamp_of(const std::string& path) {
    const OwnedHandle file(CreateFileW(wide_path(path).c_str(), 0,
                                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                                       0, nullptr));
    BY_HANDLE_FILE_INFORMATION status;
    if (!file || !GetFileInformationByHandle(file.get(), &status)) return std::nullopt;
    constexpr int64_t ticks_before_1970 = 116'444'736'000'000'000;
    constexpr uint64_t nanoseconds_per_tick = 100;
    const auto ticks = static_cast<uint64_t>(std::bit_cast<int64_t>(status.ftLastWriteTime) - ticks_before_1970);
    return FileStamp{static_cast<int64_t>(ticks * nanoseconds_per_tick),
                     uint64_t{status.nFileIndexHigh} << 32 | status.nFileIndexLow,
                     uint64_t{status.nFileSizeHigh} << 32 | status.nFileSizeLow};
}

}  // namespace kiln
