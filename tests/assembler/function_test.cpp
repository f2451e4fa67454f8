#include <gtest/gtest.h>

#include <array>
#include <kiln/assembler.hpp>
#include <thread>

#include "assembler/processor.hpp"
#include "code/code_memory.hpp"
#include "disasm/oracles.hpp"

namespace kiln::x86 {
namespace {

using test::error_of;

TEST(Methods, MatchTheText) {
    Assembler a;
    Label table = a.label();
    Label top = a.here();
    a.and_(dword[rdi + rcx * 4 - 8], 0xffffff00);
    a.mov(rax, qword[0x28].segment(fs));
    a.lock().xadd(ptr[r8 + r9], r10w);
    a.rep().movsb();
    a.vaddps(zmm0.mask(k1).zeroing(), zmm17, dword[rax].broadcast());
    a.vaddps(zmm0, zmm1, zmm2, Rounding::toward_zero);
    a.lea(rax, ptr[table + 4]);
    a.jae(top);
    a.align(8);
    a.bind(table);
    a.dq(top);
    a.dw(-2);

    Assembler b;
    b.parse(R"(top: and dword [rdi+rcx*4-8], -256
               mov rax, fs:[0x28]
               lock xadd [r8+r9], r10w
               rep movsb
               vaddps zmm0{k1}{z}, zmm17, [rax]{1to16}
               vaddps zmm0, zmm1, zmm2, {rz-sae}
               lea rax, [table+4]
               jnc top
               align 8
               table: dq top
               dw 0xfffe)");
    EXPECT_EQ(a.to_bytes(0x1000), b.to_bytes(0x1000));
}

TEST(Methods, RefuseMistakesAndKeepTheCode) {
    Assembler a, other;
    a.nop();
    EXPECT_EQ(error_of([&] { a.mov(rax, ecx); }), "the operands of `mov r64, r32` differ in size");
    EXPECT_THROW(a.lock().ret(), Error);
    EXPECT_THROW(a.db(256), Error);
    EXPECT_THROW(a.align(3), Error);
    EXPECT_THROW(a.bind(a.here()), Error);
    EXPECT_THROW(a.jmp(other.here()), Error);
    EXPECT_THROW(a.jmp(Label()), Error);
    EXPECT_THROW(a.inc(Register{RegisterKind::gp64, 16}), Error);
    a.ret();
    EXPECT_EQ(a.to_bytes(), test::from_hex("90c3"));
    a.jmp(a.label());
    EXPECT_EQ(error_of([&] { a.to_bytes(); }), "label 1 is used but never bound");
}

#if defined(__x86_64__)

TEST(Function, AddsInEitherConvention) {
    Assembler a;
    a.mov(rax, rcx);
    a.add(rax, rdx);
    a.ret();
    auto add = a.to_function<uint64_t(uint64_t, uint64_t), Abi::win64>();
    EXPECT_EQ(add(31, 13), 44U);
    EXPECT_EQ(disassemble(live_code(reinterpret_cast<void*>(add.get()))),
              "L0000: mov rax, rcx\nL0003: add rax, rdx\nL0006: ret\n");
    EXPECT_EQ(assemble<int(int, int)>("lea eax, [rdi+rsi]; ret")(31, 13), 44);
    EXPECT_THROW((a.to_function<void(), Abi::aarch64>()), Error);
}

TEST(Function, ReadsTheTimeStampCounter) {
    auto cycles = assemble<uint64_t()>("lfence; rdtsc; shl rdx, 32; add rax, rdx; ret");
    uint64_t before = __builtin_ia32_rdtsc();
    uint64_t first = cycles();
    EXPECT_LT(before, first);
    EXPECT_LT(first, cycles());
}

/// Calls a Win64 function with 5, 2, 10 and 20 between marked registers. Returns rax, or -1 if a mark is lost.
int64_t call_between_marks(const void* function, bool system_v_marks = false) {
    std::vector<Register> marked = {rbx, rbp, r12, r13, r14, r15};
    if (!system_v_marks) marked.insert(marked.end(), {rsi, rdi});
    Assembler a;
    Label lost = a.label();
    a.sub(rsp, 40);
    for (Register reg : marked) a.mov(reg, 100 + reg.number);
    for (uint8_t i = 6; i < 16; ++i) a.pcmpeqb(Register{RegisterKind::xmm, i}, Register{RegisterKind::xmm, i});
    a.parse("mov ecx, 5; mov edx, 2; mov r8d, 10; mov r9d, 20");
    a.call(function);
    a.add(rsp, 40);
    for (Register reg : marked) {
        a.cmp(reg, 100 + reg.number);
        a.jne(lost);
    }
    for (uint8_t i = 6; i < 16 && !system_v_marks; ++i) {
        a.pmovmskb(ecx, Register{RegisterKind::xmm, i});
        a.cmp(ecx, 0xffff);
        a.jne(lost);
    }
    a.ret();
    a.bind(lost);
    a.parse("mov rax, -1; ret");
    return a.to_function<int64_t()>()();
}

using FourIntegers = int64_t(int64_t, int64_t, int64_t, int64_t);

TEST(Preservation, KeepsWhatTheCallerOwns) {
    auto scratch = assemble<void()>("xor esi, esi; xor edi, edi; pxor xmm6, xmm6; ret");
    for (const char* text : {
             "mov rax, rcx; imul rax, rdx; mov rbx, r8; imul rbx, r9; add rax, rbx; ret",
             "xor eax, eax; cpuid; mov eax, 210; ret",
             "mov bh, 1; xchg r12, r13; movq xmm15, rax; xor eax, eax; test eax, eax; jz a; ret; a: mov al, 210; ret",
             "db 0x31, 0xed; mov eax, 210; ret",  // xor ebp, ebp
             "lea rax, [a]; jmp rax; a: inc r15; mov eax, 210; ret",
             "sub rsp, 8; call scratch; pop rax; mov eax, 210; ret",
         }) {
        Assembler a;
        a.define("scratch", scratch.get());
        a.parse(text);
        auto kept = a.to_function<FourIntegers, Abi::win64>();
        auto bare = a.to_function<FourIntegers, Abi::win64>({.preserve_registers = false});
        auto system_v = a.to_function<int64_t()>();
        EXPECT_EQ(kept(5, 2, 10, 20), 210) << text;
        EXPECT_EQ(call_between_marks(kept.bytes().data()), 210) << text;
        EXPECT_EQ(call_between_marks(bare.bytes().data()), -1) << text;
        EXPECT_EQ(call_between_marks(system_v.bytes().data(), true), 210) << text;
    }
}

TEST(Preservation, CostsNothingWhenNothingIsWritten) {
    EXPECT_EQ(assemble<void()>("mov rsi, rbx; movaps xmm6, xmm0; ret").bytes().size(), 7U);
}

TEST(Preservation, ClearsTheDirectionFlag) {
    auto backwards = assemble<void()>("std; ret");
    auto direction_after =
        assemble<int(void (*)())>("push rax; call rdi; pushf; pop rax; and eax, 0x400; cld; pop rcx; ret");
    EXPECT_EQ(direction_after(backwards.get()), 0);
}

struct Pair {
    double x;
    int64_t n;
};

struct Big {
    int64_t items[5];
};

TEST(Preservation, LeavesStackArgumentsWhereTheCodeExpectsThem) {
    using I = int64_t;
    for (std::string spoil : {"", "xor ebx, ebx; "}) {
        auto eighth = assemble<I(I, I, I, I, I, I, I, I)>(spoil + "mov rax, [rsp+16]; ret");
        EXPECT_EQ(eighth(1, 2, 3, 4, 5, 6, 7, 8), 8);
        auto sixth = assemble<double(I, float, I, I, I, double), Abi::win64>(
            spoil + "cvtss2sd xmm0, xmm1; addsd xmm0, [rsp+48]; ret");
        EXPECT_EQ(sixth(0, 1.5F, 0, 0, 0, 2.25), 3.75);
        auto structs =
            assemble<Pair(Pair, Big, const I&)>(spoil + "mov rax, [rsp+40]; add rax, rdi; add rax, [rsi]; ret");
        Pair pair = structs({0.5, 10}, {{1, 2, 3, 4, 5}}, 100);
        EXPECT_EQ(pair.x, 0.5);
        EXPECT_EQ(pair.n, 115);
        auto big = assemble<Big(I, I, I, Big), Abi::win64>(
            spoil + "mov rax, [rsp+40]; mov rax, [rax+32]; mov [rcx], rax; mov rax, rcx; ret");
        EXPECT_EQ(big(0, 0, 0, {{1, 2, 3, 4, 5}}).items[0], 5);
        EXPECT_EQ(assemble<int()>(spoil + "mov eax, esp; and eax, 15; ret")(), 8);
    }
}

int twice(int x) { return 2 * x; }

TEST(Function, ReachesTheHostAndItsOwnData) {
    Assembler a;
    a.jmp(twice);
    EXPECT_EQ(a.to_function<int(int)>()(21), 42);
    EXPECT_EQ(assemble<size_t()>("extern strlen; lea rdi, [s]; jmp strlen; s: db 'four', 0")(), 4U);

    auto choose = assemble<int(size_t)>(R"(
        xor ebx, ebx
        lea rax, [table]
        jmp [rax + rdi*8]
    a:  mov eax, 10
        ret
    b:  lea rax, [table]
        and eax, 63
        ret
        align 64
    table: dq a, b)");
    EXPECT_EQ(choose(0), 10);
    EXPECT_EQ(choose(1), 0);
}

TEST(Function, RefusesCodeThatCanRunOffItsEnd) {
    for (const char* text : {"mov eax, 1", "test eax, eax; jz a; ret; a:", "jz a; ret; a: nop", "a: dec eax; jnz a",
                             "extern abort; call abort", "extern abort; jz a; jmp abort; a:", "jmp $-100",
                             "lea rax, [a]; jmp rax; a: nop", "nop; db 0x48", ""}) {
        EXPECT_THROW(assemble<void()>(text), Error) << text;
    }
    for (const char* text : {"a: jmp a", "ud2", "ret; nop", "ret; dq 6", "extern abort; call abort; int3"}) {
        EXPECT_TRUE(assemble<void()>(text)) << text;
    }
}

TEST(Function, NamesWhatTheProcessorLacks) {
    // No processor has both of these.
    const char* text = "femms; vpopcntd zmm0, zmm1; ret";
    std::string message = error_of([&] { assemble<void()>(text); });
    EXPECT_TRUE(message == "`femms` needs 3DNow!, which this processor lacks" || message.starts_with("`vpopcntd"))
        << message;
    EXPECT_TRUE(assemble<void()>(text, {.check_processor = false}));

    auto has = [](ZydisISASet set) { return assembler::missing_feature(set).empty(); };
    EXPECT_TRUE(has(ZYDIS_ISA_SET_SSE2) && has(ZYDIS_ISA_SET_CET));
    EXPECT_EQ(has(ZYDIS_ISA_SET_AVX2GATHER), __builtin_cpu_supports("avx2") != 0);
    EXPECT_EQ(has(ZYDIS_ISA_SET_BMI2), __builtin_cpu_supports("bmi2") != 0);
    EXPECT_EQ(has(ZYDIS_ISA_SET_XOP), __builtin_cpu_supports("xop") != 0);
    EXPECT_EQ(has(ZYDIS_ISA_SET_AVX_GFNI), __builtin_cpu_supports("gfni") && __builtin_cpu_supports("avx"));
    EXPECT_EQ(has(ZYDIS_ISA_SET_AVX512BW_256),
              __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"));
}

TEST(Function, IsFreedWithItsOwnerOnAnyThread) {
    size_t allocated = code::pool_usage().allocated;
    std::array<Function<int()>, 4> survivors;
    std::vector<std::thread> threads;
    for (Function<int()>& survivor : survivors) {
        threads.emplace_back([&survivor] {
            for (int i = 0; i < 25'000; ++i) {
                Assembler a;
                a.mov(eax, i);
                a.ret();
                survivor = a.to_function<int()>();
                ASSERT_EQ(survivor(), i);
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(files::read("/proc/self/maps").find(" rwx"), std::string::npos);
    survivors = {};
    EXPECT_EQ(code::pool_usage().allocated, allocated);
}

#endif

}  // namespace
}  // namespace kiln::x86
