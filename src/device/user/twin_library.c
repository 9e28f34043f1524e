#include "device/user/twin_library.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "device/user/twin_compiler.h"
#include "job/language/user_kernels.h"
#include "kernels/user/source.h"

#define HANDLER_STACK_BYTES (64 * 1024)

struct twin {
    // The loader knows a library by its path, which holds this number: it must not be reused.
    int descriptor;
    void *library;
    void (*entry)(const union user_word *words);
};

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
static _Thread_local sigjmp_buf *volatile escape; // while this thread is in a twin
static _Thread_local volatile sig_atomic_t last_crash;

static void on_crash(int number, siginfo_t *about, void *context) {
    int crash = 0;
    while (crashes[crash].number != number)
        crash++;
    if (escape) {
        last_crash = crash;
        siglongjmp(*escape, 1);
    }
    // No twin's doing, so it takes the course that it would have taken.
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

// From memory, since the cache may be absent and servers mount /tmp without the right to execute.
static enum status open_library(struct twin *twin, const char *name, const struct text *image,
                                struct error *error) {
    twin->descriptor = memfd_create("twin", MFD_CLOEXEC);
    if (twin->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot load the twin of the kernel '%s'", name);
    struct label path = label_format("/proc/self/fd/%d", twin->descriptor);
    TRY(file_write_at(twin->descriptor, path.text, image->data, image->length, 0, error));
    twin->library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    void *entry = twin->library ? dlsym(twin->library, USER_TWIN_ENTRY) : NULL;
    if (!entry)
        return fail(error, STATUS_FAILED, "cannot load the twin of the kernel '%s': %s", name,
                    dlerror());
    memcpy(&twin->entry, &entry, sizeof entry);
    return STATUS_OK;
}

enum status twins_load(struct job *job, struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    for (size_t i = 0; job->kernels && i < job->kernels->function_count; i++) {
        struct user_function *function = job->kernels->functions[i];
        pthread_once(&once, catch_crashes);
        function->twin = arena_allocate(&job->arena, 1, sizeof *function->twin);
        if (!function->twin)
            return fail_memory(error);
        function->twin->descriptor = -1;
        const struct image *image = NULL;
        if (twin_compile(function, &image, error) == STATUS_OK)
            open_library(function->twin, function->kernel->name, &image->code, error);
        image_put(image);
        TRY(error->status);
    }
    return STATUS_OK;
}

void twins_unload(struct job *job) {
    for (size_t i = 0; job->kernels && i < job->kernels->function_count; i++) {
        struct twin *twin = job->kernels->functions[i]->twin;
        if (twin && twin->library)
            dlclose(twin->library);
        if (twin && twin->descriptor >= 0)
            close(twin->descriptor);
        job->kernels->functions[i]->twin = NULL;
    }
}

// Returns false after a crash.
static bool survives(const struct twin *twin, const union user_word words[]) {
    sigjmp_buf landing;
    if (sigsetjmp(landing, 1)) {
        escape = NULL;
        return false;
    }
    escape = &landing;
    twin->entry(words);
    escape = NULL;
    return true;
}

enum status twin_run(const struct node *node, const struct routine_call *call,
                     struct error *error) {
    const struct user_function *function = user_call_of(node->routine)->function;
    union user_word words[MAX_USER_PARAMETERS];
    user_bind(node->routine, call, words);
    memset(call->output, 0, user_output_bytes(node->routine, call->rows));
    // A twin that has filled the thread's stack leaves none for the handler.
    char handler_stack[HANDLER_STACK_BYTES];
    stack_t ours = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, earlier;
    if (sigaltstack(&ours, &earlier) != 0)
        return fail_system(error, STATUS_FAILED, "cannot set a stack for signals");
    bool survived = survives(function->twin, words);
    sigaltstack(&earlier, NULL);
    if (survived) {
        user_settle(call->output, user_output_parts(node->routine, call->rows));
        return STATUS_OK;
    }
    fail(error, STATUS_FAILED,
         "step '%s': the twin of the kernel '%s' (%s) crashed in rows %" PRId64 " to %" PRId64
         ": %s",
         node->step, function->kernel->name, function->kernel->sources[USER_CPU].files[0].path,
         call->first_row, call->first_row + call->rows - 1, crashes[last_crash].cause);
    return error_locate(error, node->place);
}
