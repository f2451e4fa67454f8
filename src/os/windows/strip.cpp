#include "os/strip.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "os/windows/system.hpp"

namespace kiln {
namespace {

template <class T>
std::optional<T> read_at(const std::string& file, size_t offset) {
    if (offset > file.size() || file.size() - offset < sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, file.data() + offset, sizeof value);
    return value;
}

/// DWARF's sections have long names, which are written as "/" and an offset in the table of strings.
bool is_debugging_information(const IMAGE_SECTION_HEADER& section) {
    return (section.Characteristics & IMAGE_SCN_MEM_DISCARDABLE) != 0 && section.Name[0] == '/';
}

}  // namespace

// Linkers put the debugging sections last, and the symbols after them.
std::string stripped(std::string file) {
    const auto dos = read_at<IMAGE_DOS_HEADER>(file, 0);
    if (!dos || dos->e_magic != IMAGE_DOS_SIGNATURE) return file;
    const size_t start = static_cast<DWORD>(dos->e_lfanew);
    auto headers = read_at<IMAGE_NT_HEADERS64>(file, start);
    if (!headers || headers->Signature != IMAGE_NT_SIGNATURE) return file;
    IMAGE_FILE_HEADER& coff = headers->FileHeader;
    IMAGE_OPTIONAL_HEADER64& image = headers->OptionalHeader;
    const bool is_signed = image.DataDirectory[IMAGE_DIRECTORY_ENTRY_SECURITY].Size != 0;
    if (image.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC || coff.PointerToSymbolTable == 0 || is_signed) return file;

    const size_t table = start + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + coff.SizeOfOptionalHeader;
    size_t end = image.SizeOfHeaders;
    bool is_at_end = true;
    for (size_t index = coff.NumberOfSections; index-- != 0;) {
        const auto section = read_at<IMAGE_SECTION_HEADER>(file, table + index * sizeof(IMAGE_SECTION_HEADER));
        if (!section) return file;
        is_at_end = is_at_end && is_debugging_information(*section);
        if (is_at_end) {
            --coff.NumberOfSections;
            image.SizeOfImage = section->VirtualAddress;
        } else {
            end = std::max(end, size_t{section->PointerToRawData} + section->SizeOfRawData);
        }
    }
    if (end > file.size()) return file;
    coff.PointerToSymbolTable = coff.NumberOfSymbols = image.CheckSum = 0;
    std::memcpy(file.data() + start, &*headers, sizeof *headers);
    file.resize(end);
    return file;
}

}  // namespace kiln
