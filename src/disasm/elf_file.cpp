#include <algorithm>
#include <kiln/disassembler.hpp>
#include <tuple>

#include "disasm/arm64/decoder.hpp"
#include "disasm/decoder.hpp"
#include "disasm/elf_image.hpp"
#include "os/loaded_code.hpp"
#include "os/mapped_file.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::x86 {
namespace {

using disasm::ElfImage;
using Section = ElfImage::Section;
using Symbol = ElfImage::Symbol;
using Relocation = ElfImage::Relocation;

/// By address, and among aliases the one that a reader knows first: `malloc` before `__libc_malloc`.
bool symbol_order(const Symbol& a, const Symbol& b) {
    if (a.address != b.address) return a.address < b.address;
    auto rank = [](const Symbol& s) {
        return std::tuple(s.size == 0, !s.global, s.name.find_first_not_of('_'), s.name);
    };
    return rank(a) < rank(b);
}

template <class T>
auto first_from(const std::vector<T>& items, uint64_t address) {
    return std::partition_point(items.begin(), items.end(), [&](const T& item) { return item.address < address; });
}

template <class T>
const T* find_at(const std::vector<T>& items, uint64_t address) {
    auto found = first_from(items, address);
    return found != items.end() && found->address == address ? &*found : nullptr;
}

template <class T>
void sort_by_address(std::vector<T>& items) {
    std::stable_sort(items.begin(), items.end(), [](const T& a, const T& b) { return a.address < b.address; });
}

bool is_cpp_spelling(std::string_view mangled, std::string_view wanted) {
    std::string plain = demangle(mangled);
    return plain == wanted || (plain.starts_with(wanted) && plain[wanted.size()] == '(' && !plain.ends_with(']'));
}

/// A relocation type of the x86 psABIs, and how GNU as asks for it.
struct RelocationType {
    uint8_t bits;
    uint8_t number;
    bool relative;
    char suffix[12];
};

constexpr RelocationType relocation_types[] = {
    {64, 1, false, ""},          {64, 2, true, ""},           {64, 4, true, ""},         {64, 9, true, "@GOTPCREL"},
    {64, 10, false, ""},         {64, 11, false, ""},         {64, 19, true, "@tlsgd"},  {64, 20, true, "@tlsld"},
    {64, 21, false, "@dtpoff"},  {64, 22, true, "@gottpoff"}, {64, 23, false, "@tpoff"}, {64, 25, false, "@GOTOFF"},
    {64, 41, true, "@GOTPCREL"}, {64, 42, true, "@GOTPCREL"}, {32, 1, false, ""},        {32, 2, true, ""},
    {32, 3, false, "@GOT"},      {32, 4, true, ""},           {32, 9, false, "@GOTOFF"}, {32, 10, false, ""},
    {32, 43, false, "@GOT"},
};

}  // namespace

struct ElfFile::State {
    void load(std::span<const uint8_t> contents) {
        image = ElfImage::parse(contents);
        std::sort(image.symbols.begin(), image.symbols.end(), symbol_order);
        sort_by_address(image.relocations);
        for (std::string_view name : {".plt", ".plt.got", ".plt.sec"}) {
            const Section* table = find_section(name);
            if (table != nullptr) image.is_arm64 ? name_arm64_stubs(*table) : name_import_stubs(*table);
        }
        sort_by_address(import_stubs);
    }

    const Section* find_section(std::string_view name) const {
        auto found =
            std::find_if(image.sections.begin(), image.sections.end(), [&](auto& s) { return s.name == name; });
        return found == image.sections.end() ? nullptr : &*found;
    }

