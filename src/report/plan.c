// This file describes a plan, as text and as JSON: its shapes, passes, memory and bytes to move.
#include <inttypes.h>

#include "base/system/scratch_folder.h"
#include "job/language/selection.h"
#include "report/report.h"

struct totals {
    double host, device, read, uploaded, downloaded, written;
    double to_scratch;
    bool selects; // an output is a selection, so `written` is an upper bound
};

static struct totals add_up(const struct plan *plan) {
    struct totals totals = {.host = plan->arrays.host_bytes};
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        totals.host = fmax(totals.host, pass->host_bytes);
        totals.device = fmax(totals.device, pass->device_bytes);
        totals.read += pass->read_bytes - pass->store_read_bytes;
        int64_t gpus = min_int64(pass->concurrency.gpus, pass->layout.chunks);
        totals.uploaded +=
            gpus ? pass->read_bytes + (double)gpus * (double)pass->layout.resident_bytes : 0;
        totals.downloaded += gpus ? pass->result_bytes : 0;
    }
    const struct job *job = plan->job;
    for (int id = 0; id < plan->arrays.count; id++) {
        const struct planned_array *array = &plan->arrays.entries[id];
        if (array->placement == PLACEMENT_SCRATCH)
            totals.to_scratch += (double)node_bytes(array->node);
        if (array->placement == PLACEMENT_HOST && array->writing_pass == NONE &&
            array->node->kind == NODE_SOURCE)
            totals.read += (double)node_bytes(array->node);
    }
    for (size_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];
        if (!output->path)
            continue;
        totals.written +=
            (double)shape_elements(&output->shape) * (double)dtypes[output->node->dtype].size;
        totals.selects |= output->is_selection;
    }
    return totals;
}

static const char *name_of(const struct plan *plan, const struct sink *sink) {
    return sink->kind == SINK_OUTPUT ? plan->job->outputs[sink->output].name : sink->node->step;
}

// Returns whether an earlier sink of the pass has the same name. A step may have several sinks.
static bool is_named_before(const struct plan *plan, const struct pass *pass, int sink) {
    for (int i = 0; i < sink; i++)
        if (strcmp(name_of(plan, &pass->program.sinks[i]),
                   name_of(plan, &pass->program.sinks[sink])) == 0)
            return true;
    return false;
}

static void write_pass(const struct plan *plan, int index, struct text *text) {
    const struct pass *pass = &plan->passes[index];
    text_format(text, "pass %d, for", index + 1);
    for (int i = 0; i < pass->program.sink_count; i++)
        if (!is_named_before(plan, pass, i))
            text_format(text, "%s %s", i ? "," : "", name_of(plan, &pass->program.sinks[i]));
    text_format(text, ": %" PRId64 " chunk%s, %d launch%s each", pass->layout.chunks,
                pass->layout.chunks == 1 ? "" : "s", pass->program.launch_count,
                pass->program.launch_count == 1 ? "" : "es");
    if (pass->read_bytes > 0)
        text_format(text, ", reads %s", label_format_bytes(pass->read_bytes).text);
    text_format(text, "\n");
}

static enum placement placement_of(const struct plan *plan, const struct node *node) {
    return plan->arrays.entries[node_without_reshapes(node)->id].placement;
}

void report_write_plan(const struct plan *plan, struct text *text) {
    static const char *const remarks[] = {[PLACEMENT_STREAMED] = "",
                                          [PLACEMENT_HOST] = ", held whole",
                                          [PLACEMENT_SCRATCH] = ", in scratch"};
    const struct job *job = plan->job;
    int width = 0;
    for (size_t i = 0; i < job->step_count; i++)
        width = (int)max_int64(width, (int64_t)strlen(job->steps[i].name));
    for (size_t i = 0; i < job->step_count; i++) {
        const struct node *node = job->steps[i].node;
        const struct shape *shape = &job->steps[i].shape;
        struct label lengths =
            job->steps[i].is_selection ? selection_format_shape(shape) : shape_format(shape);
        if (node)
            text_format(text, "  %-*s  %-10s  %s%s\n", width, job->steps[i].name,
                        dtypes[node->dtype].name, lengths.text,
                        node->shape.rank ? remarks[placement_of(plan, node)] : "");
    }
    for (int i = 0; i < plan->pass_count; i++)
        write_pass(plan, i, text);
    struct totals totals = add_up(plan);
    text_format(text, "memory: at most %s on the host", label_format_bytes(totals.host).text);
    if (totals.device > 0)
        text_format(text, " and %s on each GPU", label_format_bytes(totals.device).text);
    if (plan->arrays.scratch_bytes > 0)
        text_format(text, "\nscratch: at most %s in %s, with %s written there in all",
                    label_format_bytes(plan->arrays.scratch_bytes).text, scratch_folder(),
                    label_format_bytes(totals.to_scratch).text);
    text_format(text, "\nbytes to move: %s read, %s to the GPUs, %s back, %s%s written\n",
                label_format_bytes(totals.read).text, label_format_bytes(totals.uploaded).text,
                label_format_bytes(totals.downloaded).text, totals.selects ? "at most " : "",
                label_format_bytes(totals.written).text);
}

static void add_bytes(struct json object, const char *key, double bytes) {
    json_add_integer(object, key, (int64_t)fmin(round(bytes), 0x1p62));
}

// Adds a step's shape. A selection's length is not known before the run, so it is null.
static void add_step_shape(struct json object, const struct job_step *step) {
    struct json lengths = json_add_list(object, "shape");
    if (step->is_selection)
        json_add_text(lengths, NULL, NULL);
    for (int axis = step->is_selection; axis < step->shape.rank; axis++)
        json_add_integer(lengths, NULL, step->shape.lengths[axis]);
}

void report_add_plan(struct json object, const struct plan *plan) {
    static const char *const places[] = {[PLACEMENT_STREAMED] = "streamed",
                                         [PLACEMENT_HOST] = "host",
                                         [PLACEMENT_SCRATCH] = "scratch"};
    struct json steps = json_add_object(object, "steps");
    for (size_t i = 0; i < plan->job->step_count; i++) {
        const struct node *node = plan->job->steps[i].node;
        if (!node)
            continue;
        struct json step = json_add_object(steps, plan->job->steps[i].name);
        json_add_text(step, "dtype", dtypes[node->dtype].name);
        add_step_shape(step, &plan->job->steps[i]);
        json_add_text(step, "place", places[placement_of(plan, node)]);
    }
    struct json passes = json_add_list(object, "passes");
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        struct json item = json_add_object(passes, NULL), names = json_add_list(item, "steps");
        for (int sink = 0; sink < pass->program.sink_count; sink++)
            if (!is_named_before(plan, pass, sink))
                json_add_text(names, NULL, name_of(plan, &pass->program.sinks[sink]));
        json_add_integer(item, "chunks", pass->layout.chunks);
        json_add_integer(item, "launches", pass->program.launch_count);
    }
    struct totals totals = add_up(plan);
    struct json bytes = json_add_object(object, "bytes");
    add_bytes(bytes, "host_memory", totals.host);
    add_bytes(bytes, "device_memory", totals.device);
    add_bytes(bytes, "read", totals.read);
    add_bytes(bytes, "uploaded", totals.uploaded);
    add_bytes(bytes, "downloaded", totals.downloaded);
    add_bytes(bytes, "written", totals.written);
    struct json scratch = json_add_object(object, "scratch");
    json_add_text(scratch, "folder", scratch_folder());
    add_bytes(scratch, "bytes", plan->arrays.scratch_bytes);
    add_bytes(scratch, "written", totals.to_scratch);
}
