#include "device/cuda/kernels.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/file.h"
#include "device/cuda/cache.h"
#include "device/cuda/codegen.h"
#include "device/cuda/compiler.h"

// One source, for every launch that has it.
struct unit {
    const char *source;
    uint64_t hash;
    const char *stem; // of the files to keep, or NULL
};

struct gpu_kernels {
    struct arena arena;
    const struct plan *plan;
    uint64_t identity;
    int architectures[MAX_GPUS], architecture_count;
    struct unit *units;
    int unit_count;
    int **unit_of;             // by pass and launch
    struct compiled *compiled; // by unit, then architecture
};

static const char *stem_for(struct gpu_kernels *kernels, const char *keep, int pass, int launch) {
    const char *name = path_name(kernels->plan->job->path);
    int length = (int)(strlen(name) - strlen(path_extension(name)));
    return arena_format(&kernels->arena, "%s/%.*s-pass%d-kernel%d", keep, length, name, pass + 1,
                        launch + 1);
}

static bool add_unit(struct gpu_kernels *kernels, const struct text *source, const char *keep,
                     int pass, int launch) {
    struct unit unit = {.hash = XXH3_64bits(source->data, source->length)};
    int *index = &kernels->unit_of[pass][launch];
    for (*index = 0; *index < kernels->unit_count; ++*index)
        if (kernels->units[*index].hash == unit.hash &&
            strcmp(kernels->units[*index].source, source->data) == 0)
            return true;
    unit.source = arena_copy_text(&kernels->arena, source->data, source->length);
    unit.stem = keep ? stem_for(kernels, keep, pass, launch) : NULL;
    kernels->units =
        arena_grow(&kernels->arena, kernels->units, (size_t)kernels->unit_count, sizeof unit);
    if (!unit.source || !kernels->units || (keep && !unit.stem))
        return false;
    kernels->units[kernels->unit_count++] = unit;
    return true;
}

static bool add_pass(struct gpu_kernels *kernels, int index, const char *keep) {
    const struct pass *pass = &kernels->plan->passes[index];
    kernels->unit_of[index] =
        arena_allocate(&kernels->arena, (size_t)pass->launch_count, sizeof(int));
    bool added = kernels->unit_of[index] != NULL;
    for (int i = 0; added && i < pass->launch_count; i++) {
        const struct launch *launch = &pass->launches[i];
        struct text source = {0};
        if (launch->routine)
            launch->routine->type->write_source(launch->routine, &source);
        else
            write_fused_source(pass, launch, &source);
        added = !source.failed && add_unit(kernels, &source, keep, index, i);
        text_free(&source);
    }
    return added;
}

static bool add_plan(struct gpu_kernels *kernels, const char *keep) {
    struct text identity = {0};
    compiler_identity(&identity);
    kernels->identity = XXH3_64bits(identity.data, identity.length);
    kernels->unit_of =
        arena_allocate(&kernels->arena, (size_t)kernels->plan->pass_count, sizeof(int *));
    bool added = !identity.failed && kernels->unit_of;
    text_free(&identity);
    for (int i = 0; added && i < kernels->plan->pass_count; i++)
        added = add_pass(kernels, i, keep);
    if (added)
        kernels->compiled = arena_allocate(&kernels->arena, (size_t)gpu_kernels_count(kernels),
                                           sizeof *kernels->compiled);
    return kernels->compiled != NULL;
}

static int index_of_architecture(const struct gpu_kernels *kernels, int architecture) {
    int index = 0;
    while (index < kernels->architecture_count && kernels->architectures[index] != architecture)
        index++;
    return index;
}

static void add_architecture(struct gpu_kernels *kernels, int architecture) {
    if (index_of_architecture(kernels, architecture) == kernels->architecture_count)
        kernels->architectures[kernels->architecture_count++] = architecture;
}

