#include "stack_switch.h"

#if defined(__x86_64__)

#define SAVED_REGISTERS 6

__asm__(".pushsection .text\n"
        ".globl sim_switch_stack\n"
        "sim_switch_stack:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".popsection");

void *sim_prepare_stack(uintptr_t *top, void (*function)(void)) {
    top[-1] = 0; // where the function would return to
    top[-2] = (uintptr_t)function;
    return top - 2 - SAVED_REGISTERS;
}

void sim_redirect_context(ucontext_t *context, const uintptr_t *top, void (*function)(void)) {
    context->uc_mcontext.gregs[REG_RSP] = (greg_t)(top - 1);
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)function;
}

#elif defined(__aarch64__)

#define SAVED_REGISTERS 20

__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl sim_switch_stack\n"
        "sim_switch_stack:\n"
        "stp x29, x30, [sp, -160]!\n"
        "stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]\n"
        "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]; stp d8, d9, [sp, 96]\n"
        "stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]\n"
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp d8, d9, [sp, 96]\n"
        "ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "ldp x29, x30, [sp], 160\n"
        "ret\n"
        ".popsection");

void *sim_prepare_stack(uintptr_t *top, void (*function)(void)) {
    uintptr_t *saved = top - SAVED_REGISTERS;
    saved[0] = 0;                   // x29, the frame pointer
    saved[1] = (uintptr_t)function; // x30, the return address
    return saved;
}

void sim_redirect_context(ucontext_t *context, const uintptr_t *top, void (*function)(void)) {
    context->uc_mcontext.sp = (uintptr_t)top;
    context->uc_mcontext.pc = (uintptr_t)function;
}

#else
#error "the simulator's fibers are written for x86-64 and aarch64"
#endif
