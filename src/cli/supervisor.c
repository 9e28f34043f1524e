#include "cli/supervisor.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/signals.h"
#include "cli/terminal.h"
#include "store/lock.h"

// A child gets at most this long to exit if a successor or the sender of a signal is waiting.
#define HURRIED_EXIT_SECONDS 10.0
// A killed child is left behind after this long. A thread that is stuck in the driver of a lost GPU
// may never end.
#define DYING_SECONDS 10.0
#define TICK_SECONDS 0.25

// The memory that the supervisor and its children share.
static struct mailbox {
    atomic_bool restart;  // the child has asked for a successor
    atomic_bool exiting;  // the child has announced its exit
    atomic_int status;    // the status that it announced
    max_align_t shared[]; // the bytes that supervisor_start hands out
} * mailbox;

void supervisor_request_restart(void) {
    atomic_store(&mailbox->restart, true);
}

void supervisor_announce_exit(enum status status) {
    if (!mailbox)
        return;
    atomic_store(&mailbox->status, (int)status);
    atomic_store(&mailbox->exiting, true);
}

// Returns how many seconds the child's exit may take, or infinity while it is still at work.
static double exit_limit(double gpu_timeout, bool signalled) {
    if (!atomic_load(&mailbox->exiting))
        return INFINITY;
    double limit = gpu_timeout > 0 ? gpu_timeout : INFINITY;
    return signalled || atomic_load(&mailbox->restart) ? fmin(limit, HURRIED_EXIT_SECONDS) : limit;
}

// Waits for the child, passes signals on to it, and returns its wait status. A child that is killed
// after it has announced its exit counts as having exited. The ticks leave out time spent
// suspended.
static int await_child(pid_t child, const sigset_t *awaited, double gpu_timeout, bool *signalled) {
    const struct timespec tick = {.tv_nsec = (long)(TICK_SECONDS * 1e9)};
    int status = SIGKILL;
    bool killed = false;
    for (double exiting = 0; waitpid(child, &status, WNOHANG) == 0;) {
        int number = sigtimedwait(awaited, NULL, &tick);
        if (number > 0 && number != SIGCHLD) {
            *signalled = true;
            kill(child, number);
        }
        exiting += number < 0 && atomic_load(&mailbox->exiting) ? TICK_SECONDS : 0;
        double limit = exit_limit(gpu_timeout, *signalled);
        if (killed && exiting > limit + DYING_SECONDS)
            break;
        if (exiting > limit && !killed) {
            killed = true;
            kill(child, SIGKILL);
            if (!atomic_load(&mailbox->restart))
                terminal_format_notice("CUDA hung for %g s as the program ended; that changes no "
                                       "result and no status",
                                       limit);
        }
    }
    bool announced = atomic_exchange(&mailbox->exiting, false);
    if (announced && (killed || *signalled) && !WIFEXITED(status))
        return W_EXITCODE(atomic_load(&mailbox->status), 0);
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
static void become_child(pid_t parent, bool catches_signals) {
    sigset_t unblocked;
    sigemptyset(&unblocked);
    if (!catches_signals)
        signals_fill_stopping_set(&unblocked);
    sigaddset(&unblocked, SIGCHLD);
    sigprocmask(SIG_UNBLOCK, &unblocked, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    lock_set_process(parent);
}

enum status supervisor_start(struct supervision supervision, void **shared, struct error *error) {
    void *memory = mmap(NULL, sizeof *mailbox + supervision.shared_bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail_memory(error);
    mailbox = memory;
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
            become_child(parent, supervision.catches_signals);
            return STATUS_OK;
        }
        bool signalled = false;
        int status = await_child(child, &awaited, supervision.gpu_timeout, &signalled);
        if (!atomic_exchange(&mailbox->restart, false))
            end_like(status);
        if (signalled)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_INTERRUPTED);
    }
}
