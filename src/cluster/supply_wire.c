#include "cluster/supply_wire.h"

#include <math.h>

#include "base/epoch.h"

/* Each is followed by the driver's id and category. */

/* Filled in where it will lie: a copy of fields that were only just stored would wait for them. */
struct __attribute__((packed, may_alias)) packed_ping {
    double lat_deg, lng_deg;
    int64_t at_ms;
    float bearing_deg, speed_mps;
    uint32_t index;
    uint8_t status, is_back, driver_len, category_len;
};

struct packed_sighting {
    struct point at;
    int64_t at_ms;
    double distance_m;
    float bearing_deg, speed_mps;
    uint32_t note;
    uint8_t status, held, driver_len, category_len;
};

/* This one follows a sighting. */
struct packed_record {
    struct point jump;
    int32_t jump_after_ms, age_ms;
    uint8_t has_left, is_home, has_jump, unused;
};

void wire_put_ping(struct buf *out, const struct ping *ping, uint32_t index)
{
    char *room = buf_reserve(out, sizeof(struct packed_ping));
    *(struct packed_ping *)room = (struct packed_ping){
        ping->lat_deg,
        ping->lng_deg,
        ping->at_ms,
        ping->bearing_deg,
        ping->speed_mps,
        index,
        ping->status,
        ping->is_back,
        (uint8_t)ping->driver.len,
        (uint8_t)ping->category.len,
    };
    buf_commit(out, room + sizeof(struct packed_ping));
    buf_put(out, ping->driver);
    buf_put(out, ping->category);
}

bool wire_take_ping(struct slice *in, struct ping *out, uint32_t *index)
{
    struct packed_ping packed;
    if (!WIRE_TAKE(in, &packed))
        return false;
    *index = packed.index;
    *out = (struct ping){.lat_deg = packed.lat_deg,
                         .lng_deg = packed.lng_deg,
                         .at_ms = packed.at_ms,
                         .bearing_deg = packed.bearing_deg,
                         .speed_mps = packed.speed_mps,
                         .status = packed.status,
                         .is_back = packed.is_back};
    return wire_take_bytes(in, packed.driver_len, &out->driver) &&
           wire_take_bytes(in, packed.category_len, &out->category);
}

void wire_put_sighting(struct buf *out, const struct sighting *sighting)
{
    struct packed_sighting packed = {
        sighting->at,
        sighting->at_ms,
        sighting->distance_m,
        sighting->bearing_deg,
        sighting->speed_mps,
        sighting->note,
        sighting->status,
        sighting->held,
        (uint8_t)sighting->driver.len,
        (uint8_t)sighting->category.len,
    };
    WIRE_PUT(out, packed);
    buf_put(out, sighting->driver);
    buf_put(out, sighting->category);
}

/* Far past any true value, and within what our arithmetic can take. NaN is not. */
static bool has_sane_numbers(const struct packed_sighting *packed)
{
    return point_is_valid(packed->at) && epoch_ms_is_sane(packed->at_ms) &&
           packed->distance_m >= 0 && packed->distance_m <= 1e6 &&
           fabsf(packed->bearing_deg) <= 1e6F && fabsf(packed->speed_mps) <= 1e6F;
}

bool wire_take_sighting(struct slice *in, struct sighting *out)
{
    struct packed_sighting packed;
    if (!WIRE_TAKE(in, &packed) || !has_sane_numbers(&packed) || packed.status > DRIVER_OFFLINE ||
        packed.driver_len == 0 || packed.driver_len > DRIVER_ID_MAX)
        return false;
    *out = (struct sighting){.at = packed.at,
                             .at_ms = packed.at_ms,
                             .distance_m = packed.distance_m,
                             .bearing_deg = packed.bearing_deg,
                             .speed_mps = packed.speed_mps,
                             .note = packed.note,
                             .status = packed.status,
                             .held = packed.held};
    return wire_take_bytes(in, packed.driver_len, &out->driver) &&
           wire_take_bytes(in, packed.category_len, &out->category) && slice_is_utf8(out->driver) &&
           slice_is_utf8(out->category);
}

void wire_put_record(struct buf *out, const struct driver_record *record)
{
    struct packed_record packed = {record->jump,
                                   record->jump_after_ms,
                                   record->age_ms,
                                   record->has_left,
                                   record->is_home,
                                   record->has_jump,
                                   0};
    wire_put_sighting(out, &record->last);
    WIRE_PUT(out, packed);
}

bool wire_take_record(struct slice *in, struct driver_record *out)
{
    struct packed_record packed;
    if (!wire_take_sighting(in, &out->last) || !WIRE_TAKE(in, &packed) ||
        (packed.has_jump && !point_is_valid(packed.jump)))
        return false;
    out->jump = packed.jump;
    out->jump_after_ms = packed.jump_after_ms;
    out->age_ms = packed.age_ms;
    out->has_left = packed.has_left;
    out->is_home = packed.is_home;
    out->has_jump = packed.has_jump;
    return true;
}
