// This file writes the report as JSON, for scripts.
#include "report/history/history.h"
#include "report/json.h"

static void add_time(struct json object, const char *key, time_t moment) {
    struct tm date = {0};
    struct label label = {""};
    gmtime_r(&moment, &date);
    strftime(label.text, sizeof label.text, "%FT%TZ", &date);
    json_add_text(object, key, label.text);
}

// Adds the text, or null if it is empty.
static void add_known_text(struct json object, const char *key, const char *text) {
    json_add_text(object, key, *text ? text : NULL);
}

// Adds the amount, or null if it is negative, which means unknown.
static void add_amount(struct json object, const char *key, double amount) {
    if (amount < 0)
        json_add_text(object, key, NULL);
    else
        json_add_real(object, key, amount);
}

static void add_validated(struct json object, double checked, double total) {
    add_amount(object, "validated", total > 0 ? checked / total : -1);
}

static void add_run(struct json runs, const struct past_run *run) {
    static const char *const changes[CHANGE_COUNT] = {"changed", "new-date", "same", "first", NULL};
    struct json object = json_add_object(runs, NULL);
    json_add_text(object, "id", run->id);
    json_add_text(object, "job", run->verdict == VERDICT_DAMAGED ? NULL : run->job);
    json_add_text(object, "status", past_run_verdicts[run->verdict].name);
    add_known_text(object, "error", run->message);
    struct json params = json_add_object(object, "params");
    for (size_t i = 0; i < run->param_count; i++) {
        const struct past_param *param = &run->params[i];
        if (param->is_text)
            json_add_text(params, param->name, param->text);
        else
            json_add_array(params, param->name, param->dtype, &(struct shape){0}, &param->element);
    }
    add_time(object, "started", run->started);
    json_add_seconds(object, "seconds", run->seconds);
    add_validated(object, run->chunks_checked, run->chunks_on_gpu_runs);
    add_known_text(object, "bound_by", run->bound_by);
    json_add_text(object, "results", changes[run->change]);
    json_add_text(object, "compared_with", run->earlier ? run->earlier->id : NULL);
    json_add_text(object, "followed_by", run->later ? run->later->id : NULL);
}

static void add_devices(struct json list, const struct history *history) {
    for (size_t i = 0; i < history->device_count; i++) {
        const struct device_share *device = &history->devices[i];
        struct json object = json_add_object(list, NULL);
        json_add_text(object, "device", device->worker->device);
        add_known_text(object, "name", device->worker->name);
        add_known_text(object, "uuid", device->worker->uuid);
        add_known_text(object, "host", device->worker->host);
        add_amount(object, "share", device->share);
        json_add_seconds(object, "compute_seconds", device->seconds);
        json_add_integer(object, "drops", (int64_t)device->drops);
    }
}

static void add_notes(struct json list, const struct history *history) {
    for (size_t i = 0; i < history->note_count; i++) {
        const struct history_note *note = &history->notes[i];
        struct json object = json_add_object(list, NULL);
        json_add_text(object, "kind", note->kind);
        json_add_text(object, "id", note->run->id);
        json_add_text(object, "text", note->text);
        json_add_integer(object, "more", (int64_t)note->more);
    }
}

void history_write_json(const struct history *history, struct text *text) {
    const struct run_group *night = &history->night;
    bool failed = false;
    struct json root = json_start(&failed);
    add_time(root, "from", history->from);
    add_time(root, "until", history->until);
    json_add_integer(root, "need_attention", (int64_t)night->attention_count);
    struct json statuses = json_add_object(root, "statuses");
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (night->verdicts[verdict] > 0)
            json_add_integer(statuses, past_run_verdicts[verdict].name,
                             (int64_t)night->verdicts[verdict]);
    json_add_seconds(root, "seconds", night->seconds);
    add_validated(root, night->chunks_checked, night->chunks_on_gpu_runs);
    add_amount(root, "cost", night->cost);
    add_amount(root, "energy_joules", night->joules);
    add_notes(json_add_list(root, "notes"), history);
    add_devices(json_add_list(root, "devices"), history);
    struct json runs = json_add_list(root, "runs");
    for (size_t i = 0; i < night->count; i++)
        add_run(runs, night->runs[i]);
    struct error error = {0};
    text->failed |= json_finish(root, false, text, &error) != STATUS_OK;
}
