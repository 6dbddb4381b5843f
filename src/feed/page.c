#include "feed/page.h"

#include "base/log.h"
#include "feed/rows.h"

static enum err add_transition(struct page *page, struct reader *reader, const struct cell *cell)
{
    struct transition transition = {.position.added_id = cell->added_id};
    if (!is_trip_status(cell, &transition.trip))
        return OK;
    TRY(trip_status_parse(cell, reader->arena, &transition.status, reader->diag));

    if (page->asked.event_states & 1U << transition.status.state && !cell->is_copy) {
        struct trip trip;
        TRY(read_trip_at(reader, transition.trip, &transition.status, &trip));
        size_t start = page->events.len;
        trip_put_event(&page->events, &trip);
        transition.event.len = page->events.len - start;
        transition.position = cell_position(cell);
    }
    *VEC_PUSH(&page->transitions) = transition;
    return OK;
}

/* A shard gives out its ids one after another, so only a prune leaves a gap. */
static enum err cut_at_gap(struct position from, struct cells *cells, struct diag *diag)
{
    size_t whole = 0;
    while (whole < cells->len && cells->items[whole].added_id == from.added_id + whole + 1)
        whole++;
    if (whole == 0 && cells->len > 0)
        return FAIL(diag, ERR_GONE, "the events that follow this cursor have been pruned");
    cells->len = whole;
    return OK;
}

static enum err run(struct read *read, struct reader *reader)
{
    struct page *page = CONTAINER_OF(read, struct page, read);
    struct cells cells;
    TRY(read_feed(reader, page->asked.from, COLUMN_STATUS, page->asked.limit, &cells));
    if (page->asked.stops_at_gap)
        TRY(cut_at_gap(page->asked.from, &cells, reader->diag));
    for (size_t i = 0; i < cells.len; i++) {
        enum err err = add_transition(page, reader, &cells.items[i]);
        if (err == ERR_CORRUPT) /* One damaged trip must not stop all the others. */
            LOG_ERROR("%s; the feed passes over it", reader->diag->text);
        else if (err != OK)
            return err;
    }

    /* The text has stopped moving. */
    for (size_t i = 0, start = 0; i < page->transitions.len && page->events.len > 0; i++) {
        page->transitions.items[i].event.data = page->events.data + start;
        start += page->transitions.items[i].event.len;
    }
    page->to = cells.len > 0 ? cell_position(&cells.items[cells.len - 1]) : page->asked.from;
    page->to_ms = cells.len > 0 ? cells.items[cells.len - 1].created_at_ms : 0;
    page->has_more = cells.has_more;
    return OK;
}

void page_read(struct page *page, struct store *store, const struct page_request *request,
               void (*done)(struct read *))
{
    arena_clear(&page->read.arena);
    page->transitions.len = page->events.len = 0;
    page->asked = *request;
    page->read.shard = request->shard;
    page->read.run = run;
    page->read.done = done;
    store_read(store, &page->read);
}

void page_fini(struct page *page)
{
    arena_fini(&page->read.arena);
    free(page->transitions.items);
    buf_fini(&page->events);
    *page = (struct page){0};
}
