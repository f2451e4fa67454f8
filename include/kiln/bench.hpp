#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kiln/abi.hpp>
#include <kiln/detail/linkage.hpp>
#include <kiln/error.hpp>

namespace kiln::bench {

using Seconds = std::chrono::duration<double>;

struct Options {
    /// Sampling stops after this long, or sooner once the result is precise.
    Seconds duration{0.5};
    /// Warm-up lasts until timings settle, and at least this long: give a tiered JIT time to compile.
    Seconds warmup{0};
    /// Pins the thread to one core while measuring. Threads that it starts inherit the pinning.
    bool pin = true;
};

struct SnippetOptions {
    /// Assembly text that runs, untimed, before each run of copies.
    std::string init{};
    /// The unroll count N: N copies of the snippet are timed against 2N. 0 picks N to give about 128 instructions.
    unsigned unroll = 0;
    /// How long past the warm-up and the sampling the snippet may run before it counts as hanging.
    Seconds timeout{3};
    Options sampling{};
};

/// A median or a mean, and its 95% confidence interval.
struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;
};

enum class Clock {
    counter,     ///< The processor's cycle counter.
    calibrated,  ///< The time-stamp counter, against a chain of dependent additions timed alongside.
};

/// The cost of one execution.
struct Result {
    Estimate cycles{};
    Estimate ns{};
    std::vector<double> samples{};  ///< In cycles, sorted.
    size_t discarded = 0;           ///< Samples dropped because something else used the core.
    Clock clock = Clock::calibrated;
    std::string noise{};   ///< Why the result should not be trusted; empty if it can be.
    bool is_mean = false;  ///< The estimates are means, not medians.
    std::optional<double> allocated_bytes{};

    bool noisy() const { return !noise.empty(); }
};

/// Times Intel-syntax text that falls through at its end. r14, rdi, rsi, rbp and rsp each point to the middle of
/// their own MiB of memory, and other registers start as zero. It runs in a child process: a fault or a hang throws
/// `Error`, as bad text does.
Result measure_snippet(std::string_view text, const SnippetOptions& options = {});

struct FunctionOptions {
    Abi abi = host_abi;
    Seconds timeout{3};  ///< As for a snippet.
    Options sampling{};
};

/// Times calls of x86-64 code with up to 16 integers, less calls of a function that only returns. It runs in a child
/// process, as a snippet does.
Result measure_function(const void* function, std::span<const int64_t> arguments, const FunctionOptions& options = {});

/// Work whose occasional costs matter, such as managed code, which collects garbage and may wait.
struct Calls {
    /// Each makes that many calls: of the subject, and of an empty function in the same way.
    std::function<void(uint64_t count)> run{}, run_empty{};
    /// Untimed, around every call. With either, each call is timed alone.
    std::function<void()> before{}, after{};
    /// The bytes allocated so far, if they can be counted.
    std::function<uint64_t()> allocated{};
    /// How many executions one call stands for.
    uint64_t operations = 1;
};

/// The mean time of an execution, in this thread, less that of the empty function. Waiting counts; time that the system
/// gave to other processes does not.
Result measure_calls(const Calls& calls, const Options& options = {});

/// Times `run(context, count)`, which does the work `count` times, in this thread.
Result measure_loop(void (*run)(void* context, uint64_t count), void* context, const Options& options = {});

/// Makes the compiler compute `value`, and assume that all memory was read and written.
template <class T>
inline void keep(const T& value) {
#ifdef __GNUC__
    if constexpr (std::is_integral_v<T> || std::is_pointer_v<T>) {
        asm volatile("" : : "r"(value) : "memory");
    } else {
        asm volatile("" : : "m"(value) : "memory");
    }
#else
    static std::atomic<const volatile void*> escaped;
    escaped.store(std::addressof(value), std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

/// Times calls of `callable`, with the loop around them, and keeps its results from being optimised away.
template <class Callable>
Result measure(Callable&& callable, const Options& options = {}) {
    auto loop = [&](uint64_t count) {
        for (; count != 0; --count) {
            if constexpr (std::is_void_v<decltype(callable())>) {
                callable();
                keep(count);
            } else {
                keep(callable());
            }
        }
    };
    auto run = [](void* context, uint64_t count) { (*static_cast<decltype(loop)*>(context))(count); };
    return measure_loop(run, &loop, options);
}

/// Several lines for a terminal: the estimates, a histogram, and any warning.
std::string report(const Result& result);

struct Row {
    std::string name;
    Result result;
    size_t baseline = 0;  ///< The index of the row to compare it with.
};

/// One line for each row, with its cost relative to its baseline.
std::string compare(std::span<const Row> rows);

}  // namespace kiln::bench

#ifdef KILN_SHARED
#include <kiln/detail/bridge/bench.hpp>
#endif
