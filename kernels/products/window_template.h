// This template computes one result of a convolution's run, on host and device. The includer first
// includes chain_template.h.

#define convolve_window JOIN(convolve_window_, SUFFIX)

PORTABLE void convolve_window(const struct routine_call *call, const struct run *run,
                              int64_t result) {
    int64_t position = run->position + result;
    int first = clamp_count(-position, run->taps);
    int end = clamp_count(run->length - position, run->taps);
    T sum = 0;
    if (first < end)
        sum = chain((const T *)call->inputs[0] + (run->line_start + position + first), 1,
                    (const T *)call->inputs[1] + run->first_tap + first, 1, end - first);
    ((T *)call->output)[run->result_start + result * run->result_step] = sum;
}
