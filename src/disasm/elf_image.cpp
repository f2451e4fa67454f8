#include "disasm/elf_image.hpp"

#include <algorithm>
#include <cstring>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::disasm {
namespace {

using Bytes = std::span<const uint8_t>;

// The numbers of the System V gABI.
constexpr uint16_t et_rel = 1, et_exec = 2;
constexpr uint16_t em_386 = 3, em_x86_64 = 62, em_aarch64 = 183;
constexpr uint32_t sht_symtab = 2, sht_rela = 4, sht_nobits = 8, sht_rel = 9, sht_dynsym = 11;
constexpr uint64_t shf_alloc = 2, shf_execinstr = 4;
constexpr uint32_t shn_loreserve = 0xff00, shn_xindex = 0xffff;
constexpr uint8_t stt_section = 3, stt_file = 4, stt_tls = 6;

Bytes slice(Bytes bytes, uint64_t offset, uint64_t size, std::string_view what) {
    if (offset > bytes.size() || size > bytes.size() - offset) fail("damaged ELF file: {} is cut short", what);
    return bytes.subspan(offset, size);
}

std::string_view string_at(Bytes table, uint64_t offset) {
    if (offset >= table.size()) fail("damaged ELF file: a name lies outside its string table");
    const char* start = reinterpret_cast<const char*>(table.data()) + offset;
    return {start, strnlen(start, table.size() - offset)};
}

/// Reads a record's fields in order. A word has the size of the file's addresses.
class Fields {
public:
    Fields(Bytes record, bool wide) : next_(record.data()), wide_(wide) {}

    template <class T>
    T read() {
        next_ += sizeof(T);
        return load_unaligned<T>(next_ - sizeof(T));
    }

    uint64_t word() { return wide_ ? read<uint64_t>() : read<uint32_t>(); }

private:
    const uint8_t* next_;
    bool wide_;
};

struct SectionHeader {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
};

struct SymbolEntry {
    std::string_view name;
    uint64_t value, size;
    uint8_t type, binding;
    uint16_t section;
};

class Parser {
public:
    explicit Parser(Bytes contents) : contents_(contents) {}

    ElfImage parse() {
        read_header();
        if (image_.relocatable) place_sections();
        uint64_t table_bytes = 0;
        for (const SectionHeader& header : headers_) {
            bool symbols = header.type == sht_symtab || header.type == sht_dynsym;
            bool relocations = header.type == sht_rela || header.type == sht_rel;
            if (symbols || relocations) table_bytes += bytes_of(header).size();
            if (table_bytes > contents_.size()) fail("damaged ELF file: its tables overlap");
            if (symbols) read_symbols(header);
            if (relocations) read_relocations(header);
        }
        return std::move(image_);
    }

private:
    void read_header() {
        if (contents_.size() < 6 || std::memcmp(contents_.data(), "\177ELF", 4) != 0) fail("not an ELF file");
        if (contents_[5] != 1) fail("a big-endian ELF file holds no x86 code");
        wide_ = contents_[4] == 2;
        Fields fields(slice(contents_, 16, wide_ ? 48 : 36, "the header"), wide_);
        auto type = fields.read<uint16_t>();
        auto machine = fields.read<uint16_t>();
        image_.is_arm64 = machine == em_aarch64;
        if (machine != em_386 && machine != em_x86_64 && !image_.is_arm64)
            fail("the ELF file is for machine {}, which is not x86 or AArch64", machine);
        image_.bits = machine == em_386 ? 32 : 64;
        image_.relocatable = type == et_rel;
        image_.fixed_addresses = type == et_exec;
        fields.read<uint32_t>();  // version
        fields.word();            // entry point
        fields.word();            // program headers
        uint64_t table = fields.word();
        fields.read<uint64_t>();  // flags and the sizes of other headers
        fields.read<uint32_t>();
        auto count = fields.read<uint16_t>();
        read_sections(table, count, fields.read<uint16_t>());
    }

    SectionHeader section_header(uint64_t table, uint64_t index) const {
        size_t size = wide_ ? 64 : 40;
        Fields f(slice(contents_, table + index * size, size, "the section table"), wide_);
        return {f.read<uint32_t>(), f.read<uint32_t>(), f.word(),           f.word(),
                f.word(),           f.word(),           f.read<uint32_t>(), f.read<uint32_t>()};
    }

