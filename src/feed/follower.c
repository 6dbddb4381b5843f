#include "feed/follower.h"

#include "base/log.h"
#include "feed/billing.h"
#include "feed/open_index.h"

/* The index is saved, and what failed is tried again, once in this many beats. */
enum { SLOW_BEATS = 250 / EVENTS_BEAT_MS };

struct follower {
    struct store *store;
    struct follower_listener listener;
    struct open_index *index;
    struct billing *billing;
    struct events *events;
    uv_timer_t beat;
    unsigned beats;

    struct position position;
    struct page page;
    enum { LOADING, CATCHING_UP, FOLLOWING, STOPPED } phase;
    bool is_reading;
    bool is_behind; /* Something may have been committed that it has not read. */
    bool has_failed;
};

static void on_page(struct read *read);

static void follow(struct follower *follower)
{
    if (follower->is_reading || !follower->is_behind || follower->phase == LOADING ||
        follower->phase == STOPPED)
        return;
    follower->is_behind = false;
    follower->is_reading = true;
    page_read(&follower->page, follower->store, follower->position, events_wanted(follower->events),
              on_page);
}

static void on_committed(void *context)
{
    struct follower *follower = context;
    follower->is_behind = true;
    follow(follower);
}

static void give_up(struct follower *follower, enum err err, const char *detail)
{
    follower->phase = STOPPED;
    follower->listener.ready(follower->listener.context, err, detail);
}

static void take_page(struct follower *follower, const struct page *page)
{
    for (size_t i = 0; i < page->transitions.len; i++) {
        const struct transition *transition = &page->transitions.items[i];
        if (transition->status.state == TRIP_COMPLETED)
            billing_add(follower->billing, transition->trip);
        follower->listener.observed(follower->listener.context, transition->trip,
                                    &transition->status);
    }
    open_index_note(follower->index, page);
    events_publish(follower->events, page);
    follower->position = page->to;
    if (store_trouble(follower->store) == NULL)
        billing_run(follower->billing);
}

static void on_page(struct read *read)
{
    struct follower *follower = CONTAINER_OF(read, struct follower, page.read);
    follower->is_reading = false;
    if (read->result != OK) {
        if (follower->phase == CATCHING_UP)
            give_up(follower, read->result, read->diag.text);
        else if (!follower->has_failed)
            LOG_ERROR("cannot follow the feed: %s", read->diag.text);
        follower->has_failed = follower->is_behind = true;
        return;
    }
    follower->has_failed = false;
    take_page(follower, &follower->page);

    if (!follower->page.is_last) {
        follower->is_behind = true;
    } else if (follower->phase == CATCHING_UP) {
        follower->phase = FOLLOWING;
        follower->listener.ready(follower->listener.context, OK, NULL);
    }
    follow(follower);
}

static void on_found(void *context, const struct trip *trip)
{
    struct follower *follower = context;
    if (trip->status.state == TRIP_COMPLETED)
        billing_add(follower->billing, trip->id);
    follower->listener.recovered(follower->listener.context, trip);
}

static void on_loaded(void *context, enum err err, struct position checkpoint, const char *detail)
{
    struct follower *follower = context;
    if (follower->phase == STOPPED)
        return;
    if (err != OK) {
        give_up(follower, err, detail);
        return;
    }
    follower->phase = CATCHING_UP;
    follower->position = checkpoint;
    on_committed(follower);
}

static void on_beat(uv_timer_t *timer)
{
    struct follower *follower = timer->data;
    events_beat(follower->events);
    if (++follower->beats % SLOW_BEATS != 0)
        return;
    open_index_save(follower->index);
    billing_run(follower->billing);
    follow(follower);
}

struct follower *follower_start(uv_loop_t *loop, struct store *store, const struct tariff *tariff,
                                const struct follower_listener *listener)
{
    struct follower *follower = NEW(struct follower);
    follower->store = store;
    follower->listener = *listener;
    follower->billing = billing_new(store, tariff);
    follower->events = events_new(store);
    follower->index =
        open_index_new(store, &(struct open_index_listener){on_found, on_loaded, follower});
    store_watch(store, on_committed, follower);
    uv_timer_init(loop, &follower->beat);
    follower->beat.data = follower;
    uv_timer_start(&follower->beat, on_beat, EVENTS_BEAT_MS, EVENTS_BEAT_MS);
    return follower;
}

struct events *follower_events(struct follower *follower)
{
    return follower->events;
}

void follower_stop(struct follower *follower)
{
    follower->phase = STOPPED;
    uv_close((uv_handle_t *)&follower->beat, NULL);
    store_drain(follower->store);
    open_index_save(follower->index);
    store_drain(follower->store);
    events_free(follower->events);
}

void follower_free(struct follower *follower)
{
    open_index_free(follower->index);
    billing_free(follower->billing);
    page_fini(&follower->page);
    free(follower);
}
