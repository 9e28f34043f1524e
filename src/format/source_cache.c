#include "format/source_cache.h"

#include <pthread.h>
#include <stdlib.h>

struct cached {
    struct source source;
    size_t index;
    int users;
    struct cached *next;
    pthread_mutex_t opening; // guards `open`; one user opens a file while the others wait
    bool open;
};

struct source_cache {
    const struct source_options *options;
    pthread_mutex_t lock;  // guards the list and the counts of users
    struct cached *newest; // the head of a list, ordered by when each was last returned or made
};

struct source_cache *source_cache_create(const struct source_options *options) {
    struct source_cache *cache = calloc(1, sizeof *cache);
    if (cache) {
        cache->options = options;
        pthread_mutex_init(&cache->lock, NULL);
    }
    return cache;
}

static void discard(struct cached *cached) {
    source_close(&cached->source);
    pthread_mutex_destroy(&cached->opening);
    free(cached);
}

void source_cache_destroy(struct source_cache *cache) {
    if (!cache)
        return;
    while (cache->newest) {
        struct cached *next = cache->newest->next;
        discard(cache->newest);
        cache->newest = next;
    }
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static struct cached *find_or_add(struct source_cache *cache, size_t index) {
    for (struct cached *cached = cache->newest; cached; cached = cached->next)
        if (cached->index == index)
            return cached;
    struct cached *cached = calloc(1, sizeof *cached);
    if (cached) {
        cached->index = index;
        cached->next = cache->newest;
        pthread_mutex_init(&cached->opening, NULL);
        cache->newest = cached;
    }
    return cached;
}

enum status source_cache_take(struct source_cache *cache, size_t index, const char *path,
                              const struct source **source, struct error *error) {
    pthread_mutex_lock(&cache->lock);
    struct cached *cached = find_or_add(cache, index);
    if (cached)
        cached->users++;
    pthread_mutex_unlock(&cache->lock);
    if (!cached)
        return fail_memory(error);
    pthread_mutex_lock(&cached->opening);
    enum status status =
        cached->open ? STATUS_OK : source_open(&cached->source, path, cache->options, error);
    cached->open = status == STATUS_OK;
    pthread_mutex_unlock(&cached->opening);
    *source = &cached->source;
    if (status != STATUS_OK)
        source_cache_return(cache, *source, false);
    return status;
}

// Takes the oldest idle source off the list if there is one too many.
static struct cached *evict(struct source_cache *cache) {
    int idle = 0;
    for (struct cached **link = &cache->newest; *link; link = &(*link)->next) {
        struct cached *cached = *link;
        if (cached->users == 0 && ++idle > MAX_IDLE_SOURCES) {
            *link = cached->next;
            return cached;
        }
    }
    return NULL;
}

void source_cache_return(struct source_cache *cache, const struct source *source, bool keep) {
    pthread_mutex_lock(&cache->lock);
    struct cached **link = &cache->newest;
    while (&(*link)->source != source)
        link = &(*link)->next;
    struct cached *cached = *link, *unwanted = cached;
    *link = cached->next;
    if (--cached->users > 0 || keep) {
        cached->next = cache->newest;
        cache->newest = cached;
        unwanted = evict(cache);
    }
    pthread_mutex_unlock(&cache->lock);
    if (unwanted)
        discard(unwanted);
}
