#include "device/cuda/device_plan.h"

#include <pthread.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/array.h"
#include "base/file.h"
#include "base/path.h"
#include "device/cuda/backend.h"
#include "device/cuda/codegen.h"
#include "device/cuda/compiler.h"
#include "device/cuda/kernel_usage.h"
#include "device/cuda/resources.h"
#include "device/kernel_cache.h"
#include "device/trace.h"

// A unit is one source text. All launches that have the same text share it.
struct unit {
    const char *source;
    uint64_t hash;
    const char *stem;              // the path of the files to keep, less their endings; or NULL
    const struct routine *routine; // the first that has this source, or NULL for a fused launch
};

// A build is a unit compiled for one architecture.
struct build {
    const struct unit *unit;
    int architecture;
    const struct image *image;
    struct compiler_output compiled; // empty if a cache had the image
};

struct cuda_plan {
    struct device_plan base;
    struct arena arena;
    const struct plan *plan;
    int architectures[MAX_GPUS], architecture_count;
    struct unit *units;
    int unit_count;
    int **unit_of;                          // a unit's index, by pass and launch
    struct build *builds;                   // by unit, then architecture
    pthread_mutex_t lock;                   // guards `copies`
    struct device_copies *copies[MAX_GPUS]; // by ordinal
};

static const char *stem_for(struct cuda_plan *cuda, const char *keep, int pass, int launch) {
    const char *name = path_name(cuda->plan->job->path);
    int length = (int)(strlen(name) - strlen(path_extension(name)));
    return arena_format(&cuda->arena, "%s/%.*s-pass%d-kernel%d", keep, length, name, pass + 1,
                        launch + 1);
}

static bool add_unit(struct cuda_plan *cuda, const struct text *source, const char *keep, int pass,
                     int launch) {
    struct unit unit = {.hash = XXH3_64bits(source->data, source->length)};
    int *index = &cuda->unit_of[pass][launch];
    for (*index = 0; *index < cuda->unit_count; ++*index)
        if (cuda->units[*index].hash == unit.hash &&
            strcmp(cuda->units[*index].source, source->data) == 0)
            return true;
    unit.routine = cuda->plan->passes[pass].program.launches[launch].routine;
    unit.source = arena_copy_text(&cuda->arena, source->data, source->length);
    unit.stem = keep ? stem_for(cuda, keep, pass, launch) : NULL;
    return unit.source && (!keep || unit.stem) &&
           ARRAY_APPEND(&cuda->arena, cuda->units, cuda->unit_count, unit);
}

static bool add_pass(struct cuda_plan *cuda, int index, const char *keep) {
    const struct pass_program *program = &cuda->plan->passes[index].program;
    cuda->unit_of[index] = arena_allocate(&cuda->arena, (size_t)program->launch_count, sizeof(int));
    bool added = cuda->unit_of[index] != NULL;
    for (int i = 0; added && i < program->launch_count; i++) {
        const struct launch *launch = &program->launches[i];
        struct text source = {0};
        if (launch->routine)
            launch->routine->type->write_source(launch->routine, &source);
        else
            codegen_write_source(program, launch, &source);
        added = !source.failed && add_unit(cuda, &source, keep, index, i);
        text_free(&source);
    }
    return added;
}

static bool add_plan(struct cuda_plan *cuda, const char *keep) {
    cuda->unit_of = arena_allocate(&cuda->arena, (size_t)cuda->plan->pass_count, sizeof(int *));
    bool added = cuda->unit_of != NULL;
    for (int i = 0; added && i < cuda->plan->pass_count; i++)
        added = add_pass(cuda, i, keep);
    cuda->base.kernel_count = cuda->unit_count * cuda->architecture_count;
    if (added)
        cuda->builds =
            arena_allocate(&cuda->arena, (size_t)cuda->base.kernel_count, sizeof *cuda->builds);
    for (int i = 0; cuda->builds && i < cuda->base.kernel_count; i++)
        cuda->builds[i] =
            (struct build){.unit = &cuda->units[i / cuda->architecture_count],
                           .architecture = cuda->architectures[i % cuda->architecture_count]};
    return cuda->builds != NULL;
}

static int index_of_architecture(const struct cuda_plan *cuda, int architecture) {
    int index = 0;
    while (index < cuda->architecture_count && cuda->architectures[index] != architecture)
        index++;
    return index;
}

static void add_architecture(struct cuda_plan *cuda, int architecture) {
    if (index_of_architecture(cuda, architecture) == cuda->architecture_count)
        cuda->architectures[cuda->architecture_count++] = architecture;
}

