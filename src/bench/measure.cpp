#include <cstring>
#include <optional>

#include "bench/function_loop.hpp"
#include "bench/snippet.hpp"
#include "os/core_timing.hpp"
#include "os/isolation.hpp"
#include "os/thread.hpp"
#include "support/error.hpp"

namespace kiln::bench {
namespace {

class Machine : public Instruments {
public:
    Subject& additions() override { return additions_; }
    Subject& multiplications() override { return multiplications_; }
    Subject& nops() override { return nops_; }
    uint64_t cycles() override {
        if (!counter_) counter_.emplace();  // not sooner: it counts the process that opens it
        return counter_->is_available() ? counter_->read() : 0;
    }
    uint64_t ticks() override { return read_ticks(); }
    uint64_t nanoseconds() override { return monotonic_now(); }
    uint64_t thread_nanoseconds() override { return thread_cpu_nanoseconds(); }
    ProcessorUse processor_use() override { return read_processor_use(); }

private:
    // The operand is loaded, because some processors add small known constants while renaming, in no time at all.
    Snippet additions_{"add rax, rbx", "mov rbx, [r14]"};
    Snippet multiplications_{"imul rax, rbx", "mov rbx, [r14]"};
    Snippet nops_{"nop"};
    std::optional<CycleCounter> counter_;
};

/// The short version does no work, so it measures only the cost of reading the clock.
class Loop : public Subject {
public:
    Loop(void (*run)(void*, uint64_t), void* context) : run_(run), context_(context) {}

    /// Runs are long and none is dropped for being slow, so that occasional costs, such as growing a table, count.
    Shape shape() const override {
        return {.executions = 1, .max_iterations = 1 << 24, .target_ticks = 100'000, .repeats = 1};
    }

    uint64_t run(bool is_long, uint64_t iterations) override {
        uint64_t start = read_ticks();
        run_(context_, is_long ? iterations : 0);
        return read_ticks() - start;
    }

private:
    void (*run_)(void*, uint64_t);
    void* context_;
};

void check_duration(Seconds duration, std::string_view name) {
    const double seconds = duration.count();
    constexpr double day = 86'400;
    if (!(seconds >= 0 && seconds <= day)) fail("{} must be between 0 and {} seconds, not {}", name, day, seconds);
}

void check(const Options& options) {
    check_duration(options.duration, "the sampling time");
    check_duration(options.warmup, "the warm-up");
}

Result sample_here(Subject& subject, Machine& machine, const Options& options) {
    std::optional<CorePin> pin;
    if (options.pin) pin.emplace();
    return sample(subject, machine, options);
}

/// A result on its way out of the child process. Its samples follow, and then its `noise`.
struct Header {
    Estimate cycles, ns;
    size_t samples, discarded;
    Clock clock;
};

std::string pack(const Result& result) {
    Header header{result.cycles, result.ns, result.samples.size(), result.discarded, result.clock};
    std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
    bytes.append(reinterpret_cast<const char*>(result.samples.data()), result.samples.size() * sizeof(double));
    return bytes + result.noise;
}

Result unpack(std::string_view bytes) {
    Header header;
    if (bytes.size() < sizeof header) fail("the snippet damaged the measurement");
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    if (header.samples == 0 || header.samples > bytes.size() / sizeof(double))
        fail("the snippet damaged the measurement");
    std::vector<double> samples(header.samples);
    std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(double));
    bytes.remove_prefix(samples.size() * sizeof(double));
    return {header.cycles, header.ns, std::move(samples), header.discarded, header.clock, std::string(bytes)};
}

Result sample_in_child(Subject& subject, std::string_view role, const Options& options, Seconds timeout) {
    check(options);
    check_duration(timeout, "the timeout");
    Machine machine;
    const double limit = (options.warmup + options.duration + timeout).count();
    return unpack(run_isolated(role, limit, [&] { return pack(sample_here(subject, machine, options)); }));
}

}  // namespace

Result measure_snippet(std::string_view text, const SnippetOptions& options) {
    Snippet snippet(text, options.init, options.unroll);
    return sample_in_child(snippet, "the snippet", options.sampling, options.timeout);
}

Result measure_function(const void* function, std::span<const int64_t> arguments, const FunctionOptions& options) {
    FunctionLoop loop(function, options.abi, arguments);
    return sample_in_child(loop, "the function", options.sampling, options.timeout);
}

Result measure_calls(const Calls& calls, const Options& options) {
    check(options);
    if (!calls.run || !calls.run_empty) fail("timing calls needs both `run` and `run_empty`");
    if (calls.operations == 0) fail("a call must stand for at least one operation");
    Machine machine;
    std::optional<CorePin> pin;
    if (options.pin) pin.emplace();
    return sample_calls(calls, machine, options);
}

Result measure_loop(void (*run)(void* context, uint64_t count), void* context, const Options& options) {
    check(options);
    Loop loop(run, context);
    Machine machine;
    return sample_here(loop, machine, options);
}

}  // namespace kiln::bench
