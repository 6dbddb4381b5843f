#include "geo/area.h"

#include <math.h>

enum { AXIS_BITS = 10, LETTER_BITS = 5 };

static const char letters[] = "0123456789bcdefghjkmnpqrstuvwxyz";

/* A geohash takes its bits from longitude and latitude in turn, the highest first. */
struct slice area_format(struct area area, struct area_name *name)
{
    uint32_t code = 0;
    for (int bit = AXIS_BITS; bit-- > 0;)
        code = code << 2 | (area.index >> bit & 1) << 1 | (area.index >> (AXIS_BITS + bit) & 1);
    for (int i = AREA_NAME_LEN; i-- > 0; code >>= LETTER_BITS)
        name->text[i] = letters[code % (1 << LETTER_BITS)];
    name->text[AREA_NAME_LEN] = '\0';
    return (struct slice){name->text, AREA_NAME_LEN};
}

bool area_parse(struct slice text, struct area *out)
{
    if (text.len != AREA_NAME_LEN)
        return false;
    uint32_t code = 0;
    for (size_t i = 0; i < text.len; i++) {
        const char *letter = memchr(letters, text.data[i], sizeof letters - 1);
        if (letter == NULL)
            return false;
        code = code << LETTER_BITS | (uint32_t)(letter - letters);
    }
    out->index = 0;
    for (int bit = 0; bit < AXIS_BITS; bit++, code >>= 2)
        out->index |= (code >> 1 & 1) << bit | (code & 1) << (AXIS_BITS + bit);
    return true;
}

/* Which of AREA_SIDE equal parts of [-half, half] holds `angle`, counting on past either end. */
static int part_of(double angle, double half)
{
    return (int)floor((angle + half) / (2 * half) * AREA_SIDE);
}

struct area_cover area_cover_of(struct point center, double radius_m)
{
    double lat = center.lat_e7 * (M_PI / 180e7);
    double lng = center.lng_e7 * (M_PI / 180e7);
    double reach = (radius_m + 1) / EARTH_RADIUS_M; /* The metre outweighs any rounding. */
    int south = MAX(part_of(lat - reach, M_PI_2), 0);
    int north = MIN(part_of(lat + reach, M_PI_2), AREA_SIDE - 1);
    struct area_cover cover = {(uint32_t)south, (uint32_t)(north - south + 1), 0, AREA_SIDE};
    if (fabs(lat) + reach >= M_PI_2)
        return cover; /* The circle holds a pole. */

    double half_width = asin(MIN(sin(reach) / cos(lat), 1));
    int west = part_of(lng - half_width, M_PI);
    cover.column = (uint32_t)(west + AREA_SIDE) % AREA_SIDE;
    cover.columns = (uint32_t)(part_of(lng + half_width, M_PI) - west + 1);
    return cover;
}