enum status cuda_plan_create(struct device_plan **created, const struct plan *plan,
                             struct compile_options options, struct error *error) {
    idle_resources_make_room(plan->keep);
    TRY(compiler_load(error));
    if (options.keep)
        TRY(file_make_folders(options.keep, error));
    struct cuda_plan *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return fail_memory(error);
    cuda->base.backend = &gpu_backend;
    cuda->plan = plan;
    pthread_mutex_init(&cuda->lock, NULL);
    for (int i = 0; i < options.architecture_count; i++)
        add_architecture(cuda, options.architectures[i]);
    if (options.architecture_count == 0) {
        int oldest = 0, newest = 0;
        compiler_architectures(&oldest, &newest);
        add_architecture(cuda, oldest);
        add_architecture(cuda, newest);
    }
    if (!add_plan(cuda, options.keep)) {
        cuda_plan_destroy(&cuda->base);
        return fail_memory(error);
    }
    *created = &cuda->base;
    return STATUS_OK;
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

static void compiled_free(struct compiler_output *compiled) {
    text_free(&compiled->image);
    text_free(&compiled->ptx);
    text_free(&compiled->log);
}

// This is a routine_trial_compiler, whose context is the architecture.
static bool is_rejected(const void *architecture, const char *source, struct text *log) {
    struct compiler_output trial = {0};
    struct error ignored = {0};
    compiler_compile(source, *(const int *)architecture, false, &trial, &ignored);
    *log = trial.log;
    trial.log = (struct text){0};
    compiled_free(&trial);
    return trial.rejected;
}

static enum status compile_unit(const struct unit *unit, int architecture, bool verbose,
                                struct compiler_output *compiled, struct error *error) {
    struct error failure = {0};
    if (compiler_compile(unit->source, architecture, verbose, compiled, &failure) == STATUS_OK)
        return STATUS_OK;
    const struct routine *routine = unit->routine;
    if (compiled->rejected && routine && routine->type->report_rejection)
        return routine->type->report_rejection(routine, text_string(&compiled->log), is_rejected,
                                               &architecture, error);
    if (error->status == STATUS_OK)
        *error = failure;
    return error->status;
}

static enum status make_image(void *context, const char *key, struct text *code,
                              struct error *error) {
    struct build *build = context;
    struct compiler_output *compiled = &build->compiled;
    if (!compiled->image.data && kernel_cache_load(key, code))
        return STATUS_OK;
    if (!compiled->image.data)
        TRY(compile_unit(build->unit, build->architecture, false, compiled, error));
    kernel_cache_store(key, &compiled->image);
    *code = compiled->image;
    compiled->image = (struct text){0};
    return STATUS_OK;
}

static enum status build_image(struct build *build, struct error *error) {
    const struct unit *unit = build->unit;
    struct label target = label_format("sm_%d", build->architecture);
    // Files to keep need a real compilation: no cache has the PTX or the assembler's report.
    if (unit->stem) {
        TRY(keep_file(unit->stem, ".cu", unit->source, error));
        TRY(compile_unit(unit, build->architecture, true, &build->compiled, error));
        TRY(keep_file(unit->stem, label_format(".%s.ptx", target.text).text,
                      text_string(&build->compiled.ptx), error));
    }
    return image_get(&build->image,
                     kernel_cache_key(compiler_identity(), unit->source, target.text), make_image,
                     build, error);
}

static void build_free(struct build *build) {
    image_put(build->image);
    compiled_free(&build->compiled);
}

enum status cuda_plan_build(struct device_plan *plan, int kernel, struct error *error) {
    struct cuda_plan *cuda = (struct cuda_plan *)plan;
    trace_begin("compile");
    enum status status = build_image(&cuda->builds[kernel], error);
    trace_end();
    return status;
}

// Returns the first kernel of the build's routine. For a user's routine that is the user's own.
static struct routine_kernel first_kernel(const struct build *build) {
    const struct routine *routine = build->unit->routine;
    struct routine_kernel kernels[MAX_ROUTINE_KERNELS];
    routine->type->list_kernels(routine, 1, kernels);
    return kernels[0];
}

// This is an image_maker for the usage of a build's first kernel, which is cached like its code. It
// leaves what it compiles in the build, so that the code is not compiled again.
static enum status make_usage(void *context, const char *key, struct text *bytes,
                              struct error *error) {
    struct build *build = context;
    if (kernel_cache_load(key, bytes) && bytes->length == sizeof(struct kernel_usage))
        return STATUS_OK;
    text_free(bytes);
    TRY(compile_unit(build->unit, build->architecture, true, &build->compiled, error));
    struct kernel_usage usage =
        kernel_usage_from_report(&build->compiled, first_kernel(build).name);
    text_append(bytes, (const char *)&usage, sizeof usage);
    if (bytes->failed)
        return fail_memory(error);
    kernel_cache_store(key, bytes);
    return STATUS_OK;
}

static enum status check_launch(struct build *build, const struct gpu *gpu, struct place place,
                                struct error *error) {
    struct routine_kernel kernel = first_kernel(build);
    struct label key = kernel_cache_key(compiler_identity(), build->unit->source,
                                        label_format("usage_%d", build->architecture).text);
    const struct image *stored = NULL;
    TRY(image_get(&stored, key, make_usage, build, error));
    struct kernel_usage usage;
    memcpy(&usage, stored->code.data, sizeof usage);
    image_put(stored);
    return kernel_usage_check(usage, &kernel, gpu, place, error);
}

enum status cuda_check_source(const struct routine *routine, const struct gpu *gpu,
                              struct place place, struct error *error) {
    struct error absent = {0};
    if (compiler_load(&absent) != STATUS_OK)
        return STATUS_OK;
    int oldest = 0, newest = 0;
    compiler_architectures(&oldest, &newest);
    struct text source = {0};
    routine->type->write_source(routine, &source);
    struct build build = {.unit = &(struct unit){.source = source.data, .routine = routine},
                          .architecture = gpu ? gpu->architecture : newest};
    if (source.failed)
        fail_memory(error);
    else if (!gpu || check_launch(&build, gpu, place, error) == STATUS_OK)
        build_image(&build, error);
    build_free(&build);
    text_free(&source);
    return error->status;
}

void cuda_plan_describe(const struct device_plan *plan, struct text *report) {
    const struct cuda_plan *cuda = (const struct cuda_plan *)plan;
    for (int i = 0; i < cuda->base.kernel_count; i++) {
        const char *stem = cuda->builds[i].unit->stem;
        const char *log = text_string(&cuda->builds[i].compiled.log);
        while (stem && (log = strstr(log, COMPILER_REPORT_ENTRY))) {
            log += strlen(COMPILER_REPORT_ENTRY);
            text_format(report,
                        "%s.cu: %.*s on sm_%d: %ld registers, %ld bytes of stack, %ld bytes of "
                        "spill stores, %ld of spill loads\n",
                        stem, (int)strcspn(log, "'"), log, cuda->builds[i].architecture,
                        compiler_reported(log, " registers"),
                        compiler_reported(log, " bytes stack frame"),
                        compiler_reported(log, " bytes spill stores"),
                        compiler_reported(log, " bytes spill loads"));
        }
    }
}

const struct plan *cuda_plan_original(const struct device_plan *plan) {
    return ((const struct cuda_plan *)plan)->plan;
}

struct device_copies *cuda_plan_copies(struct device_plan *plan, int ordinal) {
    struct cuda_plan *cuda = (struct cuda_plan *)plan;
    pthread_mutex_lock(&cuda->lock);
    if (!cuda->copies[ordinal])
        cuda->copies[ordinal] = device_copies_create(cuda->plan, ordinal);
    struct device_copies *copies = cuda->copies[ordinal];
    pthread_mutex_unlock(&cuda->lock);
    return copies;
}

int64_t cuda_plan_count_held(struct device_plan *plan, int ordinal,
                             const struct pass_program *program, const struct node *node,
                             struct span span) {
    struct device_copies *copies = cuda_plan_copies(plan, ordinal);
    return copies ? device_copies_count(copies, program, node, span) : 0;
}

const struct image *cuda_plan_image(const struct device_plan *plan,
                                    const struct pass_program *program, int launch,
                                    int architecture) {
    const struct cuda_plan *cuda = (const struct cuda_plan *)plan;
    int unit = cuda->unit_of[program->index][launch];
    int index = unit * cuda->architecture_count + index_of_architecture(cuda, architecture);
    return cuda->builds[index].image;
}

void cuda_plan_destroy(struct device_plan *plan) {
    struct cuda_plan *cuda = (struct cuda_plan *)plan;
    for (int i = 0; cuda->builds && i < cuda->base.kernel_count; i++)
        build_free(&cuda->builds[i]);
    for (int ordinal = 0; ordinal < MAX_GPUS; ordinal++)
        device_copies_destroy(cuda->copies[ordinal]);
    pthread_mutex_destroy(&cuda->lock);
    arena_free(&cuda->arena);
    free(cuda);
}
