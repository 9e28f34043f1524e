// Finds the kernels in a preprocessed program, where macros can no longer hide their names.
#include <ctype.h>
#include <string.h>

#include "compile.h"

struct span {
    const char *start;
    int length;
};

static const char *skip_space(const char *at) {
    return at + strspn(at, " \t\r\n");
}

static bool span_is(struct span span, const char *word) {
    return (size_t)span.length == strlen(word) && strncmp(span.start, word, strlen(word)) == 0;
}

// A word, a group in parentheses or one other character. Empty at the end of the text.
static struct span next_token(const char **cursor) {
    const char *start = skip_space(*cursor), *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == start) {
        for (int depth = 0; *end && (end == start || depth > 0); end++)
            depth += (*end == '(') - (*end == ')');
    }
    *cursor = end;
    return (struct span){start, (int)(end - start)};
}

// Describes the kernel whose declaration starts at `cursor`, if a body follows it.
static void describe_kernel(FILE *file, const char *cursor) {
    struct span name = {"", 0}, bounds = {"()", 2}, previous = {"", 0};
    struct span token = next_token(&cursor);
    for (; token.length && !strchr("{;", *token.start); token = next_token(&cursor)) {
        if (span_is(token, "template"))
            return; // it has no plain name to be found by
        if (*token.start == '(' && span_is(previous, "__launch_bounds__"))
            bounds = token;
        else if (*token.start == '(' && !span_is(previous, "__attribute__"))
            name = previous;
        previous = token;
    }
    if (*token.start != '{')
        return;
    fprintf(file,
            "extern \"C\" __global__ const sim_kernel sim_kernel_%.*s ="
            " sim_entry<decltype(%.*s), %.*s>::describe%.*s;\n",
            name.length, name.start, name.length, name.start, name.length, name.start,
            bounds.length, bounds.start);
}

// __shared__ will expand to `static`, which must not be said twice.
static void drop_static_before_shared(char *text) {
    for (char *at = text; (at = strstr(at, "static")); at++) {
        if (strncmp(skip_space(at + strlen("static")), "__shared__", strlen("__shared__")) == 0)
            memset(at, ' ', strlen("static"));
    }
}

void write_with_kernel_table(FILE *file, char *text) {
    drop_static_before_shared(text);
    fputs(text, file);
    for (const char *at = text; (at = strstr(at, "__global__")); at++) {
        const char *start = at;
        while (start > text && !strchr(";{}", start[-1]))
            start--;
        describe_kernel(file, start);
    }
}
