// The journal lists the runs of a command that have ended, so that the same command, given again
// after a kill, does not redo them. It is the file LOGS/.resume/KEY.batch, where KEY is a hash of
// the job paths and the overrides. An open journal holds the lock of that key.
//
// Losing an entry only means redoing a run. So nothing is synced, and trouble with the file gives a
// notice, never a failure.
#ifndef GPUBATCH_BATCH_RECOVERY_JOURNAL_H
#define GPUBATCH_BATCH_RECOVERY_JOURNAL_H

#include <stdatomic.h>

#include "base/hash_table.h"
#include "batch/request.h"
#include "run/checkpoint/checkpoint_files.h"
#include "run/checkpoint/fingerprints.h"

// Raise this whenever the layout or the meaning of an entry changes.
#define JOURNAL_FORMAT 1

// Every entry starts with a stamp, and so the file does. All formats must keep its layout.
struct journal_stamp {
    char magic[20];
    uint32_t format;
};

// One ended run. The file is a sequence of these, byte for byte.
struct journal_entry {
    struct journal_stamp stamp;
    char key[40];         // identifies the run within its command
    char state[40];       // what journal_state gave when the run ended
    char id[88];          // the id of the run's record
    uint64_t token;       // identifies the command that ran it, across that command's processes
    double assured_share; // how well the run was validated, as fingerprint_assured_share gives it
    int32_t status;
    int32_t reported; // that command has shown the run's end to the user
    struct fingerprint checksum;
};

// Starts zeroed, and keeps nothing until journal_open.
struct journal {
    struct arena arena;
    const struct batch_request *request;
    uint64_t token;
    struct fingerprint command; // the hash that KEY spells
    struct checkpoint_files checkpoint_files;
    const char *path; // NULL unless the file is open
    int descriptor;
    bool is_private; // an equal command holds the usual file, so this one's name has the token too
    atomic_bool unwritable;        // an entry may be missing, and the user has been told
    bool announced;                // the user has been told that the command resumes
    struct journal_entry *entries; // the entries that the file had when it was opened
    size_t count;
    struct hash_table latest; // from a run's key to the position of its latest entry
};

// Returns the hash that KEY spells.
struct fingerprint journal_command_key(const struct batch_request *request);

// Locks the request's journal, and reads or creates it. Borrows the request.
void journal_open(struct journal *journal, const struct batch_request *request, uint64_t token);

enum journal_ending {
    JOURNAL_COMPLETE,    // every run has ended, so the file is removed
    JOURNAL_INTERRUPTED, // the file stays, for the user to give the same command again
    JOURNAL_HALTED,      // the file stays, for this command's next process
};

void journal_close(struct journal *journal, enum journal_ending ending);

// Returns a hash of what must be unchanged for a run to count as done: the job's fingerprint and,
// if the run published its outputs, their inode, size and mtime. It is empty if one is missing.
struct label journal_state(const struct job *job, enum status status);

// Returns the latest entry that an earlier process wrote for this run, or NULL if there is none.
const struct journal_entry *journal_find(const struct journal *journal, const char *key);
// Appends an entry, and fills in its stamp, token and checksum. Any thread may call this.
void journal_add(struct journal *journal, struct journal_entry entry);

#endif
