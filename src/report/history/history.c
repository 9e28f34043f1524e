// This file chooses the night and the folders to read. A folder's name tells its run's start and
// job, so folders that are too old or too many are never opened.
#include "report/history/history.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/system.h"
#include "base/threads/parallel.h"

#define DAYS_BEFORE 366
#define DAYS_AFTER 2           // a later run may have resumed one of a past night
#define MAX_EARLIER_RUNS 20000 // for each job; two nights of the largest sweep
#define RECORDS_PER_THREAD 256
#define STAMP_LENGTH 15 // length of a timestamp such as 20260301-020000

struct folder {
    const char *name;
    time_t started;
    size_t job_length; // bytes between the timestamp and the random suffix; 0 without a timestamp
};

struct listing {
    struct history *history;
    struct folder *folders;
    size_t count;
    atomic_bool *out_of_memory; // set by the threads that read
};

static time_t noon_of(struct tm date) {
    return mktime(&(struct tm){.tm_year = date.tm_year,
                               .tm_mon = date.tm_mon,
                               .tm_mday = date.tm_mday,
                               .tm_hour = 12,
                               .tm_isdst = -1});
}

time_t history_night_start(time_t moment, int nights_later) {
    struct tm date = {0};
    localtime_r(&moment, &date);
    date.tm_mday += nights_later - (date.tm_hour < 12);
    return noon_of(date);
}

bool history_is_in_night(const struct history *history, const struct past_run *run) {
    return run->ended >= history->from && run->ended < history->until;
}

static void choose_night_of(struct history *history, time_t moment) {
    history->from = history_night_start(moment, 0);
    history->until = history_night_start(moment, 1);
}

static enum status choose_requested(struct history *history, struct error *error) {
    const struct history_request *request = &history->request;
    if (request->night && request->hours >= 0)
        return fail(error, STATUS_INVALID, "--night and --since exclude each other");
    if (request->hours >= 0) {
        history->from = history->now - (time_t)(request->hours * SECONDS_PER_HOUR);
        // The clock of a machine that shares the logs may be ahead.
        history->until = history->now + SECONDS_PER_HOUR;
    } else if (request->night) {
        struct tm date = {0}, found = {0};
        const char *end = strptime(request->night, "%Y-%m-%d", &date);
        time_t noon = noon_of(date);
        localtime_r(&noon, &found);
        if (!end || *end || date.tm_year < 70 || found.tm_mday != date.tm_mday)
            return fail(error, STATUS_INVALID, "--night takes a date such as 2026-03-01, not '%s'",
                        request->night);
        choose_night_of(history, noon);
    }
    return STATUS_OK;
}

// Returns the later of two times, but ignores a `moment` in the future. One record from a clock
// that was years ahead must not hide every night until then.
static time_t latest_plausible(const struct history *history, time_t latest, time_t moment) {
    return moment > latest && moment < history->now + SECONDS_PER_HOUR ? moment : latest;
}

// Fills `folder` from a directory entry. Returns false for what is not a run: a file, or a hidden
// folder.
static bool describe_folder(DIR *logs, const struct dirent *entry, struct folder *folder) {
    const char *name = entry->d_name;
    struct tm date = {0};
    bool stamped = strptime(name, "%Y%m%d-%H%M%S-", &date) == name + STAMP_LENGTH + 1;
    struct stat info = {.st_mode = S_IFDIR};
    if (name[0] == '.' || strcmp(name, "lost+found") == 0)
        return false;
    if ((!stamped || entry->d_type != DT_DIR) && fstatat(dirfd(logs), name, &info, 0) != 0)
        return false;
    folder->started = stamped ? timegm(&date) : info.st_mtime;
    folder->job_length = stamped ? (size_t)(strrchr(name, '-') - name) - STAMP_LENGTH + 1 : 0;
    return S_ISDIR(info.st_mode);
}

static enum status read_entries(DIR *logs, struct listing *listing, struct error *error) {
    struct arena *arena = &listing->history->arena;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(logs);
        if (!entry && errno)
            return fail_system(error, STATUS_FAILED, "cannot list the log folder %s",
                               listing->history->request.logs);
        if (!entry)
            return STATUS_OK;
        struct folder folder;
        if (!describe_folder(logs, entry, &folder))
            continue;
        folder.name = arena_copy_text(arena, entry->d_name, strlen(entry->d_name));
        if (!folder.name || !ARRAY_APPEND(arena, listing->folders, listing->count, folder))
            return fail_memory(error);
    }
}

static enum status list_folders(struct listing *listing, struct error *error) {
    const char *path = listing->history->request.logs;
    DIR *logs = opendir(path);
    if (!logs)
        return fail_system(error, STATUS_INVALID, "cannot open the log folder %s (see --logs)",
                           path);
    enum status status = read_entries(logs, listing, error);
    closedir(logs);
    return status;
}