    void read_sections(uint64_t table, uint64_t count, uint32_t names_index) {
        if (table == 0) fail("the ELF file has no section table");
        // Values that overflow the file header are kept in the first section header.
        SectionHeader first = section_header(table, 0);
        if (count == 0) count = first.size;
        if (names_index == shn_xindex) names_index = first.link;
        for (uint64_t i = 0; i < count; ++i) headers_.push_back(section_header(table, i));
        Bytes names = bytes_of(header_at(names_index));
        for (const SectionHeader& header : headers_) {
            bool is_null = &header == &headers_[0];
            image_.sections.push_back({string_at(names, header.name), header.address, header.size,
                                       is_null ? Bytes() : bytes_of(header), (header.flags & shf_execinstr) != 0});
        }
    }

    void place_sections() {
        uint64_t next = 0;
        for (bool text : {true, false}) {
            for (ElfImage::Section& section : image_.sections) {
                if ((section.name == ".text") != text) continue;
                section.address = next;
                next = align_up(next + section.size, 16);
            }
        }
    }

    const SectionHeader& header_at(uint64_t index) const {
        if (index >= headers_.size()) fail("damaged ELF file: there is no section {}", index);
        return headers_[index];
    }

    Bytes bytes_of(const SectionHeader& header) const {
        return header.type == sht_nobits ? Bytes() : slice(contents_, header.offset, header.size, "a section");
    }

    size_t symbol_size() const { return wide_ ? 24 : 16; }

    SymbolEntry symbol_at(const SectionHeader& table, uint64_t index) const {
        Fields fields(slice(bytes_of(table), index * symbol_size(), symbol_size(), "a symbol table"), wide_);
        SymbolEntry entry{};
        entry.name = string_at(bytes_of(header_at(table.link)), fields.read<uint32_t>());
        if (!wide_) entry.value = fields.word(), entry.size = fields.word();
        auto info = static_cast<uint8_t>(fields.read<uint16_t>());
        entry.type = info & 15;
        entry.binding = info >> 4;
        entry.section = fields.read<uint16_t>();
        if (wide_) entry.value = fields.word(), entry.size = fields.word();
        return entry;
    }

    bool is_defined(const SymbolEntry& entry) const {
        return entry.section != 0 && entry.section < std::min<size_t>(shn_loreserve, headers_.size());
    }

    void read_symbols(const SectionHeader& table) {
        for (uint64_t i = 1; i < bytes_of(table).size() / symbol_size(); ++i) {
            SymbolEntry entry = symbol_at(table, i);
            if (!is_defined(entry) || entry.name.empty() || !(headers_[entry.section].flags & shf_alloc)) continue;
            if (entry.type == stt_section || entry.type == stt_file || entry.type == stt_tls) continue;
            if (image_.is_arm64 && entry.name.starts_with('$')) continue;  // these only mark code and data
            uint64_t base = image_.relocatable ? image_.sections[entry.section].address : 0;
            image_.symbols.push_back({entry.name, base + entry.value, entry.size, entry.section, entry.binding != 0});
        }
    }

    void read_relocations(const SectionHeader& table) {
        if (image_.relocatable && !(header_at(table.info).flags & shf_execinstr)) return;
        uint64_t base = image_.relocatable ? image_.sections[table.info].address : 0;
        size_t size = (wide_ ? 8 : 4) * (table.type == sht_rela ? 3 : 2);
        for (Bytes rest = bytes_of(table); rest.size() >= size; rest = rest.subspan(size)) {
            Fields fields(rest, wide_);
            uint64_t offset = fields.word();
            uint64_t info = fields.word();
            uint64_t symbol = info >> (wide_ ? 32 : 8);
            int64_t addend = table.type != sht_rela ? 0 : wide_ ? fields.read<int64_t>() : fields.read<int32_t>();
            if (symbol == 0) continue;
            SymbolEntry entry = symbol_at(header_at(table.link), symbol);
            uint32_t section = entry.type == stt_section && is_defined(entry) ? entry.section : 0;
            if (section != 0) entry.name = image_.sections[section].name;
            auto type = static_cast<uint32_t>(wide_ ? info : info & 0xff);
            image_.relocations.push_back({base + offset, entry.name, addend, type, section});
        }
    }

    Bytes contents_;
    bool wide_ = true;
    std::vector<SectionHeader> headers_;
    ElfImage image_;
};

}  // namespace

ElfImage ElfImage::parse(std::span<const uint8_t> contents) { return Parser(contents).parse(); }

}  // namespace kiln::disasm
