#include "format/text/cell.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "format/encoding.h"

// These are pandas's spellings of a missing value. They match in upper or lower case.
static const char *const missing_spellings[] = {
    "nan", "-nan", "+nan",     "na",     "n/a",     "null",    "none",     "nat",       "<na>",
    "#na", "#n/a", "#n/a n/a", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan", "-nan(ind)",
};

static const char not_a_number[] = "is not a number";

static bool is_wide_space(uint32_t code) {
    return code == 0xa0 || code == 0x2009 || code == 0x202f || code == 0x3000 || code == 0xfeff;
}

// Copies a cell to a label as cell_text describes. Returns false if the label holds only the start
// of the cell.
static bool normalise(struct cell cell, struct label *label) {
    size_t length = 0;
    const char *at = cell.begin;
    while (at < cell.end && length + 5 < sizeof label->text) {
        // Copying ASCII directly reads 250,000 rows with dates in 144 ms instead of 197 (on an EPYC
        // core).
        if (*at > ' ' && *at <= '~') {
            label->text[length++] = *at++;
            continue;
        }
        uint32_t code = encoding_next_character(&at, cell.end);
        if (code == 0x2212)
            code = '-';
        else if (code >= 0xff01 && code <= 0xff5e) // full-width forms
            code -= 0xff00 - ' ';
        else if (is_wide_space(code) || code == '\t' || code == '\n' || code == '\r')
            code = ' ';
        else if (code < ' ' || (code >= 0x7f && code < 0xa0))
            code = 0xfffd;
        if (code != ' ' || length > 0)
            length += encoding_put_character(code, label->text + length);
    }
    while (length > 0 && label->text[length - 1] == ' ')
        length--;
    label->text[length] = '\0';
    return at == cell.end;
}

struct label cell_text(struct cell cell) {
    struct label label;
    normalise(cell, &label);
    return label;
}

static bool is_listed_missing(const struct notation *notation, struct cell cell, const char *text) {
    size_t length = (size_t)(cell.end - cell.begin);
    for (size_t i = 0; i < notation->missing_count; i++) {
        const char *missing = notation->missing[i];
        if (strcasecmp(text, missing) == 0 ||
            (strlen(missing) == length && memcmp(missing, cell.begin, length) == 0))
            return true;
    }
    return false;
}

static bool is_missing(const struct notation *notation, struct cell cell, const char *text) {
    bool plain_number = is_digit(text[0]) && !strchr(text, '#');
    for (size_t i = 0; i < COUNT_OF(missing_spellings) && !plain_number; i++)
        if (strcasecmp(text, missing_spellings[i]) == 0)
            return true;
    return !*text || is_listed_missing(notation, cell, text);
}

static bool scan_whole(const char *begin, const char *end, char mark, struct numeral *numeral) {
    return numeral_scan(begin, end, mark, numeral) == end;
}

static bool scan_text(const char *text, char mark, struct numeral *numeral) {
    return scan_whole(text, text + strlen(text), mark, numeral);
}

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

enum grouping {
    GROUPING_NONE,
    GROUPING_CLEAR,
    GROUPING_DOUBTFUL, // 1,234 or 1.234, whose separator may be the decimal mark
};

// Reads a number with separators between its thousands. `plain` gets it without them.
static enum grouping scan_grouped(const char *text, char mark, struct label *plain,
                                  struct numeral *numeral) {
    size_t sign = *text == '-' || *text == '+', lead = strspn(text + sign, "0123456789");
    const char *at = text + sign + lead;
    char separator = *at;
    if (lead < 1 || lead > 3 || text[sign] == '0' ||
        (separator != other_mark(mark) && separator != ' ' && separator != '\''))
        return GROUPING_NONE;
    size_t length = sign + lead, groups = 0;
    memcpy(plain->text, text, length);
    for (; *at == separator && strspn(at + 1, "0123456789") == 3; at += 4, length += 3, groups++)
        memcpy(plain->text + length, at + 1, 3);
    memcpy(plain->text + length, at, strlen(at) + 1);
    if (groups == 0 || (*at && *at != mark) || !scan_text(plain->text, mark, numeral))
        return GROUPING_NONE;
    return groups == 1 && !*at && separator == other_mark(mark) ? GROUPING_DOUBTFUL
                                                                : GROUPING_CLEAR;
}

static bool is_doubtful(const char *text, char mark) {
    struct label plain;
    struct numeral numeral;
    return scan_grouped(text, other_mark(mark), &plain, &numeral) == GROUPING_DOUBTFUL;
}

