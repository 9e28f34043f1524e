// This module reads dates and times as seconds since 1970 in UTC.
#ifndef GPUBATCH_FORMAT_TEXT_DATE_H
#define GPUBATCH_FORMAT_TEXT_DATE_H

#include "base/label.h"
#include "base/text.h"

// This is the order of day and month in a date such as 01/02/2024.
enum date_order {
    ORDER_UNKNOWN,
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
};

enum date_result {
    DATE_NONE, // the text has another form
    DATE_READ,
    DATE_IMPOSSIBLE, // the text has a date's form, but no such day or time exists
    DATE_NEEDS_ORDER,
};

// Writes the exact seconds as a decimal numeral, so that they are rounded only once.
enum date_result date_read(const char *text, enum date_order order, struct label *seconds);

#endif
