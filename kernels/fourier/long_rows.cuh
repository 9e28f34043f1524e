// These kernels transform rows too long for shared memory. Each stage is a launch that moves the
// points between the two halves of the scratch. stage[0] is the span, and stage[1] the half that
// holds the points.
#include "kernels/fourier/slot.cuh"

struct grid_place {
    int64_t row;
    uint32_t index;
};

// Each thread takes one item of a row.
PORTABLE grid_place place_in_rows(int64_t items_per_row) {
    int64_t thread = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    return {thread / items_per_row, (uint32_t)(thread % items_per_row)};
}

PORTABLE slot *scratch_row(const routine_call &call, int64_t half, int64_t row) {
    return (slot *)call.scratch + (half * call.rows + row) * call.sizes[FOURIER_LENGTH];
}

extern "C" __global__ void load_rows(const routine_call call) {
    grid_place place = place_in_rows(call.sizes[FOURIER_LENGTH]);
    if (place.row < call.rows)
        scratch_row(call, call.stage[1],
                    place.row)[place.index] = {load_point(&call, place.row, place.index)};
}

template <int RADIX> PORTABLE void run_stage(const routine_call &call) {
    int64_t length = call.sizes[FOURIER_LENGTH], per_row = length / RADIX;
    grid_place place = place_in_rows(per_row);
    if (place.row >= call.rows)
        return;
    uint32_t span = (uint32_t)call.stage[0], phase = place.index % span;
    const slot *from = scratch_row(call, call.stage[1], place.row) + place.index;
    slot *to = scratch_row(call, 1 - call.stage[1], place.row) + (place.index - phase) * RADIX;
    point v[MAX_RADIX];
    UNROLL
    for (int t = 0; t < RADIX; t++)
        v[t] = from[t * per_row].value;
    butterfly(RADIX, v, (const part *)call.inputs[FOURIER_TWIDDLES], length, span, phase);
    UNROLL
    for (int t = 0; t < RADIX; t++)
        to[phase + t * span] = {v[t]};
}

extern "C" __global__ void run_stage_of_rows(const routine_call call) {
    uint32_t rest = (uint32_t)call.sizes[FOURIER_LENGTH] / (uint32_t)call.stage[0];
    int radix = NEXT_RADIX(rest);
    if (radix == 8)
        run_stage<8>(call);
    else if (radix == 4)
        run_stage<4>(call);
    else if (radix == 2)
        run_stage<2>(call);
    else if (radix == 3)
        run_stage<3>(call);
    else if (radix == 5)
        run_stage<5>(call);
    else
        run_stage<7>(call);
}

extern "C" __global__ void store_rows(const routine_call call) {
    grid_place place = place_in_rows(stored_points(&call));
    if (place.row >= call.rows)
        return;
    const slot *points = scratch_row(call, call.stage[1], place.row);
    store_point(&call, place.row, place.index, points[place.index].value,
                points[opposite_of(&call, place.index)].value);
}
