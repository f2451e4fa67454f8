#include "os/direct_call.hpp"

// Win64 has the result's address in rcx, the first three integers in rdx, r8 and r9, and the rest on the stack.
// Generated code keeps neither rsi, rdi nor any vector register.
__asm__(R"(
    .text
    .p2align 4
    .globl kiln_call_generated_code
    .def kiln_call_generated_code; .scl 2; .type 32; .endef
    .seh_proc kiln_call_generated_code
kiln_call_generated_code:
    .irp saved, rbp, rbx, rsi, rdi, r12, r13, r14, r15
    push %\saved
    .seh_pushreg %\saved
    .endr
    sub $168, %rsp
    .seh_stackalloc 168
    lea 224(%rsp), %rbp
    .seh_setframe %rbp, 224
    .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovaps %xmm\n, 16 * (\n - 6)(%rsp)
    .seh_savexmm %xmm\n, 16 * (\n - 6)
    .endr
    .seh_endprologue
    .seh_handler kiln_refuse_unwinding, @unwind
    mov %rcx, -64(%rbp)
    mov %rdx, %rdi
    mov %r8, %rsi
    mov %r9, %rdx
    mov 48(%rbp), %rcx
    mov 56(%rbp), %r15
    mov 64(%rbp), %rax
    vmovsd 72(%rbp), %xmm0
    vmovsd 80(%rbp), %xmm1
    vmovsd 88(%rbp), %xmm2
    vmovsd 96(%rbp), %xmm3
    call *(%rax)
    mov -64(%rbp), %rcx
    mov %rax, (%rcx)
    vmovsd %xmm0, 8(%rcx)
    mov %rcx, %rax
    .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovaps 16 * (\n - 6) - 224(%rbp), %xmm\n
    .endr
    lea -56(%rbp), %rsp
    .irp saved, r15, r14, r13, r12, rdi, rsi, rbx, rbp
    pop %\saved
    .endr
    ret
    .seh_endproc
)");
