// A binding says where one chunk's buffers are, in the host's or a GPU's address space. Both back
// ends find a launch's arguments through it. It owns nothing that it points to.
#ifndef GPUBATCH_DEVICE_BINDING_H
#define GPUBATCH_DEVICE_BINDING_H

#include "plan/chunk_layout.h"

struct binding {
    const struct chunk_layout *layout;
    const struct span *spans;
    char *memory;    // the start of the chunk's memory
    char *residents; // a block with all resident arrays, or NULL to take them from `stored_arrays`
    char *const *stored_arrays; // the whole arrays in host memory, by node id
};

// Returns the address of the first element that the buffer holds.
char *binding_buffer_address(const struct binding *binding, int buffer);
// Returns the address of the array's flat element `element`, which the buffer must hold.
char *binding_element_address(const struct binding *binding, int buffer, int64_t element);
// Returns what to add to an access's strided index to get an index into its buffer.
int64_t binding_access_shift(const struct binding *binding,
                             const struct fused_instruction *instruction);
// Returns where the launch's first element goes, or the address of the state that it adds to.
char *binding_destination_address(const struct binding *binding, const struct launch *launch,
                                  const struct destination *destination);

// Returns the arguments with which the launch's routine computes this chunk.
struct routine_call binding_routine_call(const struct binding *binding,
                                         const struct launch *launch);

#endif
