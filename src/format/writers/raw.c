// This file writes raw binary: the elements and nothing else.
#include "format/writer.h"

static enum status raw_lay_out(struct written_file *file, struct error *error) {
    (void)error;
    file->arrays[0].offset = 0;
    return STATUS_OK;
}

const struct writer raw_writer = {
    .name = "raw",
    .extensions = {".bin", ".raw"},
    .lay_out = raw_lay_out,
};
