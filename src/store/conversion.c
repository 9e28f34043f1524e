#include "store/conversion.h"

#include <fcntl.h>
#include <pthread.h>

#include "base/file.h"
#include "base/threads/interrupt.h"
#include "base/threads/pool.h"

// More threads would only wait for the file system, which takes one write to a file at a time.
#define MAX_THREADS 16
#define WRITE_BACK_BYTES (INT64_C(1) << 23)

struct conversion {
    const struct writer *writer;
    const struct written_file *file;
    int elements;
    int64_t block_count;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    int64_t taken;  // blocks that a thread has begun
    int64_t placed; // blocks that have their place in the file
    int64_t end;    // the end of the placed blocks
    struct error *error;
};

// Returns the next block to convert, or -1 when there is no more to do.
static int64_t take_block(struct conversion *conversion) {
    pthread_mutex_lock(&conversion->lock);
    bool over = conversion->error->status || conversion->taken == conversion->block_count;
    int64_t block = over ? -1 : conversion->taken++;
    pthread_mutex_unlock(&conversion->lock);
    return block;
}

// Waits until the blocks before this one have their places, and returns its offset. Returns -1 if
// another thread has failed.
static int64_t place_block(struct conversion *conversion, int64_t block, size_t bytes) {
    pthread_mutex_lock(&conversion->lock);
    while (conversion->placed < block && !conversion->error->status)
        pthread_cond_wait(&conversion->changed, &conversion->lock);
    int64_t offset = conversion->error->status ? -1 : conversion->end;
    conversion->end += (int64_t)bytes;
    conversion->placed++;
    pthread_cond_broadcast(&conversion->changed);
    pthread_mutex_unlock(&conversion->lock);
    return offset;
}

static enum status write_blocks(struct conversion *conversion, struct text *bytes,
                                struct error *error) {
    const struct written_file *file = conversion->file;
    for (int64_t block = take_block(conversion); block >= 0; block = take_block(conversion)) {
        TRY(interrupt_check(error));
        bytes->length = 0;
        TRY(conversion->writer->convert_block(file, conversion->elements, block, bytes, error));
        if (bytes->failed)
            return fail_memory(error);
        int64_t offset = place_block(conversion, block, bytes->length);
        if (offset < 0)
            break;
        TRY(file_write_at(file->descriptor, file->path, bytes->data, bytes->length, offset, error));
        // Write-back starts now, so that little is left for the final sync.
        int64_t stretch = offset / WRITE_BACK_BYTES;
        if ((offset + (int64_t)bytes->length) / WRITE_BACK_BYTES > stretch)
            sync_file_range(file->descriptor, stretch * WRITE_BACK_BYTES, WRITE_BACK_BYTES,
                            SYNC_FILE_RANGE_WRITE);
    }
    return STATUS_OK;
}

static void convert_on_thread(void *context, int piece) {
    (void)piece;
    struct conversion *conversion = context;
    struct text bytes = {0};
    struct error error = {0};
    if (write_blocks(conversion, &bytes, &error) != STATUS_OK) {
        pthread_mutex_lock(&conversion->lock);
        if (conversion->error->status == STATUS_OK)
            *conversion->error = error;
        pthread_cond_broadcast(&conversion->changed);
        pthread_mutex_unlock(&conversion->lock);
    }
    text_free(&bytes);
}

enum status conversion_run(const struct writer *writer, const struct written_file *file,
                           int elements, int threads, struct error *error) {
    struct conversion conversion = {
        .writer = writer, .file = file, .elements = elements, .error = error};
    TRY(writer->count_blocks(file, &conversion.block_count, error));
    // A small file, a header and one block, starts no thread.
    threads =
        (int)max_int64(min_int64(min_int64(threads, MAX_THREADS), conversion.block_count / 2), 1);
    struct pool *pool = NULL;
    if (threads > 1)
        TRY(pool_create(&pool, threads, error));
    pthread_mutex_init(&conversion.lock, NULL);
    pthread_cond_init(&conversion.changed, NULL);
    struct task task = {.run = convert_on_thread, .context = &conversion};
    pool_submit(pool, &task, threads);
    pool_wait(pool, &task);
    pool_destroy(pool);
    pthread_cond_destroy(&conversion.changed);
    pthread_mutex_destroy(&conversion.lock);
    return error->status;
}
