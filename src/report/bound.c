// A run is a series of steps, of which one is the passes. In those the stages overlap, and the
// busiest resource sets the pace: the host's threads, or one of a GPU's three engines.
#include "report/bound.h"

#include <math.h>

#include "format/writer.h"

// These are each stage's seconds on the clock, not sums over threads.
struct estimate {
    double alone[STAGE_COUNT];      // before or after the passes
    double overlapped[STAGE_COUNT]; // during the passes
};

// A side is either all GPU workers or all CPU workers. Only the side that did more chunks is
// judged, since the other merely takes what is left.
struct side {
    bool is_gpu;
    double share; // this side's share of the chunks
    double workers, slots;
    double compute_seconds;
    const struct pass *pass; // the pass with the most chunks
};

static struct side busier_side(const struct report *report) {
    double chunks[2] = {0}, compute_seconds[2] = {0};
    for (int i = 0; i < report->machine->entry_count; i++) {
        bool is_gpu = report->machine->entries[i].gpu;
        chunks[is_gpu] += (double)report->outcome->statistics.entries[i].chunks;
        compute_seconds[is_gpu] += report->outcome->statistics.entries[i].compute_seconds;
    }
    struct side side = {.is_gpu = chunks[1] > 0 && chunks[1] >= chunks[0], .workers = 1};
    if (chunks[side.is_gpu] == 0)
        return side;
    side.share = chunks[side.is_gpu] / (chunks[0] + chunks[1]);
    side.compute_seconds = compute_seconds[side.is_gpu];
    for (int i = 0; i < report->plan->pass_count; i++)
        if (!side.pass || report->plan->passes[i].layout.chunks > side.pass->layout.chunks)
            side.pass = &report->plan->passes[i];
    const struct concurrency *at_once = &side.pass->concurrency;
    double most = fmin((double)side.pass->layout.chunks, chunks[side.is_gpu]);
    side.workers = fmin(side.is_gpu ? at_once->gpus : at_once->cpu_workers, most);
    side.slots = side.is_gpu ? fmin(side.workers * at_once->streams, most) : side.workers;
    return side;
}

// Returns the share of the input's bytes that is read before the passes: the arrays held whole.
static double share_read_alone(const struct plan *plan) {
    const struct graph *graph = &plan->job->graph;
    double alone = 0, streamed = 0;
    for (int id = 0; id < graph->node_count; id++)
        if (plan->arrays.entries[id].placement == PLACEMENT_HOST &&
            plan->arrays.entries[id].writing_pass == NONE && graph->nodes[id]->kind == NODE_SOURCE)
            alone += (double)node_bytes(graph->nodes[id]);
    for (int i = 0; i < plan->pass_count; i++)
        streamed += plan->passes[i].read_bytes;
    return alone > 0 ? alone / (alone + streamed) : 0;
}

// Returns the share of the output's bytes that is written after the passes: the arrays held whole,
// and those that are formatted as text.
static double share_written_alone(const struct plan *plan) {
    const struct job *job = plan->job;
    double alone = 0, all = 0;
    for (size_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];
        bool converted = output->path && job->files[output->file].writer->convert_block;
        double bytes = (double)node_bytes(output->node);
        all += bytes;
        alone += converted || array_table_stores(&plan->arrays, node_without_reshapes(output->node))
                     ? bytes
                     : 0;
    }
    return alone > 0 ? alone / all : 0;
}

// Fills `alone` with the time of the steps outside the passes. Returns the time left for the
// passes.
static double estimate_steps(const struct report *report, const struct side *side, double alone[]) {
    const double *sums = report->outcome->statistics.stage_seconds;
    const struct plan *plan = report->plan;
    const struct machine *machine = report->machine;
    int kernels = 0;
    for (int i = 0; i < plan->pass_count; i++)
        kernels += plan->passes[i].program.launch_count;
    // Only a command's first run surveys the GPUs. Then the workers start theirs all at once,
    // while the kernels compile.
    double survey = sums[STAGE_START] >= machine->survey_seconds ? machine->survey_seconds : 0;
    double attach = (sums[STAGE_START] - survey) / side->workers;
    alone[STAGE_PLAN] = sums[STAGE_PLAN];
    alone[STAGE_START] = survey + attach;
    alone[STAGE_COMPILE] = sums[STAGE_COMPILE] / fmax(fmin(machine->pool_threads, kernels), 1);
    alone[STAGE_READ] = sums[STAGE_READ] * share_read_alone(plan);
    alone[STAGE_WRITE] = sums[STAGE_WRITE] * share_written_alone(plan);
    alone[STAGE_PUBLISH] = sums[STAGE_PUBLISH];
    double left = report->seconds + fmin(attach, alone[STAGE_COMPILE]);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        left -= alone[stage];
    return fmax(left - report->outcome->statistics.checkpoint_seconds, 0);
}