enum status gpu_kernels_create(struct gpu_kernels **created, const struct plan *plan,
                               const int architectures[], int architecture_count, const char *keep,
                               struct error *error) {
    *created = NULL;
    TRY(compiler_load(error));
    if (keep)
        TRY(make_folders(keep, error));
    struct gpu_kernels *kernels = calloc(1, sizeof *kernels);
    if (!kernels)
        return fail_memory(error);
    kernels->plan = plan;
    for (int i = 0; i < architecture_count; i++)
        add_architecture(kernels, architectures[i]);
    if (architecture_count == 0) {
        int oldest = 0, newest = 0;
        compiler_architectures(&oldest, &newest);
        add_architecture(kernels, oldest);
        add_architecture(kernels, newest);
    }
    if (!add_plan(kernels, keep)) {
        gpu_kernels_destroy(kernels);
        return fail_memory(error);
    }
    *created = kernels;
    return STATUS_OK;
}

int gpu_kernels_count(const struct gpu_kernels *kernels) {
    return kernels->unit_count * kernels->architecture_count;
}

static enum status keep_file(const char *stem, const char *ending, const char *content,
                             struct error *error) {
    struct text path = {0};
    text_format(&path, "%s%s", stem, ending);
    enum status status =
        path.failed ? fail_memory(error) : file_store(path.data, content, strlen(content), error);
    text_free(&path);
    return status;
}

enum status gpu_kernels_build(struct gpu_kernels *kernels, int index, struct error *error) {
    const struct unit *unit = &kernels->units[index / kernels->architecture_count];
    int architecture = kernels->architectures[index % kernels->architecture_count];
    struct compiled *compiled = &kernels->compiled[index];
    struct label key = cache_key(kernels->identity, unit->source, architecture);
    if (unit->stem)
        TRY(keep_file(unit->stem, ".cu", unit->source, error));
    else if (cache_load(key.text, &compiled->image))
        return STATUS_OK;
    TRY(compile(unit->source, architecture, unit->stem != NULL, compiled, error));
    cache_store(key.text, &compiled->image);
    if (!unit->stem)
        return STATUS_OK;
    return keep_file(unit->stem, format_label(".sm_%d.ptx", architecture).text,
                     text_string(&compiled->ptx), error);
}

// The number that stands before `unit` in the assembler's report, or -1.
static long reported(const char *report, const char *unit) {
    const char *found = strstr(report, unit);
    while (found && found > report && found[-1] >= '0' && found[-1] <= '9')
        found--;
    return found ? strtol(found, NULL, 10) : -1;
}

void gpu_kernels_describe(const struct gpu_kernels *kernels, struct text *report) {
    static const char entry[] = "Compiling entry function '";
    for (int i = 0; i < gpu_kernels_count(kernels); i++) {
        const char *stem = kernels->units[i / kernels->architecture_count].stem;
        const char *log = text_string(&kernels->compiled[i].log);
        while (stem && (log = strstr(log, entry))) {
            log += strlen(entry);
            text_format(report,
                        "%s.cu: %.*s on sm_%d: %ld registers, %ld bytes of stack, %ld bytes of "
                        "spill stores, %ld of spill loads\n",
                        stem, (int)strcspn(log, "'"), log,
                        kernels->architectures[i % kernels->architecture_count],
                        reported(log, " registers"), reported(log, " bytes stack frame"),
                        reported(log, " bytes spill stores"), reported(log, " bytes spill loads"));
        }
    }
}

const void *kernel_image(const struct gpu_kernels *kernels, const struct pass *pass, int launch,
                         int architecture) {
    int unit = kernels->unit_of[pass - kernels->plan->passes][launch];
    int index = unit * kernels->architecture_count + index_of_architecture(kernels, architecture);
    return kernels->compiled[index].image.data;
}

void gpu_kernels_destroy(struct gpu_kernels *kernels) {
    if (!kernels)
        return;
    for (int i = 0; kernels->compiled && i < gpu_kernels_count(kernels); i++) {
        text_free(&kernels->compiled[i].image);
        text_free(&kernels->compiled[i].ptx);
        text_free(&kernels->compiled[i].log);
    }
    arena_free(&kernels->arena);
    free(kernels);
}
