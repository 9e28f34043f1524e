#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/system/descriptors.h"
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
    const char *holder = strstr(note, ": ");
    if (strncmp(note, "process ", strlen("process ")) != 0 ||
        (holder && strcmp(holder, ": " CLEANER) == 0))
        return true;
    char *rest = NULL;
    long process = strtol(note + strlen("process "), &rest, 10);
    struct label here = label_format(" on %s:", host_name().text);
    return strncmp(rest, here.text, strlen(here.text)) == 0 && process > 0 &&
           host_process_is_ending((pid_t)process);
}

// Lets all who may write in the folder read a new lock, whatever the umask, so that they can test
// it.
static void share_with_folder(int descriptor, const char *path) {
    const mode_t readers = S_IRGRP | S_IROTH;
    struct stat file, folder;
    if (fstat(descriptor, &file) == 0 && (file.st_mode & readers) != readers &&
        stat(path_parent(path).text, &folder) == 0 && (folder.st_mode & (S_IWGRP | S_IWOTH)))
        fchmod(descriptor, (file.st_mode & ACCESSPERMS) | readers);
}

// Returns the descriptor, or -1 with errno set. Another user's file is opened for reading only.
static int open_lock_file(const char *path, bool *existed) {
    const int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | flags, 0666);
    *existed = descriptor < 0 && errno == EEXIST;
    if (descriptor >= 0)
        share_with_folder(descriptor, path);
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

// What the caller of `take` asks for.
struct claim {
    const char *path, *what, *holder;
    bool makes_folder;
};

enum attempt {
    ATTEMPT_HELD,
    ATTEMPT_BUSY,
    ATTEMPT_GONE, // the file no longer has the lock's name, so the next attempt opens another
};

static enum status take(struct lock *lock, struct claim claim, struct error *error);

// Removes the file of a lock that nobody holds. The caller has only a shared lock on it, which
// others may have too, so a second lock keeps one of them from removing another's new file.
static enum status remove_dead_lock(int descriptor, struct claim claim, struct error *error) {
    char path[PATH_MAX + 2];
    snprintf(path, sizeof path, "%s~", claim.path);
    struct lock turn = {0};
    TRY(take(&turn, (struct claim){.path = path, .what = claim.what, .holder = CLEANER}, error));
    enum status status = STATUS_OK;
    if (is_still_at(descriptor, claim.path) && unlink(claim.path) != 0)
        status = fail_system(error, STATUS_FAILED,
                             "cannot remove %s, which another user's run left", claim.path);
    lock_release(&turn, false);
    return status;
}

// Lustre without its flock option gives the first, and NFS without its lock daemon the last.
static bool means_no_locks(int cause) {
    return cause == ENOSYS || cause == EOPNOTSUPP || cause == ENOLCK;
}

static int try_flock(int descriptor, int kind) {
    return TEMP_FAILURE_RETRY(flock(descriptor, kind | LOCK_NB)) == 0 ? 0 : errno;
}

static enum status attempt_lock(int descriptor, struct claim claim, enum attempt *attempt,
                                struct error *error) {
    int cause = try_flock(descriptor, LOCK_EX);
    *attempt = ATTEMPT_GONE;
    // NFS gives an exclusive lock only to a writer. A reader can still see whether there is a
    // holder.
    if (cause == EBADF && (cause = try_flock(descriptor, LOCK_SH)) == 0)
        return remove_dead_lock(descriptor, claim, error);
    if (cause == EWOULDBLOCK) {
        *attempt = ATTEMPT_BUSY;
        return STATUS_OK;
    }
    // Having lost its name, a file on NFS may be stale.
    if (!is_still_at(descriptor, claim.path))
        return STATUS_OK;
    if ((errno = cause) && !means_no_locks(cause))
        return fail_system(error, STATUS_FAILED, "cannot lock %s", claim.what);
    // A copy or a deduplication with hard links may have made one file of two locks.
    struct stat file;
    if (fstat(descriptor, &file) != 0 || file.st_nlink <= 1 || unlink(claim.path) != 0)
        *attempt = ATTEMPT_HELD;
    return STATUS_OK;
}

