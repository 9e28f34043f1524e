// gpubatch run: the order in which the points of each job file start and are told.
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "batch/points/point.h"
#include "batch/ranks/rank_group.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/supervisor.h"
#include "cli/terminal.h"
#include "machine/ranks.h"

struct command {
    struct failover failover;
    struct journal journal;
    bool journal_tried;
    struct arena arena;
    struct hash_table files; // from a job file's key to how often it has come
};

// The points that are prepared and not yet finished, oldest first.
struct point_queue {
    struct sweep_context context;
    struct point *points[2 * MAX_SWEEP_SLOTS];
    size_t first, count;
    enum status status;
};

static void note_status(struct point_queue *queue, enum status status) {
    queue->context.batch->unfinished |= status == STATUS_INTERRUPTED;
    queue->status = batch_graver_status(queue->status, status);
}

// Finishes points until at most `left` are in line, and then those that need no waiting.
static void finish_points(struct point_queue *queue, size_t left) {
    struct pool *pool = queue->context.slots.pool;
    for (; queue->count > 0; queue->count--) {
        struct point *point = queue->points[queue->first];
        if (point->in_slot && queue->count <= left && !pool_is_done(pool, &point->task))
            return;
        if (point->in_slot)
            pool_wait(pool, &point->task);
        note_status(queue, point_finish(point));
        free(point);
        queue->first = (queue->first + 1) % COUNT_OF(queue->points);
    }
}

static void run_in_slot(void *point, int piece) {
    (void)piece;
    point_run(point);
}

static void start_point(struct point_queue *queue, struct point *point) {
    if (point->in_slot) {
        point->task = (struct task){.run = run_in_slot, .context = point};
        pool_submit(queue->context.slots.pool, &point->task, 1);
    } else if (point->stage == POINT_PENDING) {
        bool waits = point->prepared.planned && queue->count > 0;
        if (waits)
            finish_points(queue, 0);
        if (!waits || !batch_is_stopping(queue->context.batch))
            point_run(point);
    }
    queue->points[(queue->first + queue->count++) % COUNT_OF(queue->points)] = point;
}

static void run_points(struct point_queue *queue) {
    const struct sweep *sweep = queue->context.sweep;
    size_t i = 0;
    for (; i < sweep_run_count(sweep); i++) {
        // Opening a point reads its inputs' headers, so their writers must have finished.
        bool reads_others = sweep->reads_others && sweep->reads_others[i];
        finish_points(queue, reads_others ? 0 : (size_t)max_open_points(&queue->context) - 1);
        if (batch_is_stopping(queue->context.batch))
            break;
        struct point *point = calloc(1, sizeof *point);
        if (!point) {
            struct error error = {0};
            fail_memory(&error);
            note_status(queue, terminal_print_failure(&error));
            queue->context.batch->stale.incomplete = true;
            break;
        }
        point_prepare(point, &queue->context, i);
        start_point(queue, point);
    }
    finish_points(queue, 0);
    if (i < sweep_run_count(sweep))
        note_status(queue, STATUS_INTERRUPTED);
}

// A file may be named twice in a command, and each time is a run of its own.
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

// A command of one run has only that run's checkpoint.
static void open_journal(struct command *command, const struct options *options,
                         const struct sweep *sweep) {
    bool several =
        options->operand_count > 1 || is_folder(options->operands[0]) || sweep_run_count(sweep) > 1;
    if (several && !command->journal_tried)
        journal_open(&command->journal, options, command->failover.previous.token);
    command->journal_tried = true;
}

static enum status run_sweep(struct batch *batch, const struct sweep *sweep) {
    struct command *command = batch->context;
    struct error error = {0};
    // Points that keep their kernels would all write the same files.
    bool may_use_slots = sweep_run_count(sweep) > 1 && !batch->options->settings.keep_kernels &&
                         ranks_count() == 1 &&
                         failover_allows_slots(&command->failover, sweep->path);
    struct point_queue queue = {.context = {.batch = batch,
                                            .journal = &command->journal,
                                            .failover = &command->failover,
                                            .sweep = sweep,
                                            .may_use_slots = may_use_slots}};
    open_journal(command, batch->options, sweep);
    if (command->journal.path &&
        count_repeats(command, sweep->path, &queue.context.repeats, &error) != STATUS_OK) {
        batch->stale.incomplete = true;
        return terminal_print_failure(&error);
    }
    run_points(&queue);
    sweep_slots_stop(&queue.context.slots);
    arena_free(&queue.context.arena);
    return queue.status;
}

// A next process would meet the same fault for ever, if the journal cannot tell it of the first.
static enum journal_ending ending_of(const struct batch *batch, const struct journal *journal) {
    if (!batch->unfinished)
        return JOURNAL_COMPLETE;
    bool restarts = atomic_load(&batch->halted) && !interrupt_is_requested() &&
                    !atomic_load(&journal->unwritable);
    return restarts ? JOURNAL_HALTED : JOURNAL_INTERRUPTED;
}

static enum status run_batch(struct batch *batch) {
    struct command *command = batch->context;
    checkpoint_files_recover_all(batch->options->settings.logs, terminal_print_notice);
    enum status status = batch_for_each(batch, run_sweep);
    enum journal_ending ending = ending_of(batch, &command->journal);
    journal_close(&command->journal, ending);
    arena_free(&command->arena);
    if (ending == JOURNAL_HALTED)
        supervisor_request_restart();
    // A signal may have come before this process had seen all the runs of the last.
    return batch_graver_status(status, command->failover.previous.status);
}

static enum status run_on_ranks(struct batch *batch) {
    struct error error = {0};
    if (ranks_start(&error) != STATUS_OK)
        return terminal_print_failure(&error);
    enum status status = rank_group_join(batch, &error);
    if (ranks_own() != LEADER) {
        status = status == STATUS_OK ? rank_group_serve(batch) : status;
    } else if (terminal_print_failure(&error) == STATUS_OK) {
        status = run_batch(batch);
        rank_group_finish(status);
    }
    ranks_stop();
    return status;
}

static void warn_of_lone_rank(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (size && strcmp(size, "1") != 0)
        terminal_format_notice(
            "each rank runs the whole command by itself; gpubatch-mpi would share it out");
}

enum status command_run(const struct options *options) {
    struct error error = {0};
    struct command command = {.failover.previous.token = system_random_word() | 1};
    bool may_use_gpus = settings_name_gpus(&options->settings);
    if ((may_use_gpus && !ranks_are_launched() &&
         failover_start(&command.failover, &error) != STATUS_OK) ||
        signals_catch(&error) != STATUS_OK)
        return terminal_print_failure(&error);
    struct options current = *options;
    current.settings.exclusions = &command.failover.previous.exclusions;
    struct batch batch = {.options = &current, .context = &command};
    if (ranks_are_launched())
        return run_on_ranks(&batch);
    warn_of_lone_rank();
    return run_batch(&batch);
}
