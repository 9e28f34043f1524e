// This file gathers the report's notes: what is worth knowing of a night beside its failures.
#include <string.h>

#include "base/array.h"
#include "report/history/wording.h"

#define MAX_OLD_DAMAGED 10
#define UNFINISHED_DAYS 7

// Appends the text of a note on the run, or nothing if the note does not apply.
typedef void note_writer(const struct past_run *run, struct text *text);

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *reason_for_change(const struct past_run *run) {
    if (run->definition != run->earlier->definition)
        return "the job was edited";
    if (run->inputs != run->earlier->inputs)
        return "an input changed";
    if (strcmp(run->version, run->earlier->version) != 0)
        return "only gpubatch's version changed";
    return "job, params and inputs look the same";
}

static void describe_change(const struct past_run *run, struct text *text) {
    enum {
        MAX_NAMED = 5
    };
    if (run->change != CHANGE_DIFFERS)
        return;
    size_t count = 0;
    for (size_t i = 0; i < run->output_count; i++) {
        const struct past_output *output = &run->outputs[i];
        const struct past_output *before = past_run_output(run->earlier, output->name);
        if ((!before || strcmp(before->digest, output->digest) != 0) && ++count <= MAX_NAMED)
            text_format(text, "%s%s", count > 1 ? ", " : "", output->name);
    }
    if (count > MAX_NAMED)
        text_format(text, " and %zu more", count - MAX_NAMED);
    text_format(text, "%s differ%s from %s; %s", count ? "" : "the list of outputs",
                count > 1 ? "" : "s", wording_time(run->earlier->started, "%F %H:%M").text,
                reason_for_change(run));
}

static void describe_resume(const struct past_run *run, struct text *text) {
    if (run->resumed_chunks > 0)
        text_format(text, "%.0f chunk%s came from a checkpoint", run->resumed_chunks,
                    wording_plural(run->resumed_chunks));
}

// Lists the run's notices, less the one that describe_resume replaces. Records keep a notice only
// as text, so that one is known by its first words.
static void describe_notices(const struct past_run *run, struct text *text) {
    for (size_t i = 0; i < run->notice_count; i++) {
        bool has_own_note =
            run->resumed_chunks > 0 && starts_with(run->notices[i], "resumed from a checkpoint");
        if (!has_own_note)
            text_format(text, "%s%s", text->length ? "; " : "", run->notices[i]);
    }
}

static const struct note_kind {
    const char *name, *css_class;
    note_writer *write;
} kinds[] = {
    {"changed", "changed", describe_change},
    {"resumed", "quiet", describe_resume},
    {"notice", "quiet", describe_notices},
};

// Adds a note with a copy of its text. Like all below, it returns false if memory runs out.
static bool add_note(struct history *history, struct history_note note) {
    note.text = arena_copy_text(&history->arena, note.text, strlen(note.text));
    if (!note.text || !ARRAY_APPEND(&history->arena, history->notes, history->note_count, note))
        return false;
    return true;
}

static bool note_row(struct history *history, const struct note_kind *kind,
                     const struct run_group *row) {
    bool noted = false, added = true;
    for (size_t i = 0; added && i < row->count; i++) {
        struct text text = {0};
        kind->write(row->runs[i], &text);
        added = !text.failed;
        if (added && text.length > 0 && noted)
            history->notes[history->note_count - 1].more++;
        else if (added && text.length > 0)
            added = noted = add_note(history, (struct history_note){kind->name, kind->css_class,
                                                                    row->runs[i], text.data, 0});
        text_free(&text);
    }
    return added;
}

static bool has_drop(const struct past_run *run, const struct past_drop *drop) {
    for (size_t i = 0; i < run->drop_count; i++)
        if (strcmp(run->drops[i].uuid, drop->uuid) == 0 &&
            strcmp(run->drops[i].device, drop->device) == 0 &&
            strcmp(run->drops[i].cause, drop->cause) == 0)
            return true;
    return false;
}

static bool note_drop(struct history *history, size_t first_note, const struct past_run *run,
                      const struct past_drop *drop) {
    struct label place = label_format("device %s: ", drop->device);
    struct text text = {0};
    text_format(&text, "GPU %s was dropped: %s", drop->device,
                drop->cause + (starts_with(drop->cause, place.text) ? strlen(place.text) : 0));
    bool done = !text.failed;
    size_t same = first_note;
    while (done && same < history->note_count &&
           (strcmp(history->notes[same].text, text.data) != 0 ||
            !has_drop(history->notes[same].run, drop)))
        same++;
    if (done && same < history->note_count)
        history->notes[same].more++;
    else if (done)
        done = add_note(history, (struct history_note){"dropped", "warn", run, text.data, 0});
    text_free(&text);
    return done;
}

