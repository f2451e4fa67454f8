// The toolkit beside its peers: asmjit, bare Zydis and objdump. Times are this thread's processor time, and each is
// the best of several rounds that alternate with the peer's.

#include <Zydis/Zydis.h>
#include <asmjit/x86.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <kiln/assembler.hpp>
#include <kiln/bench.hpp>
#include <kiln/disassembler.hpp>

#include "os/loaded_code.hpp"
#include "os/reserved_memory.hpp"
#include "os/subprocess.hpp"
#include "os/thread.hpp"

namespace {

using namespace kiln;
using Add = uint64_t(uint64_t, uint64_t);

template <class Work>
double nanoseconds(int count, Work work) {
    uint64_t start = thread_cpu_nanoseconds();
    for (int i = 0; i < count; ++i) work();
    return static_cast<double>(thread_cpu_nanoseconds() - start) / count;
}

template <class Ours, class Theirs>
std::pair<double, double> race(int rounds, int count, Ours ours, Theirs theirs) {
    std::pair best(1e30, 1e30);
    while (rounds-- > 0) {
        best.first = std::min(best.first, nanoseconds(count, ours));
        best.second = std::min(best.second, nanoseconds(count, theirs));
    }
    return best;
}

void make_with_kiln() {
    x86::Assembler a;
    a.mov(x86::rax, x86::rdi);
    a.add(x86::rax, x86::rsi);
    a.ret();
    bench::keep(a.to_function<Add>().get());
}

void make_with_asmjit(asmjit::JitRuntime& runtime) {
    asmjit::CodeHolder code;
    code.init(runtime.environment());
    asmjit::x86::Assembler a(&code);
    a.mov(asmjit::x86::rax, asmjit::x86::rdi);
    a.add(asmjit::x86::rax, asmjit::x86::rsi);
    a.ret();
    Add* function = nullptr;
    if (runtime.add(&function, &code) != asmjit::kErrorOk) throw Error("asmjit failed");
    runtime.release(function);
}

void making_functions() {
    asmjit::JitAllocator::CreateParams parameters{};
    parameters.options = asmjit::JitAllocatorOptions::kUseDualMapping;
    asmjit::JitRuntime runtime(&parameters);
    auto [ours, theirs] = race(30, 5000, make_with_kiln, [&] { make_with_asmjit(runtime); });
    fmt::print("three instructions to a function: {:.0f} ns, asmjit {:.0f} ns ({:.1f}x)\n", ours, theirs,
               ours / theirs);
    fmt::print("the same from text: {:.0f} ns\n",
               nanoseconds(20'000, [] { assemble<Add>("mov rax, rdi; add rax, rsi; ret"); }));

    resident_memory_size();  // its own first use takes pages
    size_t before = resident_memory_size();
    nanoseconds(100'000, make_with_kiln);
    fmt::print("100,000 functions made and dropped: resident memory grew by {} KiB\n",
               static_cast<ptrdiff_t>(resident_memory_size() - before) / 1024);
}

void list_with_zydis(const x86::Code& code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[256];
    for (size_t offset = 0; offset < code.bytes.size();) {
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, &code.bytes[offset], code.bytes.size() - offset,
                                                 &instruction, operands))) {
            ++offset;
            continue;
        }
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands, instruction.operand_count_visible, text,
                                        sizeof text, code.address + offset, nullptr);
        offset += instruction.length;
    }
}

double seconds_in_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec) + static_cast<double>(usage.ru_utime.tv_usec) * 1e-6;
}

void listing(const std::string& path, const x86::ElfFile& file) {
    x86::Code code = file.section();
    auto speed = [&](double ns) { return static_cast<double>(code.bytes.size()) / ns * 1e3; };
    auto [ours, theirs] = race(
        7, 1, [&] { x86::disassemble(code); }, [&] { list_with_zydis(code); });
    fmt::print("listing libc: {:.1f} MB/s, bare Zydis {:.1f} MB/s ({:.0f}%)\n", speed(ours), speed(theirs),
               100 * theirs / ours);

    double named = nanoseconds(3, [&] { x86::disassemble(code, {.symbols = &file}); });
    double before = seconds_in_children();
    if (run_process({"objdump", "-dj.text", "-Mintel", "--no-show-raw-insn", path}).status != 0)
        throw Error("objdump failed");
    fmt::print("with symbols: {:.1f} MB/s, objdump {:.1f} MB/s\n", speed(named),
               speed((seconds_in_children() - before) * 1e9));
}

/// The instruction that starts `bytes`, as if nothing else were known.
std::string text_of(std::span<const uint8_t> bytes, uint64_t address) {
    x86::Disassembler disassembler({bytes, address});
    x86::Instruction instruction;
    disassembler.next(instruction);
    return std::string(instruction.text);
}

void round_trip(const x86::Code& code) {
    size_t count = 0;
    size_t same = 0;
    x86::Disassembler disassembler(code);
    for (x86::Instruction instruction; disassembler.next(instruction); ++count) {
        std::string text = text_of(instruction.bytes, instruction.address);
        try {
            x86::Assembler a;
            a.parse("L0000: " + text);
            same += text_of(a.to_bytes(instruction.address), instruction.address) == text;
        } catch (const Error& error) {
            fmt::print("{}: {}\n", text, error.what());
        }
    }
    fmt::print("text to bytes to text: {} of libc's {} instructions are unchanged\n", same, count);
}

void known_latencies() {
    for (auto [text, cycles] : {std::pair("add rax, rbx", 1), std::pair("imul rax, rax", 3)}) {
        uint64_t start = monotonic_now();
        bench::Result result = bench::measure_snippet(text);
        fmt::print("{}: {:.3f} cycles, documented as {}, in {} ms{}\n", text, result.cycles.value, cycles,
                   (monotonic_now() - start) / nanoseconds_per_millisecond, result.noisy() ? " (noisy)" : "");
    }
}

}  // namespace

int main() {
    making_functions();
    std::string path = module_containing(reinterpret_cast<uintptr_t>(find_global_symbol("fputws")))->path;
    x86::ElfFile libc(path);
    listing(path, libc);
    round_trip(libc.section());
    known_latencies();
}
