// Cuts an expression's text into Python's tokens.
#ifndef GPUBATCH_JOB_LANGUAGE_LEXER_H
#define GPUBATCH_JOB_LANGUAGE_LEXER_H

#include "job/language/value.h"

enum token_kind {
    TOKEN_END, // also after a failure, so that every loop over tokens stops
    TOKEN_NAME,
    TOKEN_KEYWORD, // a reserved word that is no literal
    TOKEN_LITERAL,
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    const char *start; // in the text
    size_t length;
    struct place place;
    struct value literal;
};

struct lexer {
    struct arena *arena;
    struct error *error;
    const char *next;
    struct place place; // of `next`
    int first_column;   // of every line
};

struct token lexer_next(struct lexer *lexer);

bool token_is(const struct token *token, const char *text);
struct label token_describe(const struct token *token); // "'+'", "the end of the expression"

#endif
