// A read starts from a copy of zlib's state, which takes about 40 KiB. Access points are such
// copies at even distances. Their number is fixed, so in a large stream they lie far apart.
// Bookmarks are copies left where recent reads ended; with them a pass over the stream inflates
// each byte once.
#include "format/inflater.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/shape.h"

enum {
    MAX_ACCESS_POINTS = 128,
    BOOKMARKS = 32,
    LEAST_SPACING = 1 << 20,
    BUFFER_BYTES = 32 << 10,
};

// zlib ties a stream to its address, so a cursor is copied only by copy_cursor.
struct cursor {
    z_stream stream;
    int64_t consumed; // bytes taken from the compressed stream
    int64_t position; // inflated bytes after the origin; negative before it
    bool ended;
};

struct bookmark {
    enum {
        BOOKMARK_UNUSED,
        BOOKMARK_PENDING, // a read under way will end at the cursor's position
        BOOKMARK_READY,
    } state;
    struct cursor cursor;
};

struct inflater {
    struct deflated deflated;
    int64_t spacing;
    pthread_mutex_t lock; // guards the members below
    pthread_cond_t bookmark_settled;
    bool indexed;
    struct error index_error;
    struct cursor access_points[MAX_ACCESS_POINTS];
    struct bookmark bookmarks[BOOKMARKS];
    int next_bookmark;
};

// A scan is a cursor in use, with its buffers.
struct scan {
    const struct deflated *deflated;
    struct error *error;
    struct cursor cursor;
    uint32_t crc;
    unsigned char input[BUFFER_BYTES], output[BUFFER_BYTES];
};

static bool copy_cursor(struct cursor *to, struct cursor *from) {
    *to = (struct cursor){
        .consumed = from->consumed, .position = from->position, .ended = from->ended};
    if (inflateCopy(&to->stream, &from->stream) != Z_OK)
        return false;
    to->stream.avail_in = 0; // the input waits in another thread's buffer
    return true;
}

static struct scan *scan_create(const struct deflated *deflated, struct error *error) {
    struct scan *scan = malloc(sizeof *scan);
    if (scan) {
        scan->deflated = deflated;
        scan->error = error;
        scan->cursor = (struct cursor){.position = -deflated->origin};
        scan->crc = 0;
    }
    return scan;
}

static void scan_destroy(struct scan *scan) {
    inflateEnd(&scan->cursor.stream);
    free(scan);
}

static enum status fail_damaged(const struct scan *scan, const char *cause) {
    return fail(scan->error, STATUS_INVALID,
                "%s, byte %" PRId64 " of the archive: the compressed data is damaged: %s",
                scan->deflated->name, scan->deflated->offset + scan->cursor.consumed, cause);
}

// Inflates until `size` bytes are in `data` or the stream ends.
static enum status inflate_up_to(struct scan *scan, unsigned char *data, int64_t size) {
    const struct deflated *deflated = scan->deflated;
    struct cursor *cursor = &scan->cursor;
    z_stream *stream = &cursor->stream;
    while (size > 0 && !cursor->ended) {
        if (stream->avail_in == 0) {
            stream->next_in = scan->input;
            stream->avail_in = (uInt)min_int64(deflated->packed - cursor->consumed, BUFFER_BYTES);
            TRY(file_read_at(deflated->descriptor, deflated->name, scan->input, stream->avail_in,
                             deflated->offset + cursor->consumed, scan->error));
        }
        uInt offered = stream->avail_in, room = (uInt)min_int64(size, INT32_MAX);
        stream->next_out = data;
        stream->avail_out = room;
        int outcome = inflate(stream, Z_NO_FLUSH);
        int64_t made = room - stream->avail_out;
        cursor->consumed += offered - stream->avail_in;
        cursor->position += made;
        cursor->ended = outcome == Z_STREAM_END;
        if (outcome == Z_MEM_ERROR)
            return fail_memory(scan->error);
        if (outcome != Z_OK && !cursor->ended)
            return fail_damaged(scan, stream->msg ? stream->msg : "it breaks off");
        data += made;
        size -= made;
    }
    return STATUS_OK;
}

