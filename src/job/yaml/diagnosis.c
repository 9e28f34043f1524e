#include "job/yaml/diagnosis.h"

#include <string.h>

#include "base/label.h"
#include "base/text.h"

#define NO_BREAK_SPACE "\302\240"
#define NO_BREAK_HINT "a no-break space (U+00A0) is not a space to YAML; type a plain one"

struct place diagnosis_place_of_offset(const char *path, const char *text, size_t offset) {
    struct place place = {path, 1, 1};
    for (size_t at = 0; at < offset; at++) {
        if (text[at] == '\n')
            place = (struct place){path, place.line + 1, 1};
        else
            place.column += !text_continues_character(text[at]);
    }
    return place;
}

const char *diagnosis_line_start(const char *text, size_t line) {
    for (; line > 0 && *text; text++)
        line -= *text == '\n' || (*text == '\r' && text[1] != '\n');
    return text;
}

// Returns the text from a mark on. A mark's index counts characters, not bytes.
static const char *text_at_mark(const char *text, yaml_mark_t mark) {
    for (size_t left = mark.index; left > 0 && *text; left -= !text_continues_character(*text))
        text++;
    return text;
}

enum quote_problem {
    QUOTE_NO_PROBLEM,
    QUOTE_BAD_ESCAPE,
    QUOTE_NOT_CLOSED,
};

// Tells whether the scanner has stopped inside a quoted scalar, and why. Its context mark is then
// at the opening quote. Its problem mark is at the text's end, at the backslash of an unknown
// escape, or at the bad digits after \x, \u or \U.
static enum quote_problem find_quote_problem(const yaml_parser_t *parser, const char *text) {
    const char *opening = text_at_mark(text, parser->context_mark);
    const char *stop = text_at_mark(text, parser->problem_mark);
    if (parser->error != YAML_SCANNER_ERROR || opening >= stop || !strchr("'\"", *opening))
        return QUOTE_NO_PROBLEM;
    char quote = *opening, escape = quote == '"' ? '\\' : '\'';
    for (const char *at = opening + 1; at < stop; at++) {
        if (*at == quote && !(quote == escape && at[1] == quote))
            return QUOTE_NO_PROBLEM;
        if (quote == '"' && *at == escape && at + 2 == stop && strchr("xuU", at[1]))
            return QUOTE_BAD_ESCAPE;
        at += *at == escape;
    }
    return !*stop ? QUOTE_NOT_CLOSED : *stop == '\\' ? QUOTE_BAD_ESCAPE : QUOTE_NO_PROBLEM;
}

static const char *choose_advice(const yaml_parser_t *parser, const char *text) {
    yaml_mark_t mark = parser->problem_mark;
    const char *line = diagnosis_line_start(text, mark.line);
    size_t indent = strspn(line, " ");
    if (strncmp(line + indent, "```", 3) == 0)
        return "remove the Markdown fence (```) around the text";
    // The line above matters too, since its value runs on into this one.
    const char *above = diagnosis_line_start(text, mark.line - (mark.line > 0));
    const char *no_break = strstr(above, NO_BREAK_SPACE);
    if (no_break && no_break < line + strcspn(line, "\r\n"))
        return NO_BREAK_HINT;
    if (line[indent] == '\t')
        return "indent with spaces, not tabs";
    enum quote_problem problem = find_quote_problem(parser, text);
    if (problem == QUOTE_BAD_ESCAPE)
        return "a backslash is special between double quotes, so quote it with single ones";
    if (problem == QUOTE_NOT_CLOSED || !line[0])
        return "a quote or a bracket is not closed";
    if (mark.column <= indent)
        return "check the indentation, and the colons and brackets above";
    return DIAGNOSIS_QUOTE_HINT;
}

enum status diagnosis_fail_syntax(const yaml_parser_t *parser, const char *path, const char *text,
                                  struct error *error) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return fail_memory(error);
    if (parser->error == YAML_READER_ERROR)
        return fail_at(error, diagnosis_place_of_offset(path, text, parser->problem_offset),
                       "this is not a YAML text file: %s", parser->problem);
    yaml_mark_t mark = parser->problem_mark;
    struct label context = {""};
    if (parser->context && parser->context_mark.line != mark.line)
        context = label_format(" %s from line %zu", parser->context, parser->context_mark.line + 1);
    return fail_at(error, (struct place){path, (int)mark.line + 1, (int)mark.column + 1},
                   "invalid YAML: %s%s; %s", parser->problem, context.text,
                   choose_advice(parser, text));
}

enum status diagnosis_check_not_typeset(const char *scalar, struct place place,
                                        struct error *error) {
    size_t length = strlen(scalar);
    if (strncmp(scalar, NO_BREAK_SPACE, 2) == 0 || strncmp(scalar, "-" NO_BREAK_SPACE, 3) == 0 ||
        strstr(scalar, ":" NO_BREAK_SPACE) || strstr(scalar, NO_BREAK_SPACE "#") ||
        (length >= 2 && strcmp(scalar + length - 2, NO_BREAK_SPACE) == 0))
        return fail_at(error, place, NO_BREAK_HINT);
    bool quoted =
        length >= 6 && ((strncmp(scalar, "“", 3) == 0 && strcmp(scalar + length - 3, "”") == 0) ||
                        (strncmp(scalar, "‘", 3) == 0 && strcmp(scalar + length - 3, "’") == 0));
    return quoted ? fail_at(error, place, "curly quotes are not quotes to YAML; type straight ones")
                  : STATUS_OK;
}
