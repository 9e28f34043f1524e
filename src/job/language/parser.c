// Parses Python's expression grammar by recursive descent. After a failure the lexer gives only
// TOKEN_END, so the descent unwinds by itself and no function here returns a status.
#include <string.h>

#include "base/array.h"
#include "job/language/expression.h"
#include "job/language/lexer.h"
#include "job/language/syntax.h"

struct parser {
    struct lexer lexer;
    struct token token;
    // Brackets nest, and so do the operators that group to the right. The limit applies to each
    // kind by itself.
    int bracket_depth, operator_depth;
    struct syntax_instruction *instructions;
    struct name_use *names;
    size_t instruction_count, name_count;
    size_t tuple_end; // the instruction count after the latest tuple in parentheses, or 0
};

enum precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_BIT_OR,
    PRECEDENCE_BIT_XOR,
    PRECEDENCE_BIT_AND,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SIGN,
    PRECEDENCE_POWER,
};

static const struct {
    const char *symbol;
    enum precedence precedence;
} infix_operators[] = {
    {"or", PRECEDENCE_OR},         {"and", PRECEDENCE_AND},       {"<", PRECEDENCE_COMPARISON},
    {"<=", PRECEDENCE_COMPARISON}, {">", PRECEDENCE_COMPARISON},  {">=", PRECEDENCE_COMPARISON},
    {"==", PRECEDENCE_COMPARISON}, {"!=", PRECEDENCE_COMPARISON}, {"|", PRECEDENCE_BIT_OR},
    {"^", PRECEDENCE_BIT_XOR},     {"&", PRECEDENCE_BIT_AND},     {"<<", PRECEDENCE_SHIFT},
    {">>", PRECEDENCE_SHIFT},      {"+", PRECEDENCE_SUM},         {"-", PRECEDENCE_SUM},
    {"*", PRECEDENCE_PRODUCT},     {"/", PRECEDENCE_PRODUCT},     {"//", PRECEDENCE_PRODUCT},
    {"%", PRECEDENCE_PRODUCT},     {"@", PRECEDENCE_PRODUCT},     {"**", PRECEDENCE_POWER},
};

// The advice says what to write instead of a token that stands where it cannot.
static const struct {
    const char *token, *advice;
} token_advice[] = {
    {"if", "; write where(condition, a, b)"},
    {"is", "; to compare, write a == b"},
    {"=", "; to compare, write a == b"},
    {"for", "; there are no loops: operations act on whole arrays"},
};

static const char *const module_names[] = {"np", "numpy", "math", "cp", "cupy", "scipy", "torch"};

static bool failed(const struct parser *parser) {
    return parser->lexer.error->status != STATUS_OK;
}

static bool at(const struct parser *parser, const char *text) {
    return !failed(parser) && token_is(&parser->token, text);
}

// Returns the current token and moves past it.
static struct token take(struct parser *parser) {
    struct token taken = parser->token;
    parser->token = lexer_next(&parser->lexer);
    return taken;
}

static bool accept(struct parser *parser, const char *text) {
    bool found = at(parser, text);
    if (found)
        take(parser);
    return found;
}

static void fail_expecting(struct parser *parser, const char *expected) {
    const char *advice = "";
    for (size_t i = 0; i < COUNT_OF(token_advice); i++)
        if (at(parser, token_advice[i].token))
            advice = token_advice[i].advice;
    fail_at(parser->lexer.error, parser->token.place, "expected %s, not %s%s", expected,
            token_describe(&parser->token).text, advice);
}

static const char *copy_token(struct parser *parser, const struct token *token) {
    const char *copy = arena_copy_text(parser->lexer.arena, token->start, token->length);
    if (!copy)
        fail_memory(parser->lexer.error);
    return copy ? copy : "";
}

static void emit(struct parser *parser, struct syntax_instruction instruction) {
    if (failed(parser))
        return;
    if (!ARRAY_APPEND(parser->lexer.arena, parser->instructions, parser->instruction_count,
                      instruction))
        fail_memory(parser->lexer.error);
}

static void emit_plain(struct parser *parser, enum syntax_kind kind, size_t count,
                       struct place place) {
    emit(parser, (struct syntax_instruction){.kind = kind, .count = count, .place = place});
}

static void emit_named(struct parser *parser, enum syntax_kind kind, size_t count,
                       const struct token *name) {
    emit(parser,
         (struct syntax_instruction){kind, count, name->place, .name = copy_token(parser, name)});
}

static void emit_operator(struct parser *parser, enum syntax_kind kind, enum operation_form form,
                          const struct token *symbol) {
    struct label name = label_format("%.*s", (int)symbol->length, symbol->start);
    const struct operation *operation = operation_find(form, name.text);
    if (!operation)
        fail_at(parser->lexer.error, symbol->place, "'%s' is not supported", name.text);
    emit(parser, (struct syntax_instruction){kind, form == FORM_INFIX ? 2 : 1, symbol->place,
                                             .operation = operation});
}