static bool is_number(const char *text, char mark) {
    struct label plain;
    struct numeral numeral;
    return scan_text(text, mark, &numeral) || scan_grouped(text, mark, &plain, &numeral);
}

static bool may_be_several(const struct notation *notation, struct cell cell) {
    size_t length = (size_t)(cell.end - cell.begin);
    return notation->one_column && !cell.quoted &&
           (memchr(cell.begin, ' ', length) || memchr(cell.begin, '\t', length) ||
            (notation->decimal != ',' && memchr(cell.begin, ',', length)));
}

static void store_float(double value, enum dtype dtype, void *element) {
    if (dtype == DTYPE_FLOAT32)
        memcpy(element, &(float){(float)value}, sizeof(float));
    else
        memcpy(element, &value, sizeof value);
}

static const char *store_missing(enum dtype dtype, void *element) {
    if (dtypes[dtype].kind != KIND_FLOAT)
        return "is a missing value, which only a float 'dtype' can hold";
    store_float(NAN, dtype, element);
    return NULL;
}

static const char *store_number(const struct notation *notation, const struct numeral *numeral,
                                enum dtype dtype, void *element) {
    for (size_t i = 0; i < notation->missing_number_count; i++)
        if (numeral_equal(*numeral, notation->missing_numbers[i]))
            return store_missing(dtype, element);
    return numeral_store(numeral, dtype, element)
               ? NULL
               : "has a fraction or is out of range, so the dataset's 'dtype' cannot hold it";
}

static const char *convert_word(const char *text, enum dtype dtype, void *element) {
    struct numeral numeral;
    bool truth = strcasecmp(text, "true") == 0;
    if (truth || strcasecmp(text, "false") == 0) {
        scan_text(truth ? "1" : "0", '.', &numeral);
        numeral_store(&numeral, dtype, element);
        return NULL;
    }
    const char *word = text + (*text == '-' || *text == '+');
    if (strcasecmp(word, "inf") != 0 && strcasecmp(word, "infinity") != 0 &&
        strcasecmp(word, "1.#inf") != 0)
        return not_a_number;
    if (dtypes[dtype].kind != KIND_FLOAT)
        return "is infinite, which only a float 'dtype' can hold";
    store_float(*text == '-' ? -INFINITY : INFINITY, dtype, element);
    return NULL;
}

static const char *convert_date(const struct notation *notation, const char *text, enum dtype dtype,
                                void *element) {
    struct label seconds;
    struct numeral numeral;
    enum date_result result = date_read(text, notation->date_order, &seconds);
    if (result == DATE_NONE)
        return not_a_number;
    if (result == DATE_NEEDS_ORDER)
        return "may have the day or the month first; give 'date_order' as dmy or mdy";
    if (result == DATE_IMPOSSIBLE)
        return cell_date_order((struct cell){text, text + strlen(text), false}) == ORDER_UNKNOWN
                   ? "is not a possible date or time"
                   : "has day and month in another order than 'date_order' or the rows above show";
    scan_text(seconds.text, '.', &numeral);
    return numeral_store(&numeral, dtype, element)
               ? NULL
               : "is a time whose seconds the dataset's 'dtype' cannot hold";
}

static const char *convert_real(const struct notation *notation, struct cell cell, enum dtype dtype,
                                void *element) {
    static const char doubtful[] = "may have a decimal mark or a thousands separator; give "
                                   "'decimal' as \".\" or \",\"";
    struct label label, plain;
    struct numeral numeral;
    const char *text = label.text;
    char mark = notation->decimal;
    bool plain_number = scan_whole(cell.begin, cell.end, mark, &numeral);
    if (plain_number && !(notation->point_doubtful && numeral.decimals == 3))
        return store_number(notation, &numeral, dtype, element);
    if (!normalise(cell, &label))
        return plain_number ? store_number(notation, &numeral, dtype, element) : not_a_number;
    if (is_missing(notation, cell, text))
        return store_missing(dtype, element);
    if (scan_text(text, mark, &numeral))
        return notation->point_doubtful && is_doubtful(text, mark)
                   ? doubtful
                   : store_number(notation, &numeral, dtype, element);
    enum grouping grouping = scan_grouped(text, mark, &plain, &numeral);
    if ((grouping || is_number(text, other_mark(mark))) && may_be_several(notation, cell))
        return "may be one number or several; give 'decimal' or 'delimiter'";
    if (grouping == GROUPING_DOUBTFUL && !notation->decimal_given)
        return doubtful;
    if (grouping)
        return store_number(notation, &numeral, dtype, element);
    if (is_number(text, other_mark(mark)))
        return mark == '.' ? "has a decimal comma, but the file is read with points; see 'decimal'"
                           : "has a decimal point, but the file is read with commas; see 'decimal'";
    const char *problem = convert_date(notation, text, dtype, element);
    return problem == not_a_number ? convert_word(text, dtype, element) : problem;
}

