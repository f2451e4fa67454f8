#include "metadata/pe_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/bits.hpp"

namespace kiln::metadata {
namespace {

struct CoffHeader {
    uint32_t signature;
    uint16_t machine, section_count;
    uint32_t time_stamp, symbol_table, symbol_count;
    uint16_t optional_header_size, characteristics;
};

struct Section {
    char name[8];
    uint32_t virtual_size, rva, raw_size, raw_offset;
    uint32_t unused[4];
};

struct DebugEntry {
    uint32_t characteristics, time_stamp, version, type, size, rva, file_offset;
};

constexpr unsigned debug_directory = 6, cli_directory = 14;
constexpr unsigned max_sections = 96;  // as the PE format says; every read by address searches them

/// Calls `visit` on each whole `Record` until it returns true.
template <class Record, class Visit>
void find_record(Bytes bytes, Visit visit) {
    for (; bytes.size() >= sizeof(Record); bytes = bytes.subspan(sizeof(Record))) {
        if (visit(load_unaligned<Record>(bytes.data()))) return;
    }
}

}  // namespace

PeFile::PeFile(Bytes file, const char* name) : file_(file), name_(name) {
    if (file.empty()) fail_image(name_, "the file is empty");
    if (file.size() < 2 || file[0] != 'M' || file[1] != 'Z') fail_image(name_, "not a .NET assembly: not a PE file");
    read_headers();
    Directory cli = directory(cli_directory);
    if (cli.rva == 0) fail_image(name_, "not a .NET assembly: a native PE file, without a CLI header");
    cli_ = load_unaligned<CliHeader>(at_rva(cli.rva, sizeof(CliHeader)).data());
}

void PeFile::read_headers() {
    constexpr uint32_t pe_offset_at = 0x3C, pe_signature = 0x4550;
    constexpr uint16_t pe32_magic = 0x10B, pe32_plus_magic = 0x20B;
    uint64_t at = load_unaligned<uint32_t>(slice(pe_offset_at, 4).data());
    auto coff = load_unaligned<CoffHeader>(slice(at, sizeof(CoffHeader)).data());
    if (coff.signature != pe_signature) fail_image(name_, "not a .NET assembly: the PE signature is missing");
    machine_ = coff.machine;
    at += sizeof(CoffHeader);

    auto magic = load_unaligned<uint16_t>(slice(at, 2).data());
    pe32_plus_ = magic == pe32_plus_magic;
    size_t directories_at = pe32_plus_ ? 112 : 96;
    if ((!pe32_plus_ && magic != pe32_magic) || coff.optional_header_size < directories_at) {
        fail_image(name_, "damaged PE file: invalid optional header");
    }
    if (coff.section_count > max_sections) fail_image(name_, fmt::format("more than {} PE sections", max_sections));
    directories_ = slice(at, coff.optional_header_size).subspan(directories_at);
    sections_ = slice(at + coff.optional_header_size, coff.section_count * sizeof(Section));
    find_record<Section>(sections_, [this](const Section& section) {
        slice(section.raw_offset, section.raw_size);
        return false;
    });
}

Bytes PeFile::slice(uint64_t offset, uint64_t size) const {
    if (offset + size > file_.size()) {
        fail_image(name_, fmt::format("truncated: the file has {} bytes, and its headers call for {} or more",
                                      file_.size(), offset + size));
    }
    return file_.subspan(offset, size);
}

PeFile::Directory PeFile::directory(unsigned index) const {
    if (index >= directories_.size() / sizeof(Directory)) return {};
    return load_unaligned<Directory>(directories_.data() + index * sizeof(Directory));
}

Bytes PeFile::from_rva(uint32_t rva) const {
    Bytes result;
    find_record<Section>(sections_, [&](const Section& section) {
        uint32_t size = section.virtual_size ? std::min(section.virtual_size, section.raw_size) : section.raw_size;
        if (rva - section.rva < size) result = file_.subspan(section.raw_offset, size).subspan(rva - section.rva);
        return !result.empty();
    });
    if (result.empty()) fail_image(name_, fmt::format("damaged PE file: RVA 0x{:X} is in no section", rva));
    return result;
}

Bytes PeFile::at_rva(uint32_t rva, uint32_t size) const {
    if (size == 0) return {};
    Bytes bytes = from_rva(rva);
    if (size > bytes.size()) {
        fail_image(name_, fmt::format("damaged PE file: {} bytes at RVA 0x{:X} run past their section", size, rva));
    }
    return bytes.first(size);
}

Bytes PeFile::debug_data(uint32_t type) const {
    Directory entries = directory(debug_directory);
    Bytes result;
    find_record<DebugEntry>(at_rva(entries.rva, entries.size), [&](const DebugEntry& entry) {
        if (entry.type == type) result = slice(entry.file_offset, entry.size);
        return entry.type == type;
    });
    return result;
}

}  // namespace kiln::metadata
