// The lexer cuts an expression's text into Python's tokens. Tokens point into that text, and the
// strings of literals live in the lexer's arena.
#ifndef GPUBATCH_JOB_LANGUAGE_LEXER_H
#define GPUBATCH_JOB_LANGUAGE_LEXER_H

#include "job/language/value.h"

enum token_kind {
    TOKEN_END, // also follows a failure, so that every loop over tokens stops
    TOKEN_NAME,
    TOKEN_KEYWORD, // a reserved word other than True, False and None
    TOKEN_LITERAL,
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    const char *start; // points into the expression's text
    size_t length;
    struct place place;
    struct value literal;
};

struct lexer {
    struct arena *arena;
    struct error *error;
    const char *next;
    struct place place; // where `next` stands in the job file
    int first_column;   // the column at which every line starts
};

struct token lexer_next(struct lexer *lexer);

bool token_is(const struct token *token, const char *text);
// Describes a token for a message: "'+'", "the end of the expression".
struct label token_describe(const struct token *token);

#endif
