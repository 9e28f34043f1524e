#include "cli/supervisor.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/signals.h"
#include "store/lock.h"

// After asking for a restart a child gets this long to end, and as long again once it is killed: a
// thread that is stuck in the driver of a lost GPU may never end.
#define GRACE_SECONDS 10

// The memory that the supervisor and its children share.
static struct mailbox {
    atomic_bool restart;  // the child has asked for a successor
    max_align_t shared[]; // the bytes that supervisor_start hands out
} * mailbox;

void supervisor_request_restart(void) {
    atomic_store(&mailbox->restart, true);
}

// Waits for the child, passes signals on to it, and returns its wait status. A child that asked for
// a restart and never ends counts as killed.
static int await_child(pid_t child, const sigset_t *awaited, bool *signalled) {
    int status = 0;
    for (int overdue = 0; waitpid(child, &status, WNOHANG) == 0;) {
        int number = sigtimedwait(awaited, NULL, &(struct timespec){.tv_sec = 1});
        if (number > 0 && number != SIGCHLD) {
            *signalled = true;
            kill(child, number);
        }
        overdue += number < 0 && atomic_load(&mailbox->restart);
        if (overdue >= GRACE_SECONDS)
            kill(child, SIGKILL);
        if (overdue >= 2 * GRACE_SECONDS)
            return SIGKILL;
    }
    return status;
}

// Ends this process as the child with this wait status ended: by the same exit status or signal.
static _Noreturn void end_like(int status) {
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    sigset_t all;
    sigfillset(&all);
    // A core dump of the supervisor might replace the child's, which is the one worth keeping.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    raise(WTERMSIG(status));
    _exit(STATUS_FAILED);
}

// Sets a new child up: it dies with the supervisor, and its locks name the supervisor's process id.
static void become_child(pid_t parent) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_UNBLOCK, &children, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    lock_set_process(parent);
}

enum status supervisor_start(size_t size, void **shared, struct error *error) {
    mailbox = mmap(NULL, sizeof *mailbox + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                   -1, 0);
    if (mailbox == MAP_FAILED)
        return fail_memory(error);
    *shared = mailbox->shared;
    sigset_t awaited;
    signals_fill_stopping_set(&awaited);
    sigaddset(&awaited, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    for (pid_t parent = getpid();;) {
        pid_t child = fork();
        if (child < 0)
            return fail_system(error, STATUS_FAILED, "cannot start a process");
        if (child == 0) {
            become_child(parent);
            return STATUS_OK;
        }
        bool signalled = false;
        int status = await_child(child, &awaited, &signalled);
        if (!atomic_exchange(&mailbox->restart, false))
            end_like(status);
        if (signalled)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_INTERRUPTED);
    }
}
