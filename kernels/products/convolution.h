// This routine computes `convolve`. It gives the result of each block of taps
// (kernels/products/terms.h), as an array (lines, results, blocks).
#ifndef GPUBATCH_KERNELS_PRODUCTS_CONVOLUTION_H
#define GPUBATCH_KERNELS_PRODUCTS_CONVOLUTION_H

#include "kernels/products/convolution_runs.h"
#include "kernels/routine.h"

// Input 0 is (lines, length), and input 1 has the taps in reverse. Result i of a line is the sum of
// line[shift + i + t] * input 1[t], over the samples that exist. No count is zero.
struct convolution {
    int64_t lines, length, taps, results, shift;
};

struct routine convolution_routine(struct convolution convolution, enum dtype dtype);

#endif
