// `gpubatch inspect` prints the arrays of data files, as lines to paste into a job.
#include "batch/dataset_lines.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "format/encoding.h"

struct inspected_file {
    const char *path;
    const struct format *format; // NULL if the file's format is unknown
    struct array_listing listing;
    struct error error;
};

static void write_array(struct dataset_lines *lines, const struct inspected_file *file,
                        const struct listed_array *array, struct text *text) {
    text_format(text, "  ");
    if (array->why_unreadable) {
        text_format(text, "# cannot read '");
        dataset_lines_append_comment(text, array->key ? array->key : file->path);
        text_format(text, "': ");
        dataset_lines_append_comment(text, array->why_unreadable);
        text_format(text, "\n");
        return;
    }
    dataset_lines_append(lines, text, file->path, file->format, array);
    text_format(text, "  # %s %s%s\n", dtypes[array->dtype].name, shape_format(&array->shape).text,
                file->format == &raw_format ? "; give the true dtype, shape and offset" : "");
}

static void print_as_text(struct dataset_lines *lines, struct inspected_file *file) {
    struct text text = {0};
    text_format(&text, "  # ");
    dataset_lines_append_comment(&text, file->path);
    text_format(&text, ": %s%s\n", file->format->name, file->listing.count ? "" : ", no arrays");
    for (size_t i = 0; i < file->listing.count; i++)
        write_array(lines, file, &file->listing.arrays[i], &text);
    terminal_print_text(&text, &file->error);
}

static void add_array(struct dataset_lines *lines, const struct inspected_file *file,
                      const struct listed_array *array, struct json object) {
    json_add_text(object, "key", array->key);
    json_add_text(object, "refusal", array->why_unreadable);
    if (array->why_unreadable)
        return;
    json_add_text(object, "dtype", dtypes[array->dtype].name);
    json_add_shape(object, "shape", &array->shape);
    struct text line = {0};
    dataset_lines_append(lines, &line, file->path, file->format, array);
    *object.failed |= line.failed;
    json_add_text(object, "line", text_string(&line));
    text_free(&line);
}

static void print_as_json(struct dataset_lines *lines, struct inspected_file *file) {
    bool failed = false, listed = file->error.status == STATUS_OK;
    struct json root = json_start(&failed);
    json_add_text(root, "path", file->path);
    json_add_text(root, "format", file->format ? file->format->name : NULL);
    json_add_text(root, "error", listed ? NULL : file->error.message);
    struct json arrays = json_add_list(root, "arrays");
    for (size_t i = 0; listed && i < file->listing.count; i++)
        add_array(lines, file, &file->listing.arrays[i], json_add_object(arrays, NULL));
    struct error printing = {0};
    terminal_print_json(root, &printing);
    terminal_print_failure(&printing);
}

static enum status inspect_file(struct dataset_lines *lines, const char *path, bool json) {
    struct inspected_file file = {.path = path};
    struct key_value encoding = {.key = "encoding", .text = lines->encoding};
    struct source_options options = {
        .values = &encoding, .value_count = encoding.text ? 1 : 0, .for_several_files = true};
    source_list(-1, path, &options, &file.format, &file.listing, &file.error);
    if (json)
        print_as_json(lines, &file);
    else if (file.error.status == STATUS_OK)
        print_as_text(lines, &file);
    arena_free(&file.listing.arena);
    return terminal_print_failure(&file.error);
}

enum status command_inspect(const struct options *options) {
    struct error error = {0};
    if (options->encoding && encoding_check_name(options->encoding, &error) != STATUS_OK)
        return terminal_print_failure(&error);
    if (!options->json) {
        struct text heading = {0};
        text_format(&heading, "datasets:\n");
        if (terminal_print_text(&heading, &error) != STATUS_OK)
            return terminal_print_failure(&error);
    }
    struct dataset_lines lines = {.encoding = options->encoding};
    enum status worst = STATUS_OK;
    for (size_t i = 0; i < options->operand_count; i++) {
        enum status status = inspect_file(&lines, options->operands[i], options->json);
        worst = status > worst ? status : worst;
    }
    arena_free(&lines.arena);
    return worst;
}