// Estimates how long one of a GPU's engines was busy, from the sum of its streams' times.
//
// A stream's time in a stage includes its wait for the engine that the GPU's streams share, so the
// sum overstates the engine's work, and the mean understates it. The engine is idle when no stream
// is in its stage, which is worked out as if they were independent.
static double engine_seconds(double sum, const struct side *side, double passes) {
    double in_stage = sum < side->slots * passes ? sum / (side->slots * passes) : 1;
    return passes * (1 - pow(1 - in_stage, side->slots / side->workers));
}

// Estimates how long the run waited for checks. With `auto`, idle threads check further chunks, but
// the run waits only for each GPU's first chunk in each pass.
static double awaited_check_seconds(const struct report *report, const struct side *side) {
    const struct outcome *outcome = report->outcome;
    double threads = fmax(side->pass->concurrency.checking_threads, 1), longest = 0, checked = 0;
    for (int i = 0; i < report->machine->entry_count; i++) {
        const struct entry_statistics *entry = &outcome->statistics.entries[i];
        checked += (double)entry->checked;
        if (entry->checked > 0)
            longest = fmax(longest, entry->check_seconds / (double)entry->checked *
                                        fmin((double)entry->checked, report->plan->pass_count));
    }
    if (report->validation.mode == VALIDATE_AUTO)
        return longest / threads;
    return outcome->statistics.stage_seconds[STAGE_VALIDATE] /
           fmax(fmin(report->machine->pool_threads, checked * threads), 1);
}

static enum stage longest_of(const double seconds[]) {
    enum stage longest = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        longest = seconds[stage] > seconds[longest] ? stage : longest;
    return longest;
}

static void estimate_passes(const struct report *report, const struct side *side, double passes,
                            struct estimate *estimate) {
    const double *sums = report->outcome->statistics.stage_seconds;
    double *busy = estimate->overlapped;
    double threads = side->is_gpu ? report->machine->pool_threads : side->workers;
    busy[STAGE_READ] = (sums[STAGE_READ] - estimate->alone[STAGE_READ]) * side->share / threads;
    // Several threads read a chunk, but one writes it.
    busy[STAGE_WRITE] = (sums[STAGE_WRITE] - estimate->alone[STAGE_WRITE]) * side->share /
                        fmin(threads, side->slots);
    if (!side->is_gpu) {
        busy[STAGE_COMPUTE] = side->compute_seconds / threads;
        return;
    }
    busy[STAGE_VALIDATE] = awaited_check_seconds(report, side);
    const double engines[STAGE_COUNT] = {[STAGE_UPLOAD] = sums[STAGE_UPLOAD],
                                         [STAGE_COMPUTE] = side->compute_seconds,
                                         [STAGE_DOWNLOAD] = sums[STAGE_DOWNLOAD]};
    enum stage busiest = longest_of(engines);
    double engine = engine_seconds(engines[busiest], side, passes);
    // The host's three stages share one pool of threads.
    if (engine > busy[STAGE_READ] + busy[STAGE_WRITE] + busy[STAGE_VALIDATE])
        busy[busiest] = engine;
}

enum stage bound_estimate_stage(const struct report *report) {
    if (!report->plan)
        return STAGE_COUNT;
    struct side side = busier_side(report);
    if (!side.pass && !report->outcome->result.outputs)
        return STAGE_COUNT;
    struct estimate estimate = {0};
    double passes = estimate_steps(report, &side, estimate.alone), seconds[STAGE_COUNT];
    if (side.pass)
        estimate_passes(report, &side, passes, &estimate);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        seconds[stage] = estimate.alone[stage] + estimate.overlapped[stage];
    // A checkpoint's time goes into syncing what was written.
    seconds[STAGE_WRITE] += report->outcome->statistics.checkpoint_seconds;
    return longest_of(seconds);
}
