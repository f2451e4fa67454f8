#include <gtest/gtest.h>

#include <kiln/disassembler.hpp>

#include "code/symbol_map.hpp"
#include "disasm/oracles.hpp"

namespace kiln::x86 {
namespace {

using test::Bytes;
using test::from_hex;

struct TextCase {
    const char* hex;
    const char* intel;
    const char* att;
    int bits = 64;
};

constexpr TextCase text_cases[] = {
    {"c3", "ret", "ret"},
    {"d3c0", "rol eax, cl", "rol %cl, %eax"},
    {"48d320", "shl qword ptr [rax], cl", "shlq %cl, (%rax)"},
    {"4883e4f0", "and rsp, -0x10", "and $-0x10, %rsp"},
    {"3c80", "cmp al, 0x80", "cmp $0x80, %al"},
    {"b8efbeadde", "mov eax, 0xdeadbeef", "mov $0xdeadbeef, %eax"},
    {"48b8efcdab8967452301", "mov rax, 0x123456789abcdef", "movabs $0x123456789abcdef, %rax"},
    {"488d44cff8", "lea rax, [rdi+rcx*8-8]", "lea -8(%rdi,%rcx,8), %rax"},
    {"64488b042528000000", "mov rax, qword ptr fs:[0x28]", "mov %fs:0x28, %rax"},
    {"0fb607", "movzx eax, byte ptr [rdi]", "movzbl (%rdi), %eax"},
    {"0f94c0", "sete al", "sete %al"},
    {"f0480fc107", "lock xadd qword ptr [rdi], rax", "lock xadd %rax, (%rdi)"},
    {"f3ab", "rep stosd", "rep stosl"},
    {"ffe0", "jmp rax", "jmp *%rax"},
    {"ebfe", "jmp L0000", "jmp L0000"},
    {"e8fb000000", "call 0x1100", "call 0x1100"},
    {"488d05f9ffffff", "lea rax, [rip+L0000]", "lea L0000(%rip), %rax"},
    {"662e0f1f840000000000", "nop word ptr [rax+rax]", "nopw (%rax,%rax,1)"},
    {"dee9", "fsubp st(1), st(0)", "fsubrp %st(0), %st(1)"},
    {"9bd938", "fstcw word ptr [rax]", "fstcw (%rax)"},
    {"62f174d95800", "vaddps zmm0{k1}{z}, zmm1, dword ptr [rax]{1to16}", "vaddps (%rax){1to16}, %zmm1, %zmm0{%k1}{z}"},
    {"62f1747858c2", "vaddps zmm0, zmm1, zmm2, {rz-sae}", "vaddps {rz-sae}, %zmm2, %zmm1, %zmm0"},
    {"06", "db 0x06", ".byte 0x06"},
    {"06", "push es", "push %es", 32},
    {"40", "inc eax", "inc %eax", 32},
    {"a1000000c0", "mov eax, dword ptr [0xc0000000]", "mov 0xc0000000, %eax", 32},
    {"e9fbdfffff", "jmp 0xfffff000", "jmp 0xfffff000", 32},
};

TEST(Listing, ShowsEachFormInBothSyntaxes) {
    for (const TextCase& c : text_cases) {
        Bytes bytes = from_hex(c.hex);
        Code code{bytes, 0x1000, c.bits};
        EXPECT_EQ(disassemble(code), std::string("L0000: ") + c.intel + '\n');
        EXPECT_EQ(disassemble(code, {.syntax = Syntax::att}), std::string("L0000: ") + c.att + '\n');
    }
}

TEST(Listing, AccountsForEveryByteOfACutInstruction) {
    EXPECT_EQ(disassemble({from_hex("90 e801")}), "L0000: nop\nL0001: db 0xe8\nL0002: db 0x01\n");
    EXPECT_EQ(disassemble({from_hex("9b")}), "L0000: fwait\n");
    EXPECT_EQ(disassemble({}), "");
    EXPECT_THROW(disassemble({.bits = 16}), Error);
}

TEST(Listing, ShowsBytesAndAddresses) {
    EXPECT_EQ(disassemble({from_hex("75fe"), 0x401000}, {.address_labels = true, .show_bytes = true}),
              "L401000: 75fe                  jne L401000\n");
}

struct Names : SymbolResolver {
    std::string name(const Reference& reference) const override {
        switch (reference.kind) {
        case Reference::Kind::branch: return reference.value == 0x100 ? long_name : "";
        case Reference::Kind::memory: return reference.value == 0x200 ? "counter" : "";
        case Reference::Kind::field: return reference.base == "r15" && reference.value == 8 ? "limit" : "";
        default: return reference.value == 0x12345678 ? "String" : "";
        }
    }

