// Interpolation inserts the values of params into a job's text, in place of `$name`, `${name}` and
// `${name.stem}`.
#ifndef GPUBATCH_JOB_SCHEMA_INTERPOLATION_H
#define GPUBATCH_JOB_SCHEMA_INTERPOLATION_H

#include "job/schema/loader.h"

enum interpolation_target {
    INTO_TEXT,
    INTO_EXPRESSION, // its strings and comments still count as text
};

// Sets `*text` to the text of the scalar `item`, with its params inserted and each `$$` made a
// dollar. The result is the item's own text, or lives in the loader's arena.
enum status interpolation_expand(struct job_loader *loader, const struct item *item,
                                 enum interpolation_target into, const char **text);

#endif
