// Times an assembly snippet and a C++ callable, in cycles.

#include <cstdio>
#include <cstdlib>
#include <kiln/bench.hpp>

namespace bench = kiln::bench;

int main() {
    std::puts(bench::report(bench::measure_snippet("mov rcx, 6")).c_str());

    const bench::SnippetOptions pointer_chase{.init = "mov rax, r14; mov [rax], rax"};
    const bench::Row rows[] = {
        {"a load that hits the cache", bench::measure_snippet("mov rax, [rax]", pointer_chase)},
        {"strtod", bench::measure([] { return std::strtod("3.14159", nullptr); })},
    };
    std::fputs(bench::compare(rows).c_str(), stdout);
}
