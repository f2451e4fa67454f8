#include "os/registers.hpp"

// 32-bit processors have only the toolkit, which scans no stacks.
#if defined(__x86_64__) || defined(__aarch64__)
// clang-format off
__asm__(
    ".pushsection .text\n"
    ".globl kiln_save_registers\n"
    ".hidden kiln_save_registers\n"
    ".type kiln_save_registers, %function\n"
    "kiln_save_registers:\n"
#if defined(__x86_64__)
    "    mov %rbx, (%rdi); mov %rbp, 8(%rdi); mov %r12, 16(%rdi)\n"
    "    mov %r13, 24(%rdi); mov %r14, 32(%rdi); mov %r15, 40(%rdi)\n"
    "    lea 8(%rsp), %rax\n"
#else
    "    stp x19, x20, [x0]; stp x21, x22, [x0, 16]; stp x23, x24, [x0, 32]\n"
    "    stp x25, x26, [x0, 48]; stp x27, x28, [x0, 64]; str x29, [x0, 80]\n"
    "    stp d8, d9, [x0, 88]; stp d10, d11, [x0, 104]; stp d12, d13, [x0, 120]; stp d14, d15, [x0, 136]\n"
    "    mov x0, sp\n"
#endif
    "    ret\n"
    ".size kiln_save_registers, . - kiln_save_registers\n"
    ".popsection");
// clang-format on
#endif
