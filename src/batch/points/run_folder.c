#include "batch/points/run_folder.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "report/record_reader.h"

// Returns a new run's id. Ids sort by time, and take only harmless characters from the job's name.
static struct label make_id(time_t started, const char *name) {
    struct tm date;
    struct label stamp, plain = label_format("%.48s", name);
    strftime(stamp.text, sizeof stamp.text, "%Y%m%d-%H%M%S", gmtime_r(&started, &date));
    for (char *character = plain.text; *character; character++)
        if (!isalnum((unsigned char)*character) && *character != '-')
            *character = '_';
    return label_format("%s-%s-%08x", stamp.text, plain.text, (uint32_t)system_random_word());
}

// Sets the paths of the folder's files. Returns the folder's own path, or NULL if memory runs out.
static const char *name_files(struct run_folder *folder, const char *logs, const char *id) {
    const char *copy = arena_format(&folder->arena, "%s", id);
    const char *path = copy ? path_join(&folder->arena, logs, copy) : NULL;
    folder->record = path ? path_join(&folder->arena, path, "run.json") : NULL;
    folder->log = folder->record ? path_join(&folder->arena, path, "run.log") : NULL;
    return folder->log ? path : NULL;
}

enum status run_folder_create(struct run_folder *folder, const char *logs,
                              const struct report *report, struct error *error) {
    const char *path = name_files(
        folder, logs, report->id ? report->id : make_id(report->started, report->job->name).text);
    if (!path)
        return fail_memory(error);
    // The logs usually exist already, and then one system call is enough.
    if (mkdir(path, 0777) != 0)
        TRY(file_make_folders(path, error));
    folder->id = path_name(path);
    return STATUS_OK;
}

// Appends a record without its line breaks and indentation. A JSON string cannot hold a bare line
// break, so this changes no value.
static void append_as_line(struct text *line, const char *record) {
    while (*record) {
        size_t length = strcspn(record, "\n");
        text_append(line, record, length);
        record += length + strspn(record + length, "\n ");
        text_append(line, *record ? " " : "\n", 1);
    }
}

static enum status store_files(const struct run_folder *folder, const struct report *report,
                               const struct text *record, struct error *error) {
    struct text log = {0};
    report_write_log(report, &log);
    if (log.failed)
        fail_memory(error);
    else if (file_store(folder->record, record->data, record->length, error) == STATUS_OK)
        file_store(folder->log, log.data, log.length, error);
    text_free(&log);
    return error->status;
}

enum status run_folder_store(const struct run_folder *folder, const struct report *report,
                             struct text *line, struct error *error) {
    struct text record = {0};
    bool written = report_write_record(report, true, &record, error) == STATUS_OK;
    if (written && folder->id)
        store_files(folder, report, &record, error);
    if (line && written)
        append_as_line(line, record.data);
    else if (line)
        line->failed = true;
    text_free(&record);
    return error->status;
}

enum status run_folder_store_provisional(const struct run_folder *folder, struct report report,
                                         struct error *error) {
    struct outcome unfinished = *report.outcome;
    unfinished.result.error = (struct error){0};
    fail(&unfinished.result.error, STATUS_INTERRUPTED, "the run is still going, or was killed");
    report.outcome = &unfinished;
    return run_folder_store(folder, &report, NULL, error);
}

bool run_folder_load_record(struct run_folder *folder, const char *logs, const char *id,
                            enum status status, struct text *line) {
    struct error error = {0};
    struct record_reader record = {0};
    const char *path = name_files(folder, logs, id);
    bool found = path &&
                 record_load(&record, folder->record, RECORD_MAX_BYTES, &error) == STATUS_OK &&
                 record_has_status(&record, status);
    if (found) {
        append_as_line(line, text_string(&record.source));
        folder->id = path_name(path);
    }
    record_close(&record);
    return found;
}
