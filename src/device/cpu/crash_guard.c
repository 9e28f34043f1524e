#include "device/cpu/crash_guard.h"

#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#define HANDLER_STACK_BYTES (64 * 1024)

static const struct {
    int number;
    const char *cause;
} crashes[] = {
    {SIGSEGV, "SIGSEGV, a bad address or a full stack"},
    {SIGBUS, "SIGBUS, a bad address"},
    {SIGFPE, "SIGFPE, an integer division by zero or one that overflows"},
    {SIGILL, "SIGILL, a trap or an illegal instruction"},
    {SIGTRAP, "SIGTRAP, a trap"},
    {SIGABRT, "SIGABRT, a failed assert or a call of abort or exit"},
};

static struct sigaction earlier_actions[COUNT_OF(crashes)];
static _Thread_local sigjmp_buf *volatile escape;      // set while this thread runs guarded code
static _Thread_local volatile sig_atomic_t last_crash; // an index into `crashes`

static void on_crash(int number, siginfo_t *about, void *context) {
    int crash = 0;
    while (crashes[crash].number != number)
        crash++;
    if (escape) {
        last_crash = crash;
        siglongjmp(*escape, 1);
    }
    // The signal did not come from guarded code, so it goes to the earlier handler.
    if (earlier_actions[crash].sa_flags & SA_SIGINFO) {
        earlier_actions[crash].sa_sigaction(number, about, context);
    } else {
        sigaction(number, &earlier_actions[crash], NULL);
        raise(number);
    }
}

static void catch_crashes(void) {
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i].number, &action, &earlier_actions[i]);
}

void crash_guard_install(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_crashes);
}

// Runs the routine, and returns false if it crashed.
static bool survives(const struct routine *routine, const struct routine_call *call) {
    sigjmp_buf landing;
    if (sigsetjmp(landing, 1)) {
        escape = NULL;
        return false;
    }
    escape = &landing;
    routine->type->run(routine, call);
    escape = NULL;
    return true;
}

static enum status report_crash(const struct node *node, const struct routine_call *call,
                                struct error *error) {
    struct text name = {0};
    node->routine->type->name_unsafe_code(node->routine, &name);
    fail(error, STATUS_FAILED, "step '%s': %s crashed in rows %" PRId64 " to %" PRId64 ": %s",
         node->step, text_string(&name), call->first_row, call->first_row + call->rows - 1,
         crashes[last_crash].cause);
    text_free(&name);
    return error_locate(error, node->place);
}

enum status crash_guard_run(const struct node *node, const struct routine_call *call,
                            struct error *error) {
    // Code that has filled the thread's stack leaves none for the handler, so that gets its own.
    char handler_stack[HANDLER_STACK_BYTES];
    stack_t ours = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, earlier;
    if (sigaltstack(&ours, &earlier) != 0)
        return fail_system(error, STATUS_FAILED, "cannot set a stack for signals");
    bool survived = survives(node->routine, call);
    sigaltstack(&earlier, NULL);
    return survived ? STATUS_OK : report_crash(node, call, error);
}