static int compare_jobs(const struct folder *a, const struct folder *b) {
    if (a->job_length != b->job_length)
        return a->job_length < b->job_length ? -1 : 1;
    return a->job_length ? memcmp(a->name + STAMP_LENGTH, b->name + STAMP_LENGTH, a->job_length)
                         : 0;
}

static int by_job_then_newest(const void *left, const void *right) {
    const struct folder *a = left, *b = right;
    int order = compare_jobs(a, b);
    return order ? order : strcmp(b->name, a->name);
}

static void keep_wanted_folders(struct listing *listing) {
    struct history *history = listing->history;
    qsort(listing->folders, listing->count, sizeof *listing->folders, by_job_then_newest);
    size_t kept = 0, earlier = 0;
    struct folder previous = {.name = ""};
    for (size_t i = 0; i < listing->count; i++) {
        struct folder folder = listing->folders[i];
        if (compare_jobs(&previous, &folder) != 0)
            earlier = 0;
        previous = folder;
        earlier += folder.started < history->from;
        bool early = earlier > MAX_EARLIER_RUNS ||
                     folder.started < history->from - DAYS_BEFORE * SECONDS_PER_DAY;
        bool late = history->request.night &&
                    folder.started > history->until + DAYS_AFTER * SECONDS_PER_DAY;
        // If the name has no timestamp, only the record tells the time.
        if (folder.job_length == 0 || (!early && !late))
            listing->folders[kept++] = folder;
        else
            history->unread += early;
    }
    listing->count = kept;
}

static void read_folder(const void *context, int64_t index) {
    const struct listing *listing = context;
    const struct folder *folder = &listing->folders[index];
    if (!past_run_read(&listing->history->runs[index], listing->history->request.logs, folder->name,
                       folder->started, false))
        *listing->out_of_memory = true;
}

static int by_start(const void *left, const void *right) {
    const struct past_run *a = left, *b = right;
    if (a->started != b->started)
        return a->started < b->started ? -1 : 1;
    if (a->modified.tv_sec != b->modified.tv_sec)
        return a->modified.tv_sec < b->modified.tv_sec ? -1 : 1;
    if (a->modified.tv_nsec != b->modified.tv_nsec)
        return a->modified.tv_nsec < b->modified.tv_nsec ? -1 : 1;
    return strcmp(a->id, b->id);
}

// Reads and sorts the records, and raises `*latest` to the time at which the last run ended.
// Returns false if memory runs out.
static bool read_runs(const struct listing *listing, time_t *latest) {
    struct history *history = listing->history;
    history->runs = arena_allocate(&history->arena, listing->count, sizeof *history->runs);
    if (!history->runs)
        return false;
    history->run_count = listing->count;
    int64_t count = (int64_t)listing->count;
    parallel_for(count, (int)min_int64(system_usable_cores(), 1 + count / RECORDS_PER_THREAD),
                 read_folder, listing);
    qsort(history->runs, history->run_count, sizeof *history->runs, by_start);
    for (size_t i = 0; i < history->run_count; i++)
        if (history->runs[i].verdict != VERDICT_DAMAGED)
            *latest = latest_plausible(history, *latest, history->runs[i].ended);
    return !*listing->out_of_memory;
}

enum status history_load(struct history *history, struct history_request request,
                         struct error *error) {
    *history = (struct history){.request = request, .now = time(NULL)};
    tzset();
    TRY(choose_requested(history, error));
    bool wants_latest = !request.night && request.hours < 0;
    atomic_bool out_of_memory = false;
    struct listing listing = {.history = history, .out_of_memory = &out_of_memory};
    TRY(list_folders(&listing, error));

    // The names give a first idea of the latest night, and the records the final one.
    time_t latest = 0;
    for (size_t i = 0; i < listing.count; i++)
        if (listing.folders[i].job_length)
            latest = latest_plausible(history, latest, listing.folders[i].started);
    if (wants_latest)
        choose_night_of(history, latest);
    if (listing.count > 0)
        keep_wanted_folders(&listing);
    if (!read_runs(&listing, &latest))
        return fail_memory(error);
    if (latest == 0)
        latest = history->run_count ? history->runs[history->run_count - 1].ended : history->now;
    if (wants_latest)
        choose_night_of(history, latest);

    bool done =
        history_link_runs(history) && history_group_runs(history) && history_gather_notes(history);
    return done ? STATUS_OK : fail_memory(error);
}

void history_free(struct history *history) {
    for (size_t i = 0; i < history->run_count; i++)
        arena_free(&history->runs[i].arena);
    arena_free(&history->arena);
    *history = (struct history){0};
}
