// These checks make sure that all MPI ranks run the same program on the same job and data. Each is
// a collective: all ranks call it, and it returns the same status on all. The leader's error names
// the first rank that differs, and in what.
#ifndef GPUBATCH_BATCH_RANKS_AGREEMENT_H
#define GPUBATCH_BATCH_RANKS_AGREEMENT_H

#include "batch/prepared_job.h"

// Compares the program's version. Call this first: other versions may send other messages.
enum status agreement_check_version(struct error *error);
// Compares the job paths and the overrides. `own` is this rank's failure so far, if it has one, and
// fails all ranks.
enum status agreement_check_command(const struct batch_request *request, const struct error *own,
                                    struct error *error);
// Compares the job's text, inputs, kernel sources and passes. `text` is the job file's content, or
// NULL if this rank could not read it. `own` is as above.
enum status agreement_check_run(const char *text, const struct prepared_job *prepared,
                                const struct error *own, struct error *error);

#endif
