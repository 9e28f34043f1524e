// What a cell means: a number, a date, a truth value, a missing value or text.
#ifndef GPUBATCH_FORMAT_TEXT_CELL_H
#define GPUBATCH_FORMAT_TEXT_CELL_H

#include "format/text/date.h"
#include "format/text/number.h"
#include "format/text/rows.h"

// How a file spells its values.
struct notation {
    char decimal;        // '.' or ','
    bool decimal_given;  // by the job, so the other mark can only separate thousands
    bool point_doubtful; // nothing shows whether 1.234 is above a thousand
    bool one_column;     // then an unquoted comma or space may be the delimiter of a ragged row
    enum date_order date_order;
    const char *const *missing; // the job's own spellings
    size_t missing_count;
    const struct numeral *missing_numbers; // those of them that are numbers
    size_t missing_number_count;
};

enum cell_kind {
    CELL_EMPTY,
    CELL_MISSING,
    CELL_VALUE,   // with either decimal mark and either order of dates
    CELL_GARBLED, // starts as a number does, but is none
    CELL_TEXT,
    CELL_KIND_COUNT,
};

enum cell_kind cell_classify(const struct notation *notation, struct cell cell);

// Stores the cell as one element. Returns NULL, or what is wrong, worded to follow the cell's text.
const char *cell_convert(const struct notation *notation, struct cell cell, enum dtype dtype,
                         void *element);

// The decimal mark that the cell proves, or 0.
char cell_decimal_mark(const struct notation *notation, struct cell cell);
// The only order in which the cell is a date, or ORDER_UNKNOWN.
enum date_order cell_date_order(struct cell cell);

// The start of the cell as UTF-8 on one line, with plain spaces and minus signs.
struct label cell_text(struct cell cell);

#endif
