/* Reads of a trip. */
#include "feed/rows.h"
#include "node/parts.h"

struct trip_read {
    struct read read;
    struct trip_name name;
    struct trip trip;
    struct cells history;
    struct caller *caller;
    struct historian *historian;
};

static enum err run_read(struct read *read, struct reader *reader)
{
    struct trip_read *job = CONTAINER_OF(read, struct trip_read, read);
    if (job->caller != NULL)
        return read_trip(reader, job->trip.id, &job->trip);

    TRY(read_history(reader, (struct cell_key){read->row, COLUMN_STATUS, 1}, &job->history));
    return job->history.len > 0 ? OK : FAIL(reader->diag, ERR_NOT_FOUND, "no such trip");
}

static void on_read(struct read *read)
{
    struct trip_read *job = CONTAINER_OF(read, struct trip_read, read);
    if (job->caller != NULL)
        job->caller->done(job->caller, read->result, &job->trip, read->diag.text);
    else
        job->historian->done(job->historian, read->result, job->history, read->diag.text);
    arena_fini(&read->arena);
    free(job);
}

static void start_read(struct node *node, struct trip_id trip, struct caller *caller,
                       struct historian *historian)
{
    struct trip_read *job = NEW(struct trip_read);
    job->read.row = trip_id_format(trip, &job->name);
    job->read.run = run_read;
    job->read.done = on_read;
    job->trip.id = trip;
    job->caller = caller;
    job->historian = historian;
    job->read.result =
        store_admit(node->store, store_shard_of(node->store, job->read.row), &job->read.diag);
    if (job->read.result == OK)
        store_read(node->store, &job->read);
    else
        on_read(&job->read);
}

void node_get_trip(struct node *node, struct trip_id trip, struct caller *caller)
{
    /* Dispatch hears of billing, and of other processes' steps, only from the feed. */
    const struct trip *open = dispatch_find(node->dispatch, trip);
    if (open != NULL && open->status.state != TRIP_COMPLETED && !store_is_shared(node->store))
        caller->done(caller, OK, open, NULL);
    else
        start_read(node, trip, caller, NULL);
}

void node_get_history(struct node *node, struct trip_id trip, struct historian *historian)
{
    start_read(node, trip, NULL, historian);
}
