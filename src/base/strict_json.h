// This header asks json-c for strict parsing, in the versions where that works.
#ifndef GPUBATCH_BASE_STRICT_JSON_H
#define GPUBATCH_BASE_STRICT_JSON_H

#include <json-c/json.h>

// Returns the flag for json_tokener_set_flags. It is 0 for json-c 0.18, whose strict mode refuses
// every string that is not ASCII.
static inline int strict_json_flag(void) {
    return json_c_version_num() >> 8 == 18 ? 0 : JSON_TOKENER_STRICT;
}

#endif