    /// A stub has no symbol, but jumps through a slot whose relocation has one.
    void name_import_stubs(const Section& table) {
        const Section* slots = find_section(".got.plt");
        if (!slots) slots = find_section(".got");
        disasm::Decoder decoder(image.bits);
        disasm::Decoded decoded;
        uint64_t start = table.address;
        for (size_t offset = 0; decoder.decode(table.bytes.subspan(offset), decoded);) {
            if (decoded.flow() == disasm::Flow::jump) {
                const ZydisDecodedOperand& operand = decoded.operands[0];
                std::optional<uint64_t> slot = decoded.fixed_address(operand, table.address + offset);
                if (slots && operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_EBX) {
                    slot = slots->address + operand.mem.disp.value;
                }
                const Relocation* import = slot ? find_at(image.relocations, *slot) : nullptr;
                if (import) import_stubs.push_back({start, import->name});
            }
            offset += decoded.info.length;
            if (decoded.info.meta.category != ZYDIS_CATEGORY_CET) start = table.address + offset;
        }
    }

    /// There a stub starts with the slot's page, and then loads the slot.
    void name_arm64_stubs(const Section& table) {
        constexpr uint32_t size = disasm::arm64::instruction_size, bti = 0xD503245F;
        const auto word_at = [&](size_t at) { return disasm::arm64::Word{load_unaligned<uint32_t>(&table.bytes[at])}; };
        for (size_t at = 0; at + 2 * size_t{size} <= table.bytes.size(); at += size) {
            if (!word_at(at).is_page_address()) continue;
            const uint64_t page = word_at(at).data_address(table.address + at).value_or(0);
            const Relocation* import = find_at(image.relocations, page + word_at(at + size).displacement().value_or(0));
            const size_t start = at != 0 && word_at(at - size).bits == bti ? at - size : at;
            if (import != nullptr) import_stubs.push_back({table.address + start, import->name});
        }
    }

    Code code_of(std::span<const uint8_t> bytes, uint64_t address) const {
        return {bytes, address, image.bits, image.is_arm64 ? Processor::arm64 : Processor::x86};
    }

    const Symbol& find_symbol(std::string_view name) const {
        for (const Symbol& symbol : image.symbols) {
            if (symbol.name == name) return symbol;
        }
        const Symbol* found = nullptr;
        for (const Symbol& symbol : image.symbols) {
            if (!is_cpp_spelling(symbol.name, name)) continue;
            if (found && found->address != symbol.address) {
                fail("`{}` could be `{}` or `{}`", name, demangle(found->name), demangle(symbol.name));
            }
            found = &symbol;
        }
        if (!found) fail("the file defines no symbol `{}`", name);
        return *found;
    }

    std::string name_of(uint64_t address) const {
        if (const Relocation* stub = find_at(import_stubs, address)) return demangle(stub->name) + "@plt";
        if (const Symbol* symbol = find_at(image.symbols, address)) return demangle(symbol->name);
        if (auto after = first_from(image.symbols, address); after != image.symbols.begin()) {
            const Symbol& symbol = *find_at(image.symbols, std::prev(after)->address);
            uint64_t offset = address - symbol.address;
            if (offset < symbol.size) return fmt::format("{}+{:#x}", demangle(symbol.name), offset);
        }
        const Relocation* slot = image.relocatable ? nullptr : find_at(image.relocations, address);
        return slot ? demangle(slot->name) + "@got" : std::string();
    }

    /// What the linker will put in place of `reference`: `table+0x8`, `stdout@GOTPCREL`.
    std::string describe(const Relocation& relocation, const Reference& reference) const {
        static constexpr RelocationType any_arm64{64, 0, true, ""};  // the instruction says how it is used
        const auto is_its = [&](const RelocationType& t) {
            return t.bits == image.bits && t.number == relocation.type;
        };
        const auto* type = image.is_arm64 ? &any_arm64 : std::ranges::find_if(relocation_types, is_its);
        std::string name = demangle(relocation.name);
        if (type == std::end(relocation_types)) return fmt::format("{}@relocation{}", name, relocation.type);
        uint64_t sum = relocation.addend;
        if (!image.is_arm64) sum += reference.value - (type->relative ? reference.site : 0);
        int64_t offset = image.bits == 64 ? static_cast<int64_t>(sum) : static_cast<int32_t>(sum);
        if (relocation.section != 0) {
            const Symbol* symbol = find_at(image.symbols, image.sections[relocation.section].address + offset);
            if (symbol && symbol->section == relocation.section) return demangle(symbol->name) + type->suffix;
        }
        name += type->suffix;
        return offset == 0 ? name : fmt::format("{}{:+#x}", name, offset);
    }

