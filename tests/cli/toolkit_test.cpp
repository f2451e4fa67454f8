#include <gtest/gtest.h>

#include <cstdlib>

#include "disasm/oracles.hpp"

namespace kiln::cli {
namespace {

using Words = std::vector<std::string>;

std::string kiln_path() {
    const char* build = std::getenv("KILN_BUILD_DIR");
    return std::string(build ? build : "build") + "/kiln";
}

ProcessResult run_kiln(Words words) {
    words.insert(words.begin(), kiln_path());
    return run_process(words);
}

TEST(ToolkitCommands, PrintWhatIsAsked) {
    const char* products = "mov rax, rcx; imul rax, rdx; mov rbx, r8; imul rbx, r9; add rax, rbx; ret";
    const std::pair<Words, const char*> cases[] = {
        {{"asm", "rol eax, cl; ret"},
         "# 3 bytes: d3c0c3\nL0000: d3c0                  rol eax, cl\nL0002: c3                    ret\n"},
        {{"asm", products, "--abi", "win64", "--call", "5", "2", "10", "20"}, "210\n"},
        {{"asm", "mov eax, 7; ret", "--call"}, "7\n"},
        {{"asm", "mov rax, [rsp+8]; add rax, rdi; ret", "--call", "-0x10", "0", "0", "0", "0", "0", "1"}, "-15\n"},
        {{"asm", "mov rax, rdi; ret", "--unsigned", "--call", "-1"}, "18446744073709551615\n"},
        {{"disasm", "--hex", "{0x48, 0x89, 0xC8} \\xc3"}, "L0000: mov rax, rcx\nL0003: ret\n"},
        {{"disasm", "--hex", "40-C3", "--bits", "32", "--syntax", "att"}, "L0000: inc %eax\nL0001: ret\n"},
        {{"disasm", "--hex", "48cb", "--syntax", "att"}, "L0000: lretq\n"},
        {{"disasm", "--hex", "7501c3e808000000c3", "--address", "0x100", "--targets"}, "L0003: call 0x110\n"},
    };
    for (const auto& [words, expected] : cases) {
        ProcessResult result = run_kiln(words);
        EXPECT_EQ(result.status, 0) << words[1];
        EXPECT_EQ(result.output, expected);
    }
}

TEST(ToolkitCommands, ReadTextAsWindowsSavesIt) {
    const auto piped = [](const std::string& text, const std::string& command) {
        const std::string pipeline = R"(printf '\357\273\277%s' "$1" | "$0" )" + command;
        return run_process({"sh", "-c", pipeline, kiln_path(), text}).output;
    };
    EXPECT_EQ(piped("mov eax, 7 ; é\r\nret\r\n", "asm - --call"), "7\n");
    EXPECT_EQ(piped("90\r\nc3\r\n", "disasm --hex -"), "L0000: nop\nL0001: ret\n");
    EXPECT_EQ(piped("02\r\n2a\r\n", "il --hex -"), "IL_0000: ldarg.0\nIL_0001: ret\n");
    EXPECT_TRUE(piped("nop\r\nnop\r\n", "bench - --seconds 0 --timeout 60 --json").starts_with(R"({"cycles":)"));
}

TEST(ToolkitCommands, PrintJson) {
    const std::pair<Words, const char*> cases[] = {
        {{"disasm", "--hex", "c3"}, R"({"instructions":[{"address":0,"bytes":"c3","text":"ret"}]})"},
        {{"disasm", "--hex", "e80b000000", "--targets"}, R"({"targets":[{"address":16,"kind":"call","from":0}]})"},
        {{"asm", "ret"}, R"({"bytes":"c3","instructions":[)"},
        {{"asm", "mov eax, 1; ret", "--call"}, R"({"result":1})"},
        {{"bench", "nop", "--seconds", "0", "--timeout", "60"}, R"({"cycles":)"},
        {{"bench", "lea rax, [rdi+rsi]; ret", "--seconds", "0", "--timeout", "60", "--call", "1", "2"},
         R"({"cycles":)"},
        {{"bench", "nop", "pause", "--seconds", "0", "--timeout", "60"}, R"({"results":[{"cycles":)"},
    };
    for (auto [words, expected] : cases) {
        words.push_back("--json");
        std::string output = run_kiln(words).output;
        std::erase(output, ' ');
        EXPECT_TRUE(output.starts_with(expected)) << output;
    }
}

TEST(ToolkitCommands, FailWithACauseAndStatus2) {
    const std::pair<Words, const char*> cases[] = {
        {{"asm", "mov rax, ecx"}, "line 1, column 1: the operands"},
        {{"asm", "mov eax, 1", "--call"}, "run off its end"},
        {{"asm", "ud2", "--call"}, "illegal instruction"},
        {{"asm", "jmp $", "--timeout", "0.05", "--call"}, "hangs"},
        {{"asm", "ret", "--call", "1.5"}, "`1.5` is not a 64-bit integer"},
        {{"asm", "mov", "eax,", "1"}, "`eax,` is one argument too many"},
        {{"asm", "absent.s"}, "absent.s: "},
        {{"asm", "f: ret", "--entry", "g"}, "no function `g`"},
        {{"disasm"}, "either FILE or --hex"},
        {{"disasm", "--hex", "c3c"}, "odd number"},
        {{"disasm", "--hex", "000000 8948 c3f8"}, "shows words"},
        {{"disasm", "--hex", "ret"}, "not hexadecimal"},
        {{"disasm", "no such file"}, "no such file"},
        {{"bench", "mov rax, [rdi]; ret", "--call", "0"}, "the function faulted"},
        {{"bench", "nop", "--args", "1"}, "for C# methods"},
        {{"bench", "nop", "--init", "mov rax, [0]"}, "faulted"},
        {{"bench", "ud2", "nop", "--seconds", "0", "--timeout", "60"}, "  nop\n"},
    };
    for (const auto& [words, expected] : cases) {
        ProcessResult result = run_kiln(words);
        EXPECT_EQ(result.status, 2) << result.output;
        EXPECT_NE(result.output.find(expected), std::string::npos) << result.output;
    }
}

TEST(ToolkitCommands, AWindowsToolsTextIsCalledInItsConvention) {
    const char* masm = ".code\nf PROC\n  lea rax, [rcx+rdx]\n  ret\nf ENDP\nEND\n";
    EXPECT_EQ(run_kiln({"asm", masm, "--call", "31", "13"}).output, "44\n");
    EXPECT_EQ(run_kiln({"asm", masm, "--abi", "sysv", "--call", "0", "0", "2", "3"}).output, "5\n");
    const char* ryujit = "; Emitting BLENDED_CODE for X64 with AVX - Windows\nG_M000_IG01:\n  mov eax, ecx\n  ret\n";
    EXPECT_EQ(run_kiln({"asm", ryujit, "--call", "7"}).output, "7\n");
    const char* mingw = ".intel_syntax noprefix\n.seh_proc f\nf: mov eax, ecx\nret\n.seh_endproc\n";
    EXPECT_EQ(run_kiln({"asm", mingw, "--call", "7"}).output, "7\n");
}

TEST(ToolkitCommands, TheJitsListingsRunUntilTheyNeedTheRuntime) {
    for (const char* option : {"--source", "--bytes"}) {
        const std::string listing = run_kiln({"jit", "tests/cli/listed.cs", "Listed.*", option}).output;
        const std::pair<Words, const char*> cases[] = {
            {{"Listed.Add", "--call", "2", "3"}, "5\n"},
            {{"Listed.Add", "--call", "0x7fffffff", "1"}, "kiln::throw_overflow`, which needs the runtime"},
            {{"Listed.Fibonacci", "--call", "20"}, "6765\n"},
            {{"Listed.Scale", "--call", "10"}, "25\n"},
            {{"Listed.Lanes", "--call", "1"}, "13\n"},
            {{"Listed.Choose", "--call", "3"}, "14\n"},
            {{"Listed.Check", "--call", "4"}, "8\n"},
            {{"Listed.Check", "--call", "-1"}, "needs the runtime"},
            {{"Listed.Count", "--call", "1"}, "Listed.count`, which needs the runtime"},
            {{"Listed.Add"}, "kiln: the code stops where it would need the runtime: "},
        };
        for (auto [words, expected] : cases) {
            words.insert(words.begin(), {"asm", listing, "--entry"});
            const std::string output = run_kiln(words).output;
            EXPECT_NE(output.find(expected), std::string::npos) << words[3] << ": " << output;
        }
    }
}

TEST(ToolkitCommands, AListingOfAFileRunsAgain) {
    test::GnuObject object(".globl sum; sum: xor %eax, %eax; 1: add %edi, %eax; dec %edi; jnz 1b; ret");
    const char* pipeline = R"("$0" disasm "$1" --symbol sum | "$0" asm - --call 10)";
    EXPECT_EQ(run_process({"sh", "-c", pipeline, kiln_path(), object.path()}).output, "55\n");
    EXPECT_TRUE(run_kiln({"disasm", object.path()}).output.starts_with("# sum\nL0000: xor eax, eax\n"));
}

TEST(ToolkitCommands, ADumpsAddressesAndTextAreNotCode) {
    for (const char* dump : {
             "0x7fffb7c00700:\t0x48\t0x89\t0xf8\t0xc3\n",
             "0x401000 <f+4>:\t0xc3f88948\n",
             "00000000: 4889 f8c3                                H...\n",
             "00000000  48 89 f8 c3                                       |H...|\n00000004\n",
             "000000 48 89 f8 c3\n000004\n",
             "  10:\t48 89 f8             \tmov    rax,rdi\n  13:\tc3                   \tret\n",
             "48:89:f8:c3",
             "4889f8 c3",
         }) {
        EXPECT_EQ(run_kiln({"disasm", "--hex", dump}).output, "L0000: mov rax, rdi\nL0003: ret\n") << dump;
    }
}

TEST(ToolkitCommands, AListingHasEverySectionAndRelocation) {
    test::GnuObject object(R"(.section .text.f,"ax"; f: mov table+8(%rip), %eax; mov $table, %edi; ret
        .section .text.g,"ax"; g: mov table(,%rdi,4), %eax; mov stdout@GOTPCREL(%rip), %rax; jmp f)");
    std::string listing = run_kiln({"disasm", object.path()}).output;
    for (const char* part : {"# section .text.f\n", "# section .text.g\n", "[rip+table+0x8]", "edi, offset table\n",
                             "[rdi*4+table]", "[rip+stdout@GOTPCREL]", "jmp f\n"}) {
        EXPECT_NE(listing.find(part), std::string::npos) << part << listing;
    }
    const char* pipeline = R"("$0" disasm "$1" --symbol f | "$0" asm - --call)";
    std::string refusal = run_process({"sh", "-c", pipeline, kiln_path(), object.path()}).output;
    EXPECT_NE(refusal.find("`table` is not defined"), std::string::npos) << refusal;
}

}  // namespace
}  // namespace kiln::cli
