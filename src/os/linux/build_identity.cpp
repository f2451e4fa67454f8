#include "os/build_identity.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "support/bits.hpp"

#if defined(__x86_64__)
#define _Bool bool  // NOLINT(bugprone-reserved-identifier): the header needs it, and clang lacks it in C++
#include <sys/platform/x86.h>
#endif

namespace kiln {

namespace {

struct Build {
    std::string identity;
    std::span<const std::byte> code;
};

std::string_view build_id_in(const char* notes, size_t size) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const auto note = load_unaligned<ElfW(Nhdr)>(notes + at);
        const size_t value = at + sizeof note + align_up<size_t>(note.n_namesz, 4);
        const bool is_gnu = std::string_view(notes + at + sizeof note, note.n_namesz).starts_with("GNU");
        if (is_gnu && note.n_type == NT_GNU_BUILD_ID) return {notes + value, note.n_descsz};
        at = value + align_up<size_t>(note.n_descsz, 4);
    }
    return {};
}

int describe_own_module(dl_phdr_info* module, size_t /*size*/, void* result) {
    const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
    const uintptr_t own = reinterpret_cast<uintptr_t>(&describe_own_module) - module->dlpi_addr;
    const auto holds_own = [&](const ElfW(Phdr) & each) {
        return each.p_type == PT_LOAD && own - each.p_vaddr < each.p_memsz;
    };
    const auto code = std::ranges::find_if(segments, holds_own);
    if (code == segments.end()) return 0;
    auto& build = *static_cast<Build*>(result);
    build.code = {reinterpret_cast<const std::byte*>(module->dlpi_addr + code->p_vaddr), code->p_memsz};
    for (const ElfW(Phdr) & each : segments) {
        if (each.p_type != PT_NOTE) continue;
        build.identity += build_id_in(reinterpret_cast<const char*>(module->dlpi_addr + each.p_vaddr), each.p_memsz);
    }
    return 1;
}

/// From the C library, which has asked already: a virtual machine takes tens of microseconds over each `cpuid`.
std::string processor_features() {
    std::string features;
    const auto add = [&](const auto& bits) { features.append(reinterpret_cast<const char*>(&bits), sizeof bits); };
#if defined(__x86_64__)
    for (const unsigned leaf : {CPUID_INDEX_1, CPUID_INDEX_7, CPUID_INDEX_80000001, CPUID_INDEX_7_ECX_1})
        add(__x86_get_cpuid_feature_leaf(leaf)->active_array);
#else
    add(getauxval(AT_HWCAP));
    add(getauxval(AT_HWCAP2));
#endif
    return features;
}

const Build& own_build() {
    static const Build found = [] {
        Build build;
        dl_iterate_phdr(describe_own_module, &build);
        if (!build.identity.empty()) build.identity += processor_features();
        return build;
    }();
    return found;
}

}  // namespace

const std::string& build_identity() { return own_build().identity; }

std::span<const std::byte> own_code() { return own_build().code; }

}  // namespace kiln
