#include "os/debugger_entry.hpp"

#include <elf.h>

#include <cstring>
#include <kiln/abi.hpp>
#include <mutex>

#include "support/bits.hpp"

// The debugger finds these two by name. They are weak so that a host with another JIT in it still links.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

struct JitDescriptor {
    enum Action : uint32_t { none, added, removed };

    uint32_t version;
    Action action;
    kiln::DebuggerEntry::Link* relevant;
    kiln::DebuggerEntry::Link* first;
};

[[gnu::weak, gnu::visibility("default")]] JitDescriptor __jit_debug_descriptor{1, JitDescriptor::none, nullptr,
                                                                               nullptr};

[[gnu::weak, gnu::visibility("default"), gnu::noinline]] void __jit_debug_register_code() {
    asm volatile("" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace kiln {

namespace {

using Functions = std::span<const DebuggerEntry::Function>;

std::mutex descriptor_mutex;

void notify(JitDescriptor::Action action, DebuggerEntry::Link& link) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.relevant = &link;
    __jit_debug_register_code();
}

template <class T>
std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// A length, then the content, padded with `DW_CFA_nop`.
std::string frame_record(std::string content) {
    content.resize(align_up(content.size() + 4, 8) - 4);
    return bytes_of(static_cast<uint32_t>(content.size())) + content;
}

std::string frame_section(uint64_t start, uint64_t size, std::string_view rules) {
    // Version 1, no augmentation, the alignments, the return address's column, and where that is on entry.
#if defined(__aarch64__)
    constexpr uint8_t common[] = {0, 0, 0, 0, 1, 0, 1, 0x78, 30, 0x08, 30};  // in x30
#else
    constexpr uint8_t common[] = {0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x80 | 16, 1};  // at CFA-8
#endif
    const std::string first = frame_record(bytes_of(common));
    const auto back_to_first = static_cast<uint32_t>(first.size() + 4);
    return first + frame_record(bytes_of(back_to_first) + bytes_of(start) + bytes_of(size) + std::string(rules)) +
           bytes_of(uint32_t{0});
}

/// An ELF file that holds no code, only its names and frame rules.
class ImageWriter {
public:
    std::string write(Functions functions, std::string_view rules) {
        const auto start = reinterpret_cast<uintptr_t>(functions.front().start);
        const uint64_t size = reinterpret_cast<uintptr_t>(functions.back().start) + functions.back().size - start;
        sections_[text] = {add_string(".text"), SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, start, 0, size};
        fill(frames, {add_string(".eh_frame"), SHT_PROGBITS}, frame_section(start, size, rules));

        std::string table = bytes_of(Elf64_Sym{});
        for (const auto& [name, address, length] : functions) {
            table += bytes_of(Elf64_Sym{add_string(name), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, text,
                                        reinterpret_cast<uintptr_t>(address), length});
        }
        fill(symbols,
             {.sh_name = add_string(".symtab"),
              .sh_type = SHT_SYMTAB,
              .sh_link = strings,
              .sh_info = 1,
              .sh_entsize = sizeof(Elf64_Sym)},
             table);
        const uint32_t name = add_string(".strtab");
        fill(strings, {name, SHT_STRTAB}, strings_);
        return bytes_of(header()) + bytes_of(sections_) + contents_;
    }

private:
    enum Section : uint16_t { text = 1, frames, symbols, strings, section_count };

    static Elf64_Ehdr header() {
        return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                .e_type = ET_EXEC,
                .e_machine = host_abi == Abi::aarch64 ? EM_AARCH64 : EM_X86_64,
                .e_version = EV_CURRENT,
                .e_shoff = sizeof(Elf64_Ehdr),
                .e_ehsize = sizeof(Elf64_Ehdr),
                .e_shentsize = sizeof(Elf64_Shdr),
                .e_shnum = section_count,
                .e_shstrndx = strings};
    }

    uint32_t add_string(std::string_view string) {
        const auto offset = static_cast<uint32_t>(strings_.size());
        (strings_ += string) += '\0';
        return offset;
    }

    void fill(Section index, Elf64_Shdr section, std::string_view content) {
        section.sh_offset = sizeof(Elf64_Ehdr) + sizeof sections_ + contents_.size();
        section.sh_size = content.size();
        sections_[index] = section;
        contents_ += content;
        contents_.resize(align_up(contents_.size(), 8));
    }

    Elf64_Shdr sections_[section_count] = {};
    std::string strings_ = std::string(1, '\0');
    std::string contents_;
};

}  // namespace

DebuggerEntry::DebuggerEntry(Functions functions, std::string_view frame_rules)
    : image_(ImageWriter().write(functions, frame_rules)), link_{nullptr, nullptr, image_.data(), image_.size()} {
    const std::lock_guard lock(descriptor_mutex);
    link_.next = __jit_debug_descriptor.first;
    if (link_.next != nullptr) link_.next->previous = &link_;
    __jit_debug_descriptor.first = &link_;
    notify(JitDescriptor::added, link_);
}

DebuggerEntry::~DebuggerEntry() {
    const std::lock_guard lock(descriptor_mutex);
    (link_.previous != nullptr ? link_.previous->next : __jit_debug_descriptor.first) = link_.next;
    if (link_.next != nullptr) link_.next->previous = link_.previous;
    notify(JitDescriptor::removed, link_);
}

}  // namespace kiln
