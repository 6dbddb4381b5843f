#include "trip/trip.h"

#include "base/json_write.h"

/* A pass is packed as its event, the length of the driver's id, and the id. */
enum { PASS_HEAD = 2 };

/* How often a client that polls should do so. */
enum { POLL_SEARCHING_MS = 1000, POLL_RIDING_MS = 4000 };

#define TEXTS_OF(trip)                                                                             \
    {&(trip)->request.rider,                                                                       \
     &(trip)->request.category,                                                                    \
     &(trip)->request.metadata,                                                                    \
     &(trip)->request.client,                                                                      \
     &(trip)->request.pickup.address,                                                              \
     &(trip)->request.dropoff.address,                                                             \
     &(trip)->status.rider,                                                                        \
     &(trip)->status.driver,                                                                       \
     &(trip)->status.reason,                                                                       \
     &(trip)->status.fare,                                                                         \
     &(trip)->passes}

void trip_advance(struct trip *trip, const struct trip_status *status, struct arena *arena)
{
    trip->status = *status;
    if (status->state != TRIP_REQUESTED || status->driver.len == 0)
        return;

    struct slice old = trip->passes;
    size_t id_len = MIN(status->driver.len, PERSON_ID_MAX);
    char *passes = arena_alloc(arena, PASS_HEAD + id_len + old.len);
    passes[0] = (char)status->event;
    passes[1] = (char)id_len;
    memcpy(passes + PASS_HEAD, status->driver.data, id_len);
    if (old.len > 0)
        memcpy(passes + PASS_HEAD + id_len, old.data, old.len);
    trip->passes = (struct slice){passes, PASS_HEAD + id_len + old.len};
}

bool trip_status_follows_passes(const struct trip_status *status)
{
    return status->offers > (status->driver.len > 0 ? 1U : 0U);
}

struct passes trip_passes_of(const struct trip *trip, struct slice driver)
{
    struct passes passes = {0};
    for (size_t at = 0; at < trip->passes.len;) {
        const char *pass = trip->passes.data + at;
        struct slice who = {pass + PASS_HEAD, (unsigned char)pass[1]};
        if (slice_eq(who, driver))
            passes = (struct passes){passes.count + 1, passes.events | 1U << pass[0]};
        at += PASS_HEAD + who.len;
    }
    return passes;
}

char *trip_own(struct trip *trip)
{
    struct slice *texts[] = TEXTS_OF(trip);
    return slice_own(texts, ARRAY_LEN(texts));
}

struct trip *trip_copy(const struct trip *trip, struct arena *arena)
{
    struct trip *copy = arena_alloc(arena, sizeof *copy);
    *copy = *trip;
    struct slice *texts[] = TEXTS_OF(copy);
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        *texts[i] = arena_copy(arena, *texts[i]);
    return copy;
}

static void put_assigned_driver(struct buf *out, const struct trip_status *status)
{
    if (status->accepted_at_ms == 0) {
        buf_put(out, SLICE("null"));
        return;
    }
    buf_put_char(out, '{');
    json_put_string(json_key(out, "driver_uuid"), status->driver);
    buf_put_int(json_key(out, "accepted_at_epoch_ms"), status->accepted_at_ms);
    buf_put_char(out, '}');
}

static void put_trip(struct buf *out, const struct trip *trip, struct slice fare)
{
    const struct trip_status *status = &trip->status;
    bool is_offered = status->state == TRIP_OFFERED;
    bool is_searching = is_offered || status->state == TRIP_REQUESTED;
    struct slice state = trip_state_name(status->state);
    struct trip_name name;

    buf_put_char(out, '{');
    json_put_string(json_key(out, "trip_uuid"), trip_id_format(trip->id, &name));
    json_put_string(json_key(out, "status"), is_searching ? SLICE("DISPATCHING") : state);
    json_put_string(json_key(out, "state"), state);
    buf_put_int(json_key(out, "ref_key"), status->ref);
    json_put_string(json_key(out, "reason"), trip_status_reason(status));
    trip_request_put_members(out, &trip->request);
    json_put_string_or_null(json_key(out, "offered_driver"),
                            is_offered ? status->driver : (struct slice){0});
    if (is_offered)
        buf_put_int(json_key(out, "offer_expires_at_epoch_ms"), status->offer_expires_at_ms);
    put_assigned_driver(json_key(out, "assigned_driver"), status);
    json_put_int_or_null(json_key(out, "estimated_pickup_epoch_ms"), status->pickup_at_ms);
    buf_put_int(json_key(out, "created_at_epoch_ms"), trip->request.created_at_ms);
    buf_put_int(json_key(out, "updated_at_epoch_ms"), status->at_ms);
    buf_put_int(json_key(out, "poll_interval_ms"),
                is_searching ? POLL_SEARCHING_MS : POLL_RIDING_MS);
    if (fare.len > 0)
        buf_put(json_key(out, "fare"), fare);
    buf_put_char(out, '}');
}

static struct slice fare_billed(const struct trip *trip)
{
    return trip->status.state == TRIP_BILLED ? trip->status.fare : (struct slice){0};
}

void trip_put_json(struct buf *out, const struct trip *trip)
{
    put_trip(out, trip, fare_billed(trip));
}

void trip_put_payment_event(struct buf *out, const struct trip *trip, struct slice fare)
{
    struct trip_name name;
    buf_put_char(out, '{');
    json_put_string(json_key(out, "trip_uuid"), trip_id_format(trip->id, &name));
    buf_put_int(json_key(out, "ref_key"), trip->status.ref);
    json_put_string(json_key(out, "state"), trip_state_name(trip->status.state));
    put_trip(json_key(out, "trip"), trip, fare);
    buf_put_char(out, '}');
}

void trip_put_event(struct buf *out, const struct trip *trip)
{
    trip_put_payment_event(out, trip, fare_billed(trip));
}