// Gives the descriptor up if those are scarce. A flock belongs to the open file, which a mapping
// keeps open just as a descriptor does.
static void park(struct lock *lock) {
    if (!descriptors_are_scarce(lock->descriptor))
        return;
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, lock->descriptor, 0);
    if (mapping == MAP_FAILED)
        return;
    close(lock->descriptor);
    lock->descriptor = -1;
    lock->mapping = mapping;
}

static enum status take(struct lock *lock, struct claim claim, struct error *error) {
    bool was_left = false;
    for (double end = system_seconds() + DYING_SECONDS;;) {
        bool late = system_seconds() > end, existed = false;
        int descriptor = open_lock_file(claim.path, &existed);
        if (descriptor < 0 && (errno != ENOENT || late || !(existed || claim.makes_folder)))
            return fail_system(error, STATUS_FAILED, "cannot create %s", claim.what);
        if (descriptor < 0) {
            TRY(claim.makes_folder ? file_make_folders(path_parent(claim.path).text, error)
                                   : STATUS_OK);
            continue;
        }
        enum attempt attempt = ATTEMPT_GONE;
        enum status status = attempt_lock(descriptor, claim, &attempt, error);
        was_left |= existed && attempt != ATTEMPT_BUSY;
        if (attempt == ATTEMPT_HELD) {
            *lock =
                (struct lock){.path = claim.path, .descriptor = descriptor, .was_left = was_left};
            file_identify_open(descriptor, &lock->file);
            write_note(descriptor, claim.holder);
            park(lock);
            return STATUS_OK;
        }
        char note[NOTE_BYTES] = "";
        bool waits = attempt != ATTEMPT_BUSY || is_worth_waiting(descriptor, note);
        close(descriptor);
        TRY(status);
        if (late || !waits)
            return fail(error, STATUS_FAILED, "%s is in use by %s", claim.what,
                        note[0] ? note : "another run");
        if (attempt == ATTEMPT_BUSY) {
            TRY(interrupt_check(error));
            usleep(RETRY_MICROSECONDS);
        }
    }
}

enum status lock_take(struct lock *lock, const char *path, const char *what, const char *holder,
                      struct error *error) {
    return take(lock,
                (struct claim){.path = path, .what = what, .holder = holder, .makes_folder = true},
                error);
}

// Returns the path of an output's lock, or NULL if memory runs out.
static const char *output_lock_path(struct arena *arena, const char *target) {
    return arena_format(arena, "%.*s%s.lock", (int)(path_name(target) - target), target,
                        hidden_file_stem(target).text);
}

enum status lock_output(struct lock *lock, const char *target, const char *path, const char *holder,
                        struct arena *arena, struct error *error) {
    struct claim claim = {.path = output_lock_path(arena, target), .what = path, .holder = holder};
    return claim.path ? take(lock, claim, error) : fail_memory(error);
}

size_t lock_find_output(const struct lock locks[], size_t count, const char *target) {
    struct arena arena = {0};
    struct file_identity file;
    const char *path = count > 0 ? output_lock_path(&arena, target) : NULL;
    size_t found = path && file_identify_name(path, &file) ? 0 : count;
    while (found < count && !(locks[found].path && file_is_same(locks[found].file, file)))
        found++;
    arena_free(&arena);
    return found;
}

void lock_release(struct lock *lock, bool leave_file) {
    if (!lock->path)
        return;
    if (!leave_file)
        unlink(lock->path);
    if (lock->mapping)
        munmap(lock->mapping, 1);
    else
        close(lock->descriptor);
    lock->path = NULL;
}

void lock_abandon(const struct lock *lock) {
    if (lock->path && lock->mapping)
        munmap(lock->mapping, 1);
    else if (lock->path)
        flock(lock->descriptor, LOCK_UN);
}
