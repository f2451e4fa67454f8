#include "bench/snippet.hpp"

#include <algorithm>

#include "assembler/analysis.hpp"
#include "assembler/processor.hpp"
#include "assembler/text/parser.hpp"
#include "support/error.hpp"

namespace kiln::bench {
namespace {

using namespace x86;

constexpr size_t area_size = 1 << 20;
constexpr Register area_registers[] = {r14, rdi, rsi, rbp, rsp};
constexpr unsigned max_unroll = 1 << 16;

/// Few enough that 2N copies stay in the cache of decoded instructions.
constexpr unsigned usual_instructions = 128;

/// The long version executes twice this many copies, so a snippet may advance a pointer 16 bytes each time and stay in
/// its scratch area.
constexpr uint64_t max_executions = 16384;

struct Survey {
    unsigned instructions = 0;
    assembler::RegisterSet used;
    bool calls = false;
    bool returns = false;

    void add(const disasm::Decoded& decoded) {
        ++instructions;
        calls |= decoded.flow() == disasm::Flow::call;
        returns |= decoded.flow() == disasm::Flow::leave;
        for (const ZydisDecodedOperand& operand : decoded.all()) {
            if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) used.add(operand.reg.value);
            if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
            used.add(operand.mem.base);
            used.add(operand.mem.index);
        }
    }
};

/// Checks `text`, which may use and add to `constants`, and describes its instructions.
Survey survey(std::string_view text, assembler::Constants& constants, std::string_view role) {
    assembler::Program program;
    try {
        assembler::parse(text, program, constants);
    } catch (const Error& error) {
        fail("{}: {}", role, error.what());
    }
    Survey survey;
    disasm::Decoder decoder;
    disasm::Decoded decoded;
    for (std::span<const uint8_t> rest = program.bytes(); !rest.empty();) {
        bool valid = decoder.decode_fully(rest, decoded);
        if (valid) survey.add(decoded);
        rest = rest.subspan(valid ? decoded.info.length : 1);
    }
    if (survey.returns && !survey.calls)
        fail("{} must fall through at its end: leave out the `ret`, or time a function with `--call`", role);
    return survey;
}

/// A register that the snippet does not mention, and that any function it calls will keep.
Register choose_counter(const Survey& snippet) {
    for (Register reg : {r15, r13, r12, rbx, r14, rbp, r11, r10, r9, r8}) {
        if (reg == r11 && snippet.calls) break;
        if (!(snippet.used.general >> reg.number & 1)) return reg;
    }
    fail("the snippet uses every register that could count its loop: leave r15 alone");
}

/// Only the accumulator can reach a 64-bit address.
Operand at(const void* address, MemorySize size = qword) { return size[reinterpret_cast<intptr_t>(address)]; }

/// Changes rax and rdx, but no flag.
void emit_timestamp(Assembler& a, uint64_t* slot) {
    a.lfence();
    a.rdtsc();
    a.mov(at(slot, dword), eax);
    a.mov(eax, edx);
    a.mov(at(reinterpret_cast<uint32_t*>(slot) + 1, dword), eax);
}

void emit_vzeroupper(Assembler& a) {
    if (assembler::missing_feature(ZYDIS_ISA_SET_AVX).empty()) a.vzeroupper();
}

}  // namespace

Snippet::Snippet(std::string_view text, std::string_view init, unsigned unroll) {
    if (unroll > max_unroll) fail("a snippet is unrolled at most {} times, not {}", max_unroll, unroll);
    if (!scratch_.reserve(area_size * std::size(area_registers))) fail("cannot reserve scratch memory");
    assembler::Constants constants;
    survey(init, constants, "the init code");
    Survey snippet = survey(text, constants, "the snippet");
    if (snippet.instructions == 0) fail("the snippet has no instructions");

    unroll_ = unroll != 0 ? unroll : std::max(usual_instructions / snippet.instructions, 1U);
    Register counter = choose_counter(snippet);
    versions_[0] = build(text, init, unroll_, counter);
    versions_[1] = build(text, init, 2 * unroll_, counter);
}

Subject::Shape Snippet::shape() const {
    return {.executions = unroll_,
            .max_iterations = std::max<uint64_t>(max_executions / unroll_, 1),
            .target_ticks = 8000,
            .repeats = 3};
}

uint64_t Snippet::run(bool is_long, uint64_t iterations) {
    mailbox_.iterations = iterations;
    versions_[is_long]();
    return mailbox_.end - mailbox_.start;
}

Function<void()> Snippet::build(std::string_view text, std::string_view init, unsigned copies, Register counter) {
    Assembler a;
    emit_entry(a);
    a.parse(init);

    a.mov(at(&mailbox_.rax), rax);
    a.mov(rax, rdx);
    a.mov(at(&mailbox_.rdx), rax);
    a.mov(rax, at(&mailbox_.iterations));
    a.mov(counter, rax);
    emit_timestamp(a, &mailbox_.start);
    a.mov(rax, at(&mailbox_.rdx));
    a.mov(rdx, rax);
    a.mov(rax, at(&mailbox_.rax));
    a.lfence();

    a.align(64);
    Label loop = a.here();
    for (unsigned i = 0; i < copies; ++i) a.parse(text);
    a.dec(counter);  // preserves the carry flag, so a dependency chain through it continues
    a.jnz(loop);
    emit_timestamp(a, &mailbox_.end);
    emit_exit(a);
    return a.to_function<void()>({.name = "snippet"});
}

void Snippet::emit_entry(Assembler& a) {
    a.push(rax);
    a.stmxcsr(dword[rsp]);
    a.fnstcw(word[rsp + 4]);
    a.mov(rax, rsp);
    a.mov(at(&mailbox_.stack), rax);
    emit_vzeroupper(a);
    for (uint8_t number = 0; number < 16; ++number) {
        if (number != rsp.number) a.mov(Register{RegisterKind::gp32, number}, 0);
        a.pxor(Register{RegisterKind::xmm, number}, Register{RegisterKind::xmm, number});
    }
    char* middle = scratch_.data() + area_size / 2;
    for (Register reg : area_registers) {
        a.mov(reg, middle);
        middle += area_size;
    }
}

/// Undoes whatever the snippet did to the stack and the floating-point modes; `to_function` restores the rest.
void Snippet::emit_exit(Assembler& a) {
    a.mov(rax, at(&mailbox_.stack));
    a.mov(rsp, rax);
    a.fninit();
    a.fldcw(word[rsp + 4]);
    a.ldmxcsr(dword[rsp]);
    a.pop(rax);
    emit_vzeroupper(a);
    a.ret();
}

}  // namespace kiln::bench
