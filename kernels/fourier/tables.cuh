// This kernel fills a table of kernels/fourier/tables.h. Each thread writes one part.
#include "kernels/fourier/butterflies.h"
#include "kernels/fourier/tables.h"

extern "C" __global__ void fill_table(const routine_call call) {
    int64_t row = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row < call.rows)
        ((part *)call.output)[row] = (part)table_part(&call, call.first_row + row);
}
