#include "batch/ranks/agreement.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/host.h"
#include "base/version.h"
#include "machine/ranks.h"
#include "run/checkpoint/fingerprints.h"

// So many elements from each end of an input are compared.
#define SAMPLE_ELEMENTS 512

// One rank's part of a comparison. Versions are compared through it, so its layout must not change.
struct rank_value {
    char host[192], value[192];
};

static bool same(struct label a, struct label b) {
    return strcmp(a.text, b.text) == 0;
}

static enum status broadcast_status(struct error *error) {
    ranks_broadcast(&error->status, sizeof error->status);
    return error->status;
}

// Fails on all ranks if any rank's `value` differs from the leader's. `subject` says what was
// compared. The message shows both values if `are_readable`, which hashes are not.
static enum status compare(struct label value, const char *subject, bool are_readable,
                           struct error *error) {
    struct rank_value own = {0};
    struct rank_value *all = ranks_require_memory(calloc((size_t)ranks_count(), sizeof own));
    memcpy(own.host, host_name().text, sizeof own.host);
    memcpy(own.value, value.text, sizeof own.value);
    ranks_gather(&own, all, sizeof own);
    int first = 0, others = 0;
    for (int rank = 1; ranks_own() == LEADER && rank < ranks_count(); rank++) {
        if (same(label_format("%.191s", all[rank].value), value))
            continue;
        others += first > 0;
        first = first ? first : rank;
    }
    if (first)
        fail(error, STATUS_INVALID, "rank %d on %.191s%s and rank 0 on %s differ in %s%s", first,
             all[first].host, others ? label_format(" (like %d more)", others).text : "", own.host,
             subject,
             are_readable ? label_format(": %.80s against %.80s", all[first].value, value.text).text
                          : "");
    free(all);
    return broadcast_status(error);
}

// Fails on all ranks if `own` is set on any. The leader's error is that of the first such rank.
static enum status gather_failures(const struct error *own, struct error *error) {
    struct failure {
        struct label host;
        struct error error;
    } sent = {host_name(), *own};
    struct failure *all = ranks_require_memory(calloc((size_t)ranks_count(), sizeof sent));
    ranks_gather(&sent, all, sizeof sent);
    for (int rank = 0; ranks_own() == LEADER && rank < ranks_count(); rank++)
        if (all[rank].error.status != STATUS_OK)
            fail(error, all[rank].error.status, "rank %d on %s: %.1800s", rank, all[rank].host.text,
                 all[rank].error.message);
    free(all);
    return broadcast_status(error);
}

enum status agreement_check_version(struct error *error) {
    return compare(label_format(GPUBATCH_VERSION), "their version of gpubatch", true, error);
}

static struct label hash_texts(const char *const texts[], size_t count) {
    struct fingerprint hash = {0};
    for (size_t i = 0; i < count; i++)
        fingerprint_add_text(&hash, texts[i]);
    return fingerprint_text(hash);
}

enum status agreement_check_command(const struct batch_request *request, const struct error *own,
                                    struct error *error) {
    TRY(compare(hash_texts(request->paths, request->path_count), "the jobs that they were given",
                false, error));
    TRY(compare(hash_texts(request->overrides, request->override_count), "their --set options",
                false, error));
    return gather_failures(own, error);
}

static void add_sample(struct fingerprint *hash, const struct source *source, int64_t first,
                       int64_t count) {
    union element sample[SAMPLE_ELEMENTS];
    // If this read fails, the run will meet the same failure and report it.
    struct error ignored = {0};
    if (source_read(source, first, count, sample, &ignored) == STATUS_OK)
        fingerprint_add(hash, sample, (size_t)count * dtypes[source->dtype].size);
}

// Hashes an input's sizes, mtimes, type, shape and a sample of its elements. Inodes and ctimes are
// left out, since each node may have its own copy of the files.
static struct label describe_input(const struct source *source) {
    struct fingerprint hash = {0};
    for (size_t i = 0; i < source->file_count; i++) {
        const int64_t facts[] = {source->files[i].identity.size,
                                 source->files[i].identity.modified};
        fingerprint_add(&hash, facts, sizeof facts);
    }
    fingerprint_add_text(&hash, dtypes[source->dtype].name);
    fingerprint_add_text(&hash, shape_format(&source->shape).text);
    int64_t elements = shape_elements(&source->shape), count = min_int64(elements, SAMPLE_ELEMENTS);
    add_sample(&hash, source, 0, count);
    if (source->contiguous)
        add_sample(&hash, source, elements - count, count);
    return fingerprint_text(hash);
}

enum status agreement_check_run(const char *text, const struct prepared_job *prepared,
                                const struct error *own, struct error *error) {
    const struct job *job = &prepared->job;
    TRY(gather_failures(text ? &(struct error){0} : own, error));
    TRY(compare(hash_texts(&text, 1), "the text of the job", false, error));
    TRY(gather_failures(own, error));
    // All ranks have the same text, so they have the same datasets and make the same calls here.
    for (size_t i = 0; i < job->input_count; i++)
        TRY(compare(
            describe_input(job->inputs[i].source),
            label_format("the size, time or content of the dataset '%.64s'", job->inputs[i].name)
                .text,
            false, error));
    struct fingerprint kernels = {0};
    fingerprint_add_kernels(&kernels, job);
    TRY(compare(fingerprint_text(kernels), "the sources of the job's kernels", false, error));
    return compare(fingerprint_plan(&prepared->plan),
                   "the passes that they plan; give all the same memory budgets", false, error);
}
