#include "base/threads/shutdown.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

// The hooks get this long, since a pipe that nobody reads or a dead file server may block them.
#define HOOK_SECONDS 3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t allowed = PTHREAD_COND_INITIALIZER;
static struct shutdown_hook *newest;
static int postponements;
static volatile sig_atomic_t exit_status;

void shutdown_add_hook(struct shutdown_hook *hook) {
    pthread_mutex_lock(&lock);
    hook->older = newest;
    newest = hook;
    pthread_mutex_unlock(&lock);
}

void shutdown_remove_hook(struct shutdown_hook *hook) {
    pthread_mutex_lock(&lock);
    struct shutdown_hook **link = &newest;
    while (*link && *link != hook)
        link = &(*link)->older;
    if (*link)
        *link = hook->older;
    pthread_mutex_unlock(&lock);
}

void shutdown_postpone(void) {
    pthread_mutex_lock(&lock);
    postponements++;
    pthread_mutex_unlock(&lock);
}

void shutdown_allow(void) {
    pthread_mutex_lock(&lock);
    if (--postponements == 0)
        pthread_cond_broadcast(&allowed);
    pthread_mutex_unlock(&lock);
}

bool shutdown_is_postponed(void) {
    pthread_mutex_lock(&lock);
    bool postponed = postponements > 0;
    pthread_mutex_unlock(&lock);
    return postponed;
}

static void exit_without_hooks(int unused) {
    (void)unused;
    _exit(exit_status);
}

void shutdown_now(const struct error *cause) {
    pthread_mutex_lock(&lock);
    while (postponements > 0)
        pthread_cond_wait(&allowed, &lock);
    exit_status = (sig_atomic_t)cause->status;
    signal(SIGALRM, exit_without_hooks);
    alarm(HOOK_SECONDS);
    for (const struct shutdown_hook *hook = newest; hook; hook = hook->older)
        exit_status = (sig_atomic_t)hook->run(hook->context, cause, (enum status)exit_status);
    _exit(exit_status);
}
