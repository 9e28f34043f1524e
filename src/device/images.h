// Compiled kernels and twins in memory. The runs of a process share them, and when several ask for
// one at once, only one of them makes it.
#ifndef GPUBATCH_DEVICE_IMAGES_H
#define GPUBATCH_DEVICE_IMAGES_H

#include "base/label.h"
#include "base/text.h"

struct image {
    struct label key; // as in the cache on disk
    struct text code; // for cuModuleLoadData, or a shared library
};

// Fills `code`, which starts empty.
typedef enum status image_maker(void *context, const char *key, struct text *code,
                                struct error *error);

// Calls `make` unless the image is there. A failure is not remembered: each who asks meets its own.
enum status image_get(const struct image **image, struct label key, image_maker *make,
                      void *context, struct error *error);
// Takes NULL too.
void image_put(const struct image *image);

#endif
