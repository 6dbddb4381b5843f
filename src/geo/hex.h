/* The H3 hexagons by which the API names places. */
#pragma once

#include <stdint.h>

#include "geo/point.h"

enum { HEX_RESOLUTION = 8 };

struct hex {
    uint64_t index;
};

struct hex hex_of(struct point point);
