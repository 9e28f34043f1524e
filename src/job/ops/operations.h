// The one table of operations. Argument binding, "did you mean", `gpubatch ops` and the manual's
// reference all derive from it. A new operation is a row in operations.c and a builder in job/ops/.
#ifndef GPUBATCH_JOB_OPS_OPERATIONS_H
#define GPUBATCH_JOB_OPS_OPERATIONS_H

#include <stddef.h>

#include "base/suggestion.h"
#include "base/text.h"

struct call;
struct value;

enum operation_form {
    FORM_FUNCTION,  // sum(x)
    FORM_INFIX,     // a + b; x[i] is the operator "[]"
    FORM_PREFIX,    // -x
    FORM_ATTRIBUTE, // x.T
    FORM_CONSTANT,  // pi
};

// A section of the reference.
struct operation_group {
    const char *heading;
    bool is_elementwise; // its operations take selections without any work by their builders
};

struct operation {
    const char *name; // unique within its form
    enum operation_form form;
    const struct operation_group *group; // the rows of one group are adjacent
    // How it is written. A function's is also its definition, in Python's syntax: parameters after
    // `*` need their keyword, and a default is None, True, False, an integer or a 'string'.
    const char *signature;
    const char *help; // one line
    struct value (*build)(struct call *call);
    int variant; // tells the rows of one builder apart
};

// In the order of the reference.
extern const struct operation operation_table[];
extern const size_t operation_count;

// NULL if there is none.
const struct operation *operation_find(enum operation_form form, const char *name);
// Offers the names of one form.
void operation_offer_names(enum operation_form form, struct suggestion *suggestion);

#endif
