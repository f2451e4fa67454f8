#include <gtest/gtest.h>

#include <kiln/disassembler.hpp>
#include <random>

namespace kiln::x86 {
namespace {

Code arm_code(const std::vector<uint32_t>& words) {
    return {{reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()}, 0x1000, 64, Processor::arm64};
}

struct Names : SymbolResolver {
    std::string name(const Reference& reference) const override {
        if (reference.kind == Reference::Kind::field)
            return reference.base == "x28" && reference.value == 16 ? "limit" : "";
        return reference.value == 0x2000        ? "callee"
               : reference.value == 0x3018      ? "table"
               : reference.value == 0x500001234 ? "far"
                                                : "";
    }
};

const std::vector<uint32_t> sample = {
    0xB4000060,  // cbz x0, +12
    0x940003FF,  // bl 0x2000
    0xF9400B81,  // ldr x1, [x28, #16]
    0xD0000002,  // adrp x2, 0x3000
    0xF9400C43,  // ldr x3, [x2, #24]
    0xD2824689,  // mov x9, #0x1234
    0xF2C000A9,  // movk x9, #5, lsl #32
    0x58000044,  // ldr x4, +8
    0x140003F8,  // b 0x2000
    0x02000000,  // no instruction
};

TEST(Arm64Listing, FindsCallsAndJumpsOut) {
    const Names names;
    const std::vector<Target> targets = find_targets(arm_code(sample), &names);
    ASSERT_EQ(targets.size(), 2U);
    EXPECT_EQ(targets[0].kind, Target::Kind::call);
    EXPECT_EQ(targets[0].from, 0x1004U);
    EXPECT_EQ(targets[1].kind, Target::Kind::jump);
    EXPECT_EQ(targets[1].symbol, "callee");
}

#if defined(__aarch64__)
TEST(Arm64Listing, NamesWhatSeveralInstructionsReferTo) {
    const Names names;
    EXPECT_EQ(disassemble(arm_code(sample), {.symbols = &names}), R"(L0000: cbz x0, L000c
L0004: bl 0x2000  // callee
L0008: ldr x1, [x28, #16]  // limit
L000c: adrp x2, 0x3000
L0010: ldr x3, [x2, #24]  // table
L0014: mov x9, #0x1234
L0018: movk x9, #0x5, lsl #32  // far
L001c: ldr x4, L0024
L0020: b 0x2000  // callee
L0024: .inst 0x02000000
)");
}

TEST(Arm64Listing, ListsAnyBytes) {
    std::vector<uint32_t> words(200'000);
    std::mt19937 random(1);
    for (uint32_t& word : words) word = static_cast<uint32_t>(random());
    Code code = arm_code(words);
    code.bytes = code.bytes.first(code.bytes.size() - 2);
    const Names names;
    Disassembler disassembler(code, {.symbols = &names});
    size_t lines = 0;
    for (Instruction instruction; disassembler.next(instruction); ++lines) ASSERT_FALSE(instruction.text.empty());
    EXPECT_EQ(lines, words.size() + 1);
}

TEST(Arm64Listing, NamesTheCallsOfAnElfFile) {
    const ElfFile self("/proc/self/exe");
    bool calls_import = false;
    for (const auto& [name, code] : self.code_sections()) {
        EXPECT_EQ(code.processor, Processor::arm64);
        std::vector<uint64_t> entries;
        for (const ElfFile::Function& function : self.functions(code)) entries.push_back(function.address);
        for (const Target& target : find_targets(code, &self, entries))
            calls_import |= target.symbol.starts_with("memcpy");
    }
    EXPECT_TRUE(calls_import);
}
#else
TEST(Arm64Listing, IsRefusedOnOtherProcessors) { EXPECT_THROW(disassemble(arm_code(sample)), Error); }
#endif

}  // namespace
}  // namespace kiln::x86
