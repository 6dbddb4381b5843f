#include "feed/events.h"

enum {
    SUBSCRIBERS_MAX = 1024,
    /* A subscriber with this much unsent is given no more until it has read some. */
    BACKLOG_MAX = 256 << 10,
    /* Proxies close a stream that stays silent for half a minute. */
    QUIET_BEATS_MAX = 15000 / EVENTS_BEAT_MS,
};

struct events {
    struct store *store;
    struct position head; /* The follower's. */
    struct list subscribers;
    size_t count;
};

struct subscriber {
    struct list link;
    struct events *events;
    struct exchange *exchange; /* NULL once the client has gone. */
    struct position position;
    unsigned states;
    unsigned quiet_beats;
    bool has_begun;
    bool is_reading;
    struct page page;
};

static void on_own_page(struct read *read);

struct events *events_new(struct store *store)
{
    struct events *events = NEW(struct events);
    events->store = store;
    list_init(&events->subscribers);
    return events;
}

static void begin(struct subscriber *subscriber)
{
    /* The id lets a client that is cut off before its first event resume from here. */
    struct buf opening = {0};
    buf_put(&opening, SLICE("id: "));
    cursor_put(&opening, subscriber->position);
    buf_put(&opening, SLICE("\n\n"));
    exchange_begin(subscriber->exchange, SLICE("text/event-stream"));
    exchange_write(subscriber->exchange, buf_slice(&opening));
    buf_fini(&opening);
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
    free(events);
}

static void deliver(struct subscriber *subscriber, const struct page *page)
{
    for (size_t i = 0; i < page->transitions.len; i++) {
        const struct transition *transition = &page->transitions.items[i];
        if (transition->added_id > subscriber->position.added_id &&
            subscriber->states & 1U << transition->status.state) {
            exchange_write(subscriber->exchange, transition->event);
            subscriber->quiet_beats = 0;
        }
    }
    subscriber->position = page->to;
}

static bool has_room(const struct subscriber *subscriber)
{
    return !subscriber->is_reading && exchange_backlog(subscriber->exchange) < BACKLOG_MAX;
}

static void read_own_page(struct subscriber *subscriber)
{
    subscriber->is_reading = true;
    page_read(&subscriber->page, subscriber->events->store, subscriber->position,
              subscriber->states, on_own_page);
}

static void catch_up(struct subscriber *subscriber)
{
    if (has_room(subscriber) && subscriber->position.added_id < subscriber->events->head.added_id)
        read_own_page(subscriber);
    else if (!subscriber->is_reading)
        page_fini(&subscriber->page);
}

static void on_own_page(struct read *read)
{
    struct subscriber *subscriber = CONTAINER_OF(read, struct subscriber, page.read);
    subscriber->is_reading = false;
    if (read->result != OK || subscriber->exchange == NULL) {
        unsubscribe(subscriber, read->result == ERR_GONE ? 410 : 503, read->diag.text);
        return;
    }
    if (!subscriber->has_begun)
        begin(subscriber);
    deliver(subscriber, &subscriber->page);
    catch_up(subscriber);
}

void events_subscribe(struct events *events, struct exchange *exchange, const struct position *from,
                      unsigned states)
{
    if (events->count >= SUBSCRIBERS_MAX) {
        exchange_refuse(exchange, 503, "1024 event streams are open, which is the limit");
        return;
    }
    struct subscriber *subscriber = NEW(struct subscriber);
    subscriber->events = events;
    subscriber->exchange = exchange;
    subscriber->position = from != NULL ? *from : events->head;
    subscriber->states = states;
    events->count++;
    list_push(&events->subscribers, &subscriber->link);
    exchange_watch(exchange, on_gone, subscriber);
    if (from != NULL)
        read_own_page(subscriber); /* Which also checks the cursor, before the reply begins. */
    else
        begin(subscriber);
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
    events->head = page->to;
    LIST_EACH (link, &events->subscribers) {
        struct subscriber *subscriber = CONTAINER_OF(link, struct subscriber, link);
        uint64_t at = subscriber->position.added_id;
        if (has_room(subscriber) && at >= page->from.added_id && at < page->to.added_id &&
            (subscriber->states & ~page->event_states) == 0)
            deliver(subscriber, page);
        catch_up(subscriber);
    }
}

void events_beat(struct events *events)
{
    LIST_EACH (link, &events->subscribers) {
        struct subscriber *subscriber = CONTAINER_OF(link, struct subscriber, link);
        if (has_room(subscriber) && ++subscriber->quiet_beats >= QUIET_BEATS_MAX) {
            exchange_write(subscriber->exchange, SLICE(":\n\n"));
            subscriber->quiet_beats = 0;
        }
        catch_up(subscriber);
    }
}
