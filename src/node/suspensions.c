#include "node/suspensions.h"

#include "base/json_write.h"
#include "base/system.h"
#include "node/bulletin.h"
#include "node/parts.h"

/* A driver may yet turn up after the news, in an offer that was being made, or from Redis or
 * another node. So a suspension is enforced again and again, for this much longer than a ping
 * lasts. */
enum { ENFORCED_MS = 10000 };

struct entry {
    struct map_link link;
    struct list by_age;
    uint64_t ref;
    struct suspension suspension;
};

struct suspensions {
    struct node *node;
    struct bulletin *bulletin;
    struct map entries;
    struct list by_age;
    size_t releases; /* Steps under way that take a trip from its driver. */
    void (*suspended)(void *context, struct slice driver);
    void *context;
};

static struct slice driver_of(const struct suspension *suspension)
{
    return (struct slice){suspension->driver, suspension->driver_len};
}

enum err suspension_init(struct suspension *suspension, struct slice driver, struct slice reason,
                         int64_t since_ms, struct diag *diag)
{
    if (!slice_is_name(driver, DRIVER_ID_MAX))
        return FAIL(diag, ERR_INVALID, "driver_uuid: expected UTF-8 text of 1 to %d bytes",
                    DRIVER_ID_MAX);
    if (reason.len > SUSPENSION_REASON_MAX)
        return FAIL(diag, ERR_INVALID, "reason: expected at most %d bytes", SUSPENSION_REASON_MAX);
    *suspension = (struct suspension){.since_ms = since_ms,
                                      .driver_len = (uint16_t)driver.len,
                                      .reason_len = (uint16_t)reason.len};
    memcpy(suspension->driver, driver.data, driver.len);
    if (reason.len > 0)
        memcpy(suspension->reason, reason.data, reason.len);
    return OK;
}

static void word(struct buf *out, struct slice change)
{
    const struct suspension *suspension = (const void *)change.data;
    json_put_string(json_key(out, "driver_uuid"), driver_of(suspension));
    json_put_bool(json_key(out, "suspended"), suspension->since_ms != 0);
    json_put_string_or_null(json_key(out, "reason"),
                            (struct slice){suspension->reason, suspension->reason_len});
    json_put_int_or_null(json_key(out, "since_epoch_ms"), suspension->since_ms);
}

static struct slice bytes_of(const struct suspension *suspension)
{
    return (struct slice){(const char *)suspension, sizeof *suspension};
}

void suspension_put_json(struct buf *out, const struct suspension *suspension)
{
    buf_put_char(out, '{');
    word(out, bytes_of(suspension));
    buf_put_char(out, '}');
}

static enum err parse(yyjson_val *body, struct arena *arena, struct slice *change,
                      struct diag *diag)
{
    struct suspension *suspension = arena_alloc(arena, sizeof *suspension);
    *change = bytes_of(suspension);
    return suspension_init(suspension, json_slice(yyjson_obj_get(body, "driver_uuid")),
                           json_slice(yyjson_obj_get(body, "reason")),
                           yyjson_get_sint(yyjson_obj_get(body, "since_epoch_ms")), diag);
}

/* The table */

static struct entry *entry_at(const struct list *link)
{
    return CONTAINER_OF(link, struct entry, by_age);
}

static struct slice key_of(const struct map_link *link)
{
    return driver_of(&CONTAINER_OF(link, const struct entry, link)->suspension);
}

static void free_entry(struct map_link *link)
{
    struct entry *entry = CONTAINER_OF(link, struct entry, link);
    list_remove(&entry->by_age);
    free(entry);
}

static void apply(void *table, uint64_t ref, struct slice change)
{
    struct suspensions *suspensions = table;
    const struct suspension *suspension = (const void *)change.data;
    struct map_link *old = map_find(&suspensions->entries, driver_of(suspension));
    if (old != NULL) {
        map_remove(&suspensions->entries, old);
        free_entry(old);
    }
    if (suspension->since_ms == 0)
        return;

    struct entry *entry = mem_alloc(sizeof *entry);
    *entry = (struct entry){.ref = ref, .suspension = *suspension};
    map_insert(&suspensions->entries, &entry->link);
    list_push(&suspensions->by_age, &entry->by_age);
    supply_leave(suspensions->node->supply, system_epoch_ms(), driver_of(suspension));
    if (suspensions->suspended != NULL)
        suspensions->suspended(suspensions->context, driver_of(suspension));
}

static uint64_t oldest(const void *table)
{
    const struct suspensions *suspensions = table;
    return list_is_empty(&suspensions->by_age) ? UINT64_MAX
                                               : entry_at(suspensions->by_age.next)->ref;
}