// Notes each dropped GPU once, though every later record of the command lists it again.
static bool note_drops(struct history *history) {
    size_t first_note = history->note_count;
    for (size_t i = 0; i < history->night.count; i++) {
        const struct past_run *run = history->night.runs[i];
        for (size_t j = 0; j < run->drop_count; j++)
            if (!note_drop(history, first_note, run, &run->drops[j]))
                return false;
    }
    return true;
}

static struct history_note *find_note(const struct history *history, size_t first,
                                      const char *job) {
    for (size_t i = first; i < history->note_count; i++)
        if (strcmp(history->notes[i].run->job, job) == 0)
            return &history->notes[i];
    return NULL;
}

static bool ran_in_night(const struct history *history, const char *job) {
    for (size_t i = 0; i < history->job_count; i++)
        if (strcmp(history->jobs[i].runs[0]->job, job) == 0)
            return true;
    return false;
}

// Notes the jobs that ran the night before, but not in this one. A job that never started leaves no
// record, so its absence is the only sign.
static bool note_absent_jobs(struct history *history) {
    size_t first_note = history->note_count;
    for (size_t i = 0; history->request.hours < 0 && i < history->run_count; i++) {
        const struct past_run *run = &history->runs[i];
        bool night_before =
            run->ended < history->from && run->ended >= history->from - SECONDS_PER_DAY;
        if (!night_before || run->verdict == VERDICT_DAMAGED || ran_in_night(history, run->job) ||
            find_note(history, first_note, run->job))
            continue;
        if (!add_note(history,
                      (struct history_note){"absent", "warn", run,
                                            "ran the night before, but not in this one", 0}))
            return false;
    }
    return true;
}

// Notes the interrupted runs of recent nights. A long run that was killed would otherwise go
// unseen, since its record dates it to an earlier night.
static bool note_unfinished_runs(struct history *history) {
    size_t first_note = history->note_count;
    for (size_t i = 0; i < history->run_count; i++) {
        const struct past_run *run = &history->runs[i];
        if (run->verdict != VERDICT_INTERRUPTED || run->ended >= history->from ||
            run->ended < history->from - UNFINISHED_DAYS * SECONDS_PER_DAY)
            continue;
        struct history_note *same = find_note(history, first_note, run->job);
        struct label text = label_format("started %s, and is still going or was never resumed",
                                         wording_time(run->started, "%F %H:%M").text);
        if (same)
            same->more++;
        else if (!add_note(history, (struct history_note){"unfinished", "warn", run, text.text, 0}))
            return false;
    }
    return true;
}

static bool note_other_damage(struct history *history) {
    size_t count = 0;
    for (size_t i = history->run_count; i-- > 0;) {
        const struct past_run *run = &history->runs[i];
        if (run->verdict != VERDICT_DAMAGED || history_is_in_night(history, run))
            continue;
        if (++count > MAX_OLD_DAMAGED && !history->request.show_all)
            history->notes[history->note_count - 1].more++;
        else if (!add_note(history,
                           (struct history_note){"damaged", "quiet", run, run->message, 0}))
            return false;
    }
    return true;
}

// Notes that nothing has run for over a day, so that an old night that went well does not pass for
// last night.
static bool note_idle_time(struct history *history) {
    if (history->request.night || history->night.count == 0 || history->request.hours >= 0)
        return true;
    const struct past_run *last = history->night.runs[0];
    for (size_t i = 1; i < history->night.count; i++)
        last = history->night.runs[i]->ended > last->ended ? history->night.runs[i] : last;
    double idle = difftime(history->now, last->ended);
    struct label ago = idle < 3 * SECONDS_PER_DAY
                           ? label_format("%.0f hours", idle / SECONDS_PER_HOUR)
                           : label_format("%.0f days", idle / SECONDS_PER_DAY);
    struct label text = label_format("this was the last run, and it ended %s ago", ago.text);
    return idle <= SECONDS_PER_DAY ||
           add_note(history, (struct history_note){"idle", "warn", last, text.text, 0});
}

bool history_gather_notes(struct history *history) {
    if (!note_idle_time(history) || !note_absent_jobs(history) || !note_unfinished_runs(history) ||
        !note_drops(history))
        return false;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < history->row_count; i++)
            if (!note_row(history, &kinds[kind], &history->rows[i]))
                return false;
    return note_other_damage(history);
}
