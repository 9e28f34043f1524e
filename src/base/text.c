#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static bool reserve(struct text *text, size_t more) {
    if (!text->failed)
        text->failed = !ARRAY_RESERVE(NULL, text->data, text->capacity, text->length + more + 1);
    return !text->failed;
}

void text_append(struct text *text, const char *data, size_t length) {
    if (!reserve(text, length))
        return;
    memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !reserve(text, (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

const char *text_string(const struct text *text) {
    return text->data ? text->data : "";
}

void text_free(struct text *text) {
    free(text->data);
    *text = (struct text){0};
}

int text_compare_naturally(const char *a, const char *b) {
    const char *left = a, *right = b;
    while (*left && *right) {
        size_t left_length = 1, right_length = 1;
        if (isdigit((unsigned char)*left) && isdigit((unsigned char)*right)) {
            left += strspn(left, "0");
            right += strspn(right, "0");
            left_length = strspn(left, "0123456789");
            right_length = strspn(right, "0123456789");
        }
        if (left_length != right_length)
            return left_length < right_length ? -1 : 1;
        int order = memcmp(left, right, left_length);
        if (order != 0)
            return order;
        left += left_length;
        right += right_length;
    }
    return *left || *right ? strcmp(left, right) : strcmp(a, b);
}
