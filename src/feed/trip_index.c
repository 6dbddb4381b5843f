#include "feed/trip_index.h"

#include "feed/entry.h"
#include "feed/rows.h"
#include "trip/view.h"

/* The names are in every entry, so they are short. */
#define BY_RIDER SLICE("r")
#define BY_DRIVER SLICE("d")
#define BY_TIME SLICE("t")

static void change(const struct finding *out, struct slice index, struct trip_id id,
                   bool is_removal)
{
    buf_put(out->work, trip_id_bytes(&id));
    changes_add(out->changes, index, buf_slice(out->work), is_removal);
    out->work->len = 0; /* It was only scratch: there is no task. */
}

static enum err scan(const struct trigger *trigger, struct reader *reader, const struct cell *cell,
                     const struct finding *out)
{
    (void)trigger;
    struct trip_id id;
    struct trip_status status;
    if (!is_trip_status(cell, &id))
        return OK;
    TRY(trip_status_parse(cell, reader->arena, &status, reader->diag));

    /* The table says what the state can have been, which saves reading it. */
    for (enum trip_state before = TRIP_REQUESTED; before < TRIP_BILLED; before++) {
        if (trip_state_after(before, status.event) != TRIP_NONE) {
            buf_put_char(out->work, (char)before);
            change(out, TRIPS_BY_STATE, id, true);
        }
    }
    buf_put_char(out->work, (char)status.state);
    change(out, TRIPS_BY_STATE, id, false);

    if (status.event == ON_BOOK) {
        change(out, BY_TIME, id, false);
        entry_put_text(out->work, status.rider);
        change(out, BY_RIDER, id, false);
    } else if (status.driver.len > 0 && status.state <= TRIP_OFFERED) {
        entry_put_text(out->work, status.driver);
        change(out, BY_DRIVER, id, status.state == TRIP_REQUESTED);
    }
    return OK;
}

const struct trigger trip_index = {
    .name = SLICE_INIT("trips"),
    .follower = SLICE_INIT("trips"),
    .column = SLICE_INIT("status"),
    .scan = scan,
};

static struct trip_id id_of(struct slice entry)
{
    struct trip_id id = {0};
    if (entry.len >= sizeof id)
        memcpy(&id, entry.data + entry.len - sizeof id, sizeof id);
    return id;
}

static struct slice row_of(struct slice entry, struct arena *arena)
{
    return trip_id_format(id_of(entry), arena_alloc(arena, sizeof(struct trip_name)));
}

static enum err load(const struct index_search *search, struct reader *reader, struct slice entry,
                     struct buf *out)
{
    const struct trip_filter *filter =
        &CONTAINER_OF(search, const struct trip_search, search)->filter;
    struct trip trip;
    TRY(read_trip(reader, id_of(entry), &trip));
    const struct trip_status *status = &trip.status;
    bool has_driver = status->state != TRIP_REQUESTED && slice_eq(status->driver, filter->driver);
    if ((filter->state == TRIP_NONE || filter->state == status->state) &&
        (filter->driver.len == 0 || has_driver))
        (filter->is_for_rider ? trip_put_for_rider : trip_put_json)(out, &trip);
    return OK;
}

/* The prefix, then the first six bytes of an id: its time. */
static struct slice bound(struct arena *arena, struct buf *prefix, int64_t at_ms)
{
    size_t len = prefix->len;
    entry_put_u64(prefix, (uint64_t)at_ms << 16);
    struct slice copy = arena_copy(arena, (struct slice){prefix->data, len + 6});
    prefix->len = len;
    return copy;
}

void trip_search_init(struct trip_search *search, const struct trip_filter *filter)
{
    *search = (struct trip_search){
        .search = {.follower = trip_index.follower,
                   .index = BY_TIME,
                   .is_descending = true,
                   .row_of = row_of,
                   .load = load,
                   .results_name = "trips"},
        .filter = *filter,
    };
    search->filter.rider = (struct slice){0}; /* The range sees to that. */
    search->filter.driver = arena_copy(&search->arena, filter->driver);

    struct buf prefix = {0};
    if (filter->rider.len > 0 || filter->driver.len > 0) {
        search->search.index = filter->rider.len > 0 ? BY_RIDER : BY_DRIVER;
        entry_put_text(&prefix, filter->rider.len > 0 ? filter->rider : filter->driver);
    } else if (filter->state != TRIP_NONE) {
        search->search.index = TRIPS_BY_STATE;
        buf_put_char(&prefix, (char)filter->state);
    }
    search->search.low = bound(&search->arena, &prefix, filter->created_from_ms);
    search->search.high = bound(&search->arena, &prefix, filter->created_to_ms + 1);
    buf_fini(&prefix);
}