static void emit_name(struct parser *parser, const struct token *token) {
    struct name_use use = {copy_token(parser, token), token->place};
    emit(parser, (struct syntax_instruction){SYNTAX_NAME, 0, use.place, .name = use.name});
    if (failed(parser))
        return;
    if (!ARRAY_APPEND(parser->lexer.arena, parser->names, parser->name_count, use))
        fail_memory(parser->lexer.error);
}

static void descend(struct parser *parser, int *depth, struct place place) {
    if (++*depth > MAX_EXPRESSION_NESTING)
        fail_at(parser->lexer.error, place,
                "the expression nests more than %d deep; split it into steps",
                MAX_EXPRESSION_NESTING);
}

static void fail_attribute(struct parser *parser, const struct token *owner,
                           const struct token *name, bool called) {
    struct error *error = parser->lexer.error;
    const char *text = copy_token(parser, name);
    for (size_t i = 0; i < COUNT_OF(module_names); i++)
        if (token_is(owner, module_names[i]))
            fail_at(error, owner->place, "names need no module; write '%s' without '%s.'", text,
                    module_names[i]);
    if (strcmp(text, "astype") == 0)
        fail_at(error, name->place, "arrays have no methods; write a cast such as float32(x)");
    if (called || operation_find(FORM_FUNCTION, text))
        fail_at(error, name->place, "arrays have no methods; write %s(x, ...)", text);
    struct suggestion suggestion = {.wrong = text};
    operation_offer_names(FORM_ATTRIBUTE, &suggestion);
    fail_at(error, name->place, "unknown attribute '%s'%s", text,
            suggestion_hint(&suggestion).text);
}

// Parses what follows a dot. `owner` is the first token of what stands before it.
static void parse_attribute(struct parser *parser, const struct token *owner) {
    if (parser->token.kind != TOKEN_NAME) {
        fail_expecting(parser, "a name after '.'");
        return;
    }
    struct token name = take(parser);
    if (at(parser, "(") || !operation_find(FORM_ATTRIBUTE, copy_token(parser, &name)))
        fail_attribute(parser, owner, &name, at(parser, "("));
    emit_operator(parser, SYNTAX_OPERATOR, FORM_ATTRIBUTE, &name);
}

static enum precedence infix_precedence(const struct parser *parser) {
    for (size_t i = 0; i < COUNT_OF(infix_operators); i++)
        if (at(parser, infix_operators[i].symbol))
            return infix_operators[i].precedence;
    return PRECEDENCE_NONE;
}

// NOLINTBEGIN(misc-no-recursion): descend() bounds the depth

static void parse_operators(struct parser *parser, enum precedence lowest);

static void parse_expression(struct parser *parser) {
    parse_operators(parser, PRECEDENCE_OR);
}

struct items {
    size_t count;
    bool has_comma;
};

// Parses a comma-separated list, from its opening bracket to its closing one.
static struct items parse_items(struct parser *parser, void (*parse_item)(struct parser *)) {
    const char *closing = at(parser, "(") ? ")" : "]";
    struct token opening = take(parser);
    descend(parser, &parser->bracket_depth, opening.place);
    struct items items = {0};
    while (parser->token.kind != TOKEN_END && !at(parser, closing)) {
        parse_item(parser);
        items.count++;
        if (!accept(parser, ","))
            break;
        items.has_comma = true;
    }
    if (parser->token.kind == TOKEN_END)
        fail_at(parser->lexer.error, opening.place, "this %s is never closed",
                token_describe(&opening).text);
    else if (!accept(parser, closing))
        fail_expecting(parser, label_format("',' or '%s'", closing).text);
    parser->bracket_depth--;
    return items;
}

static void parse_argument(struct parser *parser) {
    struct lexer ahead = parser->lexer;
    struct token second = lexer_next(&ahead);
    if (parser->token.kind != TOKEN_NAME || !token_is(&second, "=")) {
        parse_expression(parser);
        return;
    }
    struct token keyword = take(parser);
    take(parser);
    parse_expression(parser);
    emit_named(parser, SYNTAX_KEYWORD, 1, &keyword);
}

static void parse_slice_part(struct parser *parser) {
    if (at(parser, ":") || at(parser, ",") || at(parser, "]") || parser->token.kind == TOKEN_END)
        emit(parser, (struct syntax_instruction){SYNTAX_LITERAL, 0, parser->token.place,
                                                 .literal = {.kind = VALUE_NONE}});
    else
        parse_expression(parser);
}

static void parse_index(struct parser *parser) {
    struct place place = parser->token.place;
    if (at(parser, ":"))
        parse_slice_part(parser);
    else
        parse_expression(parser);
    if (!accept(parser, ":"))
        return;
    parse_slice_part(parser);
    accept(parser, ":");
    parse_slice_part(parser);
    emit_plain(parser, SYNTAX_SLICE, 3, place);
}

