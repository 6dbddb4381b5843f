#include "feed/audit.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/system.h"
#include "trip/claim.h"

enum { PAGE_CELLS = 4096 };

/* A driver, or a trip that is still open, by the name of its row. */
struct entry {
    struct map_link link;
    struct slice row;
    char *text;

    /* Of a trip. */
    bool has_request;
    struct trip_status status;
    char *status_text;
    struct buf payment;

    /* Of a driver. */
    uint64_t claim_ref;
    struct claim claim;
    const struct entry *trip; /* The one that binds the driver. */
};

struct audit {
    struct map trips, drivers;
    struct arena *arena;
    struct audit_totals *totals;
};

static struct slice entry_key(const struct map_link *link)
{
    return CONTAINER_OF(link, const struct entry, link)->row;
}

static void free_entry(struct map_link *link)
{
    struct entry *entry = CONTAINER_OF(link, struct entry, link);
    buf_fini(&entry->payment);
    free(entry->status_text);
    free(entry->text);
    free(entry);
}

static struct entry *find(const struct map *map, struct slice row)
{
    struct map_link *link = map_find(map, row);
    return link != NULL ? CONTAINER_OF(link, struct entry, link) : NULL;
}

static struct entry *get(struct map *map, struct slice row)
{
    struct entry *entry = find(map, row);
    if (entry == NULL) {
        entry = NEW(struct entry);
        entry->row = row;
        entry->text = slice_own((struct slice *[]){&entry->row}, 1);
        map_insert(map, &entry->link);
    }
    return entry;
}

static enum err check_claim(struct audit *audit, const struct cell *cell, struct diag *diag)
{
    struct entry *driver = get(&audit->drivers, cell->key.row);
    uint64_t last_ref = driver->claim_ref;
    struct trip_name name;
    const struct entry *claimed = find(&audit->trips, trip_id_format(driver->claim.trip, &name));
    bool was_pending = claimed != NULL && claimed->status.ref < driver->claim.status_ref;

    audit->totals->claims++;
    driver->claim_ref = cell->key.ref;
    TRY(claim_parse(cell, audit->arena, &driver->claim, diag));
    if (cell->key.ref != last_ref + 1)
        return FAIL(diag, ERR_CONFLICT, "claims skip from ref %" PRIu64, last_ref);
    if (was_pending || driver->trip != NULL)
        return FAIL(diag, ERR_CONFLICT, "overlapping claims: the one on %.*s is not closed",
                    SLICE_ARG((was_pending ? claimed : driver->trip)->row));
    return OK;
}

static enum err check_offer(struct audit *audit, struct entry *trip, struct diag *diag)
{
    struct entry *driver = get(&audit->drivers, trip->status.driver);
    if (driver->trip != NULL)
        return FAIL(diag, ERR_CONFLICT, "double booking: %.*s still has %.*s",
                    SLICE_ARG(driver->row), SLICE_ARG(driver->trip->row));
    driver->trip = trip;
    struct trip_name name;
    if (!slice_eq(trip_id_format(driver->claim.trip, &name), trip->row) ||
        driver->claim.status_ref != trip->status.ref)
        return FAIL(diag, ERR_CONFLICT, "an offer that the last claim of %.*s does not back",
                    SLICE_ARG(driver->row));
    return OK;
}

static enum err check_transition(const struct entry *trip, const struct trip_status *next,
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

static enum err check_status(struct audit *audit, const struct cell *cell, struct diag *diag)
{
    struct trip_status next;
    TRY(trip_status_parse(cell, audit->arena, &next, diag));
    struct entry *trip = get(&audit->trips, cell->key.row);
    enum err err = check_transition(trip, &next, diag);

    /* Carry on from the cell even if it is wrong, so that one breach is reported once. */
    struct entry *driver = find(&audit->drivers, trip->status.driver);
    bool keeps_driver = next.state > TRIP_OFFERED && trip_state_binds(next.state) &&
                        slice_eq(next.driver, trip->status.driver);
    if (driver != NULL && driver->trip == trip && !keeps_driver)
        driver->trip = NULL;
    audit->totals->trips += next.ref == 1;
    audit->totals->trips_in[trip->status.state]--;
    audit->totals->trips_in[next.state]++;
    free(trip->status_text);
    trip->status = next;
    trip->status_text = trip_status_own(&trip->status);

    if (trip_state_is_final(next.state)) {
        map_remove(&audit->trips, &trip->link);
        free_entry(&trip->link);
    } else if (next.state == TRIP_OFFERED && err == OK) {
        err = check_offer(audit, trip, diag);
    }
    return err;
}

static enum err check_payment(struct audit *audit, const struct cell *cell, struct diag *diag)
{
    struct entry *trip = find(&audit->trips, cell->key.row);
    if (cell->key.ref != 1)
        return FAIL(diag, ERR_CONFLICT, "double bill: a payment other than the one at ref 1");
    if (trip == NULL || trip->status.state != TRIP_COMPLETED)
        return FAIL(diag, ERR_CONFLICT, "a payment for a trip that is not COMPLETED");
    buf_put(&trip->payment, cell->body);
    return OK;
}

static enum err check_cell(struct audit *audit, const struct cell *cell, struct diag *diag)
{
    struct trip_id id;
    if (slice_eq(cell->key.column, COLUMN_CLAIM))
        return check_claim(audit, cell, diag);
    if (!trip_id_parse(cell->key.row, &id))
        return OK;
    if (slice_eq(cell->key.column, COLUMN_STATUS))
        return check_status(audit, cell, diag);
    if (slice_eq(cell->key.column, COLUMN_PAYMENT))
        return check_payment(audit, cell, diag);
    if (slice_eq(cell->key.column, COLUMN_REQUEST) && cell->key.ref == 1)
        get(&audit->trips, cell->key.row)->has_request = true;
    return OK;
}

enum err audit_store(struct reader *reader, void (*report)(const char *breach),
                     struct audit_totals *totals)
{
    struct arena arena = {0};
    struct audit audit = {.arena = reader->arena = &arena, .totals = totals};
    *totals = (struct audit_totals){0};
    map_init(&audit.trips, entry_key, system_random());
    map_init(&audit.drivers, entry_key, system_random());

    struct position position = {0};
    struct cells cells;
    enum err err;
    do {
        arena_clear(&arena);
        err = read_feed(reader, position, PAGE_CELLS, &cells);
        reader->db->ops->end_snapshot(reader->db); /* A long one would make a live log grow. */
        for (size_t i = 0; err == OK && i < cells.len; i++, totals->cells++) {
            const struct cell *cell = &cells.items[i];
            struct diag why;
            struct diag breach;
            if (i == cells.len - 1)
                position = cell_position(cell);
            if (check_cell(&audit, cell, &why) == OK)
                continue;
            diag_set(&breach, "%.*s/%.*s/%" PRIu64 ": %s", SLICE_ARG(cell->key.row),
                     SLICE_ARG(cell->key.column), cell->key.ref, why.text);
            report(breach.text);
            totals->breaches++;
        }
    } while (err == OK && cells.len == PAGE_CELLS);

    totals->trips_in[TRIP_NONE] = 0;
    map_fini(&audit.trips, free_entry);
    map_fini(&audit.drivers, free_entry);
    arena_fini(&arena);
    reader->arena = NULL;
    return err;
}
