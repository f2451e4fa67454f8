#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <kiln/bench.hpp>

namespace kiln::bench {
namespace {

/// In cycles. A ratio to less would be all noise.
constexpr double least_base = 0.05;

int decimals_for(double value) { return value < 100 ? 2 : value < 1000 ? 1 : 0; }

std::string number(double value) { return fmt::format("{:.{}f}", value, decimals_for(value)); }

/// A count of bytes, which is fractional where only some executions allocate.
std::string amount(double bytes) { return fmt::format("{:.{}f}", bytes, bytes >= 0.005 && bytes < 10 ? 2 : 0); }

std::string interval(Estimate estimate) { return fmt::format("[{}, {}]", number(estimate.low), number(estimate.high)); }

/// The smallest of 1, 2 or 5 times a power of ten that is at least `least`.
double round_step(double least) {
    double power = std::pow(10.0, std::floor(std::log10(least)));
    for (double factor : {1, 2, 5}) {
        if (factor * power >= least) return factor * power;
    }
    return 10 * power;
}

std::string histogram_row(const std::string& label, size_t count, size_t tallest) {
    constexpr size_t width = 40;
    std::string bar;
    for (size_t i = 0; i < (count * width + tallest - 1) / tallest; ++i) bar += "█";
    return count == 0 ? fmt::format("{:>12} │\n", label) : fmt::format("{:>12} │{} {}\n", label, bar, count);
}

/// Bins the middle 98% of the sorted samples, so that one interruption does not flatten the picture.
std::string histogram(const std::vector<double>& samples) {
    constexpr double most_bins = 10;
    if (samples.empty()) return {};
    size_t tail = samples.size() / 100;
    double low = samples[tail];
    double high = samples[samples.size() - 1 - tail];
    double step = round_step(std::max({(high - low) / most_bins, high / 1000, 0.001}));
    double first = std::round(low / step);

    std::vector<size_t> bins(static_cast<size_t>(std::round(high / step) - first) + 1);
    size_t below = 0;
    size_t above = 0;
    for (double sample : samples) {
        double bin = std::round(sample / step) - first;
        ++(bin < 0 ? below : bin >= static_cast<double>(bins.size()) ? above : bins[static_cast<size_t>(bin)]);
    }

    size_t tallest = std::max({*std::max_element(bins.begin(), bins.end()), below, above});
    int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
    std::string text = below != 0 ? histogram_row("less", below, tallest) : "";
    for (size_t i = 0; i < bins.size(); ++i) {
        text +=
            histogram_row(fmt::format("{:.{}f}", (first + static_cast<double>(i)) * step, decimals), bins[i], tallest);
    }
    return above != 0 ? text + histogram_row("more", above, tallest) : text;
}

/// Keeps a name to one line of a table.
std::string one_line(std::string_view name) {
    std::string line;
    for (char c : name) {
        if (c == '\n') line += "; ";
        if (c != '\n' && c != '\r') line += c == '\t' ? ' ' : c;
    }
    return line;
}

}  // namespace

std::string report(const Result& result) {
    std::string text = fmt::format("{} cycles {}, {} ns {}", number(result.cycles.value), interval(result.cycles),
                                   number(result.ns.value), interval(result.ns));
    if (result.allocated_bytes) text += fmt::format(", {} bytes allocated", amount(*result.allocated_bytes));
    text += "\n\n" + histogram(result.samples);
    text += fmt::format("\n{} and 95% interval of {} samples ({} more were disturbed); {}.\n",
                        result.is_mean ? "Mean" : "Median", result.samples.size(), result.discarded,
                        result.clock == Clock::counter ? "cycle counter" : "calibrated time-stamp counter");
    return result.noisy() ? text + "Too noisy to trust: " + result.noise + ".\n" : text;
}

std::string compare(std::span<const Row> rows) {
    using Line = std::array<std::string, 6>;
    const bool has_bytes =
        std::ranges::any_of(rows, [](const Row& row) { return row.result.allocated_bytes.has_value(); });
    std::vector<Line> lines{{"cycles", "95% interval", "ns", "relative", "bytes", "name"}};
    std::string warnings;
    for (const auto& [name, result, baseline] : rows) {
        if (baseline >= rows.size()) throw Error("the baseline of `" + name + "` is not one of the rows");
        const double base = rows[baseline].result.cycles.value;
        lines.push_back({number(result.cycles.value), interval(result.cycles), number(result.ns.value),
                         base >= least_base ? number(result.cycles.value / base) + 'x' : "-",
                         result.allocated_bytes ? amount(*result.allocated_bytes) : "-", one_line(name)});
        if (result.noisy()) warnings += fmt::format("`{}` was too noisy to trust: {}.\n", one_line(name), result.noise);
    }
    size_t widths[] = {9, 18, 9, 8, 6};
    for (const Line& line : lines) {
        for (size_t i = 0; i < std::size(widths); ++i) widths[i] = std::max(widths[i], line[i].size());
    }
    std::string text;
    for (const Line& line : lines) {
        text += fmt::format("{:>{}}  {:<{}}  {:>{}}  {:>{}}  ", line[0], widths[0], line[1], widths[1], line[2],
                            widths[2], line[3], widths[3]);
        if (has_bytes) text += fmt::format("{:>{}}  ", line[4], widths[4]);
        text += line[5] + '\n';
    }
    return text + warnings;
}

}  // namespace kiln::bench
