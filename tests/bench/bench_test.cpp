// The statistics are tested on a simulated machine. Real measurements are checked only for what no load can change.

#include <gtest/gtest.h>

#include <cmath>
#include <kiln/assembler.hpp>
#include <random>

#include "bench/sampler.hpp"
#include "disasm/oracles.hpp"

namespace kiln::bench {
namespace {

using test::error_of;

/// A core at 3 GHz with a time-stamp counter at 2 GHz, and whatever trouble a test gives it.
struct SimulatedMachine : Instruments {
    struct Work : Subject {
        Work(SimulatedMachine& machine, double cycles, double shared_cycles)
            : machine(machine), cycles(cycles), shared_cycles(shared_cycles) {}

        Shape shape() const override { return {100, 200, 8000, 3}; }

        uint64_t run(bool is_long, uint64_t iterations) override {
            double each = machine.is_shared() ? shared_cycles * machine.uniform(0.8, 1.2) : cycles;
            if (machine.now < cold_until) each *= 10;
            return machine.spend(500 + each * static_cast<double>(iterations * (is_long ? 200 : 100)));
        }

        SimulatedMachine& machine;
        double cycles, shared_cycles;
        double cold_until = 0;
    };

    double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random); }
    bool is_shared() const { return std::fmod(now / 5e6, 1) < shared_part; }

    uint64_t spend(double cycles) {
        double running = cycles / (3 + drift * std::sin(now / 2e7));
        double away = uniform(0, 1) < interruptions ? 50'000 : 0;
        counted += cycles;
        own += running;
        now += running + away;
        return static_cast<uint64_t>(2 * (running + away));
    }

    Subject& additions() override { return add; }
    Subject& multiplications() override { return multiply; }
    Subject& nops() override { return nop; }
    uint64_t cycles() override { return static_cast<uint64_t>(counted * counter_scale); }
    uint64_t ticks() override { return static_cast<uint64_t>(2 * now); }
    uint64_t nanoseconds() override { return static_cast<uint64_t>(now); }
    uint64_t thread_nanoseconds() override { return static_cast<uint64_t>(own); }
    ProcessorUse processor_use() override { return {static_cast<uint64_t>(own), waits}; }

    Result measure(Options options = {}) { return sample(subject, *this, options); }

    Work add{*this, 1, 1.05}, multiply{*this, 3, 3}, nop{*this, 0.25, 0.5}, subject{*this, 7, 11};
    double shared_part = 0, interruptions = 0, drift = 0, counter_scale = 0;
    double now = 0, own = 0, counted = 0;
    uint64_t waits = 0;
    std::mt19937 random{1};
};

/// Calls that cost 6 cycles when empty, and `extra()` nanoseconds more otherwise.
template <class Extra>
Calls simulated_calls(SimulatedMachine& machine, Extra extra) {
    const auto run = [&machine, extra](uint64_t count) mutable {
        double cycles = 0;
        for (uint64_t i = 0; i < count; ++i) cycles += 6 + 3 * extra();
        machine.spend(90 + cycles);
    };
    return {.run = run,
            .run_empty = [&machine](uint64_t count) { machine.spend(90 + 6 * static_cast<double>(count)); }};
}

