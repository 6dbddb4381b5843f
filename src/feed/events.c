#include "feed/events.h"

#include "base/system.h"

enum {
    SUBSCRIBERS_MAX = 1024,
    /* A subscriber with this much unsent is given no more until it has read some. */
    BACKLOG_MAX = 256 << 10,
    /* Proxies close a stream that stays silent for half a minute. */
    HEARTBEAT_MS = 15000,
};

struct events {
    struct store *store;
    uint32_t shard_count;
    const struct position *heads;
    struct list subscribers;
    size_t count;
    uint64_t heartbeat_ms;
    struct buf text, hints;
};

struct subscriber {
    struct list link;
    struct events *events;
    struct exchange *exchange; /* NULL once the client has gone. */
    int64_t until_ms;
    unsigned states;
    bool wants_hints;
    bool has_begun; /* Until then, its cursor is being checked against one shard after another. */
    bool is_reading;
    uint32_t last_read; /* The shard. */
    struct page page;
    struct position positions[];
};

static void on_own_page(struct read *read);

struct events *events_new(struct store *store, const struct position *heads)
{
    struct events *events = NEW(struct events);
    events->store = store;
    events->shard_count = store_shard_count(store);
    events->heads = heads;
    list_init(&events->subscribers);
    return events;
}

/* A cursor is each shard's ADDED_ID-FINGERPRINT, with dots between. */
static void put_id_line(struct buf *out, const struct subscriber *subscriber)
{
    buf_put(out, SLICE("id: "));
    for (size_t i = 0; i < subscriber->events->shard_count; i++) {
        buf_put_int(out, (int64_t)subscriber->positions[i].added_id);
        buf_put_char(out, '-');
        buf_put_int(out, subscriber->positions[i].fingerprint);
        buf_put_char(out, i + 1 < subscriber->events->shard_count ? '.' : '\n');
    }
}

/* A shard that has joined since the cursor was given is read from its start. */
static enum err parse_cursor(struct slice text, struct subscriber *out, struct diag *diag)
{
    for (size_t i = 0; text.len > 0 && !(i == 0 && slice_eq(text, SLICE("0"))); i++) {
        struct slice rest = slice_cut(&text, '.');
        uint64_t added_id;
        uint64_t fingerprint;
        if (!slice_to_u64(slice_cut(&rest, '-'), &added_id) || added_id > INT64_MAX ||
            !slice_to_u64(rest, &fingerprint))
            return FAIL(diag, ERR_INVALID, "Last-Event-ID: expected the id of an event, or 0");
        if (i == out->events->shard_count)
            return FAIL(diag, ERR_GONE, "Last-Event-ID: it is of a store with more shards");
        out->positions[i] = (struct position){added_id, (uint32_t)fingerprint};
    }
    return OK;
}

/* An id with no event, so that a client resumes from here and not from its last event. */
static void send_position(struct subscriber *subscriber)
{
    struct buf *text = &subscriber->events->text;
    text->len = 0;
    put_id_line(text, subscriber);
    buf_put_char(text, '\n');
    exchange_write(subscriber->exchange, buf_slice(text));
}

static void begin(struct subscriber *subscriber)
{
    exchange_begin(subscriber->exchange, SLICE("text/event-stream"));
    send_position(subscriber);
    subscriber->has_begun = true;
}

/* Ends the exchange, with `status` if the stream has not begun. */
static void unsubscribe(struct subscriber *subscriber, int status, const char *detail)
{
    if (subscriber->exchange != NULL && subscriber->has_begun)
        exchange_end(subscriber->exchange);
    else if (subscriber->exchange != NULL)
        exchange_refuse(subscriber->exchange, status, detail);
    subscriber->exchange = NULL;
    if (subscriber->is_reading)
        return;
    subscriber->events->count--;
    list_remove(&subscriber->link);
    page_fini(&subscriber->page);
    free(subscriber);
}

static void on_gone(void *subscriber)
{
    unsubscribe(subscriber, 503, "the server is stopping");
}

void events_free(struct events *events)
{
    LIST_EACH (link, &events->subscribers)
        on_gone(CONTAINER_OF(link, struct subscriber, link));
    buf_fini(&events->text);
    buf_fini(&events->hints);
    free(events);
}

static void deliver(struct subscriber *subscriber, const struct page *page)
{
    struct position *position = &subscriber->positions[page->asked.shard];
    struct buf *text = &subscriber->events->text;
    text->len = 0;
    for (size_t i = 0; i < page->transitions.len; i++) {
        const struct transition *transition = &page->transitions.items[i];
        if (transition->event.len == 0 || transition->position.added_id <= position->added_id ||
            (subscriber->states & 1U << transition->status.state) == 0)
            continue;
        *position = transition->position;
        put_id_line(text, subscriber);
        buf_put(text, SLICE("data: "));
        buf_put(text, transition->event);
        buf_put(text, SLICE("\n\n"));
    }
    *position = page->to;
    if (text->len > 0)
        exchange_write(subscriber->exchange, buf_slice(text));
}

static bool has_room(const struct subscriber *subscriber)
{
    return !subscriber->is_reading && exchange_backlog(subscriber->exchange) < BACKLOG_MAX;
}

