#include "backend/direct_entry.hpp"

#include "backend/x64/conventions.hpp"

namespace kiln::backend::x64 {

static_assert(thread_register == r15 && callable_register == rax && integer_results[0] == rax);

// An exception comes back to the instruction after the call with only rbp intact.
__asm__(R"(
    .pushsection .text
    .p2align 4
    .globl kiln_enter_directly
    .hidden kiln_enter_directly
    .type kiln_enter_directly, @function
kiln_enter_directly:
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
    .size kiln_enter_directly, . - kiln_enter_directly
    .popsection
)");

}  // namespace kiln::backend::x64
