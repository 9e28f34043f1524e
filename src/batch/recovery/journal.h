// The runs of a command that have ended, so that the same command, given again after a kill, does
// not redo them. It is LOGS/.resume/KEY.batch, where the key is of the operands and --set.
//
// Losing an entry only means redoing a run. So nothing is synced, and trouble with the file gives a
// notice, never a failure.
#ifndef GPUBATCH_BATCH_RECOVERY_JOURNAL_H
#define GPUBATCH_BATCH_RECOVERY_JOURNAL_H

#include <stdatomic.h>

#include "base/hash_table.h"
#include "cli/options.h"
#include "run/checkpoint/checkpoint_files.h"
#include "run/checkpoint/fingerprints.h"

// As it lies in the file.
struct journal_entry {
    char key[40];   // of the run
    char state[40]; // from journal_state
    char id[88];    // of the run's record
    uint64_t token; // of the command that ran it
    double assured_share;
    int32_t status;
    int32_t reported; // that command has printed the run's end
    struct fingerprint checksum;
};

// Starts zeroed, which is a journal that keeps nothing.
struct journal {
    struct arena arena;
    uint64_t token;
    struct fingerprint command;
    struct checkpoint_files checkpoint_files;
    const char *path; // NULL unless the file is open
    int descriptor;
    bool is_private; // another command holds the usual file, so this is one of the token's own
    atomic_bool unwritable;
    bool announced;                // the user has been told that the command resumes
    struct journal_entry *entries; // from before this process
    size_t count;
    struct hash_table latest; // from a key to its entry
};

void journal_open(struct journal *journal, const struct options *options, uint64_t token);

enum journal_ending {
    JOURNAL_COMPLETE,    // every run has ended, so the file goes
    JOURNAL_INTERRUPTED, // it stays for the same command
    JOURNAL_HALTED,      // it stays for a process with the same token
};

void journal_close(struct journal *journal, enum journal_ending ending);

// What must be unchanged for a run to count as done: its fingerprint and, if it published them,
// its outputs' inode, size and mtime. Empty if one of those is missing.
struct label journal_state(const struct job *job, enum status status);

// NULL if there is none.
const struct journal_entry *journal_find(const struct journal *journal, const char *key);
// Fills in the token and the checksum. Any thread may call it.
void journal_add(struct journal *journal, struct journal_entry entry);

#endif
