#include "trip/route.h"

#include <math.h>

#include "base/json_read.h"
#include "base/json_write.h"
#include "trip/odometer.h"

/* A crash costs the piece in memory, so at most a minute of a route becomes a straight line. */
enum { FULL_MS = 60000, FULL_BYTES = 480, LIMIT_BYTES = 4 * FULL_BYTES };

/* A difference is zigzagged, then cut into groups of five bits, lowest first. Each group becomes
 * a printable character, with one more bit that says whether another follows. */
enum { GROUP_BITS = 5, MORE = 1 << GROUP_BITS, PRINTABLE = 63 };

static void put_difference(struct buf *out, int32_t *last_e6, int32_t value_e7)
{
    int32_t value_e6 = (value_e7 + (value_e7 < 0 ? -5 : 5)) / 10;
    int32_t difference = value_e6 - *last_e6;
    uint32_t bits = difference < 0 ? ~((uint32_t)difference << 1) : (uint32_t)difference << 1;
    for (; bits >= MORE; bits >>= GROUP_BITS)
        buf_put_char(out, (char)((bits % MORE | MORE) + PRINTABLE));
    buf_put_char(out, (char)(bits + PRINTABLE));
    *last_e6 = value_e6;
}

static bool take_difference(struct slice *text, int64_t *value_e6)
{
    uint32_t bits = 0;
    for (unsigned shift = 0; text->len > 0 && shift < 32; shift += GROUP_BITS) {
        uint32_t group = (uint32_t)(text->data[0] - PRINTABLE);
        *text = (struct slice){text->data + 1, text->len - 1};
        bits |= group % MORE << shift;
        if (group < MORE) {
            *value_e6 += (int32_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
            return true;
        }
    }
    return false;
}

void route_piece_add(struct route_piece *piece, struct point at, int64_t at_ms)
{
    if (piece->polyline.len >= LIMIT_BYTES)
        return;
    if (piece->polyline.len == 0)
        piece->from_ms = at_ms;
    piece->to_ms = at_ms;
    put_difference(&piece->polyline, &piece->lat_e6, at.lat_e7);
    put_difference(&piece->polyline, &piece->lng_e6, at.lng_e7);
}

bool route_piece_is_full(const struct route_piece *piece)
{
    return piece->polyline.len >= FULL_BYTES || piece->to_ms - piece->from_ms >= FULL_MS;
}

void route_piece_seal(struct route_piece *piece, struct buf *out)
{
    buf_put_char(out, '{');
    buf_put_int(json_key(out, "from"), piece->from_ms);
    buf_put_int(json_key(out, "to"), piece->to_ms);
    json_put_string(json_key(out, "polyline6"), buf_slice(&piece->polyline));
    buf_put_char(out, '}');
    buf_fini(&piece->polyline);
    *piece = (struct route_piece){0};
}

int64_t route_distance_m(struct cells pieces, struct arena *arena)
{
    struct odometer odometer = {0};
    for (size_t i = 0; i < pieces.len; i++) {
        yyjson_val *body = NULL;
        (void)json_parse_object(pieces.items[i].body, arena, &body, NULL); /* Then it is a gap. */
        struct slice text = json_slice(yyjson_obj_get(body, "polyline6"));
        int64_t lat_e6 = 0;
        int64_t lng_e6 = 0;
        while (take_difference(&text, &lat_e6) && take_difference(&text, &lng_e6))
            odometer_add(&odometer, (struct point){(int32_t)(lat_e6 * 10), (int32_t)(lng_e6 * 10)});
    }
    return llround(odometer_total_m(&odometer));
}
