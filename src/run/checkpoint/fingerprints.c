#include "run/checkpoint/fingerprints.h"

#include "base/version.h"
#include "job/language/user_kernels.h"

// The spelling fixes a number's type and value, and may also reach a path or a key.
static void add_params(struct fingerprint *fingerprint, const struct job *job) {
    for (size_t i = 0; i < job->param_count; i++) {
        const struct job_param *param = &job->params[i];
        fingerprint_add_text(fingerprint, param->name);
        fingerprint_add_text(fingerprint, param->text ? "text" : "number");
        fingerprint_add_text(fingerprint, param->spelling);
    }
}

struct label fingerprint_job_key(const struct job *job) {
    struct fingerprint fingerprint = {0};
    fingerprint_add_path(&fingerprint, job->path);
    add_params(&fingerprint, job);
    return fingerprint_text(fingerprint);
}

// It adds each file's hash, because the joined text holds paths, which depend on the working
// folder.
void fingerprint_add_kernels(struct fingerprint *fingerprint, const struct job *job) {
    const struct user_kernels *kernels = job->kernels;
    for (size_t i = 0; kernels && i < kernels->kernel_count; i++)
        for (enum user_side side = 0; side < USER_SIDE_COUNT; side++) {
            const struct user_source *source = &kernels->kernels[i].sources[side];
            for (size_t file = 0; file < source->file_count; file++)
                fingerprint_add_text(fingerprint, source->files[file].hash);
        }
}

// The device's number is left out, because it differs between the nodes that share a file system.
static void add_input(struct fingerprint *fingerprint, const struct job_input *input) {
    fingerprint_add_text(fingerprint, input->name);
    for (size_t i = 0; i < input->source->file_count; i++) {
        const struct file_identity *file = &input->source->files[i].identity;
        const int64_t facts[] = {(int64_t)file->inode, file->size, file->modified, file->changed};
        fingerprint_add(fingerprint, facts, sizeof facts);
    }
}

struct label fingerprint_job(const struct job *job) {
    struct fingerprint fingerprint = {0};
    fingerprint_add_text(&fingerprint, GPUBATCH_VERSION);
    fingerprint_add_text(&fingerprint, job->text);
    add_params(&fingerprint, job);
    fingerprint_add_kernels(&fingerprint, job);
    for (size_t i = 0; i < job->file_count; i++)
        fingerprint_add_text(&fingerprint, job->files[i].resolved);
    for (size_t i = 0; i < job->input_count; i++)
        add_input(&fingerprint, &job->inputs[i]);
    return fingerprint_text(fingerprint);
}

double fingerprint_assured_share(struct validation validation, bool on_gpus) {
    if (!on_gpus)
        return 1;
    return validation.mode == VALIDATE_SHARE  ? validation.share
           : validation.mode == VALIDATE_AUTO ? 0
                                              : -1;
}

struct label fingerprint_plan(const struct plan *plan) {
    struct fingerprint fingerprint = {0};
    for (int id = 0; id < plan->arrays.count; id++)
        fingerprint_add(&fingerprint, &plan->arrays.entries[id].placement, sizeof(enum placement));
    for (int index = 0; index < plan->pass_count; index++) {
        const struct pass_program *program = &plan->passes[index].program;
        for (int i = 0; i < program->sink_count; i++) {
            const struct sink *sink = &program->sinks[i];
            const int64_t facts[] = {index,          program->rows, sink->kind,
                                     sink->node->id, sink->rows,    sink->state};
            fingerprint_add(&fingerprint, facts, sizeof facts);
        }
        for (int i = 0; i < program->state_count; i++) {
            const struct state *state = &program->states[i];
            const int64_t facts[] = {state->operand->id, state->accumulator.kind,
                                     (int64_t)state->offset};
            fingerprint_add(&fingerprint, facts, sizeof facts);
        }
    }
    return fingerprint_text(fingerprint);
}
