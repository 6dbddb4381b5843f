#include "feed/billing.h"

#include "base/log.h"
#include "base/system.h"
#include "feed/rows.h"
#include "trip/route.h"

enum { BILLS_AT_ONCE = 1024 };

struct billing {
    struct store *store;
    const struct tariff *tariff;
    VEC(struct trip_id) waiting;
    size_t under_way;
};

struct bill {
    struct billing *billing;
    struct trip_id id;
    struct trip_name name;
    struct read read;
    struct write write;

    /* The payment, then BILLED: the cells from `next` on are still to be written. */
    struct cell cells[2];
    size_t next;
};

struct billing *billing_new(struct store *store, const struct tariff *tariff)
{
    struct billing *billing = NEW(struct billing);
    billing->store = store;
    billing->tariff = tariff;
    return billing;
}

void billing_free(struct billing *billing)
{
    free(billing->waiting.items);
    free(billing);
}

void billing_add(struct billing *billing, struct trip_id trip)
{
    *VEC_PUSH(&billing->waiting) = trip;
}

static enum err price(const struct bill *bill, struct reader *reader, const struct trip *trip,
                      struct buf *out)
{
    struct cells route;
    TRY(read_history(reader, (struct cell_key){bill->cells[0].key.row, COLUMN_ROUTE, 1}, &route));
    fare_put_json(out, bill->billing->tariff, trip, route_distance_m(route, reader->arena),
                  reader->arena);
    return OK;
}

/* Works out both cells, on a reader thread. */
static enum err prepare(struct read *read, struct reader *reader)
{
    struct bill *bill = CONTAINER_OF(read, struct bill, read);
    struct slice row = trip_id_format(bill->id, &bill->name);
    struct trip trip;
    bill->next = ARRAY_LEN(bill->cells);
    TRY(read_trip(reader, bill->id, &trip));
    if (trip.status.state != TRIP_COMPLETED)
        return OK;

    struct cell *payment = &bill->cells[0];
    struct buf json = {0};
    enum err err = read_latest(reader, row, COLUMN_PAYMENT, payment);
    bill->next = err == OK;
    if (err == ERR_NOT_FOUND) {
        payment->key = (struct cell_key){row, COLUMN_PAYMENT, 1};
        err = price(bill, reader, &trip, &json);
        payment->body = arena_copy(reader->arena, buf_slice(&json));
    }

    struct trip_status billed = trip_status_after(&trip.status, ON_BILL, system_epoch_ms());
    billed.fare = payment->body;
    json.len = 0;
    trip_status_put_json(&json, &billed);
    bill->cells[1] = (struct cell){.key = {row, COLUMN_STATUS, billed.ref},
                                   .body = arena_copy(reader->arena, buf_slice(&json))};
    buf_fini(&json);
    return err;
}

static void on_written(struct write *write);

static void proceed(struct bill *bill, enum err err)
{
    if (err == OK && bill->next < ARRAY_LEN(bill->cells)) {
        bill->write = (struct write){&bill->cells[bill->next++], 1, .done = on_written};
        store_write(bill->billing->store, &bill->write);
        return;
    }
    if (err == ERR_CORRUPT || err == ERR_NOT_FOUND)
        LOG_ERROR("cannot bill %s: %s", bill->name.text, bill->read.diag.text);
    else if (err != OK)
        billing_add(bill->billing, bill->id);
    bill->billing->under_way--;
    arena_fini(&bill->read.arena);
    free(bill);
}

static void on_written(struct write *write)
{
    proceed(CONTAINER_OF(write, struct bill, write), write->result);
}

static void on_prepared(struct read *read)
{
    proceed(CONTAINER_OF(read, struct bill, read), read->result);
}

void billing_run(struct billing *billing)
{
    while (billing->waiting.len > 0 && billing->under_way < BILLS_AT_ONCE) {
        struct bill *bill = NEW(struct bill);
        bill->billing = billing;
        bill->id = billing->waiting.items[--billing->waiting.len];
        bill->read.run = prepare;
        bill->read.done = on_prepared;
        billing->under_way++;
        store_read(billing->store, &bill->read);
    }
}
