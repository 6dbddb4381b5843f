/* The sizes of fleet that a study tries. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

enum { FLEETS_MAX = 64, FLEET_DRIVERS_MAX = 2000000 };

/* From the smallest, each once. */
struct fleets {
    uint32_t drivers[FLEETS_MAX];
    size_t count;
};

/* Reads sizes and FROM:TO:STEP ranges, with commas between. */
enum err fleets_parse(struct slice text, struct fleets *out, struct diag *diag);
