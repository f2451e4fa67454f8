#include <cstdio>
#include <kiln/assembler.hpp>

int main() { std::printf("%d\n", kiln::assemble<int(int, int), kiln::Abi::sysv>("lea eax, [rdi + rsi]; ret")(31, 13)); }
