#include "kernels/selection/pack.h"

#include "base/shape.h"
#include "kernels/joins/elements.h"
#include "kernels/selection/pack_sizes.h"

static size_t block_bytes(const struct routine *routine) {
    return (size_t)routine->row_elements * dtypes[routine->result].size;
}

int64_t pack_count(const struct routine *routine, const void *block) {
    int64_t count = 0;
    memcpy(&count, (const char *)block + block_bytes(routine) - COUNT_BYTES, sizeof count);
    return min_int64(max_int64(count, 0), routine->sizes[PACK_BLOCK_ITEMS]);
}

// Lists the kept items, and returns their count. It has no branch on the mask, which the processor
// would mispredict half the time for a random one.
static int64_t list_kept(const uint8_t *mask, int64_t items, uint16_t kept[MAX_BLOCK_ITEMS]) {
    int64_t count = 0;
    for (int64_t item = 0; item < items; item++) {
        kept[count] = (uint16_t)item;
        count += mask[item] != 0;
    }
    return count;
}

static void pack_block(const struct routine *routine, const struct routine_call *call, int64_t row,
                       char *block) {
    int64_t first = row * call->sizes[PACK_BLOCK_ITEMS], width = call->sizes[PACK_ITEM_ELEMENTS];
    int64_t items = min_int64(call->sizes[PACK_BLOCK_ITEMS], call->sizes[PACK_ITEMS] - first);
    uint16_t kept[MAX_BLOCK_ITEMS] = {0};
    int64_t count =
        list_kept((const uint8_t *)call->inputs[0] + (first - call->input_first[0]), items, kept);
    size_t size = dtypes[routine->result].size, item_bytes = (size_t)width * size;
    if (width > 0) {
        const char *from =
            (const char *)call->inputs[1] + (size_t)(first * width - call->input_first[1]) * size;
        for (int64_t i = 0; i < count; i++)
            copy_bytes(block + (size_t)i * item_bytes, from + kept[i] * item_bytes, item_bytes);
    }
    size_t filled = (size_t)count * item_bytes;
    memset(block + filled, 0, block_bytes(routine) - filled);
    memcpy(block + block_bytes(routine) - COUNT_BYTES, &count, sizeof count);
}

static void run(const struct routine *routine, const struct routine_call *call) {
    for (int64_t row = 0; row < call->rows; row++)
        pack_block(routine, call, call->first_row + row,
                   (char *)call->output + (size_t)row * block_bytes(routine));
}

static void write_source(const struct routine *routine, struct text *source) {
    text_format(source, "#define ELEMENT_BYTES %zu\n#include \"kernels/selection/pack.cuh\"\n",
                dtypes[routine->result].size);
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t elements = routine->sizes[PACK_BLOCK_ITEMS] * routine->sizes[PACK_ITEM_ELEMENTS];
    int64_t segments = max_int64(divide_up(elements, PACK_SEGMENT), 1);
    kernels[0] = (struct routine_kernel){"pack", rows * segments, PACK_THREADS, {segments, 0}};
    return 1;
}

struct routine pack_routine(enum dtype dtype, int64_t items, int64_t item_elements) {
    static const struct routine_type type = {
        .name = "pack", .run = run, .write_source = write_source, .list_kernels = list_kernels};
    int64_t fitting = min_int64(PACK_SEGMENT / max_int64(item_elements, 1), MAX_BLOCK_ITEMS);
    int64_t block_items = max_int64(min_int64(fitting, items), 1);
    int64_t elements = block_items * item_elements;
    return (struct routine){
        .type = &type,
        .operand = dtype,
        .result = dtype,
        .rows = divide_up(items, block_items),
        .row_elements = elements + COUNT_BYTES / (int64_t)dtypes[dtype].size,
        .inputs = {{.step = block_items, .high = block_items},
                   {.step = elements, .high = elements}},
        .sizes = {[PACK_ITEMS] = items,
                  [PACK_ITEM_ELEMENTS] = item_elements,
                  [PACK_BLOCK_ITEMS] = block_items},
    };
}