TEST(CallSampler, CountsOccasionalCostsButNotPreemption) {
    SimulatedMachine machine;
    machine.interruptions = 0.5;
    uint64_t made = 0;
    Calls calls = simulated_calls(machine, [&] { return ++made % 20'000 == 0 ? 1e7 : 1000; });
    calls.allocated = [&] { return 48 * made; };
    calls.operations = 2;
    Result result = sample_calls(calls, machine, {.duration = Seconds(2)});
    EXPECT_NEAR(result.ns.value, 750, 15);
    EXPECT_NEAR(result.cycles.value, 2250, 45);
    EXPECT_EQ(result.allocated_bytes, 24);
}

TEST(CallSampler, CountsWaitingButNotSetUp) {
    SimulatedMachine machine;
    int depth = 0;
    Calls calls = simulated_calls(machine, [&] {
        EXPECT_EQ(depth, 1);
        ++machine.waits;
        machine.now += 2e7;
        return 0;
    });
    calls.before = [&] { machine.spend(1e7 * ++depth); };
    calls.after = [&] { --depth; };
    EXPECT_NEAR(sample_calls(calls, machine, {}).ns.value, 2e7, 10);
}

TEST(CallSampler, WaitsForACostThatIsStillFalling) {
    SimulatedMachine machine;
    const Calls calls = simulated_calls(machine, [&] { return std::max(2e4 * std::exp(-machine.now / 1e8), 1e3); });
    EXPECT_NEAR(sample_calls(calls, machine, {.warmup = Seconds(0.15)}).ns.value, 1000, 10);
}

TEST(Function, GetsItsArgumentsInEitherConvention) {
    const Options briefly{.duration = Seconds(0)};
    const int64_t arguments[] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (const auto& [abi, text] : {std::pair(Abi::sysv, "lea rax, [rdi+r9]; add rax, [rsp+16]"),
                                    std::pair(Abi::win64, "lea rax, [rcx+r9+2]; add rax, [rsp+64]")}) {
        const auto check = assemble<void()>(std::string(text) + "; cmp rax, 15; jne 1f; ret; 1: ud2");
        const FunctionOptions options{abi, Seconds(60), briefly};
        EXPECT_EQ(error_of([&] { measure_function(check.bytes().data(), arguments, options); }), "no error");
    }
    const auto trap = assemble<void()>("ud2");
    EXPECT_NE(error_of([&] { measure_function(trap.bytes().data(), {}); }).find("the function faulted"),
              std::string::npos);
}

TEST(Sampler, CancelsOverheadAndStopsOncePrecise) {
    SimulatedMachine machine;
    Result result = machine.measure();
    EXPECT_NEAR(result.cycles.value, 7, 0.01);
    EXPECT_NEAR(result.ns.value, 7.0 / 3, 0.01);
    EXPECT_EQ(result.clock, Clock::calibrated);
    EXPECT_FALSE(result.noisy());
    EXPECT_LT(machine.now, 1e8);
}

TEST(Sampler, SeesThroughDriftInterruptionsAndABusySibling) {
    SimulatedMachine machine;
    machine.drift = 0.7;
    machine.interruptions = 0.02;
    machine.shared_part = 0.6;
    Result result = machine.measure();
    EXPECT_NEAR(result.cycles.value, 7, 0.03);
    EXPECT_GT(result.discarded, result.samples.size());
    EXPECT_FALSE(result.noisy()) << result.noise;
}

TEST(Sampler, SaysWhenTheCoreWasNeverQuiet) {
    SimulatedMachine machine;
    machine.shared_part = 1;
    Result result = machine.measure();
    EXPECT_TRUE(result.noisy());
    EXPECT_NE(report(result).find("Too noisy to trust: the core was busy"), std::string::npos);
}

TEST(Sampler, UsesACounterOnlyIfItCountsCycles) {
    for (double scale : {1.0, 0.5}) {
        SimulatedMachine machine;
        machine.counter_scale = scale;
        Result result = machine.measure();
        EXPECT_EQ(result.clock, scale == 1 ? Clock::counter : Clock::calibrated);
        EXPECT_NEAR(result.cycles.value, 7, 0.01);
    }
}

TEST(Sampler, WarmsUpForAsLongAsAsked) {
    SimulatedMachine machine;
    machine.subject.cold_until = 9e8;
    EXPECT_NEAR(machine.measure({.warmup = Seconds(1)}).samples.back(), 7, 0.05);
}

TEST(Estimate, IsTheMedianBetweenOrderStatistics) {
    std::vector<double> values;
    for (int i = 1; i <= 100; ++i) values.push_back(i);
    Estimate median = estimate(values);
    EXPECT_EQ(std::tuple(median.low, median.value, median.high), std::tuple(40, 50.5, 61));
    EXPECT_EQ(estimate(std::vector{-1.0}).value, 0);
}

TEST(Report, DrawsAHistogramAndATable) {
    Result result{
        .cycles = {3, 2.99, 3.01}, .ns = {1, 0.99, 1.01}, .samples = {2.99, 3, 3, 3, 3, 3.01}, .discarded = 2};
    EXPECT_EQ(report(result),
              "3.00 cycles [2.99, 3.01], 1.00 ns [0.99, 1.01]\n\n"
              "       2.990 │██████████ 1\n"
              "       2.995 │\n"
              "       3.000 │████████████████████████████████████████ 4\n"
              "       3.005 │\n"
              "       3.010 │██████████ 1\n\n"
              "Median and 95% interval of 6 samples (2 more were disturbed); calibrated time-stamp counter.\n");
    Row rows[] = {{"a\nb", result}, {"c", {.cycles = {1500, 1400, 1600}, .ns = {500}, .noise = "why"}}};
    EXPECT_EQ(compare(rows),
              "   cycles  95% interval               ns  relative  name\n"
              "     3.00  [2.99, 3.01]             1.00     1.00x  a; b\n"
              "     1500  [1400, 1600]            500.0    500.0x  c\n"
              "`c` was too noisy to trust: why.\n");
}

#if defined(__x86_64__)

SnippetOptions brief(std::string init = {}) {
    return {.init = std::move(init), .timeout = Seconds(60), .sampling = {.duration = Seconds(0.01)}};
}

TEST(Snippet, GetsItsInitCodeAndScratchMemory) {
    // Each ends in `ud2` unless it finds what it should.
    const std::pair<const char*, const char*> cases[] = {
        {"mov rax, 1 << 40; mov rdx, -2; mov r15, rax", "cmp rax, r15; jne a; cmp rdx, -2; je b; a: ud2; b:"},
        {"stc", "jc a; ud2; a:"},
        {"", "push rax; mov [rdi-0x7fff0], rax; mov [rsi+0x7fff0], rax; mov [rbp], r14; test rax, rax; jz a; ud2; a:"},
        {"extern getpagesize", "call getpagesize; test eax, eax; jnz a; ud2; a:"},
        {"extern getpagesize; call getpagesize", "xor r15d, r15d"},
        {"", "xor esp, esp; std; fld1"},
    };
    for (auto [init, text] : cases) EXPECT_GE(measure_snippet(text, brief(init)).samples.size(), 3U) << text;
}

TEST(Snippet, FaultsAndHangsAreReported) {
    const std::pair<const char*, const char*> cases[] = {
        {"mov rax, [0]", "the snippet faulted: a bad memory access"},
        {"ud2", "the snippet faulted: an illegal instruction"},
        {"div rbx", "the snippet faulted: a division by zero"},
        {"mov eax, 60; mov edi, 3; syscall", "the snippet ended the process, with status 3"},
        {"nop; ret", "the snippet must fall through"},
        {"mvo", "the snippet: line 1, column 1: `mvo` is not an instruction"},
        {"# nothing", "the snippet has no instructions"},
    };
    for (const auto& c : cases) {
        std::string message = error_of([&] { measure_snippet(c.first, brief()); });
        EXPECT_TRUE(message.starts_with(c.second)) << message;
    }
    EXPECT_EQ(
        error_of([] { measure_snippet("a: jmp a", {.timeout = Seconds(0.1), .sampling = {.duration = Seconds(0)}}); }),
        "the snippet hangs: it had not finished after 0.1 seconds");
    EXPECT_THROW(measure_snippet("nop", {.sampling = {.duration = Seconds(-1)}}), Error);
}

#endif

}  // namespace
}  // namespace kiln::bench