/* Enforcement */

struct release {
    struct caller caller;
    struct suspensions *suspensions;
};

/* Whatever came of it, the next sweep looks again. */
static void on_released(struct caller *caller, enum err err, const struct trip *trip,
                        const char *detail)
{
    (void)err, (void)trip, (void)detail;
    struct release *release = CONTAINER_OF(caller, struct release, caller);
    release->suspensions->releases--;
    free(release);
}

/* Every process may try this, and the store lets one succeed. */
static void release_trip(struct suspensions *suspensions, struct slice driver)
{
    const struct trip *trip = node_trip_of(suspensions->node, driver);
    if (trip == NULL || trip->status.state == TRIP_IN_TRANSIT)
        return;
    struct trip_step step = {
        .event = trip->status.state == TRIP_OFFERED ? ON_DECLINE : ON_DRIVER_CANCEL,
        .person = driver,
        .reason = SLICE("driver_suspended"),
    };
    struct release *release = mem_alloc(sizeof *release);
    *release = (struct release){.caller.done = on_released, .suspensions = suspensions};
    suspensions->releases++;
    node_step(suspensions->node, trip->id, &step, &release->caller);
}

static void sweep(void *table)
{
    struct suspensions *suspensions = table;
    struct node *node = suspensions->node;
    int64_t now_ms = system_epoch_ms();
    int64_t since_ms = now_ms - node->options.supply.ttl_ms - ENFORCED_MS;
    bool may_release = node->phase == NODE_SERVING && suspensions->releases == 0;
    for (const struct list *link = suspensions->by_age.prev;
         link != &suspensions->by_age && entry_at(link)->suspension.since_ms > since_ms;
         link = link->prev) {
        struct slice driver = driver_of(&entry_at(link)->suspension);
        supply_leave(node->supply, now_ms, driver);
        if (may_release)
            release_trip(suspensions, driver);
    }
}

/* The interface */

struct suspensions *suspensions_open(uv_loop_t *loop, struct node *node)
{
    static const struct bulletin_kind kind = {
        SLICE_INIT(SUSPENSIONS_COLUMN), parse, word, apply, oldest, sweep};
    struct suspensions *suspensions = NEW(struct suspensions);
    suspensions->node = node;
    map_init(&suspensions->entries, key_of, system_random());
    list_init(&suspensions->by_age);
    suspensions->bulletin = bulletin_open(loop, node->store, &kind, suspensions);
    return suspensions;
}

void suspensions_close(struct suspensions *suspensions)
{
    bulletin_close(suspensions->bulletin);
}

void suspensions_free(struct suspensions *suspensions)
{
    map_fini(&suspensions->entries, free_entry);
    free(suspensions->bulletin);
    free(suspensions);
}

struct suspensions *node_suspensions(struct node *node)
{
    return node->suspensions;
}

void suspensions_listen(struct suspensions *suspensions,
                        void (*suspended)(void *context, struct slice driver), void *context)
{
    suspensions->suspended = suspended;
    suspensions->context = context;
}

enum err suspensions_put(struct suspensions *suspensions, const struct suspension *change,
                         void (*done)(void *context, enum err err, const char *detail),
                         void *context, struct diag *diag)
{
    if (change->since_ms != 0 && suspensions->entries.count >= SUSPENSIONS_MAX &&
        suspensions_find(suspensions, driver_of(change)) == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "%d drivers are suspended, which is the limit",
                    SUSPENSIONS_MAX);
    return bulletin_post(suspensions->bulletin, bytes_of(change), done, context, diag);
}

const struct suspension *suspensions_find(const struct suspensions *suspensions,
                                          struct slice driver)
{
    struct map_link *link = map_find(&suspensions->entries, driver);
    return link != NULL ? &CONTAINER_OF(link, struct entry, link)->suspension : NULL;
}

size_t suspensions_pass(const struct suspensions *suspensions, const struct ping *pings,
                        size_t count)
{
    size_t passed = suspensions->entries.count == 0 ? count : 0;
    while (passed < count && suspensions_find(suspensions, pings[passed].driver) == NULL)
        passed++;
    return passed;
}

size_t suspensions_list(const struct suspensions *suspensions, uint64_t *cursor,
                        const struct suspension **out, size_t capacity)
{
    size_t count = 0;
    LIST_EACH (link, &suspensions->by_age) {
        if (entry_at(link)->ref <= *cursor)
            continue;
        if (count == capacity)
            return count;
        out[count++] = &entry_at(link)->suspension;
        *cursor = entry_at(link)->ref;
    }
    *cursor = 0;
    return count;
}
