// This module tells what a cell means: a number, a date, a truth value, a missing value or text. It
// allocates nothing.
#ifndef GPUBATCH_FORMAT_TEXT_CELL_H
#define GPUBATCH_FORMAT_TEXT_CELL_H

#include "format/text/date.h"
#include "format/text/number.h"
#include "format/text/rows.h"

// A notation says how a file spells its values.
struct notation {
    char decimal;        // '.' or ','
    bool decimal_given;  // the job gave it, so the other mark can only separate thousands
    bool point_doubtful; // nothing shows whether 1.234 is above a thousand
    bool one_column;     // if so, an unquoted comma or space may be a ragged row's delimiter
    enum date_order date_order;
    const char *const *missing; // the job's own spellings of a missing value
    size_t missing_count;
    const struct numeral *missing_numbers; // those spellings that are numbers
    size_t missing_number_count;
};

enum cell_kind {
    CELL_EMPTY,
    CELL_MISSING,
    CELL_VALUE,   // a value under either decimal mark and either order of dates
    CELL_GARBLED, // text that starts as a number does, but is none
    CELL_TEXT,
    CELL_KIND_COUNT,
};

enum cell_kind cell_classify(const struct notation *notation, struct cell cell);

// Stores the cell as one element. Returns NULL, or what is wrong, worded to follow the cell's text.
const char *cell_convert(const struct notation *notation, struct cell cell, enum dtype dtype,
                         void *element);

// Returns the only decimal mark with which the cell is a number, or 0 if both or neither would do.
char cell_decimal_mark(const struct notation *notation, struct cell cell);
// Returns the only order in which the cell is a date, or ORDER_UNKNOWN.
enum date_order cell_date_order(struct cell cell);

// Returns as much of the cell as fits, as UTF-8 on one line, with plain spaces and minus signs.
struct label cell_text(struct cell cell);

#endif
