// An image is a compiled kernel or twin in memory. This module owns them all and counts their
// users, so that the runs of a process share them. When several threads ask for one at once, only
// one makes it.
#ifndef GPUBATCH_DEVICE_IMAGES_H
#define GPUBATCH_DEVICE_IMAGES_H

#include "base/label.h"
#include "base/text.h"

struct image {
    struct label key; // the same as in the kernel cache on disk
    struct text code; // what cuModuleLoadData takes, or a twin's shared library
};

// Compiles or loads a missing image into `code`, which starts empty.
typedef enum status image_maker(void *context, const char *key, struct text *code,
                                struct error *error);

// Sets `image` to the one with this key, and calls `make` if it is missing. A failure is not
// remembered: the next caller tries again.
enum status image_get(const struct image **image, struct label key, image_maker *make,
                      void *context, struct error *error);
// Ends one use of an image from image_get. Does nothing for NULL.
void image_put(const struct image *image);

#endif
