#include "job/language/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "job/language/expression.h"

static const char *const keywords[] = {"and", "or", "not", "if", "else", "is", "for", "lambda"};

static const struct {
    const char *text;
    struct value value;
} named_literals[] = {
    {"True", {.kind = VALUE_BOOL, .integer = 1}},
    {"False", {.kind = VALUE_BOOL}},
    {"None", {.kind = VALUE_NONE}},
    {"...", {.kind = VALUE_ELLIPSIS}},
};

// Longer symbols come first. Those with advice are habits from other languages, and are errors
// here.
static const struct {
    const char *text, *advice;
} symbols[] = {
    {"...", NULL},
    {"**", NULL},
    {"//", NULL},
    {"<<", NULL},
    {">>", NULL},
    {"<=", NULL},
    {">=", NULL},
    {"==", NULL},
    {"!=", NULL},
    {"&&", "write (a) & (b)"},
    {"||", "write (a) | (b)"},
    {"<>", "write a != b"},
    {"!", "write ~a"},
    {"?", "write where(condition, a, b)"},
    {"$", "in an expression, write a param's name without '$'"},
};

static const char single_symbols[] = "+-*/%@&|^~<>=()[],:.";

bool token_is(const struct token *token, const char *text) {
    return token->kind != TOKEN_END && token->length == strlen(text) &&
           memcmp(token->start, text, token->length) == 0;
}

struct label token_describe(const struct token *token) {
    if (token->kind == TOKEN_END)
        return label_format("the end of the expression");
    return label_format("'%.*s'", (int)min_int64((int64_t)token->length, 64), token->start);
}

static bool is_name_character(char character) {
    return character == '_' || (isascii(character) && isalnum((unsigned char)character));
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    return length;
}

static void advance(struct lexer *lexer, size_t length) {
    for (; length > 0; length--, lexer->next++) {
        if (*lexer->next == '\n') {
            lexer->place.line++;
            lexer->place.column = lexer->first_column;
        } else if (!text_continues_character(*lexer->next)) {
            lexer->place.column++;
        }
    }
}

static int digit_value(char character) {
    if (is_digit(character))
        return character - '0';
    return isxdigit((unsigned char)character) ? tolower((unsigned char)character) - 'a' + 10 : 16;
}

