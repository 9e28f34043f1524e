// Every file is opened once, to learn its shape, and then closed. Afterwards a contiguous file is
// read by its offset alone; any other is opened again, through a small cache.
#include "format/joined.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/system.h"
#include "format/source_cache.h"

enum {
    MAX_OPENERS = 16,
};

struct part {
    // The part ends before this element of the whole array. Until add_up_parts has run, this is the
    // part's number of rows.
    int64_t end;
    int64_t data_offset;
    bool contiguous, swapped;
};

struct joined {
    struct source_options options;
    struct source_cache *cache;
    size_t count;
    struct part parts[];
};

// The threads that first open the files share this struct.
struct survey {
    struct source *source; // has the type and shape of the first file
    struct joined *joined;
    const char *const *paths;
    bool stack;
    atomic_size_t next;
    atomic_size_t first_failed; // the number of files, as long as none has failed

    pthread_mutex_t lock;    // guards the members below
    struct error error;      // the failure of the earliest file in the list
    uint64_t foreign_values; // a bit for each given key that no file has taken yet
    struct input_file *dependencies;
    size_t dependency_count;
};

static bool rows_alike(const struct shape *a, const struct shape *b) {
    struct shape same_rows = *b;
    same_rows.lengths[0] = a->lengths[0];
    return shape_equal(a, &same_rows);
}

static enum status check_agrees(const struct survey *survey, const struct source *file,
                                struct error *error) {
    const struct source *first = survey->source;
    if (!survey->stack && file->shape.rank == 0)
        return fail(error, STATUS_INVALID,
                    "%s holds a scalar, which has no axis to join on; give 'stack: true'",
                    file->path);
    const char *need = NULL;
    if (file->dtype != first->dtype)
        need = "their types must be equal";
    else if (survey->stack && !shape_equal(&first->shape, &file->shape))
        need = "to be stacked their shapes must be equal";
    else if (!rows_alike(&first->shape, &file->shape))
        need = "to be joined their shapes may differ only on axis 0";
    if (need)
        return fail(error, STATUS_INVALID,
                    "the files disagree: %s is %s of shape %s, but %s is %s of shape %s; %s",
                    survey->paths[0], dtypes[first->dtype].name, shape_format(&first->shape).text,
                    file->path, dtypes[file->dtype].name, shape_format(&file->shape).text, need);
    if (first->column_names && file->column_names &&
        strcmp(first->column_names, file->column_names) != 0)
        return fail(error, STATUS_INVALID,
                    "the files disagree: %s has the columns %.400s, but %s has %.400s; choose them "
                    "by name with 'columns'",
                    survey->paths[0], first->column_names, file->path, file->column_names);
    return STATUS_OK;
}

static enum status note_shared(struct survey *survey, const struct source *file,
                               struct error *error) {
    struct arena *arena = &survey->source->arena;
    survey->foreign_values &= format_foreign_values(file->format, file->options);
    for (size_t i = 1; i < file->file_count; i++) {
        struct input_file dependency = file->files[i];
        dependency.path = arena_format(arena, "%s", dependency.path);
        if (!dependency.path ||
            !ARRAY_APPEND(arena, survey->dependencies, survey->dependency_count, dependency))
            return fail_memory(error);
    }
    return STATUS_OK;
}

static enum status adopt_first(struct source *source, const struct source *file,
                               struct error *error) {
    source->dtype = file->dtype;
    source->swapped = file->swapped;
    source->shape = file->shape;
    source->granule = file->granule;
    if (!file->column_names)
        return STATUS_OK;
    source->column_names = arena_format(&source->arena, "%s", file->column_names);
    return source->column_names ? STATUS_OK : fail_memory(error);
}

static enum status note_file(struct survey *survey, size_t index, const struct source *file,
                             struct error *error) {
    if (index == 0)
        TRY(adopt_first(survey->source, file, error));
    TRY(check_agrees(survey, file, error));
    survey->source->files[index] = file->files[0];
    survey->joined->parts[index] = (struct part){
        .end = survey->stack ? 1 : file->shape.lengths[0],
        .data_offset = file->data_offset,
        .contiguous = file->contiguous,
        .swapped = file->swapped,
    };
    pthread_mutex_lock(&survey->lock);
    survey->source->unpacked_columns =
        max_int64(survey->source->unpacked_columns, file->unpacked_columns);
    if (file->cache_bytes > survey->source->cache_bytes)
        survey->source->cache_bytes = file->cache_bytes;
    enum status status = note_shared(survey, file, error);
    pthread_mutex_unlock(&survey->lock);
    return status;
}

