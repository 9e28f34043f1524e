// This file writes comma-separated text with a header: one array of up to two dimensions, or 1-D
// arrays side by side. Blocks are counted in cells, not rows, so that a row of any length fits in
// memory.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/display/decimal.h"
#include "base/file.h"
#include "format/text/cell.h"
#include "format/writer.h"
#include "format/writers/heading.h"

enum {
    BLOCK_CELLS = 1 << 14, // about 300 kB of float64 as text
    BLOCK_HEADINGS = 256,
    WIDEST_ELEMENT = 8,
};

static enum status fail_lengths(const struct written_array *first,
                                const struct written_array *other, struct error *error) {
    return fail(error, STATUS_INVALID,
                "columns must be equally long, but '%s' has %" PRId64 " rows and '%s' has %" PRId64,
                first->key, shape_rows(&first->shape), other->key, shape_rows(&other->shape));
}

static enum status csv_check(const struct written_array arrays[], size_t index,
                             struct error *error) {
    const struct written_array *array = &arrays[index];
    const char *type = dtypes[array->dtype].name;
    if (dtypes[array->dtype].kind == KIND_COMPLEX)
        return fail(error, STATUS_INVALID,
                    "a .csv file cannot hold %s; write real() and imag() of '%s' as 'columns'",
                    type, array->key);
    if (array->dtype == DTYPE_FLOAT16 || array->dtype == DTYPE_BFLOAT16)
        return fail(error, STATUS_INVALID,
                    "a .csv file cannot hold %s; use float32, or write .safetensors or .bin", type);
    if (array->shape.rank > 2 || shape_row_elements(&array->shape) == 0)
        return fail(error, STATUS_INVALID,
                    "a .csv file cannot hold '%s', of shape %s: it takes up to 2 dimensions and "
                    "needs a column",
                    array->key, shape_format(&array->shape).text);
    if (!array->is_selection && !arrays[0].is_selection &&
        shape_rows(&array->shape) != shape_rows(&arrays[0].shape))
        return fail_lengths(&arrays[0], array, error);
    return STATUS_OK;
}

// This describes how a table is cut into blocks. The header's blocks come first. Each later block
// has the same span of every array's elements.
struct table {
    int64_t columns, elements; // `elements` counts those of one array
    int64_t header_blocks, block_elements;
};

static struct table table_of(const struct written_file *file) {
    const struct shape *shape = &file->arrays[0].shape;
    int64_t arrays = (int64_t)file->array_count, columns = arrays * shape_row_elements(shape);
    return (struct table){columns, shape_elements(shape), divide_up(columns, BLOCK_HEADINGS),
                          divide_up(BLOCK_CELLS, arrays)};
}

static enum status csv_count_blocks(const struct written_file *file, int64_t *count,
                                    struct error *error) {
    for (size_t i = 1; i < file->array_count; i++)
        if (shape_rows(&file->arrays[i].shape) != shape_rows(&file->arrays[0].shape))
            return fail_lengths(&file->arrays[0], &file->arrays[i], error);
    struct table table = table_of(file);
    *count = table.header_blocks + divide_up(table.elements, table.block_elements);
    return STATUS_OK;
}

// Tells whether the header would be read back as a row of data, as a header of just "NA" would.
static bool headings_read_as_data(const struct written_file *file) {
    struct notation notation = {.decimal = '.'};
    for (size_t i = 0; i < file->array_count; i++) {
        const char *key = file->arrays[i].key;
        enum cell_kind kind =
            cell_classify(&notation, (struct cell){key, key + strlen(key), false});
        if (kind == CELL_TEXT || kind == CELL_GARBLED)
            return false;
    }
    return true;
}

static void append_headings(const struct written_file *file, int64_t first, int64_t columns,
                            struct text *text) {
    for (int64_t column = first; column < min_int64(first + BLOCK_HEADINGS, columns); column++) {
        if (file->arrays[0].shape.rank == 2)
            heading_append(text, file->arrays[0].key, label_format("_%" PRId64, column).text,
                           false);
        else
            heading_append(text, file->arrays[column].key, "",
                           column == 0 && headings_read_as_data(file));
        text_append(text, column + 1 < columns ? "," : "\n", 1);
    }
}

struct block {
    int64_t first, count; // the span of each array's elements
    char *elements;       // the spans, one after another, each with room for the widest type
};

static char *element_of(const struct block *block, const struct written_file *file, size_t array,
                        int64_t index) {
    return block->elements + array * (size_t)block->count * WIDEST_ELEMENT +
           (size_t)index * dtypes[file->arrays[array].dtype].size;
}

static enum status read_block(const struct written_file *file, int descriptor,
                              const struct block *block, struct error *error) {
    for (size_t i = 0; i < file->array_count; i++) {
        int64_t size = (int64_t)dtypes[file->arrays[i].dtype].size;
        TRY(file_read_at(descriptor, file->path, element_of(block, file, i, 0),
                         (size_t)(block->count * size),
                         file->arrays[i].offset + block->first * size, error));
    }
    return STATUS_OK;
}

static void append_cells(const struct written_file *file, const struct block *block,
                         int64_t columns, struct text *text) {
    char cells[4096], *end = cells;
    int64_t column = block->first * (int64_t)file->array_count % columns;
    for (int64_t index = 0; index < block->count; index++) {
        for (size_t i = 0; i < file->array_count; i++) {
            if (cells + sizeof cells - end <= DECIMAL_MAX_BYTES) {
                text_append(text, cells, (size_t)(end - cells));
                end = cells;
            }
            end = decimal_write(end, file->arrays[i].dtype, element_of(block, file, i, index));
            column = column + 1 < columns ? column + 1 : 0;
            *end++ = column ? ',' : '\n';
        }
    }
    text_append(text, cells, (size_t)(end - cells));
}

static enum status csv_convert_block(const struct written_file *file, int elements, int64_t number,
                                     struct text *text, struct error *error) {
    struct table table = table_of(file);
    if (number < table.header_blocks) {
        append_headings(file, number * BLOCK_HEADINGS, table.columns, text);
        return STATUS_OK;
    }
    struct block block = {.first = (number - table.header_blocks) * table.block_elements};
    block.count = min_int64(table.block_elements, table.elements - block.first);
    block.elements = malloc(file->array_count * (size_t)block.count * WIDEST_ELEMENT);
    if (!block.elements)
        return fail_memory(error);
    enum status status = read_block(file, elements, &block, error);
    if (status == STATUS_OK)
        append_cells(file, &block, table.columns, text);
    free(block.elements);
    return status;
}

const struct writer csv_writer = {
    .name = "csv",
    .extensions = {".csv"},
    .keys = {&writer_columns_key},
    .check = csv_check,
    .count_blocks = csv_count_blocks,
    .convert_block = csv_convert_block,
};
