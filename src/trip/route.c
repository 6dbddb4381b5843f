#include "trip/route.h"

#include <math.h>

#include "base/epoch.h"
#include "base/json_read.h"
#include "base/json_write.h"
#include "base/mem.h"
#include "trip/odometer.h"

/* A crash costs the piece in memory, so at most a minute of a route becomes a straight line. */
enum { FULL_MS = 60000, FULL_BYTES = 480, LIMIT_BYTES = 256 << 10, GAP_MAX_MS = 1 << 29 };

/* A difference is zigzagged, then cut into groups of five bits, lowest first. Each group becomes
 * a printable character, with one more bit that says whether another follows. */
enum { GROUP_BITS = 5, MORE = 1 << GROUP_BITS, PRINTABLE = 63 };

static void put_difference(struct buf *out, int64_t difference)
{
    uint32_t bits = difference < 0 ? ~((uint32_t)difference << 1) : (uint32_t)difference << 1;
    for (; bits >= MORE; bits >>= GROUP_BITS)
        buf_put_char(out, (char)((bits % MORE | MORE) + PRINTABLE));
    buf_put_char(out, (char)(bits + PRINTABLE));
}

/* Adds it to `*value`. */
static bool take_difference(struct slice *text, int64_t *value)
{
    uint32_t bits = 0;
    for (unsigned shift = 0; text->len > 0 && shift < 32; shift += GROUP_BITS) {
        uint32_t group = (uint32_t)(text->data[0] - PRINTABLE);
        *text = (struct slice){text->data + 1, text->len - 1};
        bits |= group % MORE << shift;
        if (group < MORE) {
            *value += (int32_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
            return true;
        }
    }
    return false;
}

static void put_coordinate(struct buf *out, int32_t *last_e6, int32_t value_e7)
{
    int32_t value_e6 = (value_e7 + (value_e7 < 0 ? -5 : 5)) / 10;
    put_difference(out, value_e6 - *last_e6);
    *last_e6 = value_e6;
}

void route_piece_add(struct route_piece *piece, struct point at, int64_t at_ms)
{
    if (piece->encoded.len >= LIMIT_BYTES)
        return;
    if (piece->encoded.len == 0)
        piece->from_ms = piece->to_ms = at_ms;
    put_coordinate(&piece->encoded, &piece->lat_e6, at.lat_e7);
    put_coordinate(&piece->encoded, &piece->lng_e6, at.lng_e7);
    put_difference(&piece->encoded, MAX(MIN(at_ms - piece->to_ms, GAP_MAX_MS), -GAP_MAX_MS));
    piece->to_ms = at_ms;
}

bool route_piece_is_full(const struct route_piece *piece)
{
    return piece->encoded.len >= FULL_BYTES || piece->to_ms - piece->from_ms >= FULL_MS;
}

void route_piece_seal(struct route_piece *piece, struct buf *out)
{
    struct buf polyline = {0};
    struct buf times = {0};
    for (size_t i = 0, number = 0; i < piece->encoded.len; i++) {
        buf_put_char(number % 3 == 2 ? &times : &polyline, piece->encoded.data[i]);
        number += piece->encoded.data[i] - PRINTABLE < MORE;
    }
    buf_put_char(out, '{');
    json_put_string(json_key(out, "polyline6"), buf_slice(&polyline));
    buf_put_int(json_key(out, "from"), piece->from_ms);
    json_put_string(json_key(out, "times"), buf_slice(&times));
    buf_put_char(out, '}');

    buf_fini(&polyline);
    buf_fini(&times);
    buf_fini(&piece->encoded);
    *piece = (struct route_piece){0};
}

/* Leaders store their pieces in any order, and each may have begun at the pickup. So a piece is
 * merged in by time, less such a second beginning. Returns the new count. */
static size_t merge_piece(struct route_fix *fixes, size_t count, const struct route_fix *piece,
                          size_t len)
{
    if (count > 0 && len > 0 && piece->at_ms <= fixes->at_ms) {
        piece++;
        len--;
    }
    size_t end = count + len;
    for (size_t to = end; len > 0;) {
        if (count > 0 && fixes[count - 1].at_ms > piece[len - 1].at_ms)
            fixes[--to] = fixes[--count];
        else
            fixes[--to] = piece[--len];
    }
    return end;
}

int64_t route_distance_m(struct cells pieces, struct arena *arena)
{
    VEC(struct route_fix) fixes = {0};
    VEC(struct route_fix) piece = {0};
    for (size_t i = 0; i < pieces.len; i++) {
        piece.len = 0;
        yyjson_val *body = json_parse(pieces.items[i].body, arena); /* If not, it is a gap. */
        struct slice polyline = json_slice(yyjson_obj_get(body, "polyline6"));
        struct slice times = json_slice(yyjson_obj_get(body, "times"));
        int64_t at_ms = yyjson_get_sint(yyjson_obj_get(body, "from"));
        int64_t lat_e6 = 0;
        int64_t lng_e6 = 0;
        while (epoch_ms_is_sane(at_ms) && take_difference(&polyline, &lat_e6) &&
               take_difference(&polyline, &lng_e6) && take_difference(&times, &at_ms) &&
               llabs(lat_e6) <= 90000000 && llabs(lng_e6) <= 180000000)
            *VEC_PUSH(&piece) =
                (struct route_fix){{(int32_t)(lat_e6 * 10), (int32_t)(lng_e6 * 10)}, at_ms};
        VEC_RESERVE(&fixes, piece.len + 1); /* So that it is never NULL. */
        fixes.len = merge_piece(fixes.items, fixes.len, piece.items, piece.len);
    }
    free(piece.items);
    double distance_m = odometer_distance_m(fixes.items, fixes.len);
    free(fixes.items);
    return llround(distance_m);
}
