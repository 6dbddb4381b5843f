/* Areas: the pieces of the Earth that the ring shares out. Each is a geohash of four letters, 20 km
 * tall and at most 39 km wide, so a ping's area takes two multiplications to find. */
#pragma once

#include "base/slice.h"
#include "geo/point.h"

enum { AREA_SIDE = 1 << 10, AREA_COUNT = AREA_SIDE * AREA_SIDE, AREA_NAME_LEN = 4 };

struct area {
    uint32_t index; /* Its row from the south, times AREA_SIDE, plus its column from the west. */
};

static inline struct area area_of(struct point point)
{
    uint64_t row = (uint64_t)((int64_t)point.lat_e7 + 900000000) * AREA_SIDE / 1800000000;
    uint64_t column = (uint64_t)((int64_t)point.lng_e7 + 1800000000) * AREA_SIDE / 3600000000;
    return (struct area){(uint32_t)(MIN(row, AREA_SIDE - 1) * AREA_SIDE + column % AREA_SIDE)};
}

struct area_name {
    char text[AREA_NAME_LEN + 1];
};

/* Its geohash, and back. */
struct slice area_format(struct area area, struct area_name *name);
bool area_parse(struct slice text, struct area *out);

/* A box of areas that holds all of a circle. Its columns wrap at the antimeridian. */
struct area_cover {
    uint32_t row, rows, column, columns;
};

struct area_cover area_cover_of(struct point center, double radius_m);

/* `nth` is below `rows` times `columns`. */
static inline struct area area_cover_at(const struct area_cover *cover, uint32_t nth)
{
    return (struct area){(cover->row + nth / cover->columns) * AREA_SIDE +
                         (cover->column + nth % cover->columns) % AREA_SIDE};
}
