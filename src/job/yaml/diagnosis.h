// These functions explain why a text is not the YAML that its author meant: where the mistake is,
// and what to write instead. The advice follows from libyaml's kind of error, its marks and the
// text itself, and never from the wording of libyaml's messages.
#ifndef GPUBATCH_JOB_YAML_DIAGNOSIS_H
#define GPUBATCH_JOB_YAML_DIAGNOSIS_H

#include <stddef.h>
#include <yaml.h>

#include "base/error.h"

#define DIAGNOSIS_QUOTE_HINT "if this is an expression or a path, quote it"

// Reports why `parser` has failed on `text`, which is the UTF-8 content of `path`.
enum status diagnosis_fail_syntax(const yaml_parser_t *parser, const char *path, const char *text,
                                  struct error *error);

// Fails if an unquoted scalar holds no-break spaces or curly quotes in place of YAML's own marks.
// Web pages and word processors put them there, and YAML takes them for ordinary text.
enum status diagnosis_check_not_typeset(const char *scalar, struct place place,
                                        struct error *error);

// Returns the line and column of the byte at `offset`.
struct place diagnosis_place_of_offset(const char *path, const char *text, size_t offset);
// Returns the start of a line, counting from 0, or the text's end if it has fewer lines.
const char *diagnosis_line_start(const char *text, size_t line);

#endif
