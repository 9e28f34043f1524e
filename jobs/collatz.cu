// The steps that take each x[i] down to 1: halve an even number, triple an odd one and add 1.
// No chain that starts below 10^10 leaves 64 bits.
extern "C" __global__ void collatz(const long long *x, int *out, long long rows,
                                   long long first_row) {
    long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= rows)
        return;
    int steps = 0;
    for (unsigned long long value = x[i]; value > 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[i] = steps;
}
