#include <gtest/gtest.h>

#include <set>

#include "disasm/oracles.hpp"

namespace kiln::x86 {
namespace {

using test::Bytes;
using test::error_of;
using test::GnuObject;

constexpr const char* library = R"(
    .globl first, _Z4overi, _Z4overd, _ZN2ns4onlyEv, table
first:
    call puts@plt
inner:
    ret
_Z4overi: ret
_Z4overd: nop; ret
_ZN2ns4onlyEv: nop; nop; ret
    .section .text.cold, "ax"
cold: ud2
    .data
table: .long 1
)";

std::string list(const ElfFile& file, const char* symbol) {
    return disassemble(file.symbol(symbol), {.symbols = &file});
}

TEST(Elf, ReadsObjectFilesOfBothWidths) {
    for (int bits : {32, 64}) {
        ElfFile file(GnuObject(library, bits).path());
        EXPECT_EQ(file.section().bits, bits);
        EXPECT_EQ(list(file, "first"), "L0000: call puts\nL0005: ret\n");
        EXPECT_EQ(list(file, "cold"), "L0000: ud2\n");
        EXPECT_EQ(file.functions(file.section()).size(), 5U);
    }
}

TEST(Elf, DoesNotTakePlaceholdersForAddresses) {
    ElfFile file(GnuObject("f: mov errors(%rip), %eax; jne abort; ret").path());
    EXPECT_EQ(list(file, "f"), "L0000: mov eax, dword ptr [rip+errors]\nL0006: jne abort\nL000c: ret\n");
    EXPECT_EQ(find_targets(file.symbol("f"), &file).at(0).symbol, "abort");
}

TEST(Elf, NamesImportStubs) {
    for (int bits : {32, 64}) {
        for (const char* stubs : {"lazy", "ibtplt"}) {
            ElfFile file(GnuObject(library, bits, {"-shared", "-z", stubs}).path());
            EXPECT_EQ(find_targets(file.symbol("first"), &file).at(0).symbol, "puts@plt") << bits << stubs;
        }
    }
}

TEST(Elf, FindsCppNamesAndSaysWhyNot) {
    ElfFile file(GnuObject(library).path());
    EXPECT_EQ(file.symbol("ns::only").bytes.size(), 3U);
    EXPECT_EQ(file.symbol("over(double)").bytes.size(), 2U);
    EXPECT_EQ(file.symbol("_Z4overi").bytes.size(), 1U);
    EXPECT_EQ(error_of([&] { file.symbol("over"); }), "`over` could be `over(int)` or `over(double)`");
    EXPECT_EQ(error_of([&] { file.symbol("puts"); }), "the file defines no symbol `puts`");
    EXPECT_EQ(error_of([&] { file.symbol("table"); }), "`table` is data in `.data`, not code");
    EXPECT_EQ(error_of([&] { file.section(".none"); }), "the file has no section `.none`");
    EXPECT_EQ(error_of([] { ElfFile("CMakeLists.txt"); }), "CMakeLists.txt: not an ELF file");
}

TEST(Elf, RefusesOrReadsEveryCutOrChangedFile) {
    std::string content = files::read(GnuObject(library).path());
    const Bytes sound(content.begin(), content.end());
    auto read = [](const Bytes& bytes) { return error_of([&] { list(ElfFile(bytes), "first"); }); };
    size_t refused = 0;
    for (size_t i = 0; i < sound.size(); ++i) {
        EXPECT_NE(read({sound.begin(), sound.begin() + i}), "no error") << i;
        Bytes changed = sound;
        changed[i] ^= 0xff;
        refused += read(changed) != "no error";
    }
    EXPECT_GT(refused, 100U);

    Bytes riscv = sound;
    riscv[18] = 243;
    EXPECT_EQ(read(riscv), "the ELF file is for machine 243, which is not x86 or AArch64");
}

TEST(Libc, InstructionBoundariesEqualObjdumps) {
    std::string dump = test::output_of({"objdump", "-dzj.text", "--no-show-raw-insn", test::libc_path()});
    std::vector<uint64_t> expected;
    for (size_t line = 0; (line = dump.find("\n ", line)) != std::string::npos; ++line) {
        expected.push_back(std::stoull(dump.substr(line, 18), nullptr, 16));
    }
    ElfFile libc(test::libc_path());
    Disassembler disassembler(libc.section());
    std::vector<uint64_t> found;
    for (Instruction instruction; disassembler.next(instruction);) found.push_back(instruction.address);
    EXPECT_GT(found.size(), 100'000U);
    EXPECT_TRUE(found == expected);
}

TEST(Libc, GnuAsReadsBothSyntaxesAsTheSameInstructions) {
    ElfFile libc(test::libc_path());
    for (Syntax syntax : {Syntax::intel, Syntax::att}) {
        std::set<std::string> texts;
        Disassembler original(libc.section(), {.syntax = syntax});
        for (Instruction instruction; original.next(instruction);) {
            std::string text(instruction.text);
            bool placed = text.find('L') != std::string::npos || text.find("rip") != std::string::npos;
            bool branch = text.starts_with('j') || text.starts_with("call 0");
            bool symmetric = text.starts_with("xchg");
            if (!placed && !branch && !symmetric) texts.insert(text);
        }
        std::string source = syntax == Syntax::intel ? ".intel_syntax noprefix\n" : "";
        for (const std::string& text : texts) source += text + '\n';

        Bytes bytes = GnuObject(source).text();
        Disassembler again({bytes}, {.syntax = syntax});
        Instruction instruction;
        for (const std::string& text : texts) {
            ASSERT_TRUE(again.next(instruction));
            ASSERT_EQ(instruction.text, text);
        }
    }
}

}  // namespace
}  // namespace kiln::x86
