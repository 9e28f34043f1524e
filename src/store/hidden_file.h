// A run's file beside an output. It has no name at first, where the file system allows that, and so
// vanishes with a killed process; a checkpoint gives it one. Names are .OUTPUT.TOKEN.NUMBER.tmp,
// with a token that a run keeps when it resumes. Only the holder of the output's lock touches them.
#ifndef GPUBATCH_STORE_HIDDEN_FILE_H
#define GPUBATCH_STORE_HIDDEN_FILE_H

#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/label.h"
#include "base/text.h"

#define NO_TOKEN 0

struct hidden_file {
    const char *name; // in an arena
    const char *path; // the output's, for messages
    int descriptor;   // negative if it is not open
    bool named;
};

// ".OUTPUT", shortened if need be.
struct label hidden_file_stem(const char *target);
// NULL if memory runs out.
const char *hidden_file_name(struct arena *arena, const char *target, uint64_t token,
                             size_t number);

// With `name` and `path` set. The first replaces a file that has the name.
enum status hidden_file_create(struct hidden_file *file, mode_t mode, struct error *error);
enum status hidden_file_reopen(struct hidden_file *file, struct error *error);
// Opens the same file, for a library.
const char *hidden_file_reachable(const struct hidden_file *file, struct arena *arena);
// Puts the content on disk and names it. Its folder is still to be synced.
enum status hidden_file_keep(struct hidden_file *file, struct error *error);
// Closes it early. One that has a name stays on disk, since a checkpoint may rely on it.
void hidden_file_release(struct hidden_file *file);
void hidden_file_close(struct hidden_file *file, bool remove);

// Removes an output's hidden files: those with `token`, or all but those. The first returns how
// many others there are.
int hidden_files_remove(const char *target, uint64_t token);
void hidden_files_remove_others(const char *target, uint64_t token);

enum status hidden_file_sync_folder(const char *path, struct error *error);

#endif
