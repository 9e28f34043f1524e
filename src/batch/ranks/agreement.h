// Whether all ranks see the same. Each of these is a collective, and returns one status on all
// ranks. The leader's error names the first rank that differs, and in what.
#ifndef GPUBATCH_BATCH_RANKS_AGREEMENT_H
#define GPUBATCH_BATCH_RANKS_AGREEMENT_H

#include "batch/batch.h"

// It comes first, since other versions may not speak alike.
enum status agreement_check_version(struct error *error);
// `own` is what has gone wrong on this rank, if anything.
enum status agreement_check_command(const struct options *options, const struct error *own,
                                    struct error *error);
// `text` is the job file's, or NULL if it could not be read.
enum status agreement_check_run(const char *text, const struct prepared_job *prepared,
                                const struct error *own, struct error *error);

#endif
