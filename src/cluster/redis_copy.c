#include "cluster/redis_copy.h"

#include "base/digits.h"
#include "base/system.h"
#include "cluster/redis_limits.h"

enum {
    /* The index keeps an area this long past its last driver's expiry. */
    INDEX_SLACK_MS = 2 * REDIS_CHECK_MS,
    /* The rows of areas that reach within five degrees of a pole. */
    POLAR_ROWS = 5 * AREA_SIDE / 180 + 1,
};

/* One of an area's two keys. */
struct part {
    struct redis_arguments batch;
    uint32_t count; /* The members that it should have, as far as this pass has come. */
    bool is_sweeping;
};

struct redis_copy {
    struct area area;
    uint16_t slot;
    bool is_polar; /* Some of its points may be beyond a geo set. */
    struct part parts[REDIS_RECORDS + 1];

    /* Of this pass. */
    bool has_begun, is_writable, is_rewriting;
    int64_t offset_ms; /* To Redis's clock. */
    int64_t oldest_ms; /* The earliest last ping in the geo set. */

    bool wants_rewrite;
    int64_t last_oldest_ms;       /* `oldest_ms` of the last pass. */
    int64_t taken_ms;             /* When it became ours. */
    int64_t peopled_ms;           /* When it last had a driver. */
    int64_t leased_ms;            /* When the geo set expires. */
    int64_t check_ms, rewrite_ms; /* Neither comes again before. */
};

/* Replies */

/* A reply may outlast its copy, so its tag names the key, and the count that is expected. */
static uint64_t tag_of(struct area area, enum redis_kind kind, uint32_t count)
{
    return (uint64_t)count << 32 | area.index << 2 | kind;
}

static struct area area_in(uint64_t tag)
{
    return (struct area){(uint32_t)tag >> 2};
}

static enum redis_kind kind_in(uint64_t tag)
{
    return (enum redis_kind)(tag % 4);
}

static void on_done(const struct redis_answer *answer);

struct target {
    struct redis_key key;
    struct redis_route route;
};

static struct target target_of(struct redis_copies *copies, enum redis_kind kind, struct area area)
{
    struct redis_key key = redis_key_of(copies->scope->prefix, kind, area);
    return (struct target){key, {key.slot, on_done, copies, tag_of(area, kind, 0)}};
}

static void on_done(const struct redis_answer *answer)
{
    struct redis_copies *copies = answer->context;
    if (answer->reply != NULL && !redis_is_error(answer->reply, ""))
        return;
    struct redis_copy *copy = copies->by_area[area_in(answer->tag).index];
    if (copy != NULL && kind_in(answer->tag) != REDIS_INDEX)
        copy->wants_rewrite = true;
    if (redis_is_error(answer->reply, "WRONGTYPE")) {
        struct target to = target_of(copies, kind_in(answer->tag), area_in(answer->tag));
        redis_call(copies->scope->client, to.route, "UNLINK %s", to.key.text);
    }
}

static void send_batch(struct redis_copies *copies, const struct target *to, const char *verb,
                       struct redis_arguments *batch)
{
    redis_call_with(copies->scope->client, to->route, verb, to->key.text, batch);
}

/* Removing */

static void remove_members(struct redis_copies *copies, enum redis_kind kind, struct area area,
                           struct redis_arguments *members)
{
    struct target to = target_of(copies, kind, area);
    send_batch(copies, &to, kind == REDIS_GEO ? "ZREM" : "HDEL", members);
}

static bool belongs(const struct redis_scan *scan, int64_t now_ms, struct slice driver)
{
    struct sighting found;
    if (!supply_find(scan->scope->supply, now_ms, driver, &found) ||
        area_of(found.at).index != scan->area.index)
        return false;
    return scan->kind == REDIS_RECORDS ||
           (found.status == DRIVER_AVAILABLE && !found.held && redis_can_place(found.at));
}

static void sweep_page(const struct redis_scan *scan, const struct redis_page *page)
{
    struct redis_copies *copies = scan->context;
    if (copies->is_frozen || !redis_scope_owns(scan->scope, scan->area))
        return;
    int64_t now_ms = system_epoch_ms();
    struct redis_arguments strays = {0};
    for (size_t i = 0; i < page->count; i++) {
        const redisReply *name = page->items[2 * i];
        if (name->type == REDIS_REPLY_STRING && !belongs(scan, now_ms, redis_text(name)))
            redis_arguments_put(&strays, redis_text(name));
    }
    if (strays.count > 0)
        remove_members(copies, scan->kind, scan->area, &strays);
}

