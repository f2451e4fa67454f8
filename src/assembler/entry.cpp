#include "assembler/entry.hpp"

#include <algorithm>

#include "os/loaded_code.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using Symbols = std::vector<const Symbol*>;

template <class Predicate>
Symbols select(const Program& program, Predicate predicate) {
    Symbols found;
    for (const Symbol& symbol : program.symbols()) {
        if (predicate(symbol)) found.push_back(&symbol);
    }
    return found;
}

Symbols named(const Program& program, std::string_view name) {
    Symbols exact = select(program, [&](const Symbol& symbol) { return symbol.name == name; });
    if (!exact.empty()) return exact;
    return select(program, [&](const Symbol& symbol) {
        std::string plain = demangle(symbol.name);
        return plain == name || (plain.starts_with(name) && plain[name.size()] == '(' && !plain.ends_with(']'));
    });
}

std::string list(const Symbols& symbols) {
    constexpr size_t most = 8;
    std::string text;
    for (size_t i = 0; i < std::min(symbols.size(), most); ++i) {
        text += fmt::format("{}`{}`", i == 0 ? "" : ", ", demangle(symbols[i]->name));
    }
    return symbols.size() > most ? text + ", ..." : text;
}

}  // namespace

size_t find_entry(const Program& program, const Layout& layout, std::string_view name) {
    Symbols found =
        name.empty() ? select(program, [](const Symbol& s) { return s.may_be_entry; }) : named(program, name);
    if (found.empty() && name.empty()) return 0;
    if (found.empty()) fail("the text has no function `{}`", name);
    int64_t offset = layout.offset_of(found[0]->label);
    if (std::any_of(found.begin(), found.end(),
                    [&](const Symbol* s) { return layout.offset_of(s->label) != offset; })) {
        fail("the text has several functions ({}): name one with `--entry`, or `FunctionOptions::entry`", list(found));
    }
    return static_cast<size_t>(offset);
}

}  // namespace kiln::assembler
