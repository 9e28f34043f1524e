// A document is a YAML file as a tree of items that know their places. Aliases are resolved, `<<`
// is merged and keys are unique. The tree is immutable and lives in the caller's arena. An item
// that has aliases appears in the tree several times.
#ifndef GPUBATCH_JOB_YAML_DOCUMENT_H
#define GPUBATCH_JOB_YAML_DOCUMENT_H

#include "base/arena.h"
#include "base/error.h"
#include "job/yaml/item.h"

#define MAX_DOCUMENT_BYTES (1 << 20) // the size counts with aliases expanded
#define MAX_DOCUMENT_DEPTH 32

struct document {
    const char *text;        // the file's content as UTF-8; set even if it does not parse
    const struct item *root; // ITEM_NULL for an empty file
};

// These two parse a file, or its content in `data`. The items' places borrow `path`.
enum status document_load(struct document *document, struct arena *arena, const char *path,
                          struct error *error);
enum status document_parse(struct document *document, struct arena *arena, const char *path,
                           const char *data, size_t size, struct error *error);

#endif