static void on_swept(const struct redis_scan *scan, bool is_whole)
{
    (void)is_whole;
    const struct redis_copies *copies = scan->context;
    copies->by_area[scan->area.index]->parts[scan->kind].is_sweeping = false;
}

static void on_counted(const struct redis_answer *answer)
{
    struct redis_copies *copies = answer->context;
    struct redis_copy *copy = copies->by_area[area_in(answer->tag).index];
    if (copy == NULL || answer->reply == NULL || answer->reply->type != REDIS_REPLY_INTEGER) {
        on_done(answer);
        return;
    }
    enum redis_kind kind = kind_in(answer->tag);
    long long expected = (long long)(answer->tag >> 32);
    bool is_heirloom = kind == REDIS_RECORDS && copies->now_ms - copy->taken_ms < REDIS_INHERIT_MS;
    if (answer->reply->integer < expected) {
        copy->wants_rewrite = true;
    } else if (answer->reply->integer > expected && !is_heirloom &&
               !copy->parts[kind].is_sweeping) {
        copy->parts[kind].is_sweeping = true;
        redis_scan_start(
            &(struct redis_scan){copies->scope, kind, copy->area, sweep_page, on_swept, copies});
    }
}

/* Writing */

static void expire_at(struct redis_copies *copies, const struct target *to, int64_t redis_ms)
{
    redis_call(copies->scope->client, to->route, "PEXPIREAT %s %lld", to->key.text,
               (long long)redis_ms);
}

/* A geo set's members cannot expire one by one. So that none outstays the ttl when its owner dies,
 * the whole set expires with its oldest, and a living owner keeps putting that off. */
static void renew_lease(struct redis_copies *copies, struct redis_copy *copy,
                        const struct target *to)
{
    int64_t oldest_ms = MIN(MIN(copy->oldest_ms, copy->last_oldest_ms), copies->now_ms);
    copy->leased_ms = MAX(oldest_ms + copies->scope->ttl_ms, copies->now_ms + copies->lease_ms);
    expire_at(copies, to, copy->leased_ms + copy->offset_ms);
}

/* Any write may be the one that makes the key, so an expiry follows each. */
static void write_part(struct redis_copies *copies, struct redis_copy *copy, enum redis_kind kind)
{
    struct redis_arguments *batch = &copy->parts[kind].batch;
    if (batch->count == 0)
        return;
    struct target to = target_of(copies, kind, copy->area);
    copies->gathered -= batch->bytes.len;
    send_batch(copies, &to, kind == REDIS_GEO ? "GEOADD" : "HSET", batch);
    if (kind == REDIS_GEO)
        renew_lease(copies, copy, &to);
    else
        expire_at(copies, &to, copies->now_ms + copies->scope->ttl_ms + copy->offset_ms);
}

static void write_parts(struct redis_copies *copies, struct redis_copy *copy)
{
    write_part(copies, copy, REDIS_RECORDS);
    write_part(copies, copy, REDIS_GEO);
}

static void put_degrees(struct redis_arguments *batch, int32_t e7)
{
    char text[2 * DIGITS_ROOM];
    char *end = digits_put_decimal(text, e7, POINT_DECIMALS);
    redis_arguments_put(batch, (struct slice){text, (size_t)(end - text)});
}

static void gather(struct redis_copies *copies, struct redis_copy *copy,
                   const struct glance *glance, bool is_listed)
{
    struct redis_arguments *records = &copy->parts[REDIS_RECORDS].batch;
    struct redis_arguments *geo = &copy->parts[REDIS_GEO].batch;
    struct sighting sighting = tracker_sighting(copies->scope->supply, glance);
    int64_t seen_ms = copies->now_ms - glance->age_ms + copy->offset_ms;
    char text[REDIS_RECORD_SIZE];

    copies->gathered -= records->bytes.len + geo->bytes.len;
    redis_arguments_put(records, sighting.driver);
    redis_arguments_put(records, redis_record_format(&sighting, seen_ms, text));
    if (is_listed) {
        /* Redis takes 180 degrees east, but files it where no search looks. */
        put_degrees(geo, sighting.at.lng_e7 == 1800000000 ? -1800000000 : sighting.at.lng_e7);
        put_degrees(geo, sighting.at.lat_e7);
        redis_arguments_put(geo, sighting.driver);
    }
    copies->gathered += records->bytes.len + geo->bytes.len;
    if (records->count / 2 == REDIS_BATCH_MAX || copies->gathered > REDIS_GATHERED_MAX)
        write_parts(copies, copy);
}

