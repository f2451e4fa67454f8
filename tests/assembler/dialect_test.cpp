// Text as other tools write it.

#include <gtest/gtest.h>

#include <kiln/assembler.hpp>

#include "disasm/oracles.hpp"

namespace kiln::x86 {
namespace {

using test::error_of;

struct Call {
    const char* text;
    int64_t result;  ///< For the argument 4.
    const char* entry = "";
};

void expect_results(std::initializer_list<Call> calls) {
    for (const Call& call : calls) {
        int64_t result = -1;
        auto run = [&] { result = assemble<int64_t(int64_t)>(call.text, {.entry = call.entry})(4); };
        EXPECT_EQ(error_of(run), "no error") << call.text;
        EXPECT_EQ(result, call.result) << call.text;
    }
}

void expect_refusals(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& refusal : cases) {
        std::string message = error_of([&] { assemble<void()>(refusal.first); });
        EXPECT_NE(message.find(refusal.second), std::string::npos) << refusal.first << "\n" << message;
    }
}

TEST(Dialects, TheEntryIsTheOnlyFunctionOnOffer) {
    const char* two = ".globl f, F\nf: mov eax, 1\nret\nF: mov eax, 2\nret";
    expect_results({
        {"helper: imul edi, edi\nmov eax, edi\nret\n.globl entry\nentry: call helper\ninc eax\nret", 17},
        {"main: call helper\ninc eax\nret\nhelper: mov eax, edi\nret", 5},
        {"call helper\ninc eax\nret\n.globl helper\nhelper: mov eax, edi\nret", 5},
        {".section .text.startup\n.globl main\nmain: mov ebx, 3\njmp rest\n.text\nrest: mov eax, ebx\nret", 3},
        {two, 1, "f"},
        {two, 2, "F"},
        {"_Z1fi: mov eax, 1\nret\n_Z1gi: mov eax, 2\nret", 2, "g"},
    });
    expect_refusals({
        {two, "several functions (`f`, `F`)"},
        {"helper: ret\nentry: call helper\nret", "several functions (`helper`, `entry`)"},
    });
    EXPECT_EQ(error_of([&] { assemble<void()>(two, {.entry = "g"}); }), "the text has no function `g`");
}

TEST(Dialects, VariablesLastAsLongAsTheirFunction) {
    const char* text = ".data\nn: .quad 10\n.text\nadd [rip+n], rdi\nmov rax, [rip+n]\nret";
    auto first = assemble<int64_t(int64_t)>(text);
    auto second = assemble<int64_t(int64_t)>(text);
    EXPECT_EQ(first(1), 11);
    EXPECT_EQ(first(2), 13);
    EXPECT_EQ(second(5), 15);
    expect_refusals({{"inc dword [n]\nret\nn: dd 0", "writes to read-only memory"}});
}

TEST(Dialects, GnuAs) {
    expect_results({
        {".intel_syntax noprefix\nmov rax, n\nret\n.data\nn: .quad 7", 7},
        {".intel_syntax noprefix\nmov eax, .LC1[rip]\nret\n.section .rodata\n.LC0: .long 1, 2\n.set .LC1,.LC0+4", 2},
        {".intel_syntax noprefix\nmov eax, DWORD PTR far[rip]\nret\nfar: .long 6", 6},
        {".intel_syntax noprefix\nneg rdi\njmp [QWORD PTR labs@GOTPCREL[rip]]", 4},
        {".file \"a.c\"\nmov eax, 1; inc eax\nret\n.section .debug_info\n.uleb128 .L1-.L0", 2},
    });
    expect_refusals({
        {".intel_syntax noprefix\nmov eax, DWORD PTR fs:n@tpoff\nret", "thread-local"},
        {".intel_syntax noprefix\nmov rax, environ\nret", "-fPIC"},
        {".section .init_array\n.quad 0", "constructors"},
        {".section .mine,\"awx\"\nret", "both writable and executable"},
        {".macro twice\n.endm", "macros and conditional assembly (`.macro`)"},
        {"rep; movsb\nret", "starts a comment"},
    });
}

TEST(Dialects, CompilerExplorer) {
    expect_results({
        {"square(int):\n  imul edi, edi\n  mov eax, edi\n  ret", 16},
        {".LC0:\n  .string \"hello\"\nlength():\n  mov edi, OFFSET FLAT:.LC0\n  jmp strlen", 5},
        {"f:\n  mov eax, DWORD PTR t[0+rdi*4]\n  ret\nt:\n  .long 3, 1, 4, 1, 5", 5},
        {"\"A::f(int, long)\":\n  mov eax, 8\n  ret\n\"g()\":\n  jmp \"A::f(int, long)\"", 8, "g"},
        {"mov rax, \xe2\x88\x92 2\nret", -2},
    });
}

TEST(Dialects, Nasm) {
    expect_results({
        {"movzx eax, byte [rel p+2]\nret\np: db 'C:\\temp\\', 0", '\\'},
        {"movzx eax, byte [rel p+2]\nret\np: db `C:\\temp`, 0", '\t'},
        {"section .data\nk: dq 42\nsection .text\nglobal f\nf: mov rax, [rel k] ; mov rax, 42\nret", 42},
        {"%define N 1+2\n%define result eax\nmov result, N*2\nret", 5},
        {"xor eax, eax\ntimes 4 inc eax\nret", 4},
        {"f: xor eax, eax\n.loop: inc eax\ndec edi\njnz .loop\nret\ng:\n.loop: jmp .loop", 4, "f"},
        {"section .text\nmov rsi, s\nmovzx eax, byte [rsi]\nadd eax, n\nret\nsection .data\ns db 7, 8\nn equ $ - s", 9},
        {"section .bss\nv resq 8\nsection .text\nmov [v+rdi*8], rdi\nmov rax, [v+32]\nret", 4},
        {"extern labs\nsection .text\nneg rdi\njmp labs wrt ..plt", 4},
    });
    expect_refusals({
        {"ret\ndb 'C:\\temp'", "a backslash here"},
        {"%macro twice 1\n%endmacro", "macros and conditional assembly (`%macro`)"},
        {"%define twice(x) x*2\nret", "`%define with parameters`"},
        {"%define a a\nmov eax, a", "nested too deeply"},
        {"times 100000000 nop", "more than a million tokens"},
        {"section .data\nret", "cannot be in a data section"},
    });
}

TEST(Dialects, Masm) {
    expect_results({
        {".code\nTwice PROC\n  lea rax, [rdi+rdi]\n  ret\nTwice ENDP\nEND", 8},
        {".data\nv QWORD 2 DUP (5, 6)\n.code\nf PROC\n  mov rax, v+24\n  ret\nf ENDP\nEND", 6},
        {".code\nf PROC\nxor eax, eax\n@@: add eax, edi\ndec edi\njnz @B\njmp done\ndone: ret\nf ENDP\n"
         "g PROC PRIVATE\ndone: ret\ng ENDP",
         10},
    });
    expect_refusals({{".code\nf PROC USES rbx\nret\nf ENDP", "`USES`"}, {".code\nm MACRO\nENDM", "(`MACRO`)"}});
}

TEST(Listings, BranchesFollowTheirTargets) {
    expect_results({
        {"a.o:     file format elf64-x86-64\n\nDisassembly of section .text:\n\n0000000000000000 <f>:\n"
         "   0:\t48 b8 01 00 00 00 00 \tmovabs rax,0x1\n   7:\t00 00 00 \n   a:\t01 f8 \tadd    eax,edi\n"
         "   c:\tff cf \tdec    edi\n   e:\t75 fa \tjne    a <f+0xa>\n  10:\tc3 \tret\n",
         11},
        {"Dump of assembler code for function f:\n=> 0x0000000000401000 <+0>:\txor    eax,eax\n"
         "   0x0000000000401002 <+2>:\tadd    eax,edi\n   0x0000000000401004 <+4>:\tdec    edi\n"
         "   0x0000000000401006 <+6>:\tjne    0x401002 <f+2>\n   0x0000000000401008 <+8>:\tret\nEnd of assembler dump.",
         10},
        {"; Assembly listing for method J:F(long):long (FullOpts)\nG_M000_IG01:  ;; offset=0x0000\n"
         "  jmp SHORT G_M000_IG02\n  align [0 bytes for IG02]\nG_M000_IG02:\n  mov rax, qword ptr [reloc @RWD00]\n  "
         "ret\n"
         "RWD00  \tdq\t000000000000002Ah\t; 42\n",
         42},
        {"static int A.F(int x)\n; a.cs:1: x;\nL0000: mov eax, 1\nL0005: ret\n\n"
         "static int A.G(int x)\nL0000: jmp L0005\nL0002: ud2\nL0005: mov eax, edi\nL0007: ret\n",
         4, "A.G"},
        {"0000000000000000 <f>:\n   0:\tmov    eax,edi\n   2:\tret\n", 4},
        {"G_M000_IG01:\n  mov eax, 3\n  imul rdx:rax, rdi\n  ret\n", 12},
        {"1: db 0x90, 0x90\nmov eax, 3\nret", 3},
    });
}

TEST(Listings, WhatTheyLeaveOutIsRefused) {
    expect_refusals({
        {"   0:\te8 00 00 00 00 \tcall   5 <f+0x5>\n   5:\tc3 \tret", "line 1: `call   5 <f+0x5>` holds a placeholder"},
        {"   0:\te8 00 00 00 00 \tcall   5 <f+0x5>\n\t\t\t1: R_X86_64_PLT32\tg-0x4\n", "fill in `g-0x4`"},
        {"1000:\t8b 05 fa 0f 00 00 \tmov    eax,DWORD PTR [rip+0xffa]        # 2000 <n>\n", "refers to data"},
        {"0x1000 <+0>:\tjmp    0x2000 <g>\n", "goes to code that the listing does not include"},
        {"   0:\t89 f8 \tmov    %edi,%eax\n", "-M intel"},
        {"G_M000_IG01:\n  call CORINFO_HELP_RNGCHKFAIL\n", "only in the process"},
        {"L0000: mov eax, dword ptr [rip+0xffa]  # n\nL0006: ret", "memory that is not part of the code"},
        {"L0000: call kiln::allocate\nL0005: ret", "does not include `kiln::allocate`"},
        {"L0000: mov rax, Square\nL000a: ret", "`Square` is not defined"},
        {"L0000: call step\nL0005: ret", "relocation"},
    });
}

}  // namespace
}  // namespace kiln::x86