// Converts a complex number as Python writes it: 1+2j, 2j or 1, perhaps in parentheses.
static const char *convert_complex(const struct notation *notation, struct cell cell,
                                   enum dtype dtype, void *element) {
    enum dtype part = dtype_real_part(dtype);
    char *imaginary = (char *)element + dtypes[part].size;
    memset(element, 0, dtypes[dtype].size);
    if (cell.end - cell.begin > 2 && *cell.begin == '(' && cell.end[-1] == ')')
        cell = (struct cell){cell.begin + 1, cell.end - 1, cell.quoted};
    if (cell.end - cell.begin < 2 || cell.end[-1] != 'j')
        return convert_real(notation, cell, part, element);
    const char *sign = cell.end - 2;
    while (sign > cell.begin && ((*sign != '+' && *sign != '-') || (sign[-1] | 0x20) == 'e'))
        sign--;
    const char *problem =
        convert_real(notation, (struct cell){sign, cell.end - 1, cell.quoted}, part, imaginary);
    if (problem || sign == cell.begin)
        return problem;
    return convert_real(notation, (struct cell){cell.begin, sign, cell.quoted}, part, element);
}

const char *cell_convert(const struct notation *notation, struct cell cell, enum dtype dtype,
                         void *element) {
    if (dtypes[dtype].kind == KIND_COMPLEX)
        return convert_complex(notation, cell, dtype, element);
    const char *problem = convert_real(notation, cell, dtype, element);
    if (problem != not_a_number)
        return problem;
    if (!convert_complex(notation, cell, DTYPE_COMPLEX128, &(union element){0}) &&
        memchr(cell.begin, 'j', (size_t)(cell.end - cell.begin)))
        return "is complex; give 'dtype' as complex128";
    return "is not a number; leave its column out of 'columns', or list it under 'missing'";
}

enum cell_kind cell_classify(const struct notation *notation, struct cell cell) {
    struct label label, seconds;
    struct numeral numeral;
    union element element;
    const char *text = label.text;
    if (scan_whole(cell.begin, cell.end, notation->decimal, &numeral))
        return CELL_VALUE;
    bool whole = normalise(cell, &label);
    if (!*text)
        return CELL_EMPTY;
    if (whole && is_missing(notation, cell, text))
        return CELL_MISSING;
    bool number = is_number(text, '.') || is_number(text, ',');
    if (whole && (number ? !may_be_several(notation, cell)
                         : date_read(text, ORDER_UNKNOWN, &seconds) != DATE_NONE ||
                               !convert_word(text, DTYPE_FLOAT64, &element) ||
                               !convert_complex(notation, cell, DTYPE_COMPLEX128, &element)))
        return CELL_VALUE;
    return is_digit(text[strspn(text, "+-.(<>~$")]) ? CELL_GARBLED : CELL_TEXT;
}

char cell_decimal_mark(const struct notation *notation, struct cell cell) {
    struct label label;
    if (!normalise(cell, &label) || may_be_several(notation, cell) ||
        is_missing(notation, cell, label.text))
        return 0;
    bool point = is_number(label.text, '.'), comma = is_number(label.text, ',');
    return point == comma ? 0 : point ? '.' : ',';
}

enum date_order cell_date_order(struct cell cell) {
    if (scan_whole(cell.begin, cell.end, '.', &(struct numeral){0}))
        return ORDER_UNKNOWN;
    struct label label = cell_text(cell), seconds;
    if (date_read(label.text, ORDER_UNKNOWN, &seconds) != DATE_NEEDS_ORDER)
        return ORDER_UNKNOWN;
    bool day = date_read(label.text, ORDER_DAY_FIRST, &seconds) == DATE_READ;
    bool month = date_read(label.text, ORDER_MONTH_FIRST, &seconds) == DATE_READ;
    return day == month ? ORDER_UNKNOWN : day ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}
