// `strip` does this too, but it is not installed where a program is only packed and run.

#include "os/strip.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/error.hpp"

namespace kiln {
namespace {

template <class T>
std::vector<T> table_at(const std::string& file, size_t offset, size_t count) {
    if (offset > file.size() || count > (file.size() - offset) / sizeof(T)) fail("an ELF file is truncated");
    std::vector<T> rows(count);
    std::copy_n(file.data() + offset, count * sizeof(T), reinterpret_cast<char*>(rows.data()));
    return rows;
}

}  // namespace

/// Linkers put the sections that are not loaded last, both in the file and in the table of sections.
std::string stripped(std::string file) {
    if (!file.starts_with(ELFMAG)) return file;
    ElfW(Ehdr) header = table_at<ElfW(Ehdr)>(file, 0, 1)[0];
    std::vector sections = table_at<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum);
    if (header.e_shstrndx >= sections.size()) return file;
    ElfW(Shdr) names = sections[header.e_shstrndx];
    const std::vector name_text = table_at<char>(file, names.sh_offset, names.sh_size);
    while (sections.size() > 1 && (sections.back().sh_flags & SHF_ALLOC) == 0) sections.pop_back();

    size_t end = header.e_phoff + header.e_phnum * sizeof(ElfW(Phdr));
    for (const auto& segment : table_at<ElfW(Phdr)>(file, header.e_phoff, header.e_phnum))
        end = std::max<size_t>(end, segment.p_offset + segment.p_filesz);
    file.resize(end);

    names.sh_offset = file.size();
    file.append(name_text.begin(), name_text.end());
    file.append(-file.size() % alignof(ElfW(Shdr)), '\0');
    header.e_shoff = file.size();
    header.e_shstrndx = static_cast<uint16_t>(sections.size());
    sections.push_back(names);
    header.e_shnum = static_cast<uint16_t>(sections.size());
    file.append(reinterpret_cast<const char*>(sections.data()), sections.size() * sizeof sections[0]);
    std::memcpy(file.data(), &header, sizeof header);
    return file;
}

}  // namespace kiln
