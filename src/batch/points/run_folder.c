#include "batch/points/run_folder.h"

#include <ctype.h>
#include <json-c/json.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#define LARGEST_RECORD ((size_t)1 << 30)

// Sorts by time, and takes only harmless characters from the job's name.
static struct label make_id(time_t started, const char *name) {
    struct tm date;
    struct label stamp, plain = label_format("%.48s", name);
    strftime(stamp.text, sizeof stamp.text, "%Y%m%d-%H%M%S", gmtime_r(&started, &date));
    for (char *character = plain.text; *character; character++)
        if (!isalnum((unsigned char)*character) && *character != '-')
            *character = '_';
    return label_format("%s-%s-%08x", stamp.text, plain.text, (uint32_t)system_random_word());
}

// Returns the folder, or NULL if memory runs out.
static const char *name_files(struct run_folder *run_folder, const char *logs, const char *id) {
    const char *copy = arena_format(&run_folder->arena, "%s", id);
    const char *folder = copy ? path_join(&run_folder->arena, logs, copy) : NULL;
    run_folder->record = folder ? path_join(&run_folder->arena, folder, "run.json") : NULL;
    run_folder->log = run_folder->record ? path_join(&run_folder->arena, folder, "run.log") : NULL;
    return run_folder->log ? folder : NULL;
}

enum status run_folder_create(struct run_folder *run_folder, const char *logs,
                              const struct report *report, struct error *error) {
    const char *folder =
        name_files(run_folder, logs,
                   report->id ? report->id : make_id(report->started, report->job->name).text);
    if (!folder)
        return fail_memory(error);
    // One call, where the logs exist already.
    if (mkdir(folder, 0777) != 0)
        TRY(file_make_folders(folder, error));
    run_folder->id = path_name(folder);
    return STATUS_OK;
}

// A JSON string holds no bare line break, so each one is layout.
static void append_as_line(struct text *line, const char *record) {
    while (*record) {
        size_t length = strcspn(record, "\n");
        text_append(line, record, length);
        record += length + strspn(record + length, "\n ");
        text_append(line, *record ? " " : "\n", 1);
    }
}

static enum status store_files(const struct run_folder *run_folder, const struct report *report,
                               const struct text *record, struct error *error) {
    struct text log = {0};
    write_log(report, &log);
    if (log.failed)
        fail_memory(error);
    else if (file_store(run_folder->record, record->data, record->length, error) == STATUS_OK)
        file_store(run_folder->log, log.data, log.length, error);
    text_free(&log);
    return error->status;
}

enum status run_folder_store(const struct run_folder *run_folder, const struct report *report,
                             struct text *line, struct error *error) {
    struct text record = {0};
    bool written = write_record(report, true, &record, error) == STATUS_OK;
    if (written && run_folder->id)
        store_files(run_folder, report, &record, error);
    if (line && written)
        append_as_line(line, record.data);
    else if (line)
        line->failed = true;
    text_free(&record);
    return error->status;
}

enum status run_folder_store_provisional(const struct run_folder *run_folder, struct report report,
                                         struct error *error) {
    struct outcome unfinished = *report.outcome;
    unfinished.error = (struct error){0};
    fail(&unfinished.error, STATUS_INTERRUPTED, "the run is still going, or was killed");
    report.outcome = &unfinished;
    return run_folder_store(run_folder, &report, NULL, error);
}

static bool has_status(const char *record, enum status status) {
    struct json_object *parsed = json_tokener_parse(record);
    const char *stored = json_object_get_string(json_object_object_get(parsed, "status"));
    bool has = stored && strcmp(stored, status_name(status)) == 0;
    json_object_put(parsed);
    return has;
}

bool run_folder_load_record(struct run_folder *run_folder, const char *logs, const char *id,
                            enum status status, struct text *line) {
    struct error error = {0};
    struct text record = {0};
    const char *folder = name_files(run_folder, logs, id);
    bool found = folder &&
                 file_load(run_folder->record, LARGEST_RECORD, &record, &error) == STATUS_OK &&
                 has_status(text_string(&record), status);
    if (found) {
        append_as_line(line, text_string(&record));
        run_folder->id = path_name(folder);
    }
    text_free(&record);
    return found;
}
