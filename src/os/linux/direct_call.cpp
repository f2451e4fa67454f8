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
#elif defined(__aarch64__)
__asm__(R"(
    .pushsection .text
    .p2align 4
    .globl kiln_call_generated_code
    .hidden kiln_call_generated_code
    .type kiln_call_generated_code, %function
kiln_call_generated_code:
    .cfi_startproc
    hint #34  // bti c
    stp x29, x30, [sp, -160]!
    .cfi_def_cfa_offset 160
    .cfi_offset x29, -160
    .cfi_offset x30, -152
    mov x29, sp
    .cfi_def_cfa_register x29
    stp x19, x20, [x29, 16]
    stp x21, x22, [x29, 32]
    stp x23, x24, [x29, 48]
    stp x25, x26, [x29, 64]
    stp x27, x28, [x29, 80]
    stp d8, d9, [x29, 96]
    stp d10, d11, [x29, 112]
    stp d12, d13, [x29, 128]
    stp d14, d15, [x29, 144]
    mov x28, x4
    mov x9, x5
    ldr x16, [x9]
    blr x16
    fmov x1, d0
    ldp x19, x20, [x29, 16]
    ldp x21, x22, [x29, 32]
    ldp x23, x24, [x29, 48]
    ldp x25, x26, [x29, 64]
    ldp x27, x28, [x29, 80]
    ldp d8, d9, [x29, 96]
    ldp d10, d11, [x29, 112]
    ldp d12, d13, [x29, 128]
    ldp d14, d15, [x29, 144]
    mov sp, x29
    ldp x29, x30, [sp], 160
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size kiln_call_generated_code, . - kiln_call_generated_code
    .popsection
)");
#endif
