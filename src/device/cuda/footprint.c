#include "device/cuda/footprint.h"

// Below this size, fewer slots cost less time than smaller chunks do.
#define LEAST_EFFICIENT_SLOT_BYTES ((size_t)1 << 20)

struct footprint footprint_as_planned(const struct pass *pass) {
    return (struct footprint){
        .pass = pass, .layout = pass->layout, .slots = pass->concurrency.streams};
}

void footprint_free(struct footprint *footprint) {
    arena_free(&footprint->arena);
    *footprint = (struct footprint){0};
}

double footprint_bytes(const struct footprint *footprint) {
    const struct chunk_layout *layout = &footprint->layout;
    return plan_in_device_pages(layout->resident_bytes) +
           (double)min_int64(footprint->slots, layout->chunks) * plan_in_device_pages(layout->end);
}

bool footprint_is_shrunk(const struct footprint *footprint) {
    return footprint->slots < footprint->pass->concurrency.streams ||
           footprint->layout.chunk_rows < footprint->pass->layout.chunk_rows;
}

bool footprint_can_shrink(const struct footprint *footprint) {
    return footprint->slots > 1 || footprint->layout.chunk_rows > 1;
}

enum status footprint_shrink(struct footprint *footprint, struct error *error) {
    int64_t rows = divide_up(footprint->layout.chunk_rows, 2);
    // As in the plan, chunks that start on a multiple of four elements take the kernels' fast path.
    rows = rows > 64 ? divide_up(rows, 16) * 16 : rows;
    struct chunk_layout half;
    if (!plan_lay_out_pass(footprint->pass, rows, &footprint->arena, &half))
        return fail_memory(error);
    // A slot that is mostly states gains little from fewer rows.
    bool pays = half.end >= LEAST_EFFICIENT_SLOT_BYTES && half.end < footprint->layout.end / 4 * 3;
    if (pays || footprint->slots == 1)
        footprint->layout = half;
    else
        footprint->slots--;
    return STATUS_OK;
}
