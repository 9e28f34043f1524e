// One thread waits for the signals, and all others block them. A handler would not do: NVRTC
// installs its own while it compiles, and turns Ctrl-C into a failed compilation.
#include "cli/signals.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>

#include "base/system.h"
#include "base/threads/interrupt.h"
#include "base/threads/shutdown.h"
#include "machine/ranks.h"

// A signal that follows the first within this time is ignored. One request often arrives twice,
// since it is sent to a process and to its group, or is passed on by the supervisor.
#define ECHO_SECONDS 0.5

// The process gets this long to end by itself, with a new checkpoint, before it is shut down.
#define GRACE_SECONDS 4.0
// The end of a rank may take the leader with it, which must have time to store its checkpoint.
#define FOLLOWER_GRACE_SECONDS 60.0
// A step that has postponed the shutdown, such as storing a checkpoint, gets this long to wind up.
#define WIND_UP_SECONDS 1.0

static sigset_t awaited;

static void die_of(int number) {
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &awaited, NULL);
    raise(number);
}

static void *await_signals(void *unused) {
    (void)unused;
    int number = 0;
    sigwait(&awaited, &number);
    interrupt_request();
    double first = system_seconds();
    double deadline = first + (ranks_own() == LEADER ? GRACE_SECONDS : FOLLOWER_GRACE_SECONDS);
    while (system_seconds() < deadline) {
        number = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_nsec = 50000000});
        if (number > 0 && system_seconds() >= first + ECHO_SECONDS)
            die_of(number);
        if (shutdown_is_postponed())
            deadline = fmax(deadline, system_seconds() + WIND_UP_SECONDS);
    }
    struct error error = {0};
    interrupt_check(&error);
    shutdown_now(&error);
}

void signals_fill_stopping_set(sigset_t *set) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        // Under nohup, say, the signal stays ignored.
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(set, numbers[i]);
    }
}

enum status signals_catch(struct error *error) {
    // With these ignored, a file size limit or a closed pipe fails the write, and gets a message.
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signals_fill_stopping_set(&awaited);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, await_signals, NULL);
    if (errno != 0) {
        pthread_sigmask(SIG_UNBLOCK, &awaited, NULL);
        return fail_system(error, STATUS_FAILED, "cannot start a thread");
    }
    pthread_detach(thread);
    return STATUS_OK;
}