    MappedFile file;
    ElfImage image;
    std::vector<Relocation> import_stubs;
};

ElfFile::ElfFile(const std::string& path) : state_(std::make_unique<State>()) {
    state_->file = MappedFile(path);
    try {
        state_->load(state_->file.bytes());
    } catch (const Error& error) {
        fail("{}: {}", path, error.what());
    }
}

ElfFile::ElfFile(std::span<const uint8_t> contents) : state_(std::make_unique<State>()) { state_->load(contents); }
ElfFile::ElfFile(ElfFile&&) noexcept = default;
ElfFile& ElfFile::operator=(ElfFile&&) noexcept = default;
ElfFile::~ElfFile() = default;

Code ElfFile::section(std::string_view name) const {
    const Section* section = state_->find_section(name);
    if (!section) fail("the file has no section `{}`", name);
    if (section->bytes.size() != section->size) fail("the file does not hold the contents of `{}`", name);
    return state_->code_of(section->bytes, section->address);
}

std::vector<ElfFile::NamedCode> ElfFile::code_sections() const {
    std::vector<NamedCode> sections;
    for (const Section& section : state_->image.sections) {
        if (!section.executable || section.size == 0) continue;
        if (section.bytes.size() != section.size) fail("the file does not hold the contents of `{}`", section.name);
        sections.push_back({std::string(section.name), state_->code_of(section.bytes, section.address)});
    }
    return sections;
}

Code ElfFile::symbol(std::string_view name) const {
    const ElfImage& image = state_->image;
    const Symbol& symbol = state_->find_symbol(name);
    const Section& section = image.sections[symbol.section];
    if (!section.executable) fail("`{}` is data in `{}`, not code", name, section.name);
    uint64_t offset = symbol.address - section.address;
    if (offset >= section.bytes.size()) fail("the file does not hold the code of `{}`", name);

    uint64_t size = symbol.size;
    if (size == 0) {  // as hand-written assembly leaves it: the code runs up to the next global symbol
        auto next =
            std::find_if(first_from(image.symbols, symbol.address + 1), image.symbols.end(),
                         [&](const Symbol& other) { return other.global || other.size != 0 || !symbol.global; });
        size = next == image.symbols.end() ? UINT64_MAX : next->address - symbol.address;
    }
    return state_->code_of(section.bytes.subspan(offset, std::min<uint64_t>(size, section.bytes.size() - offset)),
                           symbol.address);
}

std::vector<ElfFile::Function> ElfFile::functions(const Code& code) const {
    std::vector<Function> functions;
    const std::vector<Symbol>& symbols = state_->image.symbols;
    for (auto symbol = first_from(symbols, code.address); symbol != symbols.end(); ++symbol) {
        if (symbol->address - code.address >= code.bytes.size()) break;
        if (!functions.empty() && functions.back().address == symbol->address) continue;
        functions.push_back({demangle(symbol->name), symbol->address});
    }
    return functions;
}

bool ElfFile::is_unlinked(uint64_t site) const {
    return state_->image.relocatable && find_at(state_->image.relocations, site);
}

std::string ElfFile::name(const Reference& reference) const {
    const ElfImage& image = state_->image;
    if (is_unlinked(reference.site)) return state_->describe(*find_at(image.relocations, reference.site), reference);
    if (reference.kind == Reference::Kind::field) return {};
    if (reference.kind == Reference::Kind::immediate && !image.fixed_addresses) return {};
    return state_->name_of(reference.value);
}

}  // namespace kiln::x86
