#include "feed/follower.h"

#include "base/log.h"
#include "base/system.h"
#include "feed/recovery.h"

static void on_page(struct read *read);

void follower_wake(struct follower *follower)
{
    int64_t now_ms = system_epoch_ms();
    if (!follower->is_behind && !follower->is_reading)
        follower->read_until_ms = now_ms;
    follower->is_behind = true;
    if (follower->is_reading || follower->phase == FOLLOWER_LOADING ||
        follower->phase == FOLLOWER_STOPPED)
        return;
    struct page_request request = {follower->shard, *follower->position, FEED_PAGE_CELLS,
                                   events_wanted(follower->events), false};
    follower->is_behind = false;
    follower->is_reading = true;
    follower->asked_ms = now_ms;
    page_read(&follower->page, follower->store, &request, on_page);
}

static void give_up(struct follower *follower, enum err err, const char *detail)
{
    follower->phase = FOLLOWER_STOPPED;
    follower->listener.ready(follower->listener.context, err, detail);
}

static void on_failure(struct follower *follower, const struct read *read)
{
    if (follower->phase == FOLLOWER_CATCHING_UP) {
        give_up(follower, read->result, read->diag.text);
    } else if (read->result != ERR_UNAVAILABLE && follower->trouble.text[0] == '\0') {
        follower->trouble = read->diag;
        LOG_ERROR("cannot follow the feed: %s", read->diag.text);
    }
    follower->is_behind = true;
}

static void on_page(struct read *read)
{
    struct follower *follower = CONTAINER_OF(read, struct follower, page.read);
    const struct page *page = &follower->page;
    follower->is_reading = false;
    if (read->result != OK) {
        on_failure(follower, read);
        return;
    }
    follower->trouble.text[0] = '\0';
    for (size_t i = 0; i < page->transitions.len; i++)
        follower->listener.observed(follower->listener.context, page->transitions.items[i].trip,
                                    &page->transitions.items[i].status);
    *follower->position = page->to;
    follower->read_until_ms =
        MAX(follower->read_until_ms, page->has_more ? page->to_ms : follower->asked_ms);
    events_publish(follower->events, page);

    if (!page->has_more && follower->phase == FOLLOWER_CATCHING_UP) {
        follower->phase = FOLLOWER_LIVE;
        follower->listener.ready(follower->listener.context, OK, NULL);
    }
    follower->is_behind |= page->has_more;
    if (follower->is_behind)
        follower_wake(follower);
}

static void on_found(void *context, const struct trip *trip)
{
    const struct follower *follower = context;
    follower->listener.recovered(follower->listener.context, trip);
}

static void on_loaded(void *context, enum err err, struct position checkpoint, const char *detail)
{
    struct follower *follower = context;
    if (follower->phase == FOLLOWER_STOPPED)
        return;
    if (err != OK) {
        give_up(follower, err, detail);
        return;
    }
    follower->phase = FOLLOWER_CATCHING_UP;
    *follower->position = checkpoint;
    follower_wake(follower);
}

void follower_start(struct follower *follower)
{
    recovery_start(follower->store, follower->shard,
                   &(struct recovery_listener){on_found, on_loaded, follower});
}

int64_t follower_behind_since_ms(const struct follower *follower)
{
    return follower->is_behind || follower->is_reading ? follower->read_until_ms : 0;
}

void follower_stop(struct follower *follower)
{
    follower->phase = FOLLOWER_STOPPED;
}

void follower_fini(struct follower *follower)
{
    page_fini(&follower->page);
}
