// A fingerprint is a running 128-bit hash of several pieces. It tells whether two things are the
// same without keeping either. Where each piece ends counts too.
#ifndef GPUBATCH_BASE_FINGERPRINT_H
#define GPUBATCH_BASE_FINGERPRINT_H

#include <stddef.h>
#include <stdint.h>

#include "base/label.h"

// A fingerprint starts zeroed.
struct fingerprint {
    uint64_t high, low;
};

void fingerprint_add(struct fingerprint *fingerprint, const void *data, size_t size);
void fingerprint_add_text(struct fingerprint *fingerprint, const char *text);
// Adds the real path if the file exists, and otherwise the path as it is.
void fingerprint_add_path(struct fingerprint *fingerprint, const char *path);
// Returns it as 32 hexadecimal digits.
struct label fingerprint_text(struct fingerprint fingerprint);

#endif