static void read_own_page(struct subscriber *subscriber, uint32_t shard, size_t limit)
{
    struct page_request request = {shard, subscriber->positions[shard], limit, subscriber->states,
                                   true};
    subscriber->is_reading = true;
    subscriber->last_read = shard;
    page_read(&subscriber->page, subscriber->events->store, &request, on_own_page);
}

/* The shards take turns. */
static void catch_up(struct subscriber *subscriber)
{
    const struct events *events = subscriber->events;
    for (uint32_t i = 1; i <= events->shard_count && has_room(subscriber); i++) {
        uint32_t shard = (subscriber->last_read + i) % events->shard_count;
        if (subscriber->positions[shard].added_id < events->heads[shard].added_id)
            read_own_page(subscriber, shard, FEED_PAGE_CELLS);
    }
    if (!subscriber->is_reading)
        page_fini(&subscriber->page);
}

static void on_own_page(struct read *read)
{
    struct subscriber *subscriber = CONTAINER_OF(read, struct subscriber, page.read);
    subscriber->is_reading = false;
    bool is_down = read->result == ERR_UNAVAILABLE; /* The other shards go on without it. */
    if (subscriber->exchange == NULL || (read->result != OK && !is_down)) {
        if (subscriber->exchange != NULL && subscriber->has_begun)
            send_position(subscriber); /* Resuming from there gets the reason. */
        unsubscribe(subscriber, read->result == ERR_GONE ? 410 : 503, read->diag.text);
    } else if (subscriber->has_begun) {
        if (is_down)
            return; /* Until the next beat. */
        deliver(subscriber, &subscriber->page);
        catch_up(subscriber);
    } else if (read->shard + 1 < subscriber->events->shard_count) {
        read_own_page(subscriber, read->shard + 1, 1);
    } else {
        begin(subscriber);
        catch_up(subscriber);
    }
}

enum err events_subscribe(struct events *events, struct exchange *exchange, struct slice cursor,
                          unsigned states, int64_t until_ms, struct diag *diag)
{
    if (events->count >= SUBSCRIBERS_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "%d event streams are open, which is the limit",
                    SUBSCRIBERS_MAX);
    size_t size = events->shard_count * sizeof(struct position);
    struct subscriber *subscriber = mem_zalloc(1, sizeof *subscriber + size);
    subscriber->events = events;
    subscriber->exchange = exchange;
    subscriber->until_ms = until_ms;
    subscriber->states = states & ALL_STATES;
    subscriber->wants_hints = (states & EVENT_HINTS) != 0;
    enum err err = parse_cursor(cursor, subscriber, diag);
    if (err != OK) {
        free(subscriber);
        return err;
    }

    events->count++;
    list_push(&events->subscribers, &subscriber->link);
    exchange_watch(exchange, on_gone, subscriber);
    if (cursor.len > 0) {
        read_own_page(subscriber, 0, 1);
    } else {
        memcpy(subscriber->positions, events->heads, size);
        begin(subscriber);
    }
    return OK;
}

unsigned events_wanted(const struct events *events)
{
    unsigned states = 0;
    LIST_EACH (link, &events->subscribers)
        states |= CONTAINER_OF(link, struct subscriber, link)->states;
    return states;
}

void events_publish(struct events *events, const struct page *page)
{
    LIST_EACH (link, &events->subscribers) {
        struct subscriber *subscriber = CONTAINER_OF(link, struct subscriber, link);
        uint64_t at = subscriber->positions[page->asked.shard].added_id;
        if (has_room(subscriber) && at >= page->asked.from.added_id && at < page->to.added_id &&
            (subscriber->states & ~page->asked.event_states) == 0)
            deliver(subscriber, page);
        catch_up(subscriber);
    }
}

void events_hint(struct events *events, struct slice json)
{
    if (events->count == 0 || events->hints.len >= BACKLOG_MAX)
        return;
    buf_put(&events->hints, SLICE("event: reposition\ndata: "));
    buf_put(&events->hints, json);
    buf_put(&events->hints, SLICE("\n\n"));
}

static bool takes_hints(const struct subscriber *subscriber)
{
    return subscriber->wants_hints && subscriber->has_begun && subscriber->exchange != NULL &&
           exchange_backlog(subscriber->exchange) < BACKLOG_MAX;
}

void events_beat(struct events *events, uint64_t now_ms)
{
    int64_t epoch_ms = system_epoch_ms();
    bool is_heartbeat = now_ms >= events->heartbeat_ms;
    if (is_heartbeat)
        events->heartbeat_ms = now_ms + HEARTBEAT_MS;
    LIST_EACH (link, &events->subscribers) {
        struct subscriber *subscriber = CONTAINER_OF(link, struct subscriber, link);
        if (subscriber->until_ms <= epoch_ms) {
            unsubscribe(subscriber, 401, "the token has expired");
            continue;
        }
        if (is_heartbeat && has_room(subscriber))
            exchange_write(subscriber->exchange, SLICE(":\n\n"));
        if (events->hints.len > 0 && takes_hints(subscriber))
            exchange_write(subscriber->exchange, buf_slice(&events->hints));
        catch_up(subscriber);
    }
    events->hints.len = 0;
}
