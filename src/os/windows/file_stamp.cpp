#include "os/windows/file_stamp.hpp"

#include <algorithm>

#include "support/bits.hpp"

namespace kiln {

/// Copying and unpacking set the time of the last write back, so the others count too.
std::optional<FileStamp> stamp_of(const OwnedHandle& file) {
    BY_HANDLE_FILE_INFORMATION status;
    FILE_BASIC_INFO times;
    if (!file || GetFileType(file.get()) != FILE_TYPE_DISK || !GetFileInformationByHandle(file.get(), &status) ||
        !GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times))
        return std::nullopt;
    constexpr int64_t ticks_before_1970 = 116'444'736'000'000'000, nanoseconds_per_tick = 100;
    const int64_t ticks =
        std::clamp(std::max(times.ChangeTime.QuadPart, times.CreationTime.QuadPart) - ticks_before_1970, int64_t{0},
                   INT64_MAX / nanoseconds_per_tick);
    const uint64_t number = uint64_t{status.nFileIndexHigh} << 32 | status.nFileIndexLow;
    return FileStamp{times.ChangeTime.QuadPart != 0 ? ticks * nanoseconds_per_tick : INT64_MAX,
                     hash_mix(hash_mix(status.dwVolumeSerialNumber, number), times.LastWriteTime.QuadPart),
                     uint64_t{status.nFileSizeHigh} << 32 | status.nFileSizeLow};
}

/// Opening the file follows a link, and asking only for its attributes keeps out no editor.
std::optional<FileStamp> stamp_of(const std::string& path) {
    return stamp_of(OwnedHandle(
        CreateFileW(wide_path(path).c_str(), FILE_READ_ATTRIBUTES, share_all, nullptr, OPEN_EXISTING, 0, nullptr)));
}

}  // namespace kiln
