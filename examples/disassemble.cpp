// Lists a function of this running program, and what it calls.

#include <cstdio>
#include <kiln/disassembler.hpp>

using namespace kiln::x86;

namespace {

void greet(const char* name) {
    if (name) std::printf("Hello, %s\n", name);
    std::fflush(stdout);
}

}  // namespace

int main() {
    ProcessSymbols symbols;
    Code code = live_code(reinterpret_cast<const void*>(&greet));
    std::fputs(disassemble(code, {.symbols = &symbols, .inline_names = true}).c_str(), stdout);
    for (const Target& target : find_targets(code, &symbols)) std::printf("leaves for %s\n", target.symbol.c_str());
}
