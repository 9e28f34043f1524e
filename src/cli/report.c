// `gpubatch report` prints the morning report, and writes it as HTML or JUnit XML if asked.
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/history/history.h"

// Writes a file. A regular file is replaced by a rename, so that a web server never shows half a
// page. A link, a pipe or /dev/stdout must stay what it is, so those are opened and written to.
static enum status store(const char *path, const struct text *text, struct error *error) {
    struct stat facts;
    if (lstat(path, &facts) != 0 || S_ISREG(facts.st_mode))
        return file_store(path, text->data, text->length, error);
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(text->data, 1, text->length, file) == text->length;
    if (!file || fclose(file) != 0 || !written)
        return fail_system(error, STATUS_FAILED, "cannot write %s", path);
    return STATUS_OK;
}

static void save(const struct history *history, const char *path,
                 void (*write)(const struct history *, struct text *), struct error *error) {
    struct text text = {0};
    struct arena arena = {0};
    write(history, &text);
    const char *folder = path_folder(&arena, path);
    if (text.failed || !folder)
        fail_memory(error);
    else if (file_make_folders(folder, error) == STATUS_OK)
        store(path, &text, error);
    arena_free(&arena);
    text_free(&text);
}

// Writes each form of the report that was asked for, whether or not another fails.
static enum status write_forms(const struct history *history, const struct options *options) {
    struct error errors[3] = {0};
    if (options->html)
        save(history, options->html, history_write_html, &errors[0]);
    if (options->junit)
        save(history, options->junit, history_write_junit, &errors[1]);
    struct text text = {0};
    (options->json ? history_write_json : history_write_table)(history, &text);
    terminal_print_text(&text, &errors[2]);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (terminal_print_failure(&errors[i]) != STATUS_OK)
            status = errors[i].status;
    return status;
}

enum status command_report(const struct options *options) {
    struct history_request request = {.logs = options->settings.logs,
                                      .night = options->night,
                                      .hours = options->since,
                                      .show_all = options->all};
    struct history history;
    struct error error = {0};
    history_load(&history, request, &error);
    enum status status = terminal_print_failure(&error);
    if (status == STATUS_OK)
        status = write_forms(&history, options);
    if (status == STATUS_OK && options->strict)
        status =
            history.night.count ? past_run_verdicts[history.night.verdict].status : STATUS_FAILED;
    history_free(&history);
    return status;
}