static void parse_atom(struct parser *parser) {
    struct token first = parser->token;
    if (first.kind == TOKEN_LITERAL) {
        take(parser);
        emit(parser,
             (struct syntax_instruction){SYNTAX_LITERAL, 0, first.place, .literal = first.literal});
    } else if (first.kind == TOKEN_NAME) {
        take(parser);
        if (at(parser, "("))
            emit_named(parser, SYNTAX_CALL, parse_items(parser, parse_argument).count, &first);
        else
            emit_name(parser, &first);
    } else if (at(parser, "(") || at(parser, "[")) {
        struct items items = parse_items(parser, parse_expression);
        if (token_is(&first, "[") || items.count != 1 || items.has_comma) {
            emit_plain(parser, SYNTAX_TUPLE, items.count, first.place);
            parser->tuple_end = token_is(&first, "(") ? parser->instruction_count : 0;
        }
    } else {
        fail_expecting(parser, "a value");
    }
}

// Tells whether the last instruction makes a tuple in parentheses, and not a list.
static bool ends_with_tuple(const struct parser *parser) {
    return !failed(parser) && parser->instruction_count == parser->tuple_end;
}

static void parse_subscript(struct parser *parser) {
    struct token bracket = parser->token;
    struct items items = parse_items(parser, parse_index);
    if (items.count == 0)
        fail_at(parser->lexer.error, bracket.place, "expected an index between '[' and ']'");
    // x[(0, 1)] is x[0, 1], while x[[0, 1]] takes two rows.
    if (items.has_comma || !ends_with_tuple(parser))
        emit_plain(parser, SYNTAX_TUPLE, items.count, bracket.place);
    emit(parser, (struct syntax_instruction){SYNTAX_OPERATOR, 2, bracket.place,
                                             .operation = operation_find(FORM_INFIX, "[]")});
}

static void parse_primary(struct parser *parser) {
    struct token first = parser->token;
    parse_atom(parser);
    while (at(parser, "[") || at(parser, ".")) {
        if (accept(parser, "."))
            parse_attribute(parser, &first);
        else
            parse_subscript(parser);
    }
}

// Parses an operator that groups to the right, and the operand after it.
static void parse_rightward(struct parser *parser, enum operation_form form,
                            enum precedence lowest) {
    struct token symbol = take(parser);
    descend(parser, &parser->operator_depth, symbol.place);
    parse_operators(parser, lowest);
    parser->operator_depth--;
    emit_operator(parser, SYNTAX_OPERATOR, form, &symbol);
}

static void parse_comparisons(struct parser *parser) {
    struct place chain_place = {0};
    size_t links = 0;
    for (bool more = true; more; links += more) {
        struct token symbol = take(parser);
        chain_place = symbol.place;
        parse_operators(parser, PRECEDENCE_COMPARISON + 1);
        more = infix_precedence(parser) == PRECEDENCE_COMPARISON;
        emit_operator(parser, more ? SYNTAX_LINK : SYNTAX_OPERATOR, FORM_INFIX, &symbol);
    }
    for (; links > 0; links--)
        emit_plain(parser, SYNTAX_CHAIN, 2, chain_place);
}

// Parses an operand, and the operators after it that bind at least as tightly as `lowest`.
static void parse_operators(struct parser *parser, enum precedence lowest) {
    if (failed(parser))
        return;
    if (at(parser, "not") && lowest <= PRECEDENCE_NOT)
        parse_rightward(parser, FORM_PREFIX, PRECEDENCE_NOT);
    else if (at(parser, "-") || at(parser, "+") || at(parser, "~"))
        parse_rightward(parser, FORM_PREFIX, PRECEDENCE_SIGN);
    else
        parse_primary(parser);
    for (enum precedence next; (next = infix_precedence(parser)) >= lowest;) {
        if (next == PRECEDENCE_POWER) {
            parse_rightward(parser, FORM_INFIX, PRECEDENCE_SIGN);
        } else if (next == PRECEDENCE_COMPARISON) {
            parse_comparisons(parser);
        } else {
            struct token symbol = take(parser);
            parse_operators(parser, next + 1);
            emit_operator(parser, SYNTAX_OPERATOR, FORM_INFIX, &symbol);
        }
    }
}

// NOLINTEND(misc-no-recursion)

enum status expression_parse(struct arena *arena, const char *text, struct place place,
                             struct expression *expression, struct error *error) {
    struct parser parser = {.lexer = {arena, error, text, place, place.column}};
    take(&parser);
    parse_expression(&parser);
    if (parser.token.kind != TOKEN_END)
        fail_expecting(&parser, "an operator");
    *expression = (struct expression){.place = place};
    if (failed(&parser))
        return error->status;
    expression->names = parser.names;
    expression->name_count = parser.name_count;
    expression->instructions = parser.instructions;
    expression->instruction_count = parser.instruction_count;
    return STATUS_OK;
}
