// These functions find an element's bin (kernels/distributions/tally.h) and the edges of equal
// bins, on host and device.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_BINS_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_BINS_H

#include "kernels/distributions/cells.h"

// These index the `sizes` of a tally.
enum {
    TALLY_ROW,
    TALLY_BINS,
    TALLY_WIDTH,
    TALLY_WEIGHT_BYTES,
};

// These index the `sizes` of the routine that makes edges.
enum {
    EDGES_BINS,
    EDGES_IN_FLOAT32,
};

PORTABLE double float_at(const void *array, int64_t index, int bytes) {
    return bytes == 4 ? ((const float *)array)[index] : ((const double *)array)[index];
}

// Rounds to float32 if asked to. After one operation on float32 values, that equals the operation
// in float32.
PORTABLE double round_if(bool to_float32, double value) {
    return to_float32 ? (float)value : value;
}

// Returns edge i of NumPy's histogram: its linspace, over a range that is widened if it has no
// width.
PORTABLE double equal_edge(double low, double high, int64_t bins, bool in_float32, int64_t i) {
    double margin = low == high ? 0.5 : 0;
    low = round_if(in_float32, low - margin);
    high = round_if(in_float32, high + margin);
    double step = round_if(in_float32, round_if(in_float32, high - low) / (double)bins);
    double edge = round_if(in_float32, round_if(in_float32, (double)i * step) + low);
    if (i == bins)
        edge = high;
    return edge == edge ? edge : from_bits_f64(0x7ff8000000000000);
}

PORTABLE void store_equal_edge(const struct routine_call *call, int64_t row) {
    ((double *)call->output)[row] =
        equal_edge(*(const double *)call->inputs[0], *(const double *)call->inputs[1],
                   call->sizes[EDGES_BINS], call->sizes[EDGES_IN_FLOAT32], call->first_row + row);
}

// A binning maps elements to bins. `edge_bytes` is 0 if the elements are int32 bins already.
struct binning {
    const void *elements, *edges;
    int edge_bytes;
    int32_t bins;
    double low, high, scale;
};

PORTABLE struct binning binning_of(const struct routine_call *call, int edge_bytes) {
    struct binning binning = {
        first_element(call, 0, call->sizes[TALLY_ROW], edge_bytes ? edge_bytes : 4),
        call->inputs[call->sizes[TALLY_WIDTH] ? 2 : 1],
        edge_bytes,
        (int32_t)call->sizes[TALLY_BINS],
        0,
        0,
        0};
    if (edge_bytes) {
        binning.low = float_at(binning.edges, 0, edge_bytes);
        binning.high = float_at(binning.edges, binning.bins, edge_bytes);
        binning.scale = binning.bins / (binning.high - binning.low);
    }
    return binning;
}

// Returns the last bin whose left edge is not above the value, which lies within the outer edges.
PORTABLE int32_t search_edges(const struct binning *binning, double value) {
    int32_t first = 0;
    for (int32_t count = binning->bins; count > 1; count -= count / 2)
        if (float_at(binning->edges, first + count / 2, binning->edge_bytes) <= value)
            first += count / 2;
    return first;
}

// Returns an element's bin, or NO_CELL. The edges alone decide. For equal bins a guess, or else its
// neighbour, saves the search.
PORTABLE int32_t bin_at(const struct binning *binning, int64_t index) {
    int bytes = binning->edge_bytes;
    if (bytes == 0)
        return ((const int32_t *)binning->elements)[index];
    double value = float_at(binning->elements, index, bytes);
    if (!(value >= binning->low && value <= binning->high))
        return NO_CELL;
    int32_t last = binning->bins - 1;
    double guess = (value - binning->low) * binning->scale;
    int32_t bin = guess >= 0 && guess < last ? (int32_t)guess : last;
    for (int attempt = 0; attempt < 2; attempt++) {
        if (bin > 0 && value < float_at(binning->edges, bin, bytes))
            bin--;
        else if (bin < last && value >= float_at(binning->edges, bin + 1, bytes))
            bin++;
        else
            return bin;
    }
    return search_edges(binning, value);
}

#endif
