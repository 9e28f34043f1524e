// This header lets a format declare the keys of a dataset that it takes, and carries the values
// that a job gives them. The job's schema reads each value by its key's type alone, and owns it.
#ifndef GPUBATCH_FORMAT_KEYS_H
#define GPUBATCH_FORMAT_KEYS_H

#include "base/dtype.h"
#include "base/error.h"
#include "base/shape.h"

// All formats together may declare this many different names.
#define FORMAT_MAX_KEYS 64

// Each type says what a job may write, and names the members of `struct key_value` that it sets.
enum key_type {
    KEY_TYPE_TEXT,    // text: `text`
    KEY_TYPE_FLAG,    // true or false: `flag`
    KEY_TYPE_COUNT,   // an integer that is not negative: `count`
    KEY_TYPE_DTYPE,   // a type's name or NumPy's code for it: `dtype`, `swapped`
    KEY_TYPE_SHAPE,   // a shape within the limits, in which one length may be -1: `shape`
    KEY_TYPE_TEXTS,   // one text or a list of any length: `texts`, `length`
    KEY_TYPE_CHOICES, // one name or index, or a list of some: `choices`, `length`, `is_list`
};

// One of several things, such as a table's columns, chosen by name or by position.
struct key_choice {
    const char *name; // NULL if the job gives an index
    int64_t index;    // counts from 0, or from the end if it is negative
};

struct key_value {
    const char *key; // the name of the key that has this value
    const char *text;
    bool flag;
    int64_t count;
    enum dtype dtype;
    bool swapped; // the code names the byte order that this machine does not use
    struct shape shape;
    const char *const *texts;
    const struct key_choice *choices;
    size_t length; // the number of `texts` or `choices`
    bool is_list;  // the job wrote brackets, even if around one choice
};

// A job is read before the formats of its files are known, so formats that declare the same name
// must declare it alike.
struct format_key {
    const char *name;
    enum key_type type;
    const char *item; // what messages call one item of a list, such as "a column"
    // Refuses a value that suits no file, with STATUS_INVALID; the schema adds the value's place.
    // It may be NULL: the format's `open` can refuse a value too.
    enum status (*check)(const struct key_value *value, struct error *error);
};

#endif
