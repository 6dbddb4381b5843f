/* The cover rests on the haversine formula. With the chord c(x) = 2 sin(x / 2), on a unit sphere,
 *
 *     distance² >= c(distance)² = c(dlat)² + cos(lat1) cos(lat2) c(dlng)²
 *
 * Put a row's smallest cosine for cos(lat2), and a straight line below c for c, and what remains
 * is a flat map of that row on which no distance is longer than on the sphere. */
#include "geo/tile.h"

#include "geo/trig.h"

enum {
    ROW_SHIFT = 18,
    ROWS = 1 << (31 - ROW_SHIFT),
    COLUMN_BITS = 32 - ROW_SHIFT,
};

#define RADIANS_PER_STEP (2 * M_PI / 0x1p32)

/* A step on the flat map. It is short enough for c(dlat) >= 0.9998 dlat within 100 km, with room
 * for the rounding of a cosine beside a pole. */
#define MAP_M_PER_STEP (EARTH_RADIUS_M * RADIANS_PER_STEP * 0.9998)

/* Covers the rounding of degrees to steps (2 cm), and of floats at 100 km (3 cm). */
#define ROUNDING_M 0.1

/* A shade under 2^32 / 360e7, which leaves the north pole in the last row. */
static uint32_t steps_of(int64_t degrees_e7)
{
    return (uint32_t)((uint64_t)degrees_e7 * 2562047788U >> 31);
}

static uint32_t lat_steps(struct point point)
{
    return steps_of((int64_t)point.lat_e7 + 900000000);
}

static uint32_t lng_steps(struct point point)
{
    return steps_of((int64_t)point.lng_e7 + 1800000000);
}

static uint32_t rows_from_pole(uint32_t row)
{
    return MIN(row, ROWS - 1 - row);
}

/* Columns halve in number whenever the way to the pole does: from 16,384 at 1,024 rows out (67.5
 * degrees) down to 16. */
static unsigned column_shift_of(uint32_t row)
{
    int halvings = __builtin_clz(rows_from_pole(row) | 1) - __builtin_clz(1024);
    return ROW_SHIFT + (unsigned)MAX(halvings, 0);
}

struct tile_place tile_place_of(struct point point)
{
    const uint32_t mask = (1U << SPOT_AXIS_BITS) - 1;
    uint32_t lat = lat_steps(point), lng = lng_steps(point);
    uint32_t row = lat >> ROW_SHIFT;
    unsigned shift = column_shift_of(row);
    uint32_t north = lat >> (ROW_SHIFT - SPOT_AXIS_BITS) & mask;
    uint32_t east = lng >> (shift - SPOT_AXIS_BITS) & mask;
    return (struct tile_place){row << COLUMN_BITS | lng >> shift, north << SPOT_AXIS_BITS | east};
}

void tile_cover_init(struct tile_cover *cover, struct point center)
{
    *cover = (struct tile_cover){
        .lat = lat_steps(center), .lng = lng_steps(center), .cos_lat = trig_cos_e7(center.lat_e7)};
}

/* Sets the row's scale from east to west, and the run of its columns within `half_width_m`. */
static void enter_row(struct tile_cover *cover, uint32_t row, double half_width_m)
{
    double least_cos = trig_sin(rows_from_pole(row) * (RADIANS_PER_STEP * (1 << ROW_SHIFT)));
    double scale = sqrt(cover->cos_lat * least_cos);
    unsigned shift = column_shift_of(row);
    cover->row = row;
    cover->column_shift = shift;

    if (half_width_m < EARTH_RADIUS_M * scale) {
        /* While c(x) <= chord <= 1, c(x) >= (1 - chord² / 20) x. */
        double chord = half_width_m / (EARTH_RADIUS_M * scale);
        cover->east_m_per_step = MAP_M_PER_STEP * scale * (1 - chord * chord * 0.05);
        uint32_t half_width = (uint32_t)(half_width_m / cover->east_m_per_step);
        uint32_t west = cover->lng - half_width;
        cover->column = west >> shift;
        cover->columns_left = ((west % (1U << shift) + 2 * half_width) >> shift) + 1;
    } else {
        /* The circle wraps much of the way round a pole, so go by latitude alone. */
        cover->east_m_per_step = 0;
        cover->column = 0;
        cover->columns_left = 1U << (32 - shift);
    }

    struct tile_ruler *ruler = &cover->ruler;
    ruler->south_m = (float)((int32_t)((row << ROW_SHIFT) - cover->lat) * MAP_M_PER_STEP);
    ruler->north_step_m = (float)(MAP_M_PER_STEP * (1 << (ROW_SHIFT - SPOT_AXIS_BITS)));
    ruler->east_step_m = (float)(cover->east_m_per_step * (1 << (shift - SPOT_AXIS_BITS)));
    ruler->slack_m = ruler->north_step_m + ruler->east_step_m + (float)ROUNDING_M;
}

/* Rows go by their distance: the centre's own, the nearer neighbour, the farther, and so on. */
static bool next_row(struct tile_cover *cover, double radius_m)
{
    const int64_t height = 1 << ROW_SHIFT;
    int64_t lat = cover->lat, nearer_side = lat % height < height / 2 ? -1 : 1;
    double reach_m = radius_m + ROUNDING_M;
    for (;;) {
        int64_t nth = cover->rows_done++;
        int64_t row = lat / height + (nth + 1) / 2 * (nth % 2 == 1 ? nearer_side : -nearer_side);
        int64_t gap = MAX(row * height - lat, lat - (row + 1) * height);
        double gap_m = (double)MAX(gap, 0) * MAP_M_PER_STEP;
        if (gap_m > reach_m)
            return false;
        if (row >= 0 && row < ROWS) {
            enter_row(cover, (uint32_t)row, sqrt(reach_m * reach_m - gap_m * gap_m));
            return true;
        }
    }
}

bool tile_cover_next(struct tile_cover *cover, double radius_m, uint32_t *tile)
{
    if (cover->columns_left == 0 && !next_row(cover, radius_m))
        return false;
    cover->columns_left--;
    uint32_t west = cover->column++ << cover->column_shift;
    cover->ruler.west_m = (float)((int32_t)(west - cover->lng) * cover->east_m_per_step);
    *tile = cover->row << COLUMN_BITS | west >> cover->column_shift;
    return true;
}
