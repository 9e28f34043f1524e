// A run's folder under the logs, with run.json and run.log. Threads may keep different ones.
#ifndef GPUBATCH_BATCH_POINTS_RUN_FOLDER_H
#define GPUBATCH_BATCH_POINTS_RUN_FOLDER_H

#include "report/report.h"

// Starts zeroed. Free the arena.
struct run_folder {
    struct arena arena;
    const char *id, *record, *log; // NULL until the folder exists
};

// A report that has an id goes on in the folder of that run.
enum status run_folder_create(struct run_folder *run_folder, const char *logs,
                              const struct report *report, struct error *error);
// The record that stays if the process is killed. It also shows early that the logs can be written.
enum status run_folder_store_provisional(const struct run_folder *run_folder, struct report report,
                                         struct error *error);
// Stores the files if the folder exists. Appends the same record to `line`, unless that is NULL.
enum status run_folder_store(const struct run_folder *run_folder, const struct report *report,
                             struct text *line, struct error *error);

// Finds the folder of the earlier run `id`, and appends its record as one line. False if there is
// no such record with this status.
bool run_folder_load_record(struct run_folder *run_folder, const char *logs, const char *id,
                            enum status status, struct text *line);

#endif
