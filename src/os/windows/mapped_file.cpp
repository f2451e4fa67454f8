#include "os/mapped_file.hpp"

#include "os/files.hpp"
#include "os/private_writes.hpp"
#include "os/windows/system.hpp"
#include "support/error.hpp"

namespace kiln {

MappedFile::MappedFile(const std::string& path) {
    const auto require = [&](bool succeeded) {
        if (succeeded) return;
        const DWORD error = GetLastError();
        fail("{}: {}", path, files::is_directory(path) ? "is a directory, not a file" : error_text(error));
    };
    const std::wstring name = wide_path(path);
    const OwnedHandle file(CreateFileW(name.c_str(), GENERIC_READ, share_all, nullptr, OPEN_EXISTING, 0, nullptr));
    require(bool(file));
    if (GetFileType(file.get()) != FILE_TYPE_DISK) fail("{}: is not a regular file", path);
    LARGE_INTEGER size;
    require(GetFileSizeEx(file.get(), &size));
    if (size.QuadPart == 0) return;

    // Only a copy-on-write view can take private writes later.
    const OwnedHandle section(CreateFileMappingW(file.get(), nullptr, PAGE_WRITECOPY, 0, 0, nullptr));
    require(bool(section));
    void* data = MapViewOfFile(section.get(), FILE_MAP_COPY, 0, 0, 0);
    require(data != nullptr);
    bytes_ = {static_cast<const uint8_t*>(data), static_cast<size_t>(size.QuadPart)};
    DWORD previous = 0;
    VirtualProtect(data, bytes_.size(), PAGE_READONLY, &previous);
}

MappedFile::~MappedFile() {
    if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

void allow_private_writes(std::span<const uint8_t> mapping) {
    DWORD previous = 0;
    if (!VirtualProtect(const_cast<uint8_t*>(mapping.data()), mapping.size(), PAGE_WRITECOPY, &previous))
        fail("cannot make a mapped file writable: {}", error_text());
}

}  // namespace kiln
