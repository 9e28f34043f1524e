#include "base/system/direct.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/system.h"

// Direct reads start, end and land on multiples of this.
#define BLOCK ((size_t)4096)
// Reads smaller than this gain more from the page cache's read-ahead.
#define LEAST_READ ((size_t)256 << 10)
// Any machine's cache holds a file of this size, so for such files the memory limit is not looked
// up.
#define LEAST_FILE ((int64_t)64 << 20)

// Tells whether direct reads are likely to be quicker. With a cold cache, 15 threads read a virtual
// disk's ext4 at 1.6 GB/s directly and at 1.3 GB/s through the cache. A network file system relies
// on read-ahead to hide its latency, so only local ones qualify.
static bool is_quicker(int descriptor, int64_t bytes) {
    struct statfs system;
    return bytes > LEAST_FILE && bytes > system_usable_memory() &&
           fstatfs(descriptor, &system) == 0 &&
           (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC);
}

int direct_open(int descriptor, int64_t bytes) {
    const char *wish = getenv("GPUBATCH_DIRECT_IO");
    if (wish && wish[0] ? strcmp(wish, "0") == 0 : !is_quicker(descriptor, bytes))
        return -1;
    // The file is not opened by its path, which may lead to another file by now.
    return open(label_format("/proc/self/fd/%d", descriptor).text, O_RDONLY | O_CLOEXEC | O_DIRECT);
}

// Reads whole blocks into `room`, and moves up to `size` bytes from `offset` on to `data`.
static size_t read_through(int descriptor, char *room, size_t room_size, char *data, size_t size,
                           int64_t offset) {
    size_t before = (size_t)offset % BLOCK;
    ssize_t got = pread(descriptor, room, room_size, offset - (int64_t)before);
    if (got <= (ssize_t)before)
        return 0;
    size_t useful = (size_t)got - before < size ? (size_t)got - before : size;
    if (room + before != data)
        memmove(data, room + before, useful);
    return useful;
}

// Nearly all is read into the aligned blocks within `data` and then moved into place, so only the
// last few blocks need a buffer.
size_t direct_read(int descriptor, char *data, size_t size, int64_t offset) {
    if (size < LEAST_READ)
        return 0;
    size_t gap = -(uintptr_t)data % BLOCK;
    size_t done =
        read_through(descriptor, data + gap, (size - gap) / BLOCK * BLOCK, data, size, offset);
    if (done == 0 || done == size)
        return done;
    _Alignas(BLOCK) char room[4 * BLOCK];
    return done + read_through(descriptor, room, sizeof room, data + done, size - done,
                               offset + (int64_t)done);
}
