#include "feed/billing.h"

#include "base/system.h"
#include "feed/rows.h"
#include "trip/route.h"

enum { BILLS_AT_ONCE = 1024 };

struct bill {
    const struct billing *billing;
    struct task *task; /* Its work is the trip's row. */
    struct read read;
    struct write write;

    enum { STORE_PAYMENT, POST_PAYMENT, STORE_BILLED, FINISHED } next;
    struct cell payment, billed;
    struct buf message;
};

static enum err price(struct bill *bill, struct reader *reader, const struct trip *trip)
{
    struct cells route;
    struct slice row = bill->task->work;
    TRY(read_history(reader, (struct cell_key){row, COLUMN_ROUTE, 1}, &route));
    fare_put_json(&bill->message, bill->billing->tariff, trip,
                  route_distance_m(route, reader->arena), reader->arena);
    bill->payment = (struct cell){.key = {row, COLUMN_PAYMENT, 1},
                                  .body = arena_copy(reader->arena, buf_slice(&bill->message))};
    return OK;
}

/* Works out all that is still to be written and sent, on a reader thread. */
static enum err prepare(struct read *read, struct reader *reader)
{
    struct bill *bill = CONTAINER_OF(read, struct bill, read);
    struct slice row = bill->task->work;
    struct trip trip;
    bill->next = FINISHED;
    trip_id_parse(row, &trip.id);
    TRY(read_trip(reader, trip.id, &trip));
    if (trip.status.state != TRIP_COMPLETED)
        return OK;

    enum err err = read_latest(reader, row, COLUMN_PAYMENT, &bill->payment);
    bill->next = err == OK ? POST_PAYMENT : STORE_PAYMENT;
    TRY(err == ERR_NOT_FOUND ? price(bill, reader, &trip) : err);

    struct trip_status billed = trip_status_after(&trip.status, ON_BILL, system_epoch_ms());
    billed.fare = bill->payment.body;
    bill->message.len = 0;
    trip_status_put_json(&bill->message, &billed);
    bill->billed = (struct cell){.key = {row, COLUMN_STATUS, billed.ref},
                                 .body = arena_copy(reader->arena, buf_slice(&bill->message))};
    bill->message.len = 0;
    if (bill->billing->url != NULL)
        trip_put_payment_event(&bill->message, &trip, bill->payment.body);
    return OK;
}

static void proceed(void *context, enum err err, const char *detail);

static void on_written(struct write *write)
{
    struct bill *bill = CONTAINER_OF(write, struct bill, write);
    /* After a lost append, the next try reads the winner. */
    proceed(bill, write->result == OK ? OK : ERR_UNAVAILABLE, "the store did not take the cell");
}

static void store_cell(struct bill *bill, struct cell *cell)
{
    bill->write = (struct write){.cells = cell, .count = 1, .done = on_written};
    store_write(bill->billing->store, &bill->write);
}

static void proceed(void *context, enum err err, const char *detail)
{
    struct bill *bill = context;
    const struct billing *billing = bill->billing;
    if (bill->next == POST_PAYMENT && billing->url == NULL)
        bill->next++;

    switch (err == OK ? bill->next++ : FINISHED) {
    case STORE_PAYMENT:
        store_cell(bill, &bill->payment);
        break;
    case POST_PAYMENT:
        courier_send(billing->courier, &(struct letter){billing->url, bill->task->work,
                                                        buf_slice(&bill->message), proceed, bill});
        break;
    case STORE_BILLED:
        store_cell(bill, &bill->billed);
        break;
    default:
        bill->task->done(bill->task, err, detail);
        arena_fini(&bill->read.arena);
        buf_fini(&bill->message);
        free(bill);
    }
}

static void on_prepared(struct read *read)
{
    proceed(CONTAINER_OF(read, struct bill, read), read->result, read->diag.text);
}

static void handle(const struct trigger *trigger, struct task *task)
{
    struct bill *bill = NEW(struct bill);
    bill->billing = CONTAINER_OF(trigger, const struct billing, trigger);
    bill->task = task;
    bill->read.row = task->work;
    bill->read.run = prepare;
    bill->read.done = on_prepared;
    store_read(bill->billing->store, &bill->read);
}

static enum err scan(const struct trigger *trigger, struct reader *reader, const struct cell *cell,
                     const struct finding *out)
{
    (void)trigger;
    struct trip_id id;
    struct trip_status status;
    struct slice state = trip_state_name(TRIP_COMPLETED);
    /* Most cells can be passed over without parsing them. */
    if (memmem(cell->body.data, cell->body.len, state.data, state.len) == NULL ||
        !is_trip_status(cell, &id))
        return OK;
    TRY(trip_status_parse(cell, reader->arena, &status, reader->diag));
    if (status.state == TRIP_COMPLETED)
        buf_put(out->work, cell->key.row);
    return OK;
}

const struct trigger billing_trigger = {
    .name = SLICE_INIT("billing"),
    .follower = SLICE_INIT("billing"),
    .column = SLICE_INIT("status"),
    .window = BILLS_AT_ONCE,
    .scan = scan,
    .handle = handle,
};
