#include "batch/run.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads/interrupt.h"
#include "base/threads/shutdown.h"
#include "batch/points/point_queue.h"
#include "batch/ranks/rank_group.h"
#include "batch/recovery/relaunch.h"
#include "machine/ranks.h"

// What the job files of one command share, beyond their batch.
struct command {
    struct batch_request request; // the caller's, less the devices that failover leaves out
    struct batch batch;
    struct failover failover;
    struct journal journal;
    bool journal_tried; // the first job file has decided whether there is a journal
    struct arena arena;
    struct hash_table files; // from the hash of a job file's path to how often it has come up
};

// Counts how often the command has named this file before. Each time is a run of its own, with its
// own entry in the journal.
static enum status count_repeats(struct command *command, const char *path, size_t *repeats,
                                 struct error *error) {
    struct fingerprint file = {0};
    fingerprint_add_path(&file, path);
    const char *key = arena_format(&command->arena, "%s", fingerprint_text(file).text);
    if (key && !hash_table_get(&command->files, key, strlen(key), repeats))
        *repeats = 0;
    if (!key || !hash_table_put(&command->files, &command->arena, key, *repeats + 1))
        return fail_memory(error);
    return STATUS_OK;
}

// Opens the journal at the first job file. A command of one run needs none, since that run's
// checkpoint is enough.
static void open_journal(struct command *command, const struct sweep *sweep) {
    bool several = !batch_has_one_file(&command->batch) || sweep_run_count(sweep) > 1;
    if (several && !command->journal_tried)
        journal_open(&command->journal, &command->request, command->failover.previous.token);
    command->journal_tried = true;
}

static enum status run_sweep(struct batch *batch, const struct sweep *sweep, void *argument) {
    struct command *command = argument;
    struct sweep_context context = {.batch = batch,
                                    .journal = &command->journal,
                                    .failover = &command->failover,
                                    .sweep = sweep};
    struct error error = {0};
    open_journal(command, sweep);
    if (command->journal.path &&
        count_repeats(command, sweep->path, &context.repeats, &error) != STATUS_OK) {
        batch->stale.incomplete = true;
        return request_report_failure(batch->request, &error);
    }
    context.job_key = failover_job_key(sweep->path, context.repeats);
    // With --keep-kernels, points that ran side by side would all write the same files.
    context.may_use_slots =
        sweep_run_count(sweep) > 1 && !batch->request->settings.keep_kernels &&
        ranks_count() == 1 &&
        fault_policy_allows_slots(&command->failover.previous.measures, context.job_key);
    enum status status = point_queue_run(&context);
    sweep_slots_stop(&context.slots);
    arena_free(&context.warnings.arena);
    if (!batch_is_stopping(batch) && !atomic_load(&command->journal.unwritable) &&
        failover_end_job(&command->failover, context.job_key))
        atomic_store(&batch->halted, true);
    return status;
}

// A halted command restarts only if its journal is whole. Otherwise each new process would redo the
// run that met the fault, and meet it again, for ever.
static enum journal_ending ending_of(const struct batch *batch, const struct journal *journal) {
    if (!batch->unfinished)
        return JOURNAL_COMPLETE;
    bool restarts = atomic_load(&batch->halted) && !interrupt_is_requested() &&
                    !atomic_load(&journal->unwritable);
    return restarts ? JOURNAL_HALTED : JOURNAL_INTERRUPTED;
}

// The runs that had ended still count in the status of a command that is shut down.
static enum status count_ended_runs(void *context, const struct error *cause, enum status status) {
    (void)cause;
    struct command *command = context;
    status = batch_graver_status(status, atomic_load(&command->batch.gravest));
    return batch_graver_status(status, command->failover.previous.status);
}

static enum status run_jobs(struct command *command) {
    const struct batch_request *request = &command->request;
    checkpoint_files_recover_all(request->settings.logs, request->callbacks->notice);
    struct shutdown_hook hook = {.run = count_ended_runs, .context = command};
    shutdown_add_hook(&hook);
    enum status status = batch_for_each(&command->batch, run_sweep, command);
    shutdown_remove_hook(&hook);
    enum journal_ending ending = ending_of(&command->batch, &command->journal);
    journal_close(&command->journal, ending);
    arena_free(&command->arena);
    if (ending == JOURNAL_HALTED && ranks_are_launched()) {
        relaunch_request(&command->failover);
        status = batch_graver_status(status, STATUS_FAILED);
    } else if (ending == JOURNAL_HALTED) {
        request->callbacks->request_restart();
    }
    // A signal may have stopped this process before it had gone through the runs that the previous
    // one ended. Their status still counts.
    return batch_graver_status(status, command->failover.previous.status);
}

static enum status run_on_ranks(struct command *command) {
    struct error error = {0};
    if (ranks_start(&error) != STATUS_OK)
        return request_report_failure(&command->request, &error);
    enum status status = rank_group_join(&command->batch, &command->failover, &error);
    if (ranks_own() != LEADER) {
        status = status == STATUS_OK ? rank_group_serve(&command->batch) : status;
    } else if (request_report_failure(&command->request, &error) == STATUS_OK) {
        status = run_jobs(command);
        rank_group_finish(status);
    }
    ranks_stop();
    return status;
}

// Warns a user who has started the program that lacks MPI with mpirun.
static void warn_of_lone_rank(const struct batch_request *request) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (size && strcmp(size, "1") != 0)
        request_notify(request, "each rank runs the whole command by itself; gpubatch-mpi would "
                                "share it out");
}

enum status batch_run(const struct batch_request *request) {
    struct error error = {0};
    struct command command = {.request = *request};
    failover_init(&command.failover, &command.request);
    bool launched = ranks_are_launched();
    bool supervised = launched || settings_name_gpus(&request->settings);
    if (supervised && failover_start(&command.failover, &error) == STATUS_OK && !launched) {
        failover_probe(&command.failover);
        failover_take_over(&command.failover, &error);
    }
    request->callbacks->catch_signals(&error);
    if (error.status != STATUS_OK && launched)
        return request_report_failure(request, &error);
    batch_init(&command.batch, &command.request);
    // If the system gives no process or thread, each job fails with that cause, and has a record.
    command.batch.resolved = error.status != STATUS_OK;
    command.batch.machine_error = error;
    if (launched)
        return run_on_ranks(&command);
    warn_of_lone_rank(request);
    return run_jobs(&command);
}
