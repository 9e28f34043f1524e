// This kernel packs for kernels/selection/pack.c. A block of threads lists the kept items of one
// packed block in shared memory, and then writes a segment of that block in order, so stores
// coalesce.
#include "kernels/joins/elements.h"
#include "kernels/routine_call.h"
#include "kernels/selection/pack_sizes.h"

#define ROUNDS (MAX_BLOCK_ITEMS / PACK_THREADS)
#define WARPS (PACK_THREADS / WARP_SIZE)

// Lists the kept items, and returns their count. Each warp votes on its own stretch of the mask, an
// item for each lane in a round.
PORTABLE int list_kept(const uint8_t *mask, int items, uint16_t *kept, int *warp_counts) {
    int lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE,
        first = warp * ROUNDS * WARP_SIZE + lane;
    unsigned votes[ROUNDS];
    int own = 0;
    UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        int item = first + round * WARP_SIZE;
        votes[round] = __ballot_sync(ALL_LANES, item < items && mask[item]);
        own += __popc(votes[round]);
    }
    if (lane == 0)
        warp_counts[warp] = own;
    __syncthreads();
    int before = 0, count = 0;
    for (int other = 0; other < WARPS; other++) {
        before += other < warp ? warp_counts[other] : 0;
        count += warp_counts[other];
    }
    UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        if (votes[round] >> lane & 1)
            kept[before + __popc(votes[round] & ((1u << lane) - 1))] =
                (uint16_t)(first + round * WARP_SIZE);
        before += __popc(votes[round]);
    }
    __syncthreads();
    return count;
}

// stage[0] is the number of segments in a packed block.
extern "C" __global__ void pack(const routine_call call) {
    __shared__ uint16_t kept[MAX_BLOCK_ITEMS];
    __shared__ int warp_counts[WARPS];
    int64_t row = blockIdx.x / call.stage[0], segment = blockIdx.x % call.stage[0];
    int64_t block_items = call.sizes[PACK_BLOCK_ITEMS], width = call.sizes[PACK_ITEM_ELEMENTS];
    int64_t first = (call.first_row + row) * block_items, left = call.sizes[PACK_ITEMS] - first;
    int count = list_kept((const uint8_t *)call.inputs[0] + (first - call.input_first[0]),
                          (int)(left < block_items ? left : block_items), kept, warp_counts);

    int64_t elements = block_items * width, shift = first * width - call.input_first[1];
    raw_element *block =
        (raw_element *)call.output + row * (elements + COUNT_BYTES / ELEMENT_BYTES);
    int64_t end = (segment + 1) * PACK_SEGMENT < elements ? (segment + 1) * PACK_SEGMENT : elements;
    for (int64_t i = segment * PACK_SEGMENT + threadIdx.x; i < end; i += PACK_THREADS) {
        raw_element value = {};
        if (i < count * width) {
            // Several items share a block only if it is small, so a 32-bit division serves.
            unsigned item = block_items == 1 ? 0 : (unsigned)i / (unsigned)width;
            int64_t skipped = (int64_t)(kept[item] - item) * width;
            value = ((const raw_element *)call.inputs[1])[shift + skipped + i];
        }
        block[i] = value;
    }
    // The count is written by bytes, since it is aligned only as an element is.
    if (segment == 0 && threadIdx.x < COUNT_BYTES)
        ((uint8_t *)(block + elements))[threadIdx.x] =
            threadIdx.x < sizeof count ? (uint8_t)(count >> 8 * threadIdx.x) : 0;
}
