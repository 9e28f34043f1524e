// The plan: a job's graph as passes over chunks of rows.
//
// An array is either whole (kept in host memory, and resident on each device that needs it) or
// streamed (any span of it can be computed on demand). A pass streams all the arrays and reductions
// whose whole inputs exist by then. Every chunk of a pass runs the same launches in a block of
// memory of its own, so chunks may go to any worker in any order.
#ifndef GPUBATCH_PLAN_PLAN_H
#define GPUBATCH_PLAN_PLAN_H

#include "job/job.h"
#include "kernels/reduce/accumulator.h"
#include "plan/window.h"

enum {
    NONE = -1,
    // CUDA passes 4 KiB of arguments to a kernel.
    MAX_ARGUMENT_WORDS = 500,
    // Of a launch. Their states share a block's 48 KiB of shared memory, and its registers.
    MAX_DESTINATIONS = 16,
    BUFFER_ALIGNMENT = 256,
};

enum buffer_role {
    BUFFER_INPUT,     // read from a file
    BUFFER_RESULT,    // written by a launch, and handed back
    BUFFER_TEMPORARY, // written by a launch for later ones
    BUFFER_RESIDENT,  // a whole array
};

// A window's span of a node's elements.
struct buffer {
    const struct node *node;
    enum buffer_role role;
    int window;    // NONE if resident
    size_t offset; // in the chunk's memory; if resident, among the pass's residents
};

// A chunk's part of a reduction.
struct state {
    struct accumulator accumulator;
    const struct node *operand; // for a routine's fold, the routine's node
    const struct node *user;    // the first reduction or guard that needs it
    int window;
    size_t offset; // in the chunk's memory
};

enum instruction_kind {
    INSTRUCTION_CONSTANT,
    INSTRUCTION_LOAD,   // consecutive elements
    INSTRUCTION_GATHER, // any other access
    INSTRUCTION_GENERATE,
    INSTRUCTION_SCALAR,
    INSTRUCTION_CAST,
};

// Computes one value per element. Operands are earlier instructions of the launch.
struct fused_instruction {
    enum instruction_kind kind;
    enum dtype dtype;
    int operand_count, operands[3];
    bool uniform; // the same for all elements
    bool any_nan; // a NaN here may have any bits
    int buffer;   // of a load or gather
    int word;     // its first argument word, or NONE
    int cpu_register;
    union {
        struct constant constant;
        struct access access;
        struct generator generator;
        enum scalar_op scalar;
    };
};

// Sends an instruction's values to a buffer or, widened, to a state.
struct destination {
    int value, buffer, state; // one of the last two is NONE
    int word;
};

// Either a routine or a fused list of instructions, over the span of `window`.
struct launch {
    int window;
    const struct node *produces; // what later launches take from it, or NULL
    const struct routine *routine;
    int inputs[MAX_NODE_INPUTS]; // a routine's buffers
    struct fused_instruction *instructions;
    struct destination *destinations; // a routine has one
    int instruction_count, destination_count, word_count, register_count;
    int64_t cells; // of its states, which all have as many; or 0
};

enum sink_kind {
    SINK_OUTPUT,    // streams to one of the job's outputs
    SINK_WHOLE,     // fills a whole array
    SINK_REDUCTION, // its states give a whole array when the pass ends
    SINK_GUARD,
};

struct sink {
    enum sink_kind kind;
    const struct node *node;
    size_t output;
    int64_t rows;
    int buffer;
    int state, sums, counts; // as in struct reduced, or NONE
};

// A chunk's memory, in bytes from its start: inputs, states, results, temporaries, scratch. What
// lies before the temporaries crosses the link to a GPU.
struct chunk_layout {
    size_t states, results, temporaries, scratch, end;
};

// How many chunks are in memory at once.
struct concurrency {
    int gpus, streams; // GPU workers, and the chunks that each keeps in flight
    int cpu_workers;
    int checks, checking_threads; // the second for each check
};

struct pass {
    int64_t rows, chunk_rows, chunks;
    struct window *windows;
    struct buffer *buffers;
    struct state *states;
    struct launch *launches;
    struct sink *sinks;
    int window_count, buffer_count, state_count, launch_count, sink_count;
    struct chunk_layout layout;
    size_t resident_bytes;
    size_t cpu_bytes; // what the CPU path needs beside a chunk's memory
    struct concurrency concurrency;
    // This pass in the smaller chunks that the threads of a check share out; set if there are
    // checks.
    const struct pass *in_parts;
    double host_bytes, device_bytes; // peaks; the second is for each GPU
    double read_bytes, result_bytes; // over all chunks
};

struct memory_sizes {
    double host, device; // bytes; the second is for each GPU
};

// Everything here lives in the arena, until plan_free.
struct plan {
    struct arena arena;
    const struct job *job;
    bool *whole; // by node id
    struct pass *passes;
    int pass_count;
    double whole_bytes; // with the sources' cache, which stays as long
    // The GPUs' slots of earlier passes and runs may stay if they take no more than this.
    struct memory_sizes keep;
    // For each GPU: its largest pass, and beside that, what it may hold of arrays for later passes.
    double device_bytes, hold_bytes;
    int *last_reader; // by node id: the last pass that would gain if the array were held, or 0
};

struct plan_limits {
    int64_t chunk_size;                 // 0 lets the planner choose
    int64_t host_memory, device_memory; // binding
    int workers_per_gpu;                // that share one device's memory, at most
    struct concurrency concurrency;     // wanted; the budgets may lower it
};

// STATUS_INVALID if the job cannot fit the limits. Call plan_free either way.
enum status plan_make(struct plan *plan, const struct job *job, const struct plan_limits *limits,
                      struct error *error);
void plan_free(struct plan *plan);

// The node that has the elements of a reshaped one.
const struct node *node_without_reshapes(const struct node *node);
size_t node_bytes(const struct node *node);
// What a block of a GPU's memory really takes.
double plan_in_device_pages(size_t bytes);

// One of the states in a block that starts as a chunk's states do.
uint64_t *pass_state_in(const struct pass *pass, char *states, int state);
// Fills a span per window, for a chunk of any rows up to `chunk_rows` in number.
void pass_spans(const struct pass *pass, struct span rows, struct span spans[]);
struct span buffer_span(const struct buffer *buffer, const struct span spans[]);
size_t buffer_bytes(const struct buffer *buffer, const struct span spans[]);
// Whether a GPU should keep each chunk's part of a file or of a whole array for a later pass.
bool buffer_is_worth_holding(const struct plan *plan, const struct pass *pass, int index);
// The output of a user's kernel that no sink takes.
bool buffer_is_only_for_checks(const struct pass *pass, int index);

#endif
