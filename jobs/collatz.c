// The twin of collatz.cu: it checks the GPU's results, and does the work where there is no GPU.
void collatz(const long long *x, int *out, long long rows, long long first_row) {
    for (long long i = 0; i < rows; i++) {
        int steps = 0;
        for (unsigned long long value = x[i]; value > 1; steps++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        out[i] = steps;
    }
}
