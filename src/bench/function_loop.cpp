#include "bench/function_loop.hpp"

#include "support/error.hpp"

namespace kiln::bench {
namespace {

using namespace x86;

constexpr size_t max_arguments = 16;
constexpr Register sysv_integers[] = {rdi, rsi, rdx, rcx, r8, r9};
constexpr Register win64_integers[] = {rcx, rdx, r8, r9};

auto build_loop(const void* function, Abi abi, std::span<const int64_t> arguments) {
    const std::span<const Register> registers =
        abi == Abi::win64 ? std::span<const Register>(win64_integers) : sysv_integers;
    constexpr int64_t frame = 8 * max_arguments + 8;
    Assembler a;
    a.sub(rsp, frame);
    a.mov(rbx, rdi);
    a.mov(r12, function);
    a.align(64);
    const Label loop = a.here();
    // Stack arguments are stored each time too, since they are the callee's to overwrite.
    for (size_t i = 0; i < arguments.size(); ++i) {
        a.mov(i < registers.size() ? registers[i] : rax, arguments[i]);
        const size_t slot = abi == Abi::win64 ? i : i - registers.size();
        if (i >= registers.size()) a.mov(qword[rsp + 8 * static_cast<int64_t>(slot)], rax);
    }
    a.call(r12);
    a.dec(rbx);
    a.jnz(loop);
    a.add(rsp, frame);
    a.ret();
    return a.to_function<void(uint64_t), Abi::sysv>({.name = "calls"});
}

}  // namespace

FunctionLoop::FunctionLoop(const void* function, Abi abi, std::span<const int64_t> arguments)
    : empty_(assemble<void()>("ret")) {
    if (function == nullptr) fail("there is no function to time");
    if (abi != Abi::sysv && abi != Abi::win64) fail("only x86-64 functions can be timed");
    if (arguments.size() > max_arguments) fail("a function to time takes at most {} integers", max_arguments);
    versions_[0] = build_loop(empty_.bytes().data(), abi, arguments);
    versions_[1] = build_loop(function, abi, arguments);
}

Subject::Shape FunctionLoop::shape() const {
    return {.executions = 1, .max_iterations = 4096, .target_ticks = 16'000, .repeats = 3};
}

uint64_t FunctionLoop::run(bool is_long, uint64_t iterations) {
    const uint64_t start = read_ticks();
    versions_[is_long](iterations);
    return read_ticks() - start;
}

}  // namespace kiln::bench
