// Reads the `kernels` section.
#include <inttypes.h>

#include "job/language/user_kernels.h"
#include "job/schema/kernel_source.h"
#include "job/schema/loader.h"

#define MAX_KERNELS 256
#define MAX_BLOCK 1024 // CUDA's limit for the threads of a block
#define MAX_THREADS_PER_ROW (1 << 24)

static enum status read_count(struct job_loader *loader, const struct item *item, const char *key,
                              int64_t most, int64_t *count) {
    struct value value = {0};
    if (!item)
        return STATUS_OK;
    TRY(field_integer(loader, item, key, &value));
    if (value.integer < 1 || value.integer > most)
        return fail_at(loader->error, item->place, "%s must be from 1 to %" PRId64 ", not %s", key,
                       most, value_describe(value).text);
    *count = (int64_t)value.integer;
    return STATUS_OK;
}

static enum status read_returns(struct job_loader *loader, const struct item *item,
                                struct user_kernel *kernel) {
    static const char *const keys[] = {"dtype", "row_shape", NULL};
    if (item->kind != ITEM_MAPPING)
        return item_fail_kind(item, "returns", "a mapping such as {dtype: int32, row_shape: []}",
                              loader->error);
    TRY(mapping_check_keys(item, keys, "'returns'", loader->error));
    const struct item *dtype = mapping_get(item, "dtype"), *shape = mapping_get(item, "row_shape");
    if (!dtype)
        return fail_at(loader->error, item->place, "'returns' needs a 'dtype'");
    TRY(field_dtype(loader, dtype, &kernel->result));
    if (kernel->result == DTYPE_FLOAT16 || kernel->result == DTYPE_BFLOAT16)
        return fail_at(loader->error, dtype->place,
                       "%s is for storage only; return float32, and give the output a dtype",
                       dtypes[kernel->result].name);
    if (!shape)
        return STATUS_OK;
    TRY(field_shape(loader, shape, &kernel->row_shape));
    if (kernel->row_shape.rank == MAX_DIMENSIONS)
        return fail_at(loader->error, shape->place,
                       "with its rows the result passes the limit of %d dimensions",
                       MAX_DIMENSIONS);
    return STATUS_OK;
}

static enum status read_whole(struct job_loader *loader, const struct item *item,
                              struct user_kernel *kernel) {
    if (!item)
        return STATUS_OK;
    if (item->kind != ITEM_LIST)
        return item_fail_kind(item, "whole", "a list of positions, such as [2]", loader->error);
    for (size_t i = 0; i < item->count; i++) {
        int64_t position = 1;
        TRY(read_count(loader, item->items[i], "a position in 'whole'", MAX_USER_ARGUMENTS,
                       &position));
        kernel->whole[position - 1] = true;
    }
    return STATUS_OK;
}

static enum status read_bound(struct job_loader *loader, const struct item *tolerance,
                              const char *key, double *bound) {
    const struct item *item = mapping_get(tolerance, key);
    struct value value = {0};
    if (!item)
        return STATUS_OK;
    TRY(field_number(loader, item, key, &value));
    *bound = number_as_real(value);
    if (value.kind == VALUE_BOOL || value.kind == VALUE_COMPLEX || !isfinite(*bound) || *bound < 0)
        return fail_at(loader->error, item->place, "%s must be finite and not negative, not %s",
                       key, value_describe(value).text);
    return STATUS_OK;
}

static enum status read_tolerance(struct job_loader *loader, const struct item *item,
                                  struct user_kernel *kernel) {
    static const char *const keys[] = {"rtol", "atol", NULL};
    if (!item)
        return STATUS_OK;
    if (item->kind != ITEM_MAPPING || item->count == 0)
        return item_fail_kind(item, "tolerance", "a mapping with 'rtol', 'atol' or both",
                              loader->error);
    TRY(mapping_check_keys(item, keys, "'tolerance'", loader->error));
    kernel->inexact = true;
    TRY(read_bound(loader, item, "rtol", &kernel->rtol));
    return read_bound(loader, item, "atol", &kernel->atol);
}

static enum status read_source(struct job_loader *loader, const struct item *item,
                               enum user_side side, struct user_kernel *kernel) {
    const char *path = NULL;
    TRY(field_path(loader, item, &path));
    kernel_source_read(loader->arena, path, side, &kernel->sources[side], loader->error);
    return error_locate(loader->error, item->place);
}

static enum status load_kernel(struct job_loader *loader, const struct mapping_entry *entry,
                               struct user_kernel *kernel) {
    static const char *const keys[] = {"cuda",  "cpu",   "returns",   "threads_per_row",
                                       "block", "whole", "tolerance", NULL};
    static const char *const required[] = {"cuda", "cpu", "returns"};
    const struct item *item = entry->value;
    struct label subject = label_format("the kernel '%s'", entry->key);
    *kernel = (struct user_kernel){
        .name = entry->key, .place = entry->place, .threads_per_row = 1, .block = 256};
    if (!expression_is_name(entry->key))
        return fail_at(loader->error, entry->place,
                       "'%s' cannot name a kernel: the name is that of its function in both files, "
                       "and no Python keyword",
                       entry->key);
    if (item->kind != ITEM_MAPPING)
        return item_fail_kind(item, subject.text, "a mapping with 'cuda', 'cpu' and 'returns'",
                              loader->error);
    TRY(mapping_check_keys(item, keys, subject.text, loader->error));
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!mapping_get(item, required[i]))
            return fail_at(loader->error, entry->place, "%s needs '%s'", subject.text, required[i]);
    TRY(read_returns(loader, mapping_get(item, "returns"), kernel));
    TRY(read_count(loader, mapping_get(item, "threads_per_row"), "threads_per_row",
                   MAX_THREADS_PER_ROW, &kernel->threads_per_row));
    TRY(read_count(loader, mapping_get(item, "block"), "block", MAX_BLOCK, &kernel->block));
    TRY(read_whole(loader, mapping_get(item, "whole"), kernel));
    TRY(read_tolerance(loader, mapping_get(item, "tolerance"), kernel));
    TRY(read_source(loader, mapping_get(item, "cuda"), USER_CUDA, kernel));
    return read_source(loader, mapping_get(item, "cpu"), USER_CPU, kernel);
}

enum status schema_load_kernels(struct job_loader *loader) {
    const struct item *section = NULL;
    TRY(schema_section(loader, "kernels", &section));
    if (section->count == 0)
        return STATUS_OK;
    if (section->count > MAX_KERNELS)
        return fail_at(loader->error, section->entries[MAX_KERNELS].place,
                       "%zu kernels pass the limit of %d", section->count, MAX_KERNELS);
    struct user_kernels *all = arena_allocate(loader->arena, 1, sizeof *all);
    struct user_kernel *kernels = arena_allocate(loader->arena, section->count, sizeof *kernels);
    if (!all || !kernels)
        return fail_memory(loader->error);
    all->kernels = kernels;
    loader->job->kernels = all;
    for (size_t i = 0; i < section->count; i++) {
        TRY(load_kernel(loader, &section->entries[i], &kernels[i]));
        if (!hash_table_put(&all->kernel_index, loader->arena, kernels[i].name, i))
            return fail_memory(loader->error);
        all->kernel_count++;
    }
    return STATUS_OK;
}
