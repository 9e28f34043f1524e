// Where a chunk's buffers are, in the CPU's or a GPU's address space, and so a launch's arguments.
#ifndef GPUBATCH_DEVICE_BINDING_H
#define GPUBATCH_DEVICE_BINDING_H

#include "plan/plan.h"

struct binding {
    const struct pass *pass;
    const struct span *spans;
    char *memory;        // the chunk's
    char *residents;     // the pass's, in one block; or NULL, and then
    char *const *wholes; // each by its node id
};

// Of the first element that the buffer holds.
char *binding_buffer_address(const struct binding *binding, int buffer);
// Of the buffer's flat element `element`, which it must hold.
char *binding_element_address(const struct binding *binding, int buffer, int64_t element);
// What to add to an access's strided index to index its buffer.
int64_t binding_access_shift(const struct binding *binding,
                             const struct fused_instruction *instruction);
// Where a launch's first element goes, or its state.
char *binding_destination_address(const struct binding *binding, const struct launch *launch,
                                  const struct destination *destination);

struct routine_call binding_routine_call(const struct binding *binding,
                                         const struct launch *launch);

#endif
