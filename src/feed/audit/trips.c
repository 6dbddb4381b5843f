#include "feed/audit/trips.h"

#include <inttypes.h>

#include "base/system.h"

struct open_trip {
    struct map_link link;
    struct trip_id id;
    struct docket *docket;
    bool has_request;
    struct trip_status status;
    char *status_text;
    struct buf payment;
    struct outcome offer; /* While it binds; else its driver is empty. */
    char *offer_text;
};

static struct slice key_of(const struct map_link *link)
{
    return trip_id_bytes(&CONTAINER_OF(link, const struct open_trip, link)->id);
}

static void file_offer(struct open_trip *trip, struct moment released)
{
    trip->offer.released = released;
    if (trip->offer.driver.len > 0)
        docket_add_outcome(trip->docket, &trip->offer);
    free(trip->offer_text);
    trip->offer_text = NULL;
    trip->offer = (struct outcome){0};
}

static void release(struct map_link *link)
{
    struct open_trip *trip = CONTAINER_OF(link, struct open_trip, link);
    file_offer(trip, (struct moment){0});
    buf_fini(&trip->payment);
    free(trip->status_text);
    free(trip);
}

void trip_audit_init(struct trip_audit *audit, struct docket *docket, struct audit_totals *totals)
{
    *audit = (struct trip_audit){.docket = docket, .totals = totals};
    map_init(&audit->open, key_of, system_random());
}

void trip_audit_fini(struct trip_audit *audit)
{
    map_fini(&audit->open, release);
}

static struct open_trip *get(struct trip_audit *audit, struct trip_id id)
{
    struct map_link *link = map_find(&audit->open, trip_id_bytes(&id));
    if (link != NULL)
        return CONTAINER_OF(link, struct open_trip, link);
    struct open_trip *trip = NEW(struct open_trip);
    trip->id = id;
    trip->docket = audit->docket;
    map_insert(&audit->open, &trip->link);
    return trip;
}

static enum err check_transition(const struct open_trip *trip, const struct trip_status *next,
                                 struct diag *diag)
{
    const struct trip_status *last = &trip->status;
    if (!trip->has_request)
        return FAIL(diag, ERR_CONFLICT,
                    "illegal transition: the trip is closed, or has no request");
    if (next->ref != last->ref + 1)
        return FAIL(diag, ERR_CONFLICT, "statuses skip from ref %" PRIu32, last->ref);
    if (trip_state_after(last->state, next->event) != next->state)
        return FAIL(diag, ERR_CONFLICT, "illegal transition from %s to %s (%s)",
                    trip_state_name(last->state).data, trip_state_name(next->state).data,
                    trip_event_name(next->event).data);
    if (trip_state_binds(last->state) && !slice_eq(last->driver, next->driver))
        return FAIL(diag, ERR_CONFLICT, "two drivers on one trip: %.*s, then %.*s",
                    SLICE_ARG(last->driver), SLICE_ARG(next->driver));
    if (next->state == TRIP_BILLED &&
        (trip->payment.len == 0 || !slice_eq(next->fare, buf_slice(&trip->payment))))
        return FAIL(diag, ERR_CONFLICT, "billed with a fare that is not its payment");
    return OK;
}

static void note_outcome(struct open_trip *trip, const struct trip_status *next,
                         struct moment moment)
{
    struct outcome outcome = {.place = {trip->id, next->ref}, .written = moment};
    if (next->state == TRIP_OFFERED || !trip_state_binds(next->state))
        file_offer(trip, moment);
    if (next->state == TRIP_OFFERED) {
        trip->offer = outcome;
        trip->offer.driver = next->driver;
        trip->offer.claim_ref = next->claim;
        trip->offer_text = slice_own((struct slice *[]){&trip->offer.driver}, 1);
    } else if (trip->status.state == TRIP_REQUESTED) {
        docket_add_outcome(trip->docket, &outcome);
    }
}

/* Carries on from the status even if it is wrong, so that one breach is reported once. */
static enum err check_status(struct trip_audit *audit, struct open_trip *trip,
                             const struct trip_status *next, struct moment moment,
                             struct diag *diag)
{
    enum err err = check_transition(trip, next, diag);
    note_outcome(trip, next, moment);
    audit->totals->trips += next->ref == 1;
    audit->totals->trips_in[trip->status.state] -= trip->status.state != TRIP_NONE;
    audit->totals->trips_in[next->state]++;
    free(trip->status_text);
    trip->status = *next;
    trip->status_text = trip_status_own(&trip->status);
    if (trip_state_is_final(next->state)) {
        map_remove(&audit->open, &trip->link);
        release(&trip->link);
    }
    return err;
}

static enum err check_payment(struct open_trip *trip, const struct cell *cell, struct diag *diag)
{
    if (cell->key.ref != 1)
        return FAIL(diag, ERR_CONFLICT, "double bill: a payment other than the one at ref 1");
    if (trip->status.state != TRIP_COMPLETED)
        return FAIL(diag, ERR_CONFLICT, "a payment for a trip that is not COMPLETED");
    buf_put(&trip->payment, cell->body);
    return OK;
}

enum err trip_audit_check(struct trip_audit *audit, const struct cell *cell, struct moment moment,
                          struct arena *arena, struct diag *diag)
{
    struct trip_id id;
    if (!trip_id_parse(cell->key.row, &id))
        return OK;
    if (slice_eq(cell->key.column, COLUMN_STATUS)) {
        struct trip_status next;
        TRY(trip_status_parse(cell, arena, &next, diag));
        return check_status(audit, get(audit, id), &next, moment, diag);
    }
    if (slice_eq(cell->key.column, COLUMN_PAYMENT))
        return check_payment(get(audit, id), cell, diag);
    if (slice_eq(cell->key.column, COLUMN_REQUEST) && cell->key.ref == 1)
        get(audit, id)->has_request = true;
    return OK;
}
