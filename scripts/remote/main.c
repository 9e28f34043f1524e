// gpubatch-files tells remote.sh what to send and what to fetch. Each entry ends with a NUL.
//   gpubatch-files inputs JOB OPTION...   the entries of listing.h, `set NAME=VALUE` and `logs DIR`
//   gpubatch-files outputs                the files that the records on standard input published
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "format/writer.h"
#include "listing.h"
#include "report/record_reader.h"

static enum status list_inputs(const struct options *options, struct error *error) {
    char working_folder[PATH_MAX];
    if (options->operand_count != 1)
        return fail(error, STATUS_INVALID, "name one job or one folder, and then only options");
    if (!getcwd(working_folder, sizeof working_folder))
        return fail_system(error, STATUS_FAILED, "cannot name the working folder");
    struct listing listing = {.options = options, .working_folder = working_folder, .error = error};
    print_entry(&listing, "logs", options->settings.logs);
    for (size_t i = 0; i < options->override_count; i++)
        printf("set %s%c", options->overrides[i], '\0');
    list_jobs(&listing, options->operands[0]);
    arena_free(&listing.arena);
    return error->status;
}

// The record is the server's word, and may only lead to a file that a job could write.
static void list_published(const char *record, const json_object *outputs, struct error *error) {
    json_object_iter output;
    json_object_object_foreachC(outputs, output) {
        const char *path = record_text(output.val, "path");
        const struct writer *writer = NULL;
        struct error refusal = {0};
        if (path && path[0] && writer_for_path(path, &writer, &refusal) != STATUS_OK)
            fail(error, STATUS_FAILED, "%s names %s, which cannot be an output", record, path);
        else if (path && path[0])
            printf("%s%c", path, '\0');
    }
}

static void list_outputs(struct error *error) {
    char *path = NULL;
    size_t size = 0;
    while (getdelim(&path, &size, '\0', stdin) > 1) {
        struct record_reader record = {0};
        struct error ignored = {0}; // a record that cannot be read has no outputs either
        record_load(&record, path, RECORD_MAX_BYTES, &ignored);
        const json_object *outputs = record_member(record.root, "outputs", json_type_object);
        if (!outputs)
            fail(error, STATUS_FAILED, "%s is damaged, so its outputs are unknown", path);
        else if (record_has_status(&record, STATUS_OK))
            list_published(path, outputs, error);
        record_close(&record);
    }
    if (ferror(stdin))
        fail_system(error, STATUS_FAILED, "cannot read the records' names");
    free(path);
}

int main(int count, char *arguments[]) {
    struct error error = {0};
    if (count > 2 && strcmp(arguments[1], "inputs") == 0) {
        struct options options;
        if (options_parse(&options, COMMAND_RUN, count - 2, arguments + 2, &error) == STATUS_OK)
            list_inputs(&options, &error);
        options_free(&options);
    } else if (count == 2 && strcmp(arguments[1], "outputs") == 0) {
        list_outputs(&error);
    } else {
        fail(&error, STATUS_INVALID, "usage: gpubatch-files inputs JOB [OPTION]... | outputs");
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_system(&error, STATUS_FAILED, "cannot write the list");
    return (int)terminal_print_failure(&error);
}
