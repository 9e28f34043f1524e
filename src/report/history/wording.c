#include "report/history/wording.h"

#include <math.h>
#include <string.h>

#define MAX_PARAMS_BYTES 120

const char *wording_plural(double count) {
    return count == 1 ? "" : "s";
}

struct label wording_time(time_t moment, const char *format) {
    struct label label = {""};
    struct tm date;
    if (localtime_r(&moment, &date))
        strftime(label.text, sizeof label.text, format, &date);
    return label;
}

struct label wording_duration(double seconds) {
    if (seconds < 0.9995)
        return label_format("%.0f ms", 1000 * seconds);
    if (seconds < 59.95)
        return label_format("%.1f s", seconds);
    double whole = rint(seconds), minutes = rint(seconds / 60);
    if (whole < SECONDS_PER_HOUR)
        return label_format("%.0f min %02.0f s", floor(whole / 60), fmod(whole, 60));
    return label_format("%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}

struct label wording_share(double share) {
    if (share > 0 && share < 0.01)
        return label_format("%.2g%%", 100 * share);
    return label_format("%.0f%%", share < 1 ? fmin(100 * share, 99) : 100);
}

struct label wording_cost(double cost) {
    if (cost < 0)
        return (struct label){""};
    if (cost > 0 && cost < 0.0001)
        return (struct label){"<0.0001"};
    return label_format("%.*f", cost > 0 && cost < 0.1 ? 4 : 2, cost);
}

struct label wording_energy(double joules) {
    if (joules < 0)
        return (struct label){""};
    if (joules < SECONDS_PER_HOUR)
        return label_format("%.0f J", joules);
    double watt_hours = joules / SECONDS_PER_HOUR;
    return watt_hours < 1000 ? label_format("%.1f Wh", watt_hours)
                             : label_format("%.2f kWh", watt_hours / 1000);
}

struct label wording_period(const struct history *history) {
    double hours = history->request.hours;
    if (hours >= 0)
        return label_format("The last %g hour%s", hours, wording_plural(hours));
    return label_format("Night of %s to %s", wording_time(history->from, "%a %-d %b").text,
                        wording_time(history->until, "%a %-d %b %Y").text);
}

struct label wording_headline(const struct history *history) {
    const struct run_group *night = &history->night;
    size_t count = night->count - night->verdicts[VERDICT_REDONE];
    if (night->count == 0)
        return (struct label){"No runs"};
    if (night->attention_count > 0)
        return label_format("%zu of %zu run%s need%s attention", night->attention_count,
                            night->count, wording_plural((double)night->count),
                            night->attention_count == 1 ? "s" : "");
    if (count < night->count)
        return (struct label){"Nothing needs attention"};
    return count == 1 ? (struct label){"The run ended well"}
                      : label_format("All %zu runs ended well", count);
}

struct label wording_start(const struct history *history, const struct run_group *group) {
    bool one_day = history->request.hours <= 24 && history->night.runs[0]->started >= history->from;
    return wording_time(group->runs[0]->started, one_day ? "%H:%M" : "%F %H:%M");
}

static void extend(struct label *list, struct label item) {
    *list = label_format("%s%s%s", list->text, *list->text ? ", " : "", item.text);
}

struct label wording_verdicts(const struct run_group *group) {
    struct label list = {""};
    for (int verdict = VERDICT_COUNT - 1; verdict >= 0; verdict--)
        if (group->verdicts[verdict] > 0)
            extend(&list, label_format("%zu %s", group->verdicts[verdict],
                                       past_run_verdicts[verdict].name));
    return list;
}

struct label wording_validated(const struct run_group *group) {
    if (group->chunks_on_gpu_runs > 0)
        return wording_share(group->chunks_checked / group->chunks_on_gpu_runs);
    return label_format("%s", group->changes[CHANGE_NO_RESULTS] < group->count ? "CPU only" : "");
}

struct label wording_change(const struct run_group *group) {
    static const char *const names[CHANGE_COUNT] = {"changed", "new date", "same", "first", ""};
    enum change change = 0;
    while (change < CHANGE_NO_RESULTS && group->changes[change] == 0)
        change++;
    if (change == CHANGE_NO_RESULTS || group->changes[change] == group->count)
        return label_format("%s", names[change]);
    return label_format("%zu %s", group->changes[change], names[change]);
}

struct label wording_device(const struct past_worker *worker) {
    return strcmp(worker->device, "cpu") == 0 ? (struct label){"CPU"}
                                              : label_format("GPU %s", worker->device);
}

struct label wording_params(const struct run_group *group) {
    if (group->count > 1 && group->verdicts[VERDICT_OK] == group->count)
        return label_format("%zu runs", group->count);
    if (group->count > 1)
        return label_format("%zu runs: %s", group->count, wording_verdicts(group).text);
    const char *params = group->runs[0]->params_text;
    int length = (int)strnlen(params, MAX_PARAMS_BYTES);
    while (length > 0 && text_continues_character(params[length]))
        length--;
    return label_format("%.*s%s", length, params, params[length] ? "..." : "");
}

struct label wording_row_params(const struct run_group *row) {
    struct label params = wording_params(row);
    double ranks = row->runs[0]->ranks;
    if (row->count > 1 || ranks <= 1)
        return params;
    return label_format("%s%s(%.0f ranks)", params.text, *params.text ? " " : "", ranks);
}

struct label wording_later_success(const struct past_run *run) {
    if (!run->later || run->later->verdict != VERDICT_OK)
        return (struct label){""};
    return label_format("a later run, at %s, ended ok",
                        wording_time(run->later->started, "%F %H:%M").text);
}
