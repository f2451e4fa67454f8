#include "os/build_identity.hpp"

#include <cstdint>

#include "os/windows/system.hpp"
#include "os/x86_features.hpp"

namespace kiln {

namespace {

struct Build {
    std::string identity;
    std::span<const std::byte> code;
};

/// Only the words of flags: the others differ from core to core.
std::string processor_features() {
    constexpr uint32_t has_xcr0 = 1 << 27;
    const auto basic = read_cpuid(1, 0), extended = read_cpuid(0x80000001, 0);
    const bool has_leaf_7 = read_cpuid(0, 0)[0] >= 7;
    const auto later = has_leaf_7 ? read_cpuid(7, 0) : decltype(basic){};
    const uint32_t words[] = {basic[2],
                              basic[3],
                              extended[2],
                              extended[3],
                              later[1],
                              later[2],
                              later[3],
                              later[0] >= 1 ? read_cpuid(7, 1)[0] : 0,
                              (basic[2] & has_xcr0) != 0 ? read_xcr0() : 0};
    return {reinterpret_cast<const char*>(words), sizeof words};
}

/// The linker's CodeView record has a hash of the module.
Build describe_own_module() {
    void* own = reinterpret_cast<void*>(&describe_own_module);
    void* module = nullptr;
    const auto* base = static_cast<const char*>(RtlPcToFileHeader(own, &module));
    const auto* headers =
        reinterpret_cast<const IMAGE_NT_HEADERS64*>(base + static_cast<const IMAGE_DOS_HEADER*>(module)->e_lfanew);
    Build build;
    for (const auto& section : std::span(IMAGE_FIRST_SECTION(headers), headers->FileHeader.NumberOfSections)) {
        const char* start = base + section.VirtualAddress;
        if (static_cast<size_t>(static_cast<const char*>(own) - start) < section.Misc.VirtualSize)
            build.code = std::as_bytes(std::span(start, section.Misc.VirtualSize));
    }
    const IMAGE_DATA_DIRECTORY& debug = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
    const auto* records = reinterpret_cast<const IMAGE_DEBUG_DIRECTORY*>(base + debug.VirtualAddress);
    for (const IMAGE_DEBUG_DIRECTORY& record : std::span(records, debug.Size / sizeof *records)) {
        if (record.Type == IMAGE_DEBUG_TYPE_CODEVIEW && record.AddressOfRawData != 0)
            build.identity = std::string(base + record.AddressOfRawData, record.SizeOfData) + processor_features();
    }
    return build;
}

const Build& own_build() {
    static const Build& found = *new Build(describe_own_module());  // threads may outlive static objects
    return found;
}

}  // namespace

const std::string& build_identity() { return own_build().identity; }

std::span<const std::byte> own_code() { return own_build().code; }

}  // namespace kiln
