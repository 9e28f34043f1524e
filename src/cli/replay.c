// `gpubatch replay` prints how a recorded run and its repetition differ.
#include "batch/replay.h"
#include "base/display/printable.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "job/language/user_kernels.h"

// Returns the name of the job's next inexact kernel, or NULL after the last. `*at` starts at 0.
static const char *next_inexact(const struct job *job, size_t *at) {
    for (; job->kernels && *at < job->kernels->kernel_count; ++*at)
        if (job->kernels->kernels[*at].inexact)
            return job->kernels->kernels[(*at)++].name;
    return NULL;
}

static void write_difference(const struct difference *difference, struct text *text) {
    text_format(text, "  %s%s", difference->kind, difference->name ? " " : "");
    text_append_printable(text, difference->name ? difference->name : "");
    if (difference->path) {
        text_format(text, ", ");
        text_append_printable(text, difference->path);
    }
    text_format(text, ": ");
    text_append_printable(text, difference->cause);
    text_format(text, "\n");
}

static void write_result(const struct replay *replay, struct text *text) {
    const struct differences *found = &replay->differences;
    size_t outputs = replay->prepared.job.output_count, at = 0;
    text_append_printable(text, replay->then.job);
    if (found->in_results > 0)
        text_format(text, ": the bits differ\n");
    else
        text_format(text, ": the bits match, in %zu output%s%s\n", outputs, outputs == 1 ? "" : "s",
                    found->count > 0 ? ", although:" : "");
    for (size_t i = 0; i < found->count; i++)
        write_difference(&found->list[i], text);
    if (found->in_results == 0)
        return;
    if (found->in_results == found->count)
        text_format(text, "  no input differs in size or time, and no kernel's source differs\n");
    for (const char *name = NULL; (name = next_inexact(&replay->prepared.job, &at));)
        text_format(text,
                    "  kernel %s is inexact: what follows from it may differ between devices; the "
                    "record's `workers` lists those that ran\n",
                    name);
}

static void print_as_json(const struct replay *replay, const struct error *result,
                          struct error *error) {
    bool failed = false;
    struct json root = json_start(&failed);
    json_add_text(root, "record", replay->then.path);
    json_add_text(root, "id", replay->then.id);
    json_add_text(root, "job", replay->then.job);
    json_add_text(root, "status", status_name(result->status));
    json_add_text(root, "error", result->status ? result->message : NULL);
    if (replay->compared)
        json_add_bool(root, "match", replay->differences.in_results == 0);
    else
        json_add_text(root, "match", NULL);
    struct json list = json_add_list(root, "differences");
    for (size_t i = 0; i < replay->differences.count; i++) {
        const struct difference *difference = &replay->differences.list[i];
        struct json item = json_add_object(list, NULL);
        json_add_text(item, "kind", difference->kind);
        json_add_text(item, "name", difference->name);
        json_add_text(item, "path", difference->path);
        json_add_text(item, "cause", difference->cause);
    }
    struct json inexact = json_add_list(root, "inexact");
    size_t at = 0;
    for (const char *name = NULL;
         replay->compared && (name = next_inexact(&replay->prepared.job, &at));)
        json_add_text(inexact, NULL, name);
    terminal_print_json(root, error);
}

enum status command_replay(const struct options *options) {
    const struct batch_request request = command_request(options);
    struct replay replay = {0};
    struct error result = {0}, printing = {0};
    if (options->operand_count == 1)
        replay_run(&replay, &request, options->operands[0], &result);
    else
        fail(&result, STATUS_INVALID, "replay takes one record: a run.json or its folder");
    if (options->json) {
        print_as_json(&replay, &result, &printing);
    } else if (replay.compared) {
        struct text text = {0};
        write_result(&replay, &text);
        terminal_print_text(&text, &printing);
    }
    replay_free(&replay);
    terminal_print_failure(&printing);
    return result.status != STATUS_OK ? terminal_print_failure(&result) : printing.status;
}
