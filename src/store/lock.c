#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/system/file_identity.h"
#include "base/system/host.h"
#include "base/threads/interrupt.h"
#include "store/hidden_file.h"

// A killed command holds its locks until CUDA has let go of its memory.
#define DYING_SECONDS 20
#define RETRY_MICROSECONDS 5000
#define NOTE_BYTES 1024

static pid_t known_process;

void lock_set_process(pid_t process) {
    known_process = process;
}

// Writes who holds the lock. A lock works without its note, so a failure here is ignored.
static void write_note(int descriptor, const char *holder) {
    char note[NOTE_BYTES];
    struct error ignored = {0};
    snprintf(note, sizeof note, "process %d on %s: %.780s\n",
             (int)(known_process ? known_process : getpid()), host_name().text, holder);
    if (ftruncate(descriptor, 0) == 0)
        file_write_at(descriptor, "", note, strlen(note), 0, &ignored);
}

// Reads the holder's note, and returns whether that holder will let go in a moment. One that has
// not written its note yet is waited for too.
static bool is_worth_waiting(int descriptor, char note[NOTE_BYTES]) {
    ssize_t length = pread(descriptor, note, NOTE_BYTES - 1, 0);
    note[length > 0 ? length : 0] = '\0';
    note[strcspn(note, "\n")] = '\0';
    if (strncmp(note, "process ", strlen("process ")) != 0 || strstr(note, ": " CLEANER))
        return true;
    char *rest = NULL;
    long process = strtol(note + strlen("process "), &rest, 10);
    struct label here = label_format(" on %s:", host_name().text);
    return strncmp(rest, here.text, strlen(here.text)) == 0 && process > 0 &&
           host_process_is_ending((pid_t)process);
}

// Returns the descriptor, or -1 with errno set. Another user's file can be locked, though not
// rewritten.
static int open_lock_file(const char *path, bool *existed) {
    const int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | flags, 0666);
    *existed = descriptor < 0 && errno == EEXIST;
    if (*existed)
        descriptor = open(path, O_RDWR | flags);
    return *existed && descriptor < 0 && errno == EACCES ? open(path, O_RDONLY | flags)
                                                         : descriptor;
}

// Returns whether the open file still has this name: the last holder may have removed it.
static bool is_still_at(int descriptor, const char *path) {
    struct file_identity opened, named;
    return file_identify_open(descriptor, &opened) && file_identify_name(path, &named) &&
           file_is_same(opened, named);
}

static enum status take(struct lock *lock, const char *path, const char *what, const char *holder,
                        bool makes_folder, struct error *error) {
    for (double end = system_seconds() + DYING_SECONDS;;) {
        bool late = system_seconds() > end, existed = false;
        int descriptor = open_lock_file(path, &existed);
        if (descriptor < 0 && (errno != ENOENT || late || !(existed || makes_folder)))
            return fail_system(error, STATUS_FAILED, "cannot create %s", what);
        if (descriptor < 0) {
            TRY(makes_folder ? file_make_folders(path_parent(path).text, error) : STATUS_OK);
            continue;
        }
        bool busy = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!busy && is_still_at(descriptor, path)) {
            *lock = (struct lock){path, descriptor, existed};
            write_note(descriptor, holder);
            return STATUS_OK;
        }
        char note[NOTE_BYTES] = "";
        bool waits = !busy || is_worth_waiting(descriptor, note);
        close(descriptor);
        if (late || !waits)
            return fail(error, STATUS_FAILED, "%s is in use by %s", what,
                        note[0] ? note : "another run");
        TRY(busy ? interrupt_check(error) : STATUS_OK);
        usleep(RETRY_MICROSECONDS);
    }
}

enum status lock_take(struct lock *lock, const char *path, const char *what, const char *holder,
                      struct error *error) {
    return take(lock, path, what, holder, true, error);
}

enum status lock_output(struct lock *lock, const char *target, const char *path, const char *holder,
                        struct arena *arena, struct error *error) {
    const char *name = arena_format(arena, "%.*s%s.lock", (int)(path_name(target) - target), target,
                                    hidden_file_stem(target).text);
    return name ? take(lock, name, path, holder, false, error) : fail_memory(error);
}

void lock_release(struct lock *lock, bool leave_file) {
    if (!lock->path)
        return;
    if (!leave_file)
        unlink(lock->path);
    close(lock->descriptor);
    lock->path = NULL;
}

void lock_abandon(const struct lock *lock) {
    if (lock->path)
        flock(lock->descriptor, LOCK_UN);
}