static enum status inflate_exactly(struct scan *scan, unsigned char *data, int64_t size) {
    int64_t end = scan->cursor.position + size;
    TRY(inflate_up_to(scan, data, size));
    return scan->cursor.position == end ? STATUS_OK
                                        : fail_damaged(scan, "it holds less than the archive says");
}

// Inflates a buffer's worth into `output`, but not past the position `end`, and adds it to the CRC.
static enum status check_next(struct scan *scan, int64_t end) {
    int64_t size = min_int64(end - scan->cursor.position, BUFFER_BYTES);
    TRY(inflate_exactly(scan, scan->output, size));
    scan->crc = libdeflate_crc32(scan->crc, scan->output, (size_t)size);
    return STATUS_OK;
}

static enum status check_to_origin(struct scan *scan) {
    if (inflateInit2(&scan->cursor.stream, -MAX_WBITS) != Z_OK)
        return fail_memory(scan->error);
    while (scan->cursor.position < 0)
        TRY(check_next(scan, 0));
    return STATUS_OK;
}

static enum status check_end(struct scan *scan) {
    int64_t end = scan->cursor.position;
    TRY(inflate_up_to(scan, scan->output, 1));
    if (scan->cursor.position > end)
        return fail_damaged(scan, "it holds more than the archive says");
    return scan->crc == scan->deflated->crc ? STATUS_OK : fail_damaged(scan, "its CRC is wrong");
}

// Inflates the whole stream and makes its access points. On the way it serves the read that asked
// for the index, so a small stream is inflated only once.
static enum status build_index(struct inflater *inflater, struct scan *scan, int64_t offset,
                               int64_t size, unsigned char *data) {
    int64_t total = inflater->deflated.size - inflater->deflated.origin;
    TRY(check_to_origin(scan));
    while (scan->cursor.position < total) {
        // Whole buffers from the origin on meet every multiple of the spacing.
        int64_t start = scan->cursor.position;
        if (start % inflater->spacing == 0 &&
            !copy_cursor(&inflater->access_points[start / inflater->spacing], &scan->cursor))
            return fail_memory(scan->error);
        TRY(check_next(scan, total));
        int64_t from = max_int64(start, offset);
        int64_t to = min_int64(scan->cursor.position, offset + size);
        if (from < to)
            memcpy(data + (from - offset), scan->output + (from - start), (size_t)(to - from));
    }
    return check_end(scan);
}

// Reserves the oldest bookmark for a read that will end at `position`. Returns NULL if all
// bookmarks are pending.
static struct bookmark *reserve_bookmark(struct inflater *inflater, int64_t position) {
    for (int tried = 0; tried < BOOKMARKS; tried++) {
        struct bookmark *bookmark = &inflater->bookmarks[inflater->next_bookmark];
        inflater->next_bookmark = (inflater->next_bookmark + 1) % BOOKMARKS;
        if (bookmark->state != BOOKMARK_PENDING) {
            inflateEnd(&bookmark->cursor.stream);
            *bookmark = (struct bookmark){BOOKMARK_PENDING, {.position = position}};
            return bookmark;
        }
    }
    return NULL;
}

// Returns the nearest cursor before `offset`, and waits for a pending one if that is much nearer.
// The read that will deliver it starts at a lower offset, so the waits cannot deadlock.
static struct cursor *nearest_cursor(struct inflater *inflater, int64_t offset) {
    for (;;) {
        struct cursor *nearest = &inflater->access_points[offset / inflater->spacing];
        int64_t pending = 0;
        for (int i = 0; i < BOOKMARKS; i++) {
            struct bookmark *bookmark = &inflater->bookmarks[i];
            int64_t position = bookmark->cursor.position;
            if (bookmark->state == BOOKMARK_PENDING && position <= offset)
                pending = max_int64(pending, position);
            if (bookmark->state == BOOKMARK_READY && position <= offset &&
                position > nearest->position)
                nearest = &bookmark->cursor;
        }
        if (pending - nearest->position < LEAST_SPACING)
            return nearest;
        pthread_cond_wait(&inflater->bookmark_settled, &inflater->lock);
    }
}