/* A pass */

/* An area that cannot be written misses changes, so it is written whole when next it can be. */
static void begin(struct redis_copies *copies, struct redis_copy *copy)
{
    bool is_ours = redis_scope_owns(copies->scope, copy->area);
    const struct redis_clock *clock = redis_client_clock(copies->scope->client, copy->slot);
    copy->has_begun = true;
    copy->is_writable = is_ours && clock != NULL;
    copy->offset_ms = clock != NULL ? clock->least_offset_ms : 0;
    copy->oldest_ms = TIME_NEVER;
    copy->parts[REDIS_GEO].count = copy->parts[REDIS_RECORDS].count = 0;
    if (!is_ours)
        copy->taken_ms = copies->now_ms;

    copy->is_rewriting = copy->is_writable && copy->wants_rewrite &&
                         (copies->now_ms >= copy->rewrite_ms || copies->is_frozen);
    copy->wants_rewrite = (copy->wants_rewrite && !copy->is_rewriting) || !copy->is_writable;
    if (copy->is_rewriting) {
        copy->rewrite_ms = copies->now_ms + REDIS_CHECK_MS;
        copy->check_ms = copies->now_ms;
    }
}

static struct redis_copy *add_copy(struct redis_copies *copies, struct area area)
{
    struct area_name name;
    uint32_t row = area.index / AREA_SIDE;
    struct redis_copy *copy = NEW(struct redis_copy);
    copy->area = area;
    copy->slot = redis_slot_of(area_format(area, &name));
    copy->is_polar = MIN(row, AREA_SIDE - 1 - row) < POLAR_ROWS;
    copy->wants_rewrite = true;
    copy->last_oldest_ms = TIME_NEVER;
    copy->taken_ms = copy->peopled_ms = copies->now_ms;
    *VEC_PUSH(&copies->all) = copies->by_area[area.index] = copy;
    return copy;
}

static struct redis_copy *copy_of(struct redis_copies *copies, uint32_t area)
{
    struct redis_copy *copy = copies->by_area[area];
    if (copy == NULL)
        copy = add_copy(copies, (struct area){area});
    if (!copy->has_begun)
        begin(copies, copy);
    return copy;
}

/* At once, ahead of the batch that adds the driver to its next area. */
static void remove_driver(struct redis_copies *copies, enum redis_kind kind,
                          const struct glance *glance)
{
    struct redis_copy *copy = copy_of(copies, glance->was.area);
    if (!copy->is_writable)
        return;
    struct redis_arguments member = {0};
    redis_arguments_put(&member, tracker_sighting(copies->scope->supply, glance).driver);
    remove_members(copies, kind, copy->area, &member);
}

/* Returns how many commands that took. */
static size_t undo_past(struct redis_copies *copies, const struct glance *glance, bool is_listed)
{
    if (!glance->has_changed || glance->was.standing == STANDING_ABSENT)
        return 0;
    bool has_left = glance->is.standing == STANDING_ABSENT || glance->is.area != glance->was.area;
    bool unlists = glance->was.standing == STANDING_AVAILABLE && (has_left || !is_listed);
    if (unlists)
        remove_driver(copies, REDIS_GEO, glance);
    if (has_left)
        remove_driver(copies, REDIS_RECORDS, glance);
    return (size_t)unlists + has_left;
}

static size_t show(struct redis_copies *copies, const struct glance *glance)
{
    if (glance->is.standing == STANDING_ABSENT)
        return undo_past(copies, glance, false) * REDIS_COMMAND_WORK;

    struct redis_copy *copy = copy_of(copies, glance->is.area);
    bool is_listed =
        glance->is.standing == STANDING_AVAILABLE &&
        (!copy->is_polar || redis_can_place(tracker_sighting(copies->scope->supply, glance).at));
    size_t work = undo_past(copies, glance, is_listed) * REDIS_COMMAND_WORK;
    copy->parts[REDIS_RECORDS].count++;
    if (is_listed) {
        copy->parts[REDIS_GEO].count++;
        copy->oldest_ms = MIN(copy->oldest_ms, copies->now_ms - glance->age_ms);
    }
    if (!copy->is_rewriting && !(glance->has_changed && copy->is_writable))
        return work;
    gather(copies, copy, glance, is_listed);
    return work + REDIS_DRIVER_WORK;
}

