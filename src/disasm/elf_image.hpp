#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace kiln::disasm {

/// The tables of an ELF file, as views into its contents. In an object file, whose sections have no addresses yet,
/// `.text` is placed at 0 and the others after it.
struct ElfImage {
    struct Section {
        std::string_view name;
        uint64_t address = 0;
        uint64_t size = 0;
        std::span<const uint8_t> bytes;  ///< Empty if the file does not hold them.
        bool executable = false;
    };

    struct Symbol {
        std::string_view name;
        uint64_t address = 0;
        uint64_t size = 0;
        uint32_t section = 0;
        bool global = false;
    };

    /// A place that the linker or loader fills in with the address of `name`.
    struct Relocation {
        uint64_t address = 0;
        std::string_view name;
        int64_t addend = 0;
        uint32_t type = 0;
        uint32_t section = 0;  ///< Not 0 if `name` is that of a section.
    };

    /// Throws `Error` unless `contents` is a sound x86, x86-64 or AArch64 file.
    static ElfImage parse(std::span<const uint8_t> contents);

    int bits = 64;
    bool is_arm64 = false;
    bool relocatable = false;
    bool fixed_addresses = false;
    std::vector<Section> sections;
    std::vector<Symbol> symbols;  ///< Defined ones only.
    std::vector<Relocation> relocations;
};

}  // namespace kiln::disasm
