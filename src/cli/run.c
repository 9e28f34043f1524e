// gpubatch run: the order in which the points of each job file start and are told.
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "cli/commands.h"
#include "cli/crew.h"
#include "cli/point.h"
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
struct line {
    struct series series;
    struct point *points[2 * MAX_SWEEP_SLOTS];
    size_t first, count;
    enum status status;
};

static void note_status(struct line *line, enum status status) {
    line->series.batch->unfinished |= status == STATUS_INTERRUPTED;
    line->status = graver_status(line->status, status);
}

// Finishes points until at most `left` are in line, and then those that need no waiting.
static void finish_points(struct line *line, size_t left) {
    struct pool *pool = line->series.lanes.pool;
    for (; line->count > 0; line->count--) {
        struct point *point = line->points[line->first];
        if (point->in_lane && line->count <= left && !pool_is_done(pool, &point->task))
            return;
        if (point->in_lane)
            pool_wait(pool, &point->task);
        note_status(line, point_finish(point));
        free(point);
        line->first = (line->first + 1) % COUNT_OF(line->points);
    }
}

static void perform_in_lane(void *point, int piece) {
    (void)piece;
    point_perform(point);
}

static void start_point(struct line *line, struct point *point) {
    if (point->in_lane) {
        point->task = (struct task){.run = perform_in_lane, .context = point};
        pool_submit(line->series.lanes.pool, &point->task, 1);
    } else if (point->stage == POINT_DUE) {
        bool waits = point->prepared.planned && line->count > 0;
        if (waits)
            finish_points(line, 0);
        if (!waits || !batch_is_stopping(line->series.batch))
            point_perform(point);
    }
    line->points[(line->first + line->count++) % COUNT_OF(line->points)] = point;
}

static void run_points(struct line *line) {
    const struct sweep *sweep = line->series.sweep;
    size_t i = 0;
    for (; i < sweep_run_count(sweep); i++) {
        // Opening a point reads its inputs' headers, so their writers must have finished.
        bool reads_others = sweep->reads_others && sweep->reads_others[i];
        finish_points(line, reads_others ? 0 : (size_t)series_open_points(&line->series) - 1);
        if (batch_is_stopping(line->series.batch))
            break;
        struct point *point = calloc(1, sizeof *point);
        if (!point) {
            struct error error = {0};
            fail_memory(&error);
            note_status(line, print_failure(&error));
            line->series.batch->stale.incomplete = true;
            break;
        }
        point_prepare(point, &line->series, i);
        start_point(line, point);
    }
    finish_points(line, 0);
    if (i < sweep_run_count(sweep))
        note_status(line, STATUS_INTERRUPTED);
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
        journal_open(&command->journal, options, command->failover.before.token);
    command->journal_tried = true;
}

static enum status run_sweep(struct batch *batch, const struct sweep *sweep) {
    struct command *command = batch->context;
    struct error error = {0};
    // Points that keep their kernels would all write the same files.
    bool may_spread = sweep_run_count(sweep) > 1 && !batch->options->settings.keep_kernels &&
                      ranks_count() == 1 && failover_allows_lanes(&command->failover, sweep->path);
    struct line line = {.series = {.batch = batch,
                                   .journal = &command->journal,
                                   .failover = &command->failover,
                                   .sweep = sweep,
                                   .may_spread = may_spread}};
    open_journal(command, batch->options, sweep);
    if (command->journal.path &&
        count_repeats(command, sweep->path, &line.series.repeats, &error) != STATUS_OK) {
        batch->stale.incomplete = true;
        return print_failure(&error);
    }
    run_points(&line);
    lanes_stop(&line.series.lanes);
    arena_free(&line.series.arena);
    return line.status;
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
    checkpoint_files_recover_all(batch->options->settings.logs, print_line_of_notice);
    enum status status = batch_for_each(batch, run_sweep);
    enum journal_ending ending = ending_of(batch, &command->journal);
    journal_close(&command->journal, ending);
    arena_free(&command->arena);
    if (ending == JOURNAL_HALTED)
        supervisor_request_restart();
    // A signal may have come before this process had seen all the runs of the last.
    return graver_status(status, command->failover.before.status);
}

static enum status run_on_ranks(struct batch *batch) {
    struct error error = {0};
    if (ranks_start(&error) != STATUS_OK)
        return print_failure(&error);
    enum status status = crew_assemble(batch, &error);
    if (ranks_own() != LEADER) {
        status = status == STATUS_OK ? crew_serve(batch) : status;
    } else if (print_failure(&error) == STATUS_OK) {
        status = run_batch(batch);
        crew_dismiss(status);
    }
    ranks_stop();
    return status;
}

static void warn_of_lone_rank(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (size && strcmp(size, "1") != 0)
        print_notice("each rank runs the whole command by itself; gpubatch-mpi would share it out");
}

enum status command_run(const struct options *options) {
    struct error error = {0};
    struct command command = {.failover.before.token = system_random_word() | 1};
    bool may_use_gpus = settings_name_gpus(&options->settings);
    if ((may_use_gpus && !ranks_are_launched() &&
         failover_start(&command.failover, &error) != STATUS_OK) ||
        catch_signals(&error) != STATUS_OK)
        return print_failure(&error);
    struct options current = *options;
    current.settings.exclusions = &command.failover.before.exclusions;
    struct batch batch = {.options = &current, .context = &command};
    if (ranks_are_launched())
        return run_on_ranks(&batch);
    warn_of_lone_rank();
    return run_batch(&batch);
}
