#include "feed/page.h"

#include "base/json_write.h"
#include "base/log.h"
#include "feed/rows.h"

enum { PAGE_CELLS = 1024 };

void cursor_put(struct buf *out, struct position position)
{
    buf_put_int(out, (int64_t)position.added_id);
    buf_put_char(out, '-');
    buf_put_int(out, position.fingerprint);
}

bool cursor_parse(struct slice text, struct position *out)
{
    uint64_t fingerprint = 0;
    bool has_fingerprint = !slice_eq(text, SLICE("0"));
    if (!slice_to_u64(slice_cut(&text, '-'), &out->added_id) || out->added_id > INT64_MAX ||
        (has_fingerprint && !slice_to_u64(text, &fingerprint)))
        return false;
    out->fingerprint = (uint32_t)fingerprint;
    return true;
}

static void put_event(struct buf *out, const struct cell *cell, const struct trip *trip)
{
    buf_put(out, SLICE("id: "));
    cursor_put(out, cell_position(cell));
    buf_put(out, SLICE("\ndata: {"));
    json_put_string(json_key(out, "trip_uuid"), cell->key.row);
    buf_put_int(json_key(out, "ref_key"), trip->status.ref);
    json_put_string(json_key(out, "state"), trip_state_name(trip->status.state));
    trip_put_json(json_key(out, "trip"), trip);
    buf_put(out, SLICE("}\n\n"));
}

static enum err add_transition(struct page *page, struct reader *reader, const struct cell *cell)
{
    struct transition transition = {.added_id = cell->added_id};
    if (!slice_eq(cell->key.column, COLUMN_STATUS) ||
        !trip_id_parse(cell->key.row, &transition.trip))
        return OK;
    TRY(trip_status_parse(cell, reader->arena, &transition.status, reader->diag));

    if (page->event_states & 1U << transition.status.state) {
        struct trip trip;
        TRY(read_trip_at(reader, transition.trip, &transition.status, &trip));
        size_t start = page->events.len;
        put_event(&page->events, cell, &trip);
        transition.event.len = page->events.len - start;
    }
    *VEC_PUSH(&page->transitions) = transition;
    return OK;
}

static enum err run(struct read *read, struct reader *reader)
{
    struct page *page = CONTAINER_OF(read, struct page, read);
    struct cells cells;
    TRY(read_feed(reader, page->from, PAGE_CELLS, &cells));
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
    page->to = cells.len > 0 ? cell_position(&cells.items[cells.len - 1]) : page->from;
    page->is_last = cells.len < PAGE_CELLS;
    return OK;
}

void page_read(struct page *page, struct store *store, struct position from, unsigned event_states,
               void (*done)(struct read *))
{
    arena_clear(&page->read.arena);
    page->transitions.len = page->events.len = 0;
    page->from = from;
    page->event_states = event_states;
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
