// The scratch folder takes all data that do not fit in memory. A process has one.
#ifndef GPUBATCH_BASE_SYSTEM_SCRATCH_FOLDER_H
#define GPUBATCH_BASE_SYSTEM_SCRATCH_FOLDER_H

#include "base/error.h"

// Names the folder, before any thread starts. The text is borrowed, and NULL keeps the default.
void scratch_folder_set(const char *folder);
// Returns the folder that was named, or else $TMPDIR, or else /var/tmp.
const char *scratch_folder(void);
// Creates the folder, if it is one that was named.
enum status scratch_folder_create(struct error *error);
// Returns the bytes that an ordinary user may still write there, or -1 if that cannot be found out.
// The folder need not exist yet.
double scratch_folder_free_bytes(void);

#endif
