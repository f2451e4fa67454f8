#include "assembler/processor.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "os/x86_features.hpp"

namespace kiln::assembler {
namespace {

/// The words of `cpuid` that hold feature bits.
enum Word : uint8_t {
    leaf_1_ecx,
    leaf_7_ebx,
    leaf_7_ecx,
    leaf_7_edx,
    leaf_7_1_eax,
    leaf_13_1_eax,
    leaf_20_ebx,
    extended_1_ecx,
    extended_1_edx,
    extended_8_ebx
};

struct WordSource {
    uint32_t leaf, subleaf;
    int output;  ///< eax, ebx, ecx or edx
};

constexpr WordSource word_sources[] = {
    {1, 0, 2},  {7, 0, 1},  {7, 0, 2},          {7, 0, 3},          {7, 1, 0},
    {13, 1, 0}, {20, 0, 1}, {0x80000001, 0, 2}, {0x80000001, 0, 3}, {0x80000008, 0, 1},
};

// The registers that the system must have agreed to save, as bits of XCR0.
constexpr uint32_t ymm_state = 0x6;
constexpr uint32_t zmm_state = 0xe6;
constexpr uint32_t tile_state = 0x60000;

struct Feature {
    char name[22];
    char needed_by[24];  ///< Patterns over Zydis's names of instruction sets.
    Word word;
    uint8_t bit;
    uint32_t state = 0;
};

/// Sets that match no row run everywhere: the x86-64 baseline, and hints such as `endbr64` that are no-ops elsewhere.
constexpr Feature features[] = {
    {"SSE3", "SSE3 SSE3X87", leaf_1_ecx, 0},
    {"PCLMULQDQ", "PCLMULQDQ", leaf_1_ecx, 1},
    {"MONITOR", "MONITOR", leaf_1_ecx, 3},
    {"VMX", "VTX VMFUNC", leaf_1_ecx, 5},
    {"SMX", "SMX", leaf_1_ecx, 6},
    {"SSSE3", "SSSE3 SSSE3MMX", leaf_1_ecx, 9},
    {"FMA", "FMA", leaf_1_ecx, 12, ymm_state},
    {"CMPXCHG16B", "CMPXCHG16B", leaf_1_ecx, 13},
    {"SSE4.1", "SSE4", leaf_1_ecx, 19},
    {"SSE4.2", "SSE42", leaf_1_ecx, 20},
    {"MOVBE", "MOVBE", leaf_1_ecx, 22},
    {"POPCNT", "POPCNT", leaf_1_ecx, 23},
    {"AES", "AES AVXAES", leaf_1_ecx, 25},
    {"XSAVE", "XSAVE", leaf_1_ecx, 27},
    {"AVX", "AVX AVXAES AVX_GFNI", leaf_1_ecx, 28, ymm_state},
    {"F16C", "F16C", leaf_1_ecx, 29, ymm_state},
    {"RDRAND", "RDRAND", leaf_1_ecx, 30},
    {"FSGSBASE", "RDWRFSGS", leaf_7_ebx, 0},
    {"SGX", "SGX SGX_ENCLV", leaf_7_ebx, 2},
    {"BMI1", "BMI1", leaf_7_ebx, 3},
    {"AVX2", "AVX2 AVX2GATHER", leaf_7_ebx, 5, ymm_state},
    {"BMI2", "BMI2", leaf_7_ebx, 8},
    {"INVPCID", "INVPCID", leaf_7_ebx, 10},
    {"RTM", "RTM", leaf_7_ebx, 11},
    {"AVX-512F", "AVX512*", leaf_7_ebx, 16, zmm_state},
    {"AVX-512DQ", "AVX512DQ*", leaf_7_ebx, 17, zmm_state},
    {"RDSEED", "RDSEED", leaf_7_ebx, 18},
    {"ADX", "ADOX_ADCX", leaf_7_ebx, 19},
    {"SMAP", "SMAP", leaf_7_ebx, 20},
    {"AVX-512_IFMA", "AVX512_IFMA*", leaf_7_ebx, 21, zmm_state},
    {"CLFLUSHOPT", "CLFLUSHOPT", leaf_7_ebx, 23},
    {"CLWB", "CLWB", leaf_7_ebx, 24},
    {"AVX-512PF", "AVX512PF*", leaf_7_ebx, 26, zmm_state},
    {"AVX-512ER", "AVX512ER*", leaf_7_ebx, 27, zmm_state},
    {"AVX-512CD", "AVX512CD*", leaf_7_ebx, 28, zmm_state},
    {"SHA", "SHA", leaf_7_ebx, 29},
    {"AVX-512BW", "AVX512BW*", leaf_7_ebx, 30, zmm_state},
    {"PREFETCHWT1", "PREFETCHWT1", leaf_7_ecx, 0},
    {"AVX-512_VBMI", "AVX512_VBMI_*", leaf_7_ecx, 1, zmm_state},
    {"PKU", "PKU", leaf_7_ecx, 4},
    {"WAITPKG", "WAITPKG", leaf_7_ecx, 5},
    {"AVX-512_VBMI2", "AVX512_VBMI2*", leaf_7_ecx, 6, zmm_state},
    {"GFNI", "*GFNI*", leaf_7_ecx, 8},
    {"VAES", "*VAES*", leaf_7_ecx, 9, ymm_state},
    {"VPCLMULQDQ", "*VPCLMULQDQ*", leaf_7_ecx, 10, ymm_state},
    {"AVX-512_VNNI", "AVX512_VNNI*", leaf_7_ecx, 11, zmm_state},
    {"AVX-512_BITALG", "AVX512_BITALG*", leaf_7_ecx, 12, zmm_state},
    {"AVX-512_VPOPCNTDQ", "AVX512_VPOPCNTDQ*", leaf_7_ecx, 14, zmm_state},
    {"RDPID", "RDPID", leaf_7_ecx, 22},
    {"KEYLOCKER", "KEYLOCKER*", leaf_7_ecx, 23},
    {"MOVDIRI", "MOVDIR", leaf_7_ecx, 27},
    {"ENQCMD", "ENQCMD", leaf_7_ecx, 29},
    {"AVX-512_4VNNIW", "AVX512_4VNNIW*", leaf_7_edx, 2, zmm_state},
    {"AVX-512_4FMAPS", "AVX512_4FMAPS*", leaf_7_edx, 3, zmm_state},
    {"UINTR", "UINTR", leaf_7_edx, 5},
    {"AVX-512_VP2INTERSECT", "AVX512_VP2INTERSECT*", leaf_7_edx, 8, zmm_state},
    {"SERIALIZE", "SERIALIZE", leaf_7_edx, 14},
    {"TSXLDTRK", "TSX_LDTRK", leaf_7_edx, 16},
    {"PCONFIG", "PCONFIG", leaf_7_edx, 18},
    {"AMX-BF16", "AMX_BF16", leaf_7_edx, 22, tile_state},
    {"AVX-512_FP16", "AVX512_FP16*", leaf_7_edx, 23, zmm_state},
    {"AMX-TILE", "AMX_TILE", leaf_7_edx, 24, tile_state},
    {"AMX-INT8", "AMX_INT8", leaf_7_edx, 25, tile_state},
    {"AVX-VNNI", "AVX_VNNI", leaf_7_1_eax, 4, ymm_state},
    {"AVX-512_BF16", "AVX512_BF16*", leaf_7_1_eax, 5, zmm_state},
    {"HRESET", "HRESET", leaf_7_1_eax, 22},
    {"XSAVEOPT", "XSAVEOPT", leaf_13_1_eax, 0},
    {"XSAVEC", "XSAVEC", leaf_13_1_eax, 1},
    {"XSAVES", "XSAVES", leaf_13_1_eax, 3},
    {"PTWRITE", "PT", leaf_20_ebx, 4},
    {"LAHF", "LAHF", extended_1_ecx, 0},
    {"SVM", "SVM", extended_1_ecx, 2},
    {"LZCNT", "LZCNT", extended_1_ecx, 5},
    {"SSE4A", "SSE4A", extended_1_ecx, 6},
    {"XOP", "XOP", extended_1_ecx, 11, ymm_state},
    {"LWP", "LWP", extended_1_ecx, 15},
    {"FMA4", "FMA4", extended_1_ecx, 16, ymm_state},
    {"TBM", "TBM", extended_1_ecx, 21},
    {"MONITORX", "MONITORX", extended_1_ecx, 29},
    {"RDTSCP", "RDTSCP", extended_1_edx, 27},
    {"3DNow!", "AMD3DNOW", extended_1_edx, 31},
    {"CLZERO", "CLZERO", extended_8_ebx, 0},
    {"INVLPGB", "AMD_INVLPGB", extended_8_ebx, 3},
    {"RDPRU", "RDPRU", extended_8_ebx, 4},
    {"MCOMMIT", "MCOMMIT", extended_8_ebx, 8},
    {"AVX-512VL", "AVX512*_128 AVX512*_256", leaf_7_ebx, 31, zmm_state},
};

bool matches(std::string_view pattern, std::string_view name) {
    size_t star = pattern.find('*');
    if (star == std::string_view::npos) return name == pattern;
    if (!name.starts_with(pattern.substr(0, star))) return false;
    for (size_t skipped = star; skipped <= name.size(); ++skipped) {
        if (matches(pattern.substr(star + 1), name.substr(skipped))) return true;
    }
    return false;
}

bool is_needed(const Feature& feature, std::string_view set) {
    std::string_view patterns = feature.needed_by;
    for (size_t start = 0; start < patterns.size();) {
        size_t end = std::min(patterns.find(' ', start), patterns.size());
        if (matches(patterns.substr(start, end - start), set)) return true;
        start = end + 1;
    }
    return false;
}

bool has_bit(Word word, int bit) {
    const WordSource& source = word_sources[word];
    const uint32_t highest_leaf = read_cpuid(source.leaf & 0x8000'0000, 0)[0];
    return source.leaf <= highest_leaf && (read_cpuid(source.leaf, source.subleaf)[source.output] >> bit & 1) != 0;
}

bool is_present(const Feature& feature) {
    constexpr int has_xgetbv = 27;
    const uint32_t saved_state = feature.state != 0 && has_bit(leaf_1_ecx, has_xgetbv) ? read_xcr0() : 0;
    return has_bit(feature.word, feature.bit) && (saved_state & feature.state) == feature.state;
}

}  // namespace

std::string_view missing_feature(ZydisISASet set) {
    // `cpuid` takes microseconds in a virtual machine. An entry is 0 until known, then one more than a row's index.
    static constinit std::atomic<uint8_t> first_missing[ZYDIS_ISA_SET_MAX_VALUE + 1];
    size_t known = first_missing[set].load(std::memory_order_relaxed);
    if (known == 0) {
        std::string_view name = ZydisISASetGetString(set);
        auto missing = [&](const Feature& feature) { return is_needed(feature, name) && !is_present(feature); };
        known = std::find_if(std::begin(features), std::end(features), missing) - features + 1;
        first_missing[set].store(static_cast<uint8_t>(known), std::memory_order_relaxed);
    }
    return known <= std::size(features) ? features[known - 1].name : "";
}

}  // namespace kiln::assembler
