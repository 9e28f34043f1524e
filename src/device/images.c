#include "device/images.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Images that no run uses are kept up to this size in all. It is part of what a memory budget
// reserves for the program itself.
#define KEPT_BYTES ((size_t)4 << 20)

struct entry {
    struct image image;
    int users;
    bool made; // until this is set, the entry's one user is making the image
    struct entry *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t making_ended = PTHREAD_COND_INITIALIZER;
static struct entry *entries; // a list, with the most recently requested first

static struct entry **link_to(const char *key) {
    struct entry **link = &entries;
    while (*link && strcmp((*link)->image.key.text, key) != 0)
        link = &(*link)->next;
    return link;
}

static void remove_entry(struct entry **link) {
    struct entry *entry = *link;
    *link = entry->next;
    text_free(&entry->image.code);
    free(entry);
}

// Returns the finished entry with this key, or a new one for the caller to make, and counts the
// caller as a user. Returns NULL if memory runs out.
static struct entry *use_entry(struct label key) {
    pthread_mutex_lock(&lock);
    struct entry **link = link_to(key.text);
    for (; *link && !(*link)->made; link = link_to(key.text))
        pthread_cond_wait(&making_ended, &lock);
    struct entry *entry = *link;
    if (entry)
        *link = entry->next;
    else if ((entry = calloc(1, sizeof *entry)))
        entry->image.key = key;
    if (entry) {
        entry->users++;
        entry->next = entries;
        entries = entry;
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

enum status image_get(const struct image **image, struct label key, image_maker *make,
                      void *context, struct error *error) {
    struct entry *entry = use_entry(key);
    if (!entry)
        return fail_memory(error);
    enum status status = STATUS_OK;
    if (!entry->made) {
        status = make(context, key.text, &entry->image.code, error);
        pthread_mutex_lock(&lock);
        entry->made = true;
        if (status != STATUS_OK)
            remove_entry(link_to(key.text));
        pthread_cond_broadcast(&making_ended);
        pthread_mutex_unlock(&lock);
    }
    if (status == STATUS_OK)
        *image = &entry->image;
    return status;
}

void image_put(const struct image *image) {
    if (!image)
        return;
    pthread_mutex_lock(&lock);
    size_t unused = 0;
    for (struct entry **link = &entries; *link;) {
        struct entry *entry = *link;
        entry->users -= &entry->image == image;
        unused += entry->users == 0 ? entry->image.code.capacity : 0;
        if (entry->users == 0 && unused > KEPT_BYTES)
            remove_entry(link);
        else
            link = &entry->next;
    }
    pthread_mutex_unlock(&lock);
}
