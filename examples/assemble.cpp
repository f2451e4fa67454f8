// Machine code as typed functions: built with methods, and from text.

#include <cinttypes>
#include <cstdio>
#include <kiln/assembler.hpp>
#include <kiln/disassembler.hpp>

using namespace kiln::x86;

namespace {

void add_two_integers() {
    Assembler a;
    a.mov(rax, rcx);
    a.add(rax, rdx);
    a.ret();
    auto add = a.to_function<uint64_t(uint64_t, uint64_t), kiln::Abi::win64>();
    std::printf("31 + 13 = %" PRIu64 "\n", add(31, 13));
    std::fputs(disassemble({add.bytes()}).c_str(), stdout);
}

/// rbx belongs to the caller. kiln sees that the code writes it, and saves it.
void sum_of_products() {
    Assembler a;
    a.mov(rax, rcx);
    a.imul(rax, rdx);
    a.mov(rbx, r8);
    a.imul(rbx, r9);
    a.add(rax, rbx);
    a.ret();
    auto sum = a.to_function<int64_t(int64_t, int64_t, int64_t, int64_t), kiln::Abi::win64>();
    std::printf("5*2 + 10*20 = %" PRId64 "\n", sum(5, 2, 10, 20));
}

void read_the_time_stamp_counter() {
    auto cycles = kiln::assemble<uint64_t()>("rdtsc; shl rdx, 32; add rax, rdx; ret");
    uint64_t before = cycles();
    std::fflush(stdout);
    std::puts(cycles() > before ? "the counter goes up" : "the counter stands still");
}

}  // namespace

int main() {
    add_two_integers();
    sum_of_products();
    read_the_time_stamp_counter();
}