size_t redis_copies_show(struct redis_copies *copies, const struct glance *glances, size_t count)
{
    size_t work = 0;
    for (size_t i = 0; i < count; i++)
        work += show(copies, &glances[i]);
    return work;
}

static void check(struct redis_copies *copies, struct redis_copy *copy)
{
    copy->check_ms = copies->now_ms + REDIS_CHECK_MS;
    for (enum redis_kind kind = REDIS_GEO; kind <= REDIS_RECORDS; kind++) {
        struct target to = target_of(copies, kind, copy->area);
        to.route.heard = on_counted;
        to.route.tag = tag_of(copy->area, kind, copy->parts[kind].count);
        redis_call(copies->scope->client, to.route, kind == REDIS_GEO ? "ZCARD %s" : "HLEN %s",
                   to.key.text);
    }
    if (copy->parts[REDIS_RECORDS].count > 0) {
        char score[2 * DIGITS_ROOM];
        char *end = digits_put(score, (uint64_t)(copies->now_ms + copy->offset_ms));
        struct area_name name;
        redis_arguments_put(&copies->index, (struct slice){score, (size_t)(end - score)});
        redis_arguments_put(&copies->index, area_format(copy->area, &name));
    }
}

static void bring_up_to_date(struct redis_copies *copies, struct redis_copy *copy)
{
    write_parts(copies, copy);
    if (copy->parts[REDIS_GEO].count > 0 && copy->leased_ms < copies->now_ms + copies->lease_ms) {
        struct target to = target_of(copies, REDIS_GEO, copy->area);
        renew_lease(copies, copy, &to);
    }
    if (copies->now_ms >= copy->check_ms)
        check(copies, copy);
}

static void free_copy(struct redis_copy *copy)
{
    buf_fini(&copy->parts[REDIS_GEO].batch.bytes);
    buf_fini(&copy->parts[REDIS_RECORDS].batch.bytes);
    free(copy);
}

void redis_copies_settle(struct redis_copies *copies, size_t index)
{
    struct redis_copy *copy = copy_of(copies, copies->all.items[index]->area.index);
    copy->has_begun = false;
    copy->last_oldest_ms = copy->oldest_ms;
    if (copy->is_writable)
        bring_up_to_date(copies, copy);

    if (copy->parts[REDIS_RECORDS].count > 0) {
        copy->peopled_ms = copies->now_ms;
    } else if (copies->now_ms - copy->peopled_ms > copies->scope->ttl_ms &&
               !copy->parts[REDIS_GEO].is_sweeping && !copy->parts[REDIS_RECORDS].is_sweeping) {
        copies->by_area[copy->area.index] = NULL;
        copies->all.items[index] = copies->all.items[--copies->all.len];
        free_copy(copy);
    }
}

void redis_copies_enter(struct redis_copies *copies)
{
    if (copies->index.count == 0)
        return;
    struct redis_client *client = copies->scope->client;
    struct target to = target_of(copies, REDIS_INDEX, (struct area){0});
    send_batch(copies, &to, "ZADD", &copies->index);
    const struct redis_clock *clock = redis_client_clock(client, to.key.slot);
    long long life_ms = copies->scope->ttl_ms + copies->lease_ms + INDEX_SLACK_MS;
    redis_call(client, to.route, "PEXPIRE %s %lld", to.key.text, life_ms);
    if (clock != NULL)
        redis_call(client, to.route, "ZREMRANGEBYSCORE %s -inf %lld", to.key.text,
                   copies->now_ms + clock->least_offset_ms - life_ms);
}

void redis_copies_init(struct redis_copies *copies, const struct redis_scope *scope)
{
    *copies = (struct redis_copies){.scope = scope,
                                    .by_area = mem_zalloc(AREA_COUNT, sizeof(struct redis_copy *)),
                                    .lease_ms = REDIS_LEASE_MS};
}

void redis_copies_fini(struct redis_copies *copies)
{
    for (size_t i = 0; i < copies->all.len; i++)
        free_copy(copies->all.items[i]);
    free(copies->all.items);
    free(copies->by_area);
    buf_fini(&copies->index.bytes);
}
