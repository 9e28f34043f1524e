#include "format/text/date.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "format/text/number.h"

struct moment {
    int year, month, day, hour, minute, second;
    int zone_hours, zone_minutes; // ahead of UTC
    const char *fraction;         // the digits after the seconds
    int fraction_digits;
    bool order_matters;
};

// Each `take` function advances `at` past what it accepts.
static bool take(const char **at, const char *characters) {
    bool found = **at && strchr(characters, **at);
    *at += found;
    return found;
}

static bool take_word(const char **at, const char *word) {
    bool found = strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **at, int least_digits, int most_digits, int *number) {
    int count = 0, value = 0;
    for (; count < most_digits && is_digit((*at)[count]); count++)
        value = value * 10 + (*at)[count] - '0';
    if (count < least_digits)
        return false;
    *at += count;
    *number = value;
    return true;
}

static bool take_month_name(const char **at, int *month) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    size_t length = 0;
    while (isalpha((unsigned char)(*at)[length]))
        length++;
    for (size_t i = 0; i < COUNT_OF(names) && length >= 3; i++) {
        if (strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            *month = (int)i + 1;
            return true;
        }
    }
    return false;
}

static bool take_date(const char **at, enum date_order order, struct moment *moment) {
    int *year = &moment->year, *month = &moment->month, *day = &moment->day;
    if (take_number(at, 4, 4, year)) {
        char separator[2] = {**at};
        return take(at, "-/.") && take_number(at, 1, 2, month) && take(at, separator) &&
               take_number(at, 1, 2, day);
    }
    if (take_month_name(at, month))
        return take(at, " ") && take_number(at, 1, 2, day) &&
               (take_word(at, ", ") || take(at, " ")) && take_number(at, 4, 4, year);
    if (!take_number(at, 1, 2, day))
        return false;
    char separator[2] = {**at};
    if (!take(at, "-/. "))
        return false;
    if (!take_month_name(at, month)) {
        // Wherever dates are written with dots, the day comes first.
        moment->order_matters = *separator != '.';
        if (*separator == ' ' || !take_number(at, 1, 2, month))
            return false;
        if (order == ORDER_MONTH_FIRST) {
            int first = *day;
            *day = *month;
            *month = first;
        }
    }
    return take(at, separator) && take_number(at, 4, 4, year);
}

static bool take_time(const char **at, bool needs_seconds, struct moment *moment) {
    if (!take_number(at, 1, 2, &moment->hour) || !take(at, ":") ||
        !take_number(at, 2, 2, &moment->minute))
        return false;
    if (take(at, ":")) {
        if (!take_number(at, 2, 2, &moment->second))
            return false;
        if (take(at, ".,")) {
            moment->fraction = *at;
            moment->fraction_digits = (int)strspn(*at, "0123456789");
            *at += moment->fraction_digits;
        }
    } else if (needs_seconds) {
        return false;
    }
    bool afternoon = take_word(at, " pm");
    if (afternoon || take_word(at, " am")) {
        if (moment->hour < 1 || moment->hour > 12)
            return false;
        moment->hour = moment->hour % 12 + (afternoon ? 12 : 0);
    }
    return moment->fraction_digits <= 18;
}

static bool take_zone(const char **at, struct moment *moment) {
    take(at, " ");
    if (!**at || take(at, "Zz") || take_word(at, "utc") || take_word(at, "gmt"))
        return true;
    int sign = **at == '-' ? -1 : 1;
    if (!take(at, "+-") || !take_number(at, 2, 2, &moment->zone_hours))
        return false;
    if ((take(at, ":") || **at) && !take_number(at, 2, 2, &moment->zone_minutes))
        return false;
    bool possible = moment->zone_hours < 24 && moment->zone_minutes < 60;
    moment->zone_hours *= sign;
    moment->zone_minutes *= sign;
    return possible;
}

static bool take_moment(const char *text, enum date_order order, struct moment *moment) {
    const char *at = text;
    if (take_date(&at, order, moment))
        return !*at || (take(&at, "Tt ") && take_time(&at, false, moment) &&
                        take_zone(&at, moment) && !*at);
    // A time alone needs its seconds: 10:30 may be hours or minutes.
    *moment = (struct moment){.year = 1970, .month = 1, .day = 1};
    at = text;
    return take_time(&at, true, moment) && !*at;
}

static bool is_possible(const struct moment *moment) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = moment->year % 4 == 0 && (moment->year % 100 != 0 || moment->year % 400 == 0);
    return moment->year >= 1 && moment->month >= 1 && moment->month <= 12 && moment->day >= 1 &&
           moment->day <= lengths[moment->month - 1] + (leap && moment->month == 2) &&
           moment->hour < 24 && moment->minute < 60 && moment->second < 60;
}

static int64_t whole_seconds(const struct moment *moment) {
    // Years that start in March end with the leap day.
    int64_t year = moment->year - (moment->month < 3), month = (moment->month + 9) % 12;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 +
                   moment->day - 719469;
    int64_t hours = days * 24 + moment->hour - moment->zone_hours;
    return (hours * 60 + moment->minute - moment->zone_minutes) * 60 + moment->second;
}

enum date_result date_read(const char *text, enum date_order order, struct label *seconds) {
    struct moment moment = {0};
    if (!take_moment(text, order, &moment))
        return DATE_NONE;
    if (moment.order_matters && order == ORDER_UNKNOWN && moment.day != moment.month)
        return DATE_NEEDS_ORDER;
    if (!is_possible(&moment))
        return DATE_IMPOSSIBLE;
    int64_t whole = whole_seconds(&moment), fraction = 0, one = 1;
    for (int i = 0; i < moment.fraction_digits; i++, one *= 10)
        fraction = fraction * 10 + (moment.fraction[i] - '0');
    // The fraction counts forwards, also before 1970.
    if (whole < 0 && fraction > 0)
        *seconds = label_format("-%" PRId64 ".%0*" PRId64, -whole - 1, moment.fraction_digits,
                                one - fraction);
    else
        *seconds = label_format("%" PRId64 ".%0*" PRId64, whole, moment.fraction_digits, fraction);
    return DATE_READ;
}
