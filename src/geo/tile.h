/* Tiles: a grid of latitude and longitude to file points under, and the tiles that a circle covers.
 *
 * Finding a point's tile takes a few shifts, where finding its hexagon takes 470 ns, and the tiles
 * around a point are a matter of counting. Angles here are in steps of 2^-32 of a turn (9 mm), so
 * longitude wraps at the antimeridian as integers do. A row is 2.4 km tall. Its tiles double in
 * angle toward the poles, which keeps most of them between 0.9 and 2.4 km wide. */
#pragma once

#include "geo/point.h"

enum {
    TILE_HEIGHT_M = 2443,
    SPOT_AXIS_BITS = 12, /* Places a point within its tile to 60 cm. */
    SPOT_BITS = 2 * SPOT_AXIS_BITS,
};

struct tile_place {
    uint32_t tile; /* Names the tile: its row and column. */
    uint32_t spot; /* How far north in the tile, then how far east, in the low SPOT_BITS. */
};

struct tile_place tile_place_of(struct point point);

/* Measures from the centre of a circle to the spots of one tile, on a flat map. */
struct tile_ruler {
    float south_m, west_m; /* To spot (0, 0). */
    float north_step_m, east_step_m;
    float slack_m; /* A point within the circle measures at most its distance plus this. */
};

static inline float tile_ruler_squared_m(const struct tile_ruler *ruler, uint32_t spot)
{
    const uint32_t mask = (1U << SPOT_AXIS_BITS) - 1;
    float north =
        ruler->south_m + ruler->north_step_m * (float)(int)(spot >> SPOT_AXIS_BITS & mask);
    float east = ruler->west_m + ruler->east_step_m * (float)(int)(spot & mask);
    return north * north + east * east;
}

/* A walk over every tile that may hold a point of a circle, each once. It takes rows from the
 * centre outward, so that a search which tightens its radius is spared the outer ones. */
struct tile_cover {
    struct tile_ruler ruler; /* For the tile last given. */

    uint32_t lat, lng; /* The centre, in steps. */
    double cos_lat;
    uint32_t rows_done;
    uint32_t row, column, columns_left;
    unsigned column_shift;
    double east_m_per_step;
};

void tile_cover_init(struct tile_cover *cover, struct point center);

/* False at the end. The radius is at most 100 km, and may shrink from one call to the next. */
bool tile_cover_next(struct tile_cover *cover, double radius_m, uint32_t *tile);
