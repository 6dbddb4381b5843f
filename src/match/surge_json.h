/* Changes of surge as JSON: the body of a PUT, and the cell that is made from it. */
#pragma once

#include "base/json_read.h"
#include "base/json_write.h"
#include "match/surge.h"

enum { SURGE_CHANGES_MAX = 10000 }; /* So many fit in one cell. */

struct surge_changes {
    struct surge_change *items;
    size_t len;
};

/* Reads an array into `arena`. Expiries must lie within a day of `now_ms`, unless that is 0. */
enum err surge_changes_parse(yyjson_val *array, int64_t now_ms, struct arena *arena,
                             struct surge_changes *out, struct diag *diag);

void surge_changes_put(struct buf *out, struct surge_changes changes);
