// A hidden file is a run's working file beside an output. Where the file system allows, it has no
// name at first and so vanishes with a killed process; a checkpoint gives it one. The name is
// .OUTPUT.TOKEN.NUMBER.tmp, with a token that a run keeps when it resumes. Only the holder of the
// output's lock touches these files.
#ifndef GPUBATCH_STORE_HIDDEN_FILE_H
#define GPUBATCH_STORE_HIDDEN_FILE_H

#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/label.h"

#define NO_TOKEN 0

// The numbers in the names of an output's hidden files.
enum {
    HIDDEN_RESULT,     // the file that will replace the output
    HIDDEN_SCRATCH,    // elements that wait to be converted or placed
    HIDDEN_MODEL,      // an empty copy that a resuming run lays out
    HIDDEN_REORDERING, // a selection's reorder buffer; the array's index is added to this
};

struct hidden_file {
    const char *name; // its own path, in an arena
    const char *path; // the output's path, for messages
    int descriptor;   // negative if the file is not open
    bool named;       // the name exists on disk
    bool parked;      // the file is in use, but closed because descriptors are scarce
    bool writes_back; // large writes go to the disk at once, since the file will be synced
};

// Returns ".OUTPUT" for the output at `target`, shortened if need be.
struct label hidden_file_stem(const char *target);
// Returns the path of one of that output's hidden files, or NULL if memory runs out.
const char *hidden_file_name(struct arena *arena, const char *target, uint64_t token,
                             size_t number);

// These two open a file whose `name` and `path` are set. The first replaces a file of that name.
enum status hidden_file_create(struct hidden_file *file, mode_t mode, struct error *error);
enum status hidden_file_reopen(struct hidden_file *file, struct error *error);
// Returns a path by which a library can open the same file, or NULL if memory runs out.
const char *hidden_file_reachable(const struct hidden_file *file, struct arena *arena);
// Parks an open file if descriptors are scarce (base/system/descriptors.h), which gives it its
// name.
enum status hidden_file_park(struct hidden_file *file, struct error *error);
// Opens the file again if it is parked, for a caller that needs its descriptor.
enum status hidden_file_unpark(struct hidden_file *file, struct error *error);

// These two work on a parked file too. Threads may share a file.
enum status hidden_file_read(const struct hidden_file *file, void *data, size_t size,
                             int64_t offset, struct error *error);
enum status hidden_file_write(const struct hidden_file *file, const void *data, size_t size,
                              int64_t offset, struct error *error);

// Returns whether the file is open or parked.
bool hidden_file_is_in_use(const struct hidden_file *file);
// Syncs the content and gives the file its name. The caller must still sync its folder.
enum status hidden_file_keep(struct hidden_file *file, struct error *error);
// Closes the file early. If it has a name it stays on disk, since a checkpoint may rely on it.
void hidden_file_release(struct hidden_file *file);
void hidden_file_close(struct hidden_file *file, bool remove);

// Removes an output's hidden files that have `token`, and returns how many others there are.
int hidden_files_remove(const char *target, uint64_t token);
// Removes those that do not have `token`.
void hidden_files_remove_others(const char *target, uint64_t token);

// Syncs the folder that `path` lies in, so that its new names survive a crash.
enum status hidden_file_sync_folder(const char *path, struct error *error);

#endif
