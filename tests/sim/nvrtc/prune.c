// Drops the unused functions of kernels/ from a preprocessed program. A kernel calls a few of the
// thousand that its headers define, and parsing the rest would be a third of the compiler's work.
// A mistake here cannot pass unseen: a program that lacks a function does not compile.
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"

// A function that is `static inline` and no template. It can only call what is declared before it.
struct function {
    char *start, *end;
    uint16_t name; // the hash of it
    bool used;
};

// The names that the kept text mentions, by hash. A collision only keeps a function needlessly.
struct names {
    bool mentioned[UINT16_MAX + 1];
};

static bool in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static uint16_t hash_word(const char *start, const char *end) {
    uint32_t hash = 2166136261U;
    for (; start < end; start++)
        hash = (hash ^ (unsigned char)*start) * 16777619U;
    return (uint16_t)(hash ^ hash >> 16);
}

static void mention_words(struct names *names, const char *at, const char *end) {
    while (at < end) {
        const char *start = at;
        while (at < end && in_word(*at))
            at++;
        if (at > start)
            names->mentioned[hash_word(start, at)] = true;
        else
            at++;
    }
}

// Reads the function that starts at `start`. Returns false for anything but a plain definition.
static bool read_function(char *start, struct function *function) {
    char *at = start + strlen("static");
    if (strncmp(at + strspn(at, " "), "inline ", strlen("inline ")) != 0)
        return false;
    char *name_end = at + strcspn(at, "(;{"), *name = name_end;
    while (in_word(name[-1]))
        name--;
    at = name_end + strcspn(name_end, ";{");
    if (*name_end != '(' || name == name_end || *at != '{')
        return false;
    for (int depth = 1; depth > 0; depth += *at == '{' ? 1 : -1)
        if (!(at = strpbrk(at + 1, "{}")))
            return false;
    *function = (struct function){.start = start, .end = at + 1, .name = hash_word(name, name_end)};
    return true;
}

// Fills `functions`, which has room for all, and returns their count.
static size_t find_functions(char *text, struct function *functions) {
    size_t count = 0;
    bool in_kernels = false, between_declarations = true;
    for (char *at = text; *at;) {
        if (*at == '#' && (at == text || at[-1] == '\n')) {
            char *quote = at + strspn(at, "# 0123456789");
            if (*quote == '"') // a line marker, which names the file that follows
                in_kernels = strncmp(quote, "\"./kernels/", strlen("\"./kernels/")) == 0;
            at += strcspn(at, "\n");
        } else if (in_kernels && between_declarations && strncmp(at, "static ", 7) == 0 &&
                   read_function(at, &functions[count])) {
            at = functions[count++].end;
        } else {
            if (!isspace((unsigned char)*at))
                between_declarations = *at == ';' || *at == '}';
            at++;
        }
    }
    return count;
}

static void find_used(const char *text, struct function *functions, size_t count) {
    struct names names = {0};
    for (size_t i = 0; i < count; text = functions[i++].end)
        mention_words(&names, text, functions[i].start);
    mention_words(&names, text, text + strlen(text));
    for (size_t i = count; i-- > 0;) {
        functions[i].used = names.mentioned[functions[i].name];
        if (functions[i].used)
            mention_words(&names, functions[i].start, functions[i].end);
    }
}

// Keeps the line breaks and line markers, so that messages still name the right places.
static void blank(char *at, const char *end) {
    for (; at < end; at++) {
        if (*at == '#' && at[-1] == '\n')
            at += strcspn(at, "\n");
        else if (*at != '\n')
            *at = ' ';
    }
}

bool prune_unused_functions(char *text) {
    size_t most = strlen(text) / strlen("static inline f(){}") + 1;
    struct function *functions = malloc(most * sizeof *functions);
    if (!functions)
        return false;
    size_t count = find_functions(text, functions);
    find_used(text, functions, count);
    for (size_t i = 0; i < count; i++)
        if (!functions[i].used)
            blank(functions[i].start, functions[i].end);
    free(functions);
    return true;
}
