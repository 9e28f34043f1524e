// This template convolves on the CPU, as a part of loops_template.h. A stretch of neighbouring
// results stays in registers over a block's taps.

// A stretch has enough independent chains to hide the latency of a multiply-add.
#define STRETCH_VECTORS 8
#define STRETCH (STRETCH_VECTORS * LANES)

static void NAME(convolve_stretch)(T results[STRETCH], const T *samples, const T *taps, int count) {
    VECTOR sums[STRETCH_VECTORS] = {0};
    for (int tap = 0; tap < count; tap++) {
        UNROLL
        for (int i = 0; i < STRETCH_VECTORS; i++)
            sums[i] = NAME(add_scaled)(sums[i], taps[tap], NAME(load)(&samples[tap + i * LANES]));
    }
    UNROLL
    for (int i = 0; i < STRETCH_VECTORS; i++)
        NAME(store)(&results[i * LANES], sums[i]);
    for (int i = 0; i < STRETCH; i++)
        results[i] = settle(results[i]);
}

// Convolves a stretch at an end of the line or of the chunk, through a copy with zeros. The taps
// must be finite.
static void NAME(convolve_padded)(T results[STRETCH], const T *input, const T *taps,
                                  const struct run *run, int64_t position, int live) {
    T padded[BLOCK_TERMS + STRETCH];
    int first_tap = clamp_count(-position - (live - 1), run->taps);
    int count = clamp_count(run->length - position, run->taps) - first_tap;
    position += first_tap;
    int low = clamp_count(-position, live + count - 1);
    int high = clamp_count(run->length - position, live + count - 1);
    memset(padded, 0, (size_t)(count + STRETCH) * sizeof(T));
    if (low < high)
        memcpy(&padded[low], &input[run->line_start + position + low],
               (size_t)(high - low) * sizeof(T));
    NAME(convolve_stretch)(results, padded, taps + first_tap, count);
}

static void NAME(convolve_run)(const struct routine_call *call, const struct run *run,
                               bool may_pad) {
    const T *input = call->inputs[0], *taps = (const T *)call->inputs[1] + run->first_tap;
    for (int64_t first = 0; first < run->results; first += STRETCH) {
        int live = clamp_count(run->results - first, STRETCH);
        int64_t position = run->position + first;
        T stretch[STRETCH];
        T *results = (T *)call->output + run->result_start + first * run->result_step;
        T *target = live == STRETCH && run->result_step == 1 ? results : stretch;
        if (live == STRETCH && position >= 0 && position + STRETCH + run->taps - 1 <= run->length) {
            NAME(convolve_stretch)(target, &input[run->line_start + position], taps, run->taps);
        } else if (may_pad && live > 4) {
            NAME(convolve_padded)(target, input, taps, run, position, live);
        } else {
            for (int i = 0; i < live; i++)
                convolve_window(call, run, first + i);
            continue;
        }
        for (int i = 0; target == stretch && i < live; i++)
            results[i * run->result_step] = stretch[i];
    }
}

static void NAME(convolve)(const struct routine_call *call) {
    const T *taps = call->inputs[1];
    bool may_pad = true;
    for (int64_t tap = 0; tap < call->sizes[CONVOLUTION_TAPS]; tap++)
        may_pad &= taps[tap] * 0 == 0;
    for (int64_t index = 0; index < count_runs(call->sizes, call->rows); index++) {
        struct run run = run_of(call, index);
        NAME(convolve_run)(call, &run, may_pad);
    }
}
