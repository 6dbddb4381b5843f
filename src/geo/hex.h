/* The H3 hexagons by which the API names places. */
#pragma once

#include <stdint.h>

#include "geo/point.h"

enum { HEX_RESOLUTION = 8 };

struct hex {
    uint64_t index;
};

struct hex hex_of(struct point point);

/* A hexagon that crosses an edge of H3's icosahedron has more than six. */
enum { HEX_CORNERS_MAX = 10 };

/* Counter-clockwise. Returns how many. */
size_t hex_corners(struct hex hex, struct point out[HEX_CORNERS_MAX]);
