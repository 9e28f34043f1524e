#include "job/schema/kernel_source.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/array.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system/file_identity.h"

#define MAX_SOURCE_FILES 256
#define MAX_SOURCE_BYTES ((size_t)16 << 20) // the size counts with headers inserted

// NVRTC lacks these headers, so kernels/user/standard.cuh stands in for them.
static const char *const standard_headers[] = {
    "<assert.h>",  "<cmath>",    "<cstddef>",  "<cstdint>", "<cuda_runtime.h>", "<math.h>",
    "<stdbool.h>", "<stddef.h>", "<stdint.h>", "<stdio.h>", "<stdlib.h>",       "<string.h>"};

struct reader {
    struct arena *arena;
    struct error *error;
    enum user_side side;
    struct user_source *source;
    struct text text;
    struct {
        struct file_identity identity;
        const char *content;
        bool open; // the file is being inserted now
    } files[MAX_SOURCE_FILES];
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

// Returns the end of the logical line that starts at `at`. Backslashes at a line's end and block
// comments extend it.
static const char *end_of_line(const char *at) {
    char closing = '\0'; // what ends the open literal or line comment
    for (; *at && *at != '\n'; at++) {
        if (*at == '\\' && at[1]) {
            at += starts_with(at + 1, "\r\n") ? 2 : 1;
        } else if (closing) {
            closing = *at == closing ? '\0' : closing;
        } else if (*at == '"' || *at == '\'') {
            closing = *at;
        } else if (starts_with(at, "//")) {
            closing = '\n';
        } else if (starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 1 : at + strlen(at) - 1;
        }
    }
    return at;
}

// Returns what follows `word` if the line is that directive, or else NULL.
static const char *directive(const char *line, const char *word) {
    line = skip_blanks(line);
    if (*line != '#')
        return NULL;
    line = skip_blanks(line + 1);
    return starts_with(line, word) ? skip_blanks(line + strlen(word)) : NULL;
}

static void write_place(struct reader *reader, int line, const char *path) {
    text_format(&reader->text, "#line %d \"", line);
    for (; *path; path++) {
        bool special = *path == '"' || *path == '\\' || (unsigned char)*path < ' ';
        text_format(&reader->text, special ? "\\%03o" : "%c", *path);
    }
    text_format(&reader->text, "\"\n");
}

static enum status add_file(struct reader *reader, const char *path, const struct text *content) {
    struct user_source *source = reader->source;
    const char *text = text_string(content);
    if (strlen(text) != content->length)
        return fail(reader->error, STATUS_INVALID, "%s is not text in UTF-8 or ASCII", path);
    XXH128_hash_t bits = XXH3_128bits(text, content->length);
    const char *hash =
        arena_format(reader->arena, "%016" PRIx64 "%016" PRIx64, bits.high64, bits.low64);
    const char *copy = arena_copy_text(reader->arena, text, content->length);
    if (!hash || !copy || !ARRAY_GROW(reader->arena, source->files, source->file_count))
        return fail_memory(reader->error);
    // A compiler takes a byte order mark only at the very start.
    reader->files[source->file_count].content = copy + (starts_with(copy, "\xef\xbb\xbf") ? 3 : 0);
    source->files[source->file_count++] = (struct user_file){.path = path, .hash = hash};
    return STATUS_OK;
}

// Finds the index of a file, and reads the file unless it has been read under any name.
static enum status find_file(struct reader *reader, const char *path, size_t *index) {
    struct stat about;
    if (stat(path, &about) != 0)
        return fail_system(reader->error, STATUS_INVALID, "cannot open %s", path);
    if (!S_ISREG(about.st_mode))
        return fail(reader->error, STATUS_INVALID, "%s is not a regular file", path);
    size_t count = reader->source->file_count;
    for (size_t i = 0; i < count; i++) {
        if (file_is_same(reader->files[i].identity, file_identity_of(&about))) {
            *index = i;
            return STATUS_OK;
        }
    }
    if (count == MAX_SOURCE_FILES)
        return fail(reader->error, STATUS_INVALID, "%s passes the limit of %d files to a source",
                    path, MAX_SOURCE_FILES);
    *index = count;
    reader->files[count].identity = file_identity_of(&about);
    struct text content = {0};
    if (file_load(path, MAX_SOURCE_BYTES, &content, reader->error) == STATUS_OK)
        add_file(reader, path, &content);
    text_free(&content);
    return reader->error->status;
}

// Sets `header` to the file that `#include operand` names, if that lies beside the includer.
static enum status find_header(struct reader *reader, const char *includer, const char *operand,
                               const char **header) {
    if (!operand || *operand != '"')
        return STATUS_OK;
    const char *name = arena_copy_text(reader->arena, operand + 1, strcspn(operand + 1, "\"\n"));
    const char *folder = path_folder(reader->arena, includer);
    const char *path = name && folder ? path_join(reader->arena, folder, name) : NULL;
    if (!path)
        return fail_memory(reader->error);
    struct stat about;
    *header = stat(path, &about) == 0 ? path : NULL;
    return STATUS_OK;
}

static bool is_standard_header(const char *operand) {
    for (size_t i = 0; operand && i < COUNT_OF(standard_headers); i++)
        if (starts_with(operand, standard_headers[i]))
            return true;
    return false;
}

// NOLINTBEGIN(misc-no-recursion): no file is open twice, and their number is limited

static enum status insert_file(struct reader *reader, const char *path);

// Inserts a line, or the header that it includes. Sets `*moved` if the compiler's count of lines
// may be wrong after it.
static enum status insert_line(struct reader *reader, size_t file, const char *path,
                               const char *line, size_t length, bool *moved) {
    const char *included = directive(line, "include"), *pragma = directive(line, "pragma");
    const char *header = NULL;
    TRY(find_header(reader, path, included, &header));
    *moved = true;
    if (header)
        return insert_file(reader, header);
    if (pragma && starts_with(pragma, "once")) {
        text_format(&reader->text, "#define GPUBATCH_ONCE_%zu\n", file);
    } else if (reader->side == USER_CUDA && is_standard_header(included)) {
        text_format(&reader->text, "#include \"kernels/user/standard.cuh\"\n");
    } else {
        text_append(&reader->text, line, length);
        text_append(&reader->text, "\n", 1);
        // A branch that is not taken skips the #line after a header, but counts the header's lines.
        *moved = directive(line, "el") || directive(line, "endif");
    }
    return STATUS_OK;
}

static enum status insert_lines(struct reader *reader, size_t file, const char *path) {
    int number = 1;
    bool moved = true;
    for (const char *line = reader->files[file].content; *line;) {
        const char *end = end_of_line(line);
        reader->source->files[file].last_line = number;
        if (moved)
            write_place(reader, number, path);
        TRY(insert_line(reader, file, path, line, (size_t)(end - line), &moved));
        if (reader->text.failed)
            return fail_memory(reader->error);
        if (reader->text.length > MAX_SOURCE_BYTES)
            return fail(reader->error, STATUS_INVALID,
                        "with its headers %s passes the limit of 16 MiB",
                        reader->source->files[0].path);
        for (end += *end == '\n'; line < end; line++)
            number += *line == '\n';
    }
    return STATUS_OK;
}

static enum status insert_file(struct reader *reader, const char *path) {
    size_t file = 0;
    TRY(find_file(reader, path, &file));
    // The file includes itself, through others. Its include guard would skip it here.
    if (reader->files[file].open)
        return STATUS_OK;
    bool may_be_once = file > 0 && strstr(reader->files[file].content, "once");
    if (may_be_once)
        text_format(&reader->text, "#ifndef GPUBATCH_ONCE_%zu\n", file);
    reader->files[file].open = true;
    TRY(insert_lines(reader, file, path));
    reader->files[file].open = false;
    if (may_be_once)
        text_format(&reader->text, "#endif\n");
    return STATUS_OK;
}

// NOLINTEND(misc-no-recursion)

enum status kernel_source_read(struct arena *arena, const char *path, enum user_side side,
                               struct user_source *source, struct error *error) {
    struct reader reader = {.arena = arena, .error = error, .side = side, .source = source};
    if (insert_file(&reader, path) == STATUS_OK) {
        source->text = arena_copy_text(arena, text_string(&reader.text), reader.text.length);
        if (!source->text || reader.text.failed)
            fail_memory(error);
    }
    text_free(&reader.text);
    return error->status;
}