static int number_base(const char *text) {
    if (text[0] != '0')
        return 10;
    int letter = tolower((unsigned char)text[1]);
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

// Returns the length of a number. Letters count too, so that `2x` is one bad number and not a
// number and a name.
static size_t number_length(const char *text, int base) {
    size_t length = 1;
    while (is_name_character(text[length]) || text[length] == '.' ||
           (base == 10 && (text[length] == '+' || text[length] == '-') &&
            tolower((unsigned char)text[length - 1]) == 'e'))
        length++;
    return length;
}

// Drops the underscores that Python allows: a single one that precedes a digit, and follows a digit
// or a base's prefix.
static void drop_underscores(char *text, int base) {
    char *kept = text;
    bool allowed = base != 10;
    for (; *text; text++) {
        if (*text != '_' || !allowed || digit_value(text[1]) >= base)
            *kept++ = *text;
        allowed = digit_value(*text) < base;
    }
    *kept = '\0';
}

// This and read_float return NULL, or what is wrong with the number.
static const char *read_integer(const char *digits, int base, struct value *value) {
    if (!*digits)
        return "is not a number";
    if (base == 10 && digits[0] == '0' && digits[strspn(digits, "0")])
        return "has a leading zero; drop it, or write 0o for octal";
    wide_integer integer = 0;
    for (; *digits; digits++) {
        if (digit_value(*digits) >= base)
            return "is not a number";
        if (__builtin_mul_overflow(integer, base, &integer) ||
            __builtin_add_overflow(integer, digit_value(*digits), &integer))
            return "is too large for an integer; write it as a float";
    }
    *value = value_from_integer(integer);
    return NULL;
}

static const char *read_float(const char *digits, struct value *value) {
    char *end = NULL;
    double number = strtod(digits, &end);
    if (!*end)
        *value = value_from_float(number);
    else if (tolower((unsigned char)*end) == 'j' && !end[1])
        *value = (struct value){.kind = VALUE_COMPLEX, .real = 0, .imaginary = number};
    else
        return "is not a number";
    return NULL;
}

static void read_number(struct lexer *lexer, struct token *token) {
    int base = number_base(token->start);
    size_t prefix = base == 10 ? 0 : 2;
    token->kind = TOKEN_LITERAL;
    token->length = number_length(token->start, base);
    char *digits = arena_copy_text(lexer->arena, token->start + prefix, token->length - prefix);
    if (!digits) {
        fail_memory(lexer->error);
        return;
    }
    drop_underscores(digits, base);
    const char *problem = base != 10 || !digits[strspn(digits, "0123456789_")]
                              ? read_integer(digits, base, &token->literal)
                              : read_float(digits, &token->literal);
    if (problem)
        fail_at(lexer->error, token->place, "%s %s", token_describe(token).text, problem);
}

static void read_string(struct lexer *lexer, struct token *token) {
    const char stops[] = {token->start[0], '\\', '\n', '\0'};
    size_t length = strcspn(token->start + 1, stops);
    char stop = token->start[1 + length];
    if (stop != token->start[0]) {
        fail_at(lexer->error, token->place, "%s",
                stop == '\\' ? "a string cannot hold a backslash" : "this string is never closed");
        return;
    }
    token->kind = TOKEN_LITERAL;
    token->length = length + 2;
    token->literal = value_from_string(arena_copy_text(lexer->arena, token->start + 1, length));
    if (!token->literal.string)
        fail_memory(lexer->error);
}

static void read_symbol(struct lexer *lexer, struct token *token) {
    token->kind = TOKEN_SYMBOL;
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        token->length = strlen(symbols[i].text);
        if (strncmp(token->start, symbols[i].text, token->length) != 0)
            continue;
        if (symbols[i].advice)
            fail_at(lexer->error, token->place, "unexpected '%s'; %s", symbols[i].text,
                    symbols[i].advice);
        return;
    }
    token->length = 1;
    if (strchr(single_symbols, token->start[0]))
        return;
    while (text_continues_character(token->start[token->length]))
        token->length++;
    fail_at(lexer->error, token->place, "unexpected character %s%s", token_describe(token).text,
            token->length > 1 ? "; names and operators are plain ASCII" : "");
}

static void mark_reserved(struct token *token) {
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (token_is(token, keywords[i]))
            token->kind = TOKEN_KEYWORD;
    for (size_t i = 0; i < COUNT_OF(named_literals); i++) {
        if (token_is(token, named_literals[i].text)) {
            token->kind = TOKEN_LITERAL;
            token->literal = named_literals[i].value;
        }
    }
}

struct token lexer_next(struct lexer *lexer) {
    while (isspace((unsigned char)*lexer->next) || *lexer->next == '#')
        advance(lexer, *lexer->next == '#' ? strcspn(lexer->next, "\n") : 1);
    const char *text = lexer->next;
    struct token end = {.kind = TOKEN_END, .start = text, .place = lexer->place}, token = end;
    if (!text[0])
        return end;
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]))) {
        read_number(lexer, &token);
    } else if (is_name_character(text[0])) {
        token.kind = TOKEN_NAME;
        token.length = name_length(text);
    } else if (text[0] == '\'' || text[0] == '"') {
        read_string(lexer, &token);
    } else {
        read_symbol(lexer, &token);
    }
    if (lexer->error->status != STATUS_OK)
        return end;
    mark_reserved(&token);
    advance(lexer, token.length);
    return token;
}

bool expression_is_name(const char *name) {
    struct token token = {.kind = TOKEN_NAME, .start = name, .length = name_length(name)};
    mark_reserved(&token);
    return token.length > 0 && !name[token.length] && !is_digit(name[0]) &&
           token.kind == TOKEN_NAME;
}
