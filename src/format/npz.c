// This file reads NumPy's .npz, a ZIP archive with a member KEY.npy for each array, stored or
// deflated.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/archive.h"
#include "format/fortran.h"
#include "format/inflater.h"
#include "format/npy.h"
#include "format/scratch.h"

static const char suffix[] = ".npy";

enum {
    SUFFIX_LENGTH = sizeof suffix - 1,
};

// Only the source of a deflated member has this state.
struct npz_state {
    struct deflated deflated;
    struct inflater *inflater; // NULL if the array is in Fortran order
    // In Fortran order every row is spread over the whole stream, so the first read inflates all of
    // it to a temporary copy.
    pthread_mutex_t lock; // guards the members below
    int copy;             // the copy's descriptor, or -1
    struct error copy_error;
};

// Returns the length of the key in a member's name, or -1 if the member is not an array.
static int key_length(const char *name) {
    int length = (int)strlen(name) - SUFFIX_LENGTH;
    return length >= 0 && strcmp(name + length, suffix) == 0 ? length : -1;
}

static enum status read_member(void *context, void *data, size_t size, int64_t offset,
                               struct error *error) {
    (void)offset;
    return archive_read_member(context, data, size, error);
}

// Reads a member's header into `array`, whose path names the member, and closes the member again.
static enum status examine_member(struct archive *archive, int64_t index, struct source *array,
                                  struct archive_member *member, struct error *error) {
    enum status status = archive_open_member(archive, index, array->path, member, error);
    struct npy_bytes bytes = {member->size, read_member, member};
    if (status == STATUS_OK)
        status = npy_read_header(array, &bytes, error);
    archive_close_member(member);
    return status;
}

static enum status list_member(struct archive *archive, int64_t index,
                               struct array_listing *listing, struct error *error) {
    const char *name = archive_member_name(archive, index);
    if (key_length(name) < 0)
        return STATUS_OK;
    struct source array = {.path = name};
    struct archive_member member;
    struct error refusal = {0};
    if (examine_member(archive, index, &array, &member, &refusal) == STATUS_FAILED)
        return fail_after(error, &refusal, "%s, member %s", archive->source->path, refusal.message);
    struct listed_array listed = {
        .key = arena_copy_text(&listing->arena, name, (size_t)key_length(name)),
        .why_unreadable = refusal.status == STATUS_OK ? NULL : refusal.message,
        .dtype = array.dtype,
        .swapped = array.swapped,
        .shape = array.shape,
    };
    return listed.key ? listing_add(listing, listed, error) : fail_memory(error);
}

static enum status npz_list(const struct source *source, struct array_listing *listing,
                            struct error *error) {
    struct archive archive;
    enum status status = archive_open(&archive, source, error);
    for (int64_t i = 0; i < archive.member_count && status == STATUS_OK; i++)
        status = list_member(&archive, i, listing, error);
    if (status == STATUS_OK && archive.member_count > 0 && listing->count == 0)
        status = fail(error, STATUS_INVALID,
                      "%s is a ZIP archive without .npy members; save a PyTorch checkpoint as "
                      "safetensors and a spreadsheet as CSV, and unpack anything else",
                      source->path);
    archive_close(&archive);
    return status;
}

static enum status find_member(struct archive *archive, int64_t *index, struct error *error) {
    const struct source *source = archive->source;
    size_t length = strlen(source->key);
    *index = -1;
    for (int64_t i = 0; i < archive->member_count; i++) {
        const char *name = archive_member_name(archive, i);
        if (strncmp(name, source->key, length) != 0 || strcmp(name + length, suffix) != 0)
            continue;
        if (*index >= 0)
            return fail(error, STATUS_INVALID, "%s has two members named %s", source->path, name);
        *index = i;
    }
    return *index >= 0 ? STATUS_OK : source_fail_missing_key(source, error);
}

static enum status open_deflated(struct source *source, const struct source *array,
                                 const struct archive_member *member, struct error *error) {
    struct npz_state *state = calloc(1, sizeof *state);
    if (!state)
        return fail_memory(error);
    source->state = state;
    state->copy = -1;
    pthread_mutex_init(&state->lock, NULL);
    state->deflated = (struct deflated){
        .descriptor = source->descriptor,
        .name = array->path,
        .offset = member->offset,
        .packed = member->packed,
        .size = member->size,
        .crc = member->crc,
        .origin = array->data_offset,
    };
    if (!array->contiguous)
        return STATUS_OK;
    state->inflater = inflater_create(&state->deflated);
    if (!state->inflater)
        return fail_memory(error);
    source->granule = inflater_spacing(state->inflater) / (int64_t)dtypes[source->dtype].size;
    return STATUS_OK;
}

static enum status open_member(struct source *source, struct archive *archive,
                               struct error *error) {
    int64_t index = 0;
    TRY(find_member(archive, &index, error));
    struct source array = {
        .path = arena_format(&source->arena, "%s, member %s%s", source->path, source->key, suffix)};
    if (!array.path)
        return fail_memory(error);
    struct archive_member member;
    TRY(examine_member(archive, index, &array, &member, error));
    source->dtype = array.dtype;
    source->swapped = array.swapped;
    source->shape = array.shape;
    if (member.deflated)
        return open_deflated(source, &array, &member, error);
    source->contiguous = array.contiguous;
    source->fortran_order = array.fortran_order;
    source->data_offset = member.offset + array.data_offset;
    return STATUS_OK;
}

static enum status npz_open(struct source *source, struct error *error) {
    struct archive archive;
    enum status status = archive_open(&archive, source, error);
    if (status == STATUS_OK)
        status = open_member(source, &archive, error);
    archive_close(&archive);
    return status;
}

static enum status make_copy(struct npz_state *state, struct error *error) {
    struct scratch_file copy;
    if (!scratch_create(&copy, state->deflated.size))
        return fail_system(error, STATUS_FAILED,
                           "%s is deflated in Fortran order and must be unpacked (--scratch says "
                           "where): cannot create %s",
                           state->deflated.name, copy.name);
    state->copy = copy.descriptor;
    return inflater_write_file(&state->deflated, state->copy, copy.name, error);
}

static enum status npz_read(const struct source *source, int64_t first, int64_t count,
                            void *elements, struct error *error) {
    struct npz_state *state = source->state;
    if (!state)
        return fortran_read(source, source->data_offset, first, count, elements, error);
    int64_t size = (int64_t)dtypes[source->dtype].size;
    if (state->inflater)
        return inflater_read(state->inflater, first * size, count * size, elements, error);
    pthread_mutex_lock(&state->lock);
    if (state->copy < 0 && state->copy_error.status == STATUS_OK)
        make_copy(state, &state->copy_error);
    pthread_mutex_unlock(&state->lock);
    if (state->copy_error.status != STATUS_OK)
        return fail_like(error, &state->copy_error);
    struct source copy = *source;
    copy.descriptor = state->copy;
    return fortran_read(&copy, 0, first, count, elements, error);
}

static void npz_close(void *opened) {
    struct npz_state *state = opened;
    inflater_destroy(state->inflater);
    if (state->copy >= 0)
        close(state->copy);
    pthread_mutex_destroy(&state->lock);
    free(state);
}

// An archive starts with a member's header or, if it has no members, with the end of its directory.
static bool npz_recognises(const struct source *source, const unsigned char *start, size_t size) {
    (void)source;
    return size >= 4 && (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0);
}

const struct format npz_format = {
    .name = "npz",
    .extensions = {".npz"},
    .keys = format_container_keys,
    .recognises = npz_recognises,
    .list = npz_list,
    .open = npz_open,
    .read = npz_read,
    .close = npz_close,
};
