// A pass's program says what every chunk of the pass computes: which buffers it has, which launches
// fill them, and which sinks take its results. It holds nothing that depends on the size of a
// chunk; that is in chunk_layout.h. All of it lives in the plan's arena.
#ifndef GPUBATCH_PLAN_PROGRAM_H
#define GPUBATCH_PLAN_PROGRAM_H

#include "graph/graph.h"
#include "kernels/reduce/accumulator.h"
#include "plan/window.h"

enum {
    NONE = -1, // stands for no index
    // CUDA passes 4 KiB of arguments to a kernel.
    MAX_ARGUMENT_WORDS = 500,
    // The states of a launch's destinations share a block's 48 KiB of shared memory, and its
    // registers.
    MAX_DESTINATIONS = 16,
};

enum buffer_role {
    BUFFER_INPUT,     // filled by the host, from a file or a stored array
    BUFFER_RESULT,    // written by a launch, and handed back to the host
    BUFFER_TEMPORARY, // written by a launch for later ones
    BUFFER_RESIDENT,  // all of a stored array, which a device has for the whole pass
};

// A buffer holds the span of a node's elements that a window gives for the chunk.
struct buffer {
    const struct node *node;
    enum buffer_role role;
    int window; // NONE for a resident buffer
    // An input or a resident buffer takes its elements from this file or stored array. If that is
    // not `node` itself, then `node` is a view or a take of it, whose elements the host gathers.
    const struct node *origin;
    const struct node *indices; // the stored indices of such a take, and otherwise NULL
    bool from_store;            // the origin is read from the store, not from its file
};

// A state is a chunk's part of a reduction.
struct state {
    struct accumulator accumulator;
    const struct node *operand; // what is reduced; for a routine's fold, the routine's node
    const struct node *user;    // the first reduction or guard that needs the state
    int window;
    size_t offset; // in the block of the pass's states
};

enum instruction_kind {
    INSTRUCTION_CONSTANT,
    INSTRUCTION_LOAD,   // reads consecutive elements
    INSTRUCTION_GATHER, // reads elements in any other order
    INSTRUCTION_GENERATE,
    INSTRUCTION_SCALAR,
    INSTRUCTION_CAST,
};

// An instruction computes one value for each element. Its operands are earlier instructions of the
// same launch.
struct fused_instruction {
    enum instruction_kind kind;
    enum dtype dtype;
    int operand_count, operands[3];
    bool uniform;            // its value is the same for all elements
    bool any_nan;            // a NaN that it gives may have any bits
    int buffer;              // the one that a load or gather reads
    int word;                // its first word among the kernel's arguments, or NONE
    int cpu_register;        // where the CPU path keeps its values
    const struct node *view; // the view that a load or gather applies, or NULL
    union {
        struct constant constant;
        struct access access;
        struct generator generator;
        enum scalar_op scalar;
    };
};

// A destination sends an instruction's values to a buffer or, widened, to a state.
struct destination {
    int value;         // the instruction
    int buffer, state; // one of these is NONE
    int word;          // its word among the kernel's arguments
};

// A launch runs either a routine or a fused list of instructions, over the span of `window`.
struct launch {
    int window;
    const struct node *produces;   // what later launches take from it, or NULL
    const struct routine *routine; // NULL for a fused launch
    int inputs[MAX_NODE_INPUTS];   // the buffers that a routine reads
    struct fused_instruction *instructions;
    struct destination *destinations; // a routine has one
    int instruction_count, destination_count, word_count, register_count;
    int64_t cells; // the cells of each of its states, or 0 if it has none
};

enum sink_kind {
    SINK_OUTPUT,    // streams to one of the job's outputs
    SINK_ARRAY,     // fills a stored array
    SINK_REDUCTION, // has states, which give a stored array when the pass ends
    SINK_GUARD,     // has a state, which tells whether the data broke a guard
};

// A sink is something that the pass is run for.
struct sink {
    enum sink_kind kind;
    const struct node *node;
    size_t output;           // the job's output, for SINK_OUTPUT
    int64_t rows;            // the rows that it would have a pass go through
    int buffer;              // the result that it takes, or NONE
    int state, sums, counts; // its states, as in struct reduced, or NONE
};

struct pass_program {
    int index;    // of the pass in the plan
    int64_t rows; // chunks are spans of these
    struct window *windows;
    struct buffer *buffers;
    struct state *states;
    struct launch *launches;
    struct sink *sinks;
    int window_count, buffer_count, state_count, launch_count, sink_count;
    size_t state_bytes; // the size of the block of all states
};

// Fills a span for each window, for the chunk that has these rows.
void program_spans(const struct pass_program *program, struct span rows, struct span spans[]);
// Returns one of the states in a block of them.
uint64_t *program_state_in(const struct pass_program *program, char *states, int state);
// Returns the sink that takes a buffer, or NULL.
const struct sink *program_sink_of(const struct pass_program *program, int buffer);
// Returns whether a buffer is handed back only to be checked, as a user's kernel's output may be.
bool program_buffer_is_only_for_checks(const struct pass_program *program, int buffer);

// These three take the spans of a chunk.

// Returns the bytes of its array that a sink fills.
struct span program_sink_bytes(const struct pass_program *program, const struct sink *sink,
                               const struct span spans[]);
// These two return the flat elements that a buffer holds, and their size.
struct span buffer_span(const struct buffer *buffer, const struct span spans[]);
size_t buffer_bytes(const struct buffer *buffer, const struct span spans[]);

#endif
