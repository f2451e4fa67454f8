#include "vm/options.hpp"

#include <charconv>

#include "support/error.hpp"

namespace kiln::vm {

namespace {

constexpr std::pair<std::string_view, bool DebugOptions::*> switches[] = {
    {"eager-tiers", &DebugOptions::eager_tiers},        {"verify", &DebugOptions::verify},
    {"few-registers", &DebugOptions::few_registers},    {"gc-stress", &DebugOptions::gc_stress},
    {"log-methods", &DebugOptions::log_methods},        {"log-exceptions", &DebugOptions::log_exceptions},
    {"foreground", &DebugOptions::foreground_compiler}, {"side-exits", &DebugOptions::side_exits},
};

uint32_t parse_count(std::string_view text) {
    uint32_t count = 0;
    auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc() || end != text.end()) fail("KILN_DEBUG: `{}` is not a count", text);
    return count;
}

void apply(std::string_view word, DebugOptions& options) {
    for (auto [name, member] : switches) {
        if (word != name) continue;
        options.*member = true;
        return;
    }
    size_t equals = word.find('=');
    std::string_view key = equals == std::string_view::npos ? "" : word.substr(0, equals);
    std::string_view value = word.substr(equals + 1);
    if (key == "skip") {
        options.skip_pass = value;
    } else if (key == "dump") {
        options.dump_method = value;
    } else if (key == "first") {
        options.first_compiled = parse_count(value);
    } else if (key == "last") {
        options.last_compiled = parse_count(value);
    } else {
        fail("KILN_DEBUG: `{}` is not a switch; docs/debugging.md lists them", word);
    }
}

}  // namespace

DebugOptions DebugOptions::parse(std::string_view list) {
    DebugOptions options;
    while (!list.empty()) {
        std::string_view word = list.substr(0, list.find(','));
        list.remove_prefix(std::min(word.size() + 1, list.size()));
        if (!word.empty()) apply(word, options);
    }
    return options;
}

}  // namespace kiln::vm
