// This is the table of all operations that an expression can use. Argument binding, "did you mean",
// `gpubatch ops` and docs/reference.md all derive from it. A new operation is a row in
// operations.c, and a builder that ops.h declares.
#ifndef GPUBATCH_JOB_OPS_OPERATIONS_H
#define GPUBATCH_JOB_OPS_OPERATIONS_H

#include <stddef.h>

#include "base/display/suggestion.h"
#include "base/text.h"

struct call;
struct value;

enum operation_form {
    FORM_FUNCTION,  // sum(x)
    FORM_INFIX,     // a + b; also x[i], whose name is "[]"
    FORM_PREFIX,    // -x
    FORM_ATTRIBUTE, // x.T
    FORM_CONSTANT,  // pi
};

// A group is a section of the reference.
struct operation_group {
    const char *heading;
    bool is_elementwise; // if so, job/language/selection_call.c lets it take selections
};

struct operation {
    const char *name; // unique among the operations of its form
    enum operation_form form;
    const struct operation_group *group; // the rows of one group are adjacent
    // The signature shows how the operation is written. For a function it also defines the
    // parameters, in Python's syntax: those after `*` need their keyword, and a default is None,
    // True, False, an integer or a 'string'.
    const char *signature;
    const char *help; // one line for the reference
    struct value (*build)(struct call *call);
    int variant; // tells a builder that several rows share which one is meant
};

// The rows are in the order of the reference.
extern const struct operation operation_table[];
extern const size_t operation_count;

// Returns the operation of that form and name, or NULL if there is none.
const struct operation *operation_find(enum operation_form form, const char *name);
// Offers a suggestion the names of all operations of one form.
void operation_offer_names(enum operation_form form, struct suggestion *suggestion);

#endif
