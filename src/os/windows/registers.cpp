#include "os/registers.hpp"

// Win64 also has a function preserve xmm6 to xmm15, in which a compiler may keep a pointer.
__asm__(R"(
    .text
    .globl kiln_save_registers
    .def kiln_save_registers; .scl 2; .type 32; .endef
kiln_save_registers:
    mov %rbx, (%rcx); mov %rbp, 8(%rcx); mov %rsi, 16(%rcx); mov %rdi, 24(%rcx)
    mov %r12, 32(%rcx); mov %r13, 40(%rcx); mov %r14, 48(%rcx); mov %r15, 56(%rcx)
    .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\n, 64 + 16 * (\n - 6)(%rcx)
    .endr
    lea 8(%rsp), %rax
    ret
)");
