#include <gtest/gtest.h>

#include <kiln/assembler.hpp>
#include <random>
#include <set>
#include <unordered_set>

#include "assembler/opcode_sweep.hpp"
#include "assembler/spelling.hpp"
#include "disasm/oracles.hpp"

namespace kiln::x86 {
namespace {

using test::Bytes;
using test::error_of;
using test::first_instruction;

Bytes bytes_of(std::string_view text, uint64_t address = 0) {
    Assembler a;
    a.parse(text);
    return a.to_bytes(address);
}

std::string repeated(std::string_view text, int count) {
    std::string result;
    while (count-- > 0) result += text;
    return result;
}

TEST(Text, GivesTheBytesThatGnuAsGives) {
    const std::string texts[] = {
        "mov eax, 0xffffffff; mov al, -1; and eax, 0xfffffff0; cmp ax, 0xffff; mov rax, 0xffffffff; mov rax, -1",
        "add rax, 127; add rax, 128; add rcx, -128; push 0x80; push -1; imul eax, 5; shl rax; pshufd xmm0, xmm1, -1",
        "mov rax, [rbp]; mov rax, [r12]; mov rax, [r13+r12*2]; mov eax, [rax+rsp]; lea eax, [ecx*4-1]; lea rax, "
        "[8*rcx]",
        "mov rax, fs:0x28; mov rax, fs:[-8]; mov eax, ds:[0x1000]; movabs rax, ds:[0x123456789a]; mov eax, "
        "-8[rbp][rcx*4]",
        "push [rax]; jmp [rax]; call [rax+8]; fld dword ptr [rax]; movq xmm0, [rax]; prefetcht0 byte ptr [rax]",
        "test rax, [rbx]; xchg rax, [rbx]; xchg eax, eax; movsx rax, ecx; movzx eax, ah; setnae al; cmovge eax, ebx",
        "lock; inc dword ptr [rax]; rep movsb; rep stos qword ptr es:[rdi], rax; repz cmpsb; repnz scasb; rep ret; "
        "pushf",
        "nop dword ptr [rax]; nop word ptr [rax+rax+1]; fstsw ax; fxch; faddp; fadd st(2); fucomp st(3); fld st(1); "
        "fsubp",
        "cmpltps xmm0, xmm1; vcmpge_oqpd ymm0, ymm1, ymm2; vpcmpltub k1, zmm0, zmm1; pclmulhqhqdq xmm0, xmm1",
        "vpcmpltd k1{k2}, zmm0, zmm1; vpcmpeqb k1, ymm16, [rdi+64]; vmovdqu8 [rax]{k1}, zmm31; {evex} vpxord xmm0, "
        "xmm0, xmm0",
        "vaddps zmm0{k1}{z}, zmm1, [rax+4]{1to16}; vaddpd zmm0, zmm1, qword bcst [rax]; vaddps zmm0, zmm1, zmm2, "
        "{rd-sae}",
        "vgatherdps zmm0{k1}, [rax+zmm1*4]; vpgatherdd ymm0, [rax+ymm1], ymm2; vblendvps ymm0, ymm1, [rax], ymm3",
        "blendvps xmm1, xmm2, xmm0; vpdpbusd ymm0, ymm1, ymm2; {vex} vpdpbusd ymm0, ymm1, ymm2; kmovq rax, k1",
        "movabs rax, 1; movabs al, ds:[16]; movd rax, xmm0; vmovd xmm1, rcx; mov ds, eax; mov eax, [eip+4]",
        "a: jmp b; jne a; loop a; b: call a; lea rax, [rip+b]; cmp dword ptr c[rip+4], 1000; c: .long b-c, 7",
        "1: dec eax; jz 1f; jmp 1b; 1: jmp 1b; jmp $+2; .equ n, (1<<4)+3*2; mov eax, n; mov al, 'a'",
        "ret; .ascii \"a;b#\\n\\x41\"; .asciz \"c\"; .float 1.5, -2e-3; .double 0.1; .zero 3; .quad -1",
        "a: " + repeated("nop;", 126) + "jmp a; jmp a; jz b;" + repeated("nop;", 127) + "b: jz c;" +
            repeated("nop;", 128) + "c:",
        "jmp a; " + repeated("nop;", 125) + "jmp b; a: " + repeated("nop;", 128) + "b:",
    };
    for (const std::string& text : texts) {
        EXPECT_EQ(bytes_of(text), test::GnuObject(".intel_syntax noprefix\n" + text).text()) << text;
    }
}

TEST(Text, ReadsTextAsPeoplePasteIt) {
    const Bytes expected = bytes_of("top: mov qword ptr [rax+16], 16; jnz top");
    for (const char* text : {
             "TOP: MOV QWORD PTR [RAX+10H], 0X10; JNE Top",
             "top:mov qword[rax+0b1_0000],010h;jne short top;\n",
             "\xef\xbb\xbf"
             "top:\r\n\tmov\tqword [ rax + 16 ], 16 ; it's a store\r\n\r\n\tjnz top ; loop counter\r\n",
             "top:\rmov [rax+16], qword 16\rjnz top",
             "\n  d\xc3\xa9"
             "but:\xc2\xa0mov qword [rax+16], 16 /* ; */; jnz d\xc3\xa9"
             "but // done\n\n",
             "bits 64\nglobal loop\nsize equ 4*4\nsection .text\nloop: mov qword [rax+size], size # ; ret\njnz loop",
             "# f\nL0000: mov qword ptr [rax+0x10], 0x10  # x\nL0008: jne L0000\n",
         }) {
        EXPECT_EQ(bytes_of(text), expected) << text;
    }
    EXPECT_EQ(bytes_of("L0000: je L0003\nL0002: lock inc dword [rax]"), test::from_hex("7401 f0ff00"));
    EXPECT_EQ(bytes_of("vpgatherdd ymm2, ymmword ptr [rsi + 4*ymm0], ymm1"), test::from_hex("c4e275901486"));
    EXPECT_EQ(bytes_of("s db 'hi', 0\nn equ $ - s\nmov al, n"), test::from_hex("686900b003"));
    EXPECT_EQ(bytes_of("a: nop; align 8; dq a", 0x1004), test::from_hex("900f1f000410000000000000"));
}

TEST(Text, ErrorsGiveLineColumnAndCause) {
    const std::pair<std::string, const char*> cases[] = {
        {"nop\r\n  mvo rax, 1", "line 2, column 3: `mvo` is not an instruction"},
        {"\xc3\xa9: mov rax, ecx", "line 1, column 4: the operands of `mov r64, r32` differ in size"},
        {"mov rax, dword [rbx]", "`mov` takes 8 bytes of memory here, not 4"},
        {"inc [rax]", "`inc` needs the size of its memory operand, such as `byte` or `qword`"},
        {"mov [rax], 0x80000000", "needs the size"},
        {"shl [rax], cl", "needs the size"},
        {"movzx eax, [rax]", "needs the size"},
        {"cvtsi2sd xmm0, [rax]", "needs the size"},
        {"vcvtpd2ps xmm0, [rax]", "needs the size"},
        {"add rax, 0xffffffff", "0xffffffff does not fit the immediate of `add r64, imm`"},
        {"mov al, 256", "does not fit"},
        {"ret -1", "does not fit"},
        {"mov ah, sil", "REX"},
        {"lock mov eax, ebx", "cannot take that prefix"},
        {"mov [rax], [rbx]", "only one operand can be in memory"},
        {"mov eax, [rax+ecx]", "cannot address memory through those registers"},
        {"mov eax, [rax*3]", "column 14: an index is scaled by 1, 2, 4 or 8"},
        {"mov eax, [rax-rbx]", "cannot be subtracted"},
        {"mov ecx, [0x123456789]", "loaded into a register"},
        {"mov eax, [rax+0x80000000]", "does not fit in 32 signed bits"},
        {"a: mov eax, [rel a+rax]", "a label cannot be added to a register"},
        {"a: mov rax, a", "only a branch takes a label"},
        {"mov eax, [rax", "column 14: expected `]`"},
        {"mov eax, 010", "octal"},
        {"mov eax, 0x10000000000000000", "does not fit in 64 bits"},
        {"mov eax, 1/0", "division by zero"},
        {"mov eax, " + repeated("(", 100'000), "nested too deeply"},
        {"addps xmm0{k1}, xmm1", "cannot take that mask"},
        {"vpmovm2b zmm0{k1}", "has no"},
        {"vaddps ymm0, ymm1, ymm2, {rn-sae}", "no such rounding mode"},
        {"vaddps zmm0{z}, zmm1, zmm2", "{z} needs a mask"},
        {"aaa", "x86-64 has no `aaa`"},
        {"kand k1, k2", "x86-64 has no `kand k, k`"},
        {"nop\njmp nowhere", "line 2, column 5: `nowhere` is not defined"},
        {"a: nop; a: nop", "column 9: `a` is defined twice"},
        {"a: .zero 200; loop a", "column 15: `loop` and `jrcxz` reach only 128 bytes"},
        {"extern no_such_function", "no loaded library has"},
        {"section .mine", "of no known kind"},
        {"movabs eax, 1", "64-bit register"},
        {"movq %rax, %rbx", "AT&T"},
        {"rep", "a prefix must be followed by an instruction"},
        {std::string("\xff\xfen\0o\0p\0", 8), "UTF-8"},
        {"nop\nshl rdx, 32; add rax, rdx\nret", "line 2, column 14: in text of several lines `;` starts a comment"},
        {"a: nop ; first ; jmp a\nret", "line 1, column 18: in text of several lines"},
        {std::string(Assembler::max_size + 1, ' '), "longer than 64 MiB"},
    };
    for (const auto& c : cases) {
        std::string message = error_of([&] { bytes_of(c.first); });
        EXPECT_NE(message.find(c.second), std::string::npos) << c.first.substr(0, 80) << "\n" << message;
    }
}

TEST(Text, AFailureLeavesTheAssemblerAsItWas) {
    Assembler a;
    a.parse("x: n = 1; nop");
    EXPECT_THROW(a.parse("m = 2; y: jmp y; bad"), Error);
    a.parse("m = 3; x: db n, m");
    EXPECT_EQ(a.to_bytes(), test::from_hex("900103"));
}

constexpr uint64_t address = 0x7f0000000000;

/// Returns the text after assembling and disassembling it again.
std::string round_trip(const std::string& text) {
    std::string again;
    std::string error = error_of([&] { again = first_instruction(bytes_of("L0000: " + text, address), address); });
    return again.empty() ? error : again;
}

const std::unordered_set<std::string>& every_form() {
    static const auto texts = [] {
        std::unordered_set<std::string> found;
        test::sweep_opcodes([&](const Bytes& bytes) { found.insert(first_instruction(bytes, address)); });
        return found;
    }();
    return texts;
}

TEST(RoundTrip, EveryOpcodeKeepsItsTextAndHasAMethod) {
    const auto& texts = every_form();
    EXPECT_GT(texts.size(), 150'000U);

    std::set<uint16_t> methods;
#define KILN_OP(name) Mnemonic::name,
    for (Mnemonic mnemonic : {
#include <kiln/x86/mnemonics.def>
         }) {
        methods.insert(assembler::spelling_of(mnemonic).id);
    }
#undef KILN_OP

    std::set<std::string> changed, without_method;
    for (const std::string& text : texts) {
        if (text.starts_with("db ")) continue;
        if (round_trip(text) != text) changed.insert(text);
        std::string name = text.substr(0, text.find(' '));
        auto spelling = assembler::find_spelling(name);
        if (spelling && !methods.contains(spelling->id)) without_method.insert(name);
    }
    EXPECT_EQ(changed, (std::set<std::string>{"xchg ax, ax", "xchg rax, rax"}));  // which become `nop`
    EXPECT_EQ(without_method, (std::set<std::string>{"fdisi8087_nop", "feni8087_nop", "fsetpm287_nop", "fstpnce"}));
}

/// Operands at the edges of the encodings, as listings spell them.
// clang-format off
constexpr const char* awkward_operands[] = {
    "al", "ah", "spl", "r15b", "ax", "r12w", "eax", "r8d", "rax", "rsp", "r13", "fs", "cr8", "st(3)", "mm7", "tmm7",
    "k0", "k7", "k7{k1}", "xmm0", "xmm15", "xmm16", "xmm9{k7}", "ymm8", "ymm31", "zmm24", "zmm7{k2}{z}", "1", "0x7f",
    "0x80", "0xff", "0x100", "0x7fffffff", "{sae}", "{rn-sae}", "byte ptr [r8]", "word ptr [rbp]", "dword ptr [r12+r13*8]",
    "qword ptr [rip+0x100]", "qword ptr [0x1000]", "dword ptr [eax-1]", "xmmword ptr [r13+0x10]", "ymmword ptr [rcx*2+0x20]",
    "zmmword ptr [rax+0x2000]", "zmmword ptr gs:[rax+0x41]", "dword ptr [rax+0x200]{1to16}", "qword ptr [r9-8]{1to2}",
    "word ptr [rax+2]{1to8}", "dword ptr [r8+zmm17*4+4]", "qword ptr [xmm9*8]", "dword ptr [rax+ymm4]",
};
// clang-format on

TEST(RoundTrip, AChangedOperandIsEncodedExactlyOrRefused) {
    std::mt19937 random(1);
    size_t accepted = 0;
    for (std::string text : every_form()) {
        size_t start = random() % 2 ? text.find(' ', random() % text.size()) : text.find(' ');
        if (start == std::string::npos || (text[start - 1] != ',' && start != text.find(' '))) continue;
        text.replace(start + 1, text.find(',', start) - start - 1,
                     awkward_operands[random() % std::size(awkward_operands)]);
        std::string again = round_trip(text);
        if (again.starts_with("line 1")) continue;
        ++accepted;
        // Shorthands are spelled out, and sizes that mean nothing are dropped.
        bool respelled = false;
        for (const char* stem :
             {"bnd",  "call",  "cl",     "f",      "imul",   "invlpg", "loop",   "j",    "lea",    "movsx", "prefetch",
              "movd", "vmovd", "mov ds", "mov es", "mov fs", "mov gs", "mov ss", "test", "xbegin", "xchg"}) {
            respelled |= text.starts_with(stem);
        }
        EXPECT_TRUE(respelled || again == text) << text << " became " << again;
    }
    EXPECT_GT(accepted, 5000U);
}

TEST(RoundTrip, AllOfLibcAsOneListing) {
    ElfFile libc(test::libc_path());
    Code code = libc.section();
    Bytes bytes = bytes_of(disassemble(code, {.symbols = &libc, .show_bytes = true}), code.address);
    Disassembler before(code), after({bytes, code.address});
    for (Instruction a, b; before.next(a);) {
        ASSERT_TRUE(after.next(b));
        // Labels move, since padding and some encodings are shorter.
        ASSERT_EQ(a.text.substr(0, a.text.find('L')), b.text.substr(0, b.text.find('L')));
    }
}

}  // namespace
}  // namespace kiln::x86
