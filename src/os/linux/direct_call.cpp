#include "os/direct_call.hpp"

#if defined(__x86_64__)
__asm__(R"(
    .pushsection .text
    .p2align 4
    .globl kiln_call_generated_code
    .hidden kiln_call_generated_code
    .type kiln_call_generated_code, @function
kiln_call_generated_code:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $48, %rsp
    mov %rbx, -8(%rbp)
    mov %r12, -16(%rbp)
    mov %r13, -24(%rbp)
    mov %r14, -32(%rbp)
    mov %r15, -40(%rbp)
    mov %r8, %r15
    mov %r9, %rax
    call *(%rax)
    mov -8(%rbp), %rbx
    mov -16(%rbp), %r12
    mov -24(%rbp), %r13
    mov -32(%rbp), %r14
    mov -40(%rbp), %r15
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size kiln_call_generated_code, . - kiln_call_generated_code
    .popsection
)");
#endif