static void survey_file(struct survey *survey, size_t index) {
    struct error error = {0};
    const struct source *file = NULL;
    struct source_cache *cache = survey->joined->cache;
    if (source_cache_take(cache, index, survey->paths[index], &file, &error) == STATUS_OK) {
        note_file(survey, index, file, &error);
        // The first files stay open, since they are the first to be read.
        source_cache_return(cache, file, !file->contiguous && index < MAX_IDLE_SOURCES);
    }
    if (error.status == STATUS_OK)
        return;
    pthread_mutex_lock(&survey->lock);
    if (index < survey->first_failed) {
        survey->first_failed = index;
        survey->error = error;
    }
    pthread_mutex_unlock(&survey->lock);
}

static void *survey_files(void *context) {
    struct survey *survey = context;
    for (size_t index = survey->next++; index < survey->first_failed; index = survey->next++)
        survey_file(survey, index);
    return NULL;
}

static void survey_all(struct survey *survey) {
    survey_file(survey, survey->next++);
    pthread_t threads[MAX_OPENERS];
    int64_t wanted = min_int64(min_int64(system_usable_cores(), MAX_OPENERS),
                               (int64_t)survey->joined->count - 1) -
                     1;
    int started = 0;
    // If a thread cannot start, the others do its share.
    while (started < wanted && pthread_create(&threads[started], NULL, survey_files, survey) == 0)
        started++;
    survey_files(survey);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static enum status add_up_parts(struct source *source, bool stack, struct error *error) {
    struct joined *joined = source->state;
    struct shape *shape = &source->shape;
    if (stack && shape->rank == MAX_DIMENSIONS)
        return fail(error, STATUS_INVALID, "stacked, the files pass the limit of %d dimensions",
                    MAX_DIMENSIONS);
    if (stack) {
        memmove(shape->lengths + 1, shape->lengths, (size_t)shape->rank * sizeof(int64_t));
        shape->rank++;
    }
    shape->lengths[0] = 0;
    for (size_t i = 0; i < joined->count; i++) {
        // A granule counts from the start of its own file.
        if (source->granule && i > 0 && joined->parts[i - 1].end % source->granule != 0)
            source->granule = 0;
        shape->lengths[0] += joined->parts[i].end;
        if (!shape_within_limits(shape))
            return fail(error, STATUS_INVALID, "with %s the files pass the limit of 2^48 elements",
                        source->files[i].path);
        joined->parts[i].end = shape_elements(shape);
    }
    return STATUS_OK;
}

static int compare_paths(const void *left, const void *right) {
    const struct input_file *a = left, *b = right;
    return text_compare_naturally(a->path, b->path);
}

static enum status append_dependencies(struct survey *survey, struct error *error) {
    struct source *source = survey->source;
    if (survey->dependency_count == 0)
        return STATUS_OK;
    struct input_file *files = arena_allocate(
        &source->arena, source->file_count + survey->dependency_count, sizeof *files);
    if (!files)
        return fail_memory(error);
    source->files = memcpy(files, source->files, source->file_count * sizeof *files);
    qsort(survey->dependencies, survey->dependency_count, sizeof *files, compare_paths);
    for (size_t i = 0; i < survey->dependency_count; i++)
        if (i == 0 || compare_paths(&survey->dependencies[i - 1], &survey->dependencies[i]) != 0)
            files[source->file_count++] = survey->dependencies[i];
    return STATUS_OK;
}

static enum status open_parts(struct source *source, const char *const paths[], bool stack,
                              struct error *error) {
    struct joined *joined = source->state;
    struct survey survey = {.source = source,
                            .joined = joined,
                            .paths = paths,
                            .stack = stack,
                            .first_failed = joined->count,
                            .foreign_values = UINT64_MAX};
    pthread_mutex_init(&survey.lock, NULL);
    survey_all(&survey);
    pthread_mutex_destroy(&survey.lock);
    if (survey.error.status != STATUS_OK)
        return fail_like(error, &survey.error);
    if (survey.foreign_values)
        return fail(error, STATUS_INVALID,
                    "'%s' does not apply to %s, nor to any other of the files",
                    joined->options.values[__builtin_ctzll(survey.foreign_values)].key, paths[0]);
    source->file_count = joined->count;
    TRY(add_up_parts(source, stack, error));
    return append_dependencies(&survey, error);
}

static int64_t part_start(const struct joined *joined, size_t index) {
    return index ? joined->parts[index - 1].end : 0;
}

static enum status read_contiguous(const struct source *source, size_t index, int64_t first,
                                   int64_t count, void *elements, struct error *error) {
    const struct joined *joined = source->state;
    const char *path = source->files[index].path;
    int descriptor = source_open_file(path);
    if (descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot open %s again", path);
    int64_t size = (int64_t)dtypes[source->dtype].size;
    enum status status = file_read_at(descriptor, path, elements, (size_t)(count * size),
                                      joined->parts[index].data_offset + first * size, error);
    close(descriptor);
    return status;
}

static enum status read_reopened(const struct source *source, size_t index, int64_t first,
                                 int64_t count, void *elements, struct error *error) {
    const struct joined *joined = source->state;
    const struct input_file *then = &source->files[index];
    const struct source *file = NULL;
    struct error reopening = {0};
    if (source_cache_take(joined->cache, index, then->path, &file, &reopening) != STATUS_OK)
        return fail_after(error, &reopening, "cannot open %s again: %s", then->path,
                          reopening.message);
    // A change to a file that this one depends on could alter the array too.
    bool same =
        file_is_unchanged(then->identity, file->files[0].identity) &&
        file->dtype == source->dtype &&
        shape_elements(&file->shape) == joined->parts[index].end - part_start(joined, index);
    enum status status = same ? source_read(file, first, count, elements, error)
                              : fail(error, STATUS_FAILED, "%s changed during the run", then->path);
    source_cache_return(joined->cache, file, true);
    return status;
}

static void swap_bytes(enum dtype dtype, char *elements, int64_t count) {
    size_t width = dtypes[dtype_real_part(dtype)].size;
    const char *end = elements + (size_t)count * dtypes[dtype].size;
    for (char *number = elements; number < end; number += width) {
        for (char *low = number, *high = number + width - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

static size_t part_with(const struct joined *joined, int64_t element) {
    size_t low = 0, high = joined->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (joined->parts[middle].end > element)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static enum status joined_read(const struct source *source, int64_t first, int64_t count,
                               void *elements, struct error *error) {
    const struct joined *joined = source->state;
    for (int64_t done = 0; done < count;) {
        size_t index = part_with(joined, first + done);
        const struct part *part = &joined->parts[index];
        int64_t taken = min_int64(count - done, part->end - (first + done));
        char *into = (char *)elements + (size_t)done * dtypes[source->dtype].size;
        TRY((part->contiguous ? read_contiguous : read_reopened)(
            source, index, first + done - part_start(joined, index), taken, into, error));
        // The graph knows one byte order for the whole array: that of the first file.
        if (part->swapped != source->swapped)
            swap_bytes(source->dtype, into, taken);
        done += taken;
    }
    return STATUS_OK;
}

static void joined_close(void *state) {
    struct joined *joined = state;
    source_cache_destroy(joined->cache);
    free(joined);
}

static const struct format joined_format = {
    .name = "joined",
    .read = joined_read,
    .close = joined_close,
};

enum status source_open_joined(struct source *source, const char *const paths[], size_t count,
                               bool stack, const struct source_options *options,
                               struct error *error) {
    struct joined *joined = calloc(1, sizeof *joined + count * sizeof *joined->parts);
    *source = (struct source){.format = &joined_format,
                              .options = options,
                              .path = paths[0],
                              .descriptor = -1,
                              .state = joined};
    if (!joined)
        return fail_memory(error);
    joined->count = count;
    joined->options = *options;
    joined->options.for_several_files = true;
    joined->cache = source_cache_create(&joined->options);
    source->files = arena_allocate(&source->arena, count, sizeof *source->files);
    enum status status = joined->cache && source->files ? open_parts(source, paths, stack, error)
                                                        : fail_memory(error);
    if (status != STATUS_OK)
        source_close(source);
    return status;
}
