// This cache owns the open files of a joined dataset: those in use, and a few that were used last.
// Threads may share it.
#ifndef GPUBATCH_FORMAT_SOURCE_CACHE_H
#define GPUBATCH_FORMAT_SOURCE_CACHE_H

#include "format/format.h"

#define MAX_IDLE_SOURCES 8

struct source_cache;

// Creates a cache, which borrows `options`. Returns NULL if memory runs out.
struct source_cache *source_cache_create(const struct source_options *options);
void source_cache_destroy(struct source_cache *cache); // accepts NULL

// Gives the source of file number `index`, after opening it from `path` unless it is open already.
enum status source_cache_take(struct source_cache *cache, size_t index, const char *path,
                              const struct source **source, struct error *error);
// Ends the use of a source that was taken. If `keep` is false and nobody else uses it, it is
// closed.
void source_cache_return(struct source_cache *cache, const struct source *source, bool keep);

#endif