    std::string long_name = std::string(5000, 'f');
};

TEST(Listing, NamesEveryKindOfReference) {
    Bytes bytes = from_hex("e8fb000000 8b05f5010000 493b6708 bf78563412 8b0500100000");
    Names names;
    EXPECT_EQ(disassemble({bytes}, {.symbols = &names, .inline_names = true}),
              "L0000: call " + names.long_name +
                  "\nL0005: mov eax, dword ptr [rip+counter]\n"
                  "L000b: cmp rsp, qword ptr [r15+8]  # limit\n"
                  "L000f: mov edi, String\n"
                  "L0014: mov eax, dword ptr [rip+0x1000]  # 0x101a\n");
    EXPECT_EQ(disassemble({std::span(bytes).first(11)}, {.symbols = &names}),
              "L0000: call 0x100  # " + names.long_name + "\nL0005: mov eax, dword ptr [rip+0x1f5]  # counter\n");
}

std::string targets_of(const char* hex, int bits = 64) {
    constexpr const char* kinds[] = {"call", "jump", "call*", "jump*"};
    std::string text;
    for (const Target& target : find_targets({from_hex(hex), 0, bits})) {
        text += std::string(kinds[static_cast<int>(target.kind)]) + ' ' + std::to_string(target.address) + ';';
    }
    return text;
}

TEST(Targets, FollowsEveryPathAndNoOther) {
    EXPECT_EQ(targets_of("7501 c3 e85c000000 c3"), "call 100;");  // past a return
    EXPECT_EQ(targets_of("c3 e85c000000"), "");                   // unreachable
    EXPECT_EQ(targets_of("eb01 e8 e95c000000"), "jump 100;");     // over a byte of data
    EXPECT_EQ(targets_of("7462 ebfc"), "jump 100;");              // a conditional tail call, in a loop
    EXPECT_EQ(targets_of("ff155e000000 ff25bc000000"), "call* 100;jump* 200;");
    EXPECT_EQ(targets_of("ff2564000000", 32), "jump* 100;");
    EXPECT_EQ(targets_of("e801000000 c3 eb5c"), "call 6;jump 100;");
    EXPECT_EQ(targets_of("ffd0 0f0b e85c000000"), "");
    EXPECT_EQ(targets_of("90 e85c00"), "");  // cut short
}

[[gnu::noinline]] int callee(int x) { return x * 3; }
[[gnu::noinline]] int caller(int x) { return callee(x) + 1; }

TEST(LiveCode, FindsTheEndAndTheNamesOfACompiledFunction) {
    ProcessSymbols symbols;
    Code code = live_code(reinterpret_cast<const void*>(&caller));
    std::vector<Target> targets = find_targets(code, &symbols);
    ASSERT_FALSE(targets.empty());
    EXPECT_EQ(targets[0].address, reinterpret_cast<uintptr_t>(&callee));
    EXPECT_EQ(targets[0].symbol, "kiln::x86::(anonymous namespace)::callee(int)");
    EXPECT_EQ(code.bytes.size(),
              ElfFile("/proc/self/exe").symbol("kiln::x86::(anonymous namespace)::caller").bytes.size());
    EXPECT_EQ(symbols.name({.value = reinterpret_cast<uintptr_t>(find_global_symbol("fputws")) + 1}), "fputws+0x1");
}

TEST(LiveCode, KnowsTheSymbolMap) {
    Bytes bytes = from_hex("9090c3");
    EXPECT_THROW(live_code(bytes.data()), Error);
    code::add_symbol(bytes.data(), bytes.size(), "made");
    EXPECT_EQ(live_code(&bytes[1]).bytes.size(), 2U);
    EXPECT_EQ(live_code(&bytes[1]).processor, host_processor);
    EXPECT_EQ(ProcessSymbols().name({.value = reinterpret_cast<uintptr_t>(&bytes[2])}), "made+0x2");
    code::remove_symbol(bytes.data());
}

}  // namespace
}  // namespace kiln::x86