static enum status inflate_range(struct scan *scan, int64_t offset, int64_t size, void *data) {
    while (scan->cursor.position < offset)
        TRY(inflate_exactly(scan, scan->output,
                            min_int64(offset - scan->cursor.position, BUFFER_BYTES)));
    return inflate_exactly(scan, data, size);
}

// Reads from the nearest cursor. The caller holds the lock, which is released during the inflating.
static enum status read_indexed(struct inflater *inflater, struct scan *scan, int64_t offset,
                                int64_t size, void *data) {
    struct bookmark *bookmark = reserve_bookmark(inflater, offset + size);
    bool copied = copy_cursor(&scan->cursor, nearest_cursor(inflater, offset));
    pthread_mutex_unlock(&inflater->lock);
    enum status status =
        copied ? inflate_range(scan, offset, size, data) : fail_memory(scan->error);
    pthread_mutex_lock(&inflater->lock);
    if (bookmark) {
        bool kept = status == STATUS_OK && copy_cursor(&bookmark->cursor, &scan->cursor);
        bookmark->state = kept ? BOOKMARK_READY : BOOKMARK_UNUSED;
        pthread_cond_broadcast(&inflater->bookmark_settled);
    }
    return status;
}

enum status inflater_read(struct inflater *inflater, int64_t offset, int64_t size, void *data,
                          struct error *error) {
    struct scan *scan = scan_create(&inflater->deflated, error);
    if (!scan)
        return fail_memory(error);
    enum status status = STATUS_OK;
    pthread_mutex_lock(&inflater->lock);
    if (!inflater->indexed) {
        inflater->indexed = true;
        scan->error = &inflater->index_error;
        build_index(inflater, scan, offset, size, data);
    } else if (inflater->index_error.status == STATUS_OK) {
        status = read_indexed(inflater, scan, offset, size, data);
    }
    if (inflater->index_error.status != STATUS_OK)
        status = fail_like(error, &inflater->index_error);
    pthread_mutex_unlock(&inflater->lock);
    scan_destroy(scan);
    return status;
}

struct inflater *inflater_create(const struct deflated *deflated) {
    struct inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater)
        return NULL;
    inflater->deflated = *deflated;
    inflater->spacing = LEAST_SPACING;
    while (divide_up(deflated->size - deflated->origin, inflater->spacing) > MAX_ACCESS_POINTS)
        inflater->spacing *= 2;
    pthread_mutex_init(&inflater->lock, NULL);
    pthread_cond_init(&inflater->bookmark_settled, NULL);
    return inflater;
}

void inflater_destroy(struct inflater *inflater) {
    if (!inflater)
        return;
    // inflateEnd ignores a stream that is still zeroed.
    for (int i = 0; i < MAX_ACCESS_POINTS; i++)
        inflateEnd(&inflater->access_points[i].stream);
    for (int i = 0; i < BOOKMARKS; i++)
        inflateEnd(&inflater->bookmarks[i].cursor.stream);
    pthread_cond_destroy(&inflater->bookmark_settled);
    pthread_mutex_destroy(&inflater->lock);
    free(inflater);
}

int64_t inflater_spacing(const struct inflater *inflater) {
    return inflater->spacing;
}

static enum status write_inflated(struct scan *scan, int descriptor, const char *name) {
    int64_t total = scan->deflated->size - scan->deflated->origin;
    TRY(check_to_origin(scan));
    while (scan->cursor.position < total) {
        int64_t start = scan->cursor.position;
        TRY(check_next(scan, total));
        TRY(file_write_at(descriptor, name, scan->output, (size_t)(scan->cursor.position - start),
                          start, scan->error));
    }
    return check_end(scan);
}

enum status inflater_write_file(const struct deflated *deflated, int descriptor, const char *name,
                                struct error *error) {
    struct scan *scan = scan_create(deflated, error);
    if (!scan)
        return fail_memory(error);
    enum status status = write_inflated(scan, descriptor, name);
    scan_destroy(scan);
    return status;
}
