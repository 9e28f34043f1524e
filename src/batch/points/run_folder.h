// A run's folder lies under the logs, and holds its record, run.json, and its log, run.log. This
// module names the folder and writes those files. Different threads may use different folders.
#ifndef GPUBATCH_BATCH_POINTS_RUN_FOLDER_H
#define GPUBATCH_BATCH_POINTS_RUN_FOLDER_H

#include "report/report.h"

// Starts zeroed. The owner frees the arena, which holds the strings.
struct run_folder {
    struct arena arena;
    const char *id;           // the folder's name; NULL until the folder exists
    const char *record, *log; // the paths of its two files
};

// Creates the folder under a new id. If the report has an id already, it uses that run's folder.
enum status run_folder_create(struct run_folder *folder, const char *logs,
                              const struct report *report, struct error *error);
// Stores a record with the status `interrupted`, which is what stays if the process is killed.
// Before a run, this also shows that the logs can be written.
enum status run_folder_store_provisional(const struct run_folder *folder, struct report report,
                                         struct error *error);
// Stores the record and the log, if the folder exists. Either way it appends the record, as one
// line of JSON, to `line`, unless that is NULL.
enum status run_folder_store(const struct run_folder *folder, const struct report *report,
                             struct text *line, struct error *error);

// Finds the folder of the earlier run `id`, and appends its record to `line` as one line of JSON.
// Returns false if that record is missing, is damaged or has another status.
bool run_folder_load_record(struct run_folder *folder, const char *logs, const char *id,
                            enum status status, struct text *line);

#endif
