// This module gives a new file the access rights of the one that it will replace: its group, its
// access control list (ACL), its mode and its owner.
#ifndef GPUBATCH_STORE_FILE_ACCESS_H
#define GPUBATCH_STORE_FILE_ACCESS_H

#include <stdbool.h>

// Copies the rights of the file at `old_path`, if there is one. What the system refuses leaves the
// new file more private than the old one, never less. Until the file `is_finished`, it stays this
// user's, who may read and write it.
void file_access_copy(const char *old_path, int descriptor, bool is_finished);

#endif
