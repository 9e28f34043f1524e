// This is machine/ranks.h without MPI: one rank, which has nobody to exchange messages with.
#include <stdlib.h>
#include <string.h>

#include "machine/ranks.h"

bool ranks_are_launched(void) {
    return false;
}

enum status ranks_start(struct error *error) {
    return fail(error, STATUS_INVALID, "this program has no MPI; gpubatch-mpi does");
}

void ranks_stop(void) {
}

void ranks_abort(const struct error *error) {
    (void)error;
    abort();
}

int ranks_count(void) {
    return 1;
}

int ranks_own(void) {
    return LEADER;
}

void ranks_broadcast(void *data, size_t size) {
    (void)data, (void)size;
}

void ranks_gather(const void *part, void *all, size_t size) {
    memcpy(all, part, size);
}

// NOLINTNEXTLINE(readability-non-const-parameter): with MPI it writes
void ranks_merge(const struct accumulator *accumulator, uint64_t *states) {
    (void)accumulator, (void)states;
}

struct peers ranks_find_peers(uint64_t kind) {
    (void)kind;
    return (struct peers){1, 0};
}

void ranks_send(int to, const void *data, size_t size) {
    (void)to, (void)data, (void)size;
    abort();
}

void ranks_receive(int from, void *data, size_t size) {
    (void)from, (void)data, (void)size;
    abort();
}

int ranks_poll(void) {
    return -1;
}

void ranks_raise_alarm(const struct error *error) {
    ranks_abort(error);
}

bool ranks_poll_alarm(struct error *error) {
    (void)error;
    return false;
}
