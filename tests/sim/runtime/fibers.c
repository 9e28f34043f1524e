#include "fibers.h"

#include <signal.h>
#include <sys/mman.h>

#include "memory.h"
#include "stack_switch.h"

#define STACK_BYTES ((size_t)512 * 1024) // a GPU thread's limit
#define GUARD_BYTES ((size_t)512 * 1024)

struct fiber {
    struct fiber *next_free;
    char *stack;
    void *stack_pointer;
    void (*function)(void); // NULL when the fiber is free
};

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction previous_actions[NSIG];
static sigset_t previous_mask;
static stack_t previous_signal_stack;
static char signal_stack[256 * 1024];

static struct fiber pool[SIM_MAX_BLOCK_SIZE], *free_fibers;
static size_t pool_used;
static void *resumer_stack_pointer;
static struct crash last_crash;
static _Thread_local struct fiber *running;

// Defined when the address sanitizer is linked.
void __asan_unpoison_memory_region(const volatile void *start, size_t size) __attribute__((weak));

void fiber_yield(void) {
    sim_switch_stack(&running->stack_pointer, resumer_stack_pointer);
}

static void fiber_main(void) {
    running->function();
    running->function = NULL;
    fiber_yield();
}

// The tops are staggered, or they would all compete for the same cache sets.
static uintptr_t *stack_top(const struct fiber *fiber) {
    return (uintptr_t *)(fiber->stack + STACK_BYTES - (size_t)(fiber - pool) % 64 * 320);
}

struct fiber *fiber_create(void (*function)(void)) {
    struct fiber *fiber = free_fibers;
    if (fiber) {
        free_fibers = fiber->next_free;
    } else {
        fiber = &pool[pool_used++];
        fiber->stack = sim_reserve(GUARD_BYTES + STACK_BYTES) + GUARD_BYTES;
        if (mprotect(fiber->stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
            sim_violation("the host has no room for a fiber's stack");
    }
    fiber->stack_pointer = sim_prepare_stack(stack_top(fiber), fiber_main);
    fiber->function = function;
    return fiber;
}

static void release(struct fiber *fiber) {
    fiber->function = NULL;
    fiber->next_free = free_fibers;
    free_fibers = fiber;
}

bool fiber_resume(struct fiber *fiber, struct crash *crash) {
    running = fiber;
    sim_switch_stack(&resumer_stack_pointer, fiber->stack_pointer);
    running = NULL;
    *crash = last_crash;
    if (fiber->function)
        return true;
    release(fiber);
    return false;
}

void fibers_begin(void) {
    last_crash = (struct crash){0};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaddset(&signals, crash_signals[i]);
    pthread_sigmask(SIG_UNBLOCK, &signals, &previous_mask);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack},
                &previous_signal_stack);
}

void fibers_end(void) {
    sigaltstack(&previous_signal_stack, NULL);
    pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);
    for (struct fiber *fiber = pool; fiber < pool + pool_used; fiber++) {
        if (!fiber->function)
            continue;
        if (__asan_unpoison_memory_region) // its frames never ended, so their red zones remain
            __asan_unpoison_memory_region(fiber->stack, STACK_BYTES);
        release(fiber);
    }
}

static void on_crash(int signal, siginfo_t *info, void *context) {
    if (running) {
        // Returning into fiber_yield, unlike a jump, lets the kernel and the sanitizers finish
        // with the signal.
        sim_redirect_context(context, stack_top(running), fiber_yield);
        last_crash = (struct crash){signal, info->si_addr};
        return;
    }
    const struct allocation *allocation = sim_find_allocation(info->si_addr);
    if (allocation)
        sim_violation("the host touched memory of device %d", allocation->device->ordinal);
    // The instruction runs again and meets the handler that was there before.
    sigaction(signal, &previous_actions[signal], NULL);
    if (info->si_code <= 0)
        raise(signal);
}

void sim_catch_crashes(void) {
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &action, &previous_actions[crash_signals[i]]);
}
