#include "store/store.h"

#include "base/limit_hits.h"
#include "base/log.h"
#include "base/system.h"
#include "store/figures.h"
#include "store/lane.h"

enum {
    ROLES = DB_READER + 1,
    /* Some seconds of one shard's work. Past it, waiting serves a caller worse than a refusal. */
    QUEUED_MAX = 200000,
    QUEUED_BYTES_MAX = 128 << 20,
    /* After this long on callbacks, the loop gets a turn. */
    TURN_US = 2000,
    /* How often we look for a bucket that has left its shard, and for how long. */
    BEAT_MS = 20,
    PARKED_MAX_MS = 2000,
    /* Once in this many beats, each shard is asked for its buckets, and tested if it is failing. */
    PROBE_BEATS = 5,
    /* A shared shard is tested when it is well too. That finds a failover while we are idle, and
     * confirms cells whose writer died before it could. */
    PULSE_BEATS = 50,
};

#define MOVED "the row's bucket is moving, or has moved to a shard that no --shard names"

struct shard {
    struct store *store;
    struct lane lanes[ROLES];
    struct write probe;
    struct read look; /* At the membership. */
    struct membership seen;
    struct histogram commits;
    int64_t cells_written;
    bool is_probing, is_looking;
    size_t queued, queued_bytes; /* In its lanes. */
    struct store_progress progress;
};

struct store {
    struct shards links;
    struct shard *shards;
    size_t lanes_started;
    uint8_t owners[BUCKETS];
    size_t queued;
    unsigned beats;
    bool wants_test;

    struct mailbox finished;
    struct list parked_writes, parked_reads; /* Their bucket has moved, and we know not where. */
    void (*committed)(void *context, uint32_t shard);
    void *context;
    uv_prepare_t before_sleep;
    uv_async_t wake;
    uv_timer_t beat;
};

static bool is_failing(const struct lane *lane)
{
    return lane->trouble.text[0] != '\0';
}

static void submit(struct store *store, uint32_t shard, enum db_role role, struct list *link)
{
    store->shards[shard].queued++;
    list_push(&store->shards[shard].lanes[role].gathered, link);
}

static size_t bytes_of(const struct write *write)
{
    size_t bytes = 0;
    for (size_t i = 0; i < write->count; i++)
        bytes += write->cells[i].body.len;
    return bytes;
}

static void route_write(struct store *store, struct write *write)
{
    bool is_update = write->update != NULL;
    uint32_t shard =
        is_update ? write->update->shard : store_shard_of(store, write->cells[0].key.row);
    store->shards[shard].queued_bytes += bytes_of(write);
    store->shards[shard].progress.begun += write->count > 0;
    submit(store, shard, is_update ? DB_INDEXES : DB_CELLS, &write->link);
}

static void route_read(struct store *store, struct read *read)
{
    uint32_t shard = read->row.len > 0 ? store_shard_of(store, read->row) : read->shard;
    submit(store, shard, DB_READER, &read->link);
}

void store_write(struct store *store, struct write *write)
{
    store->queued++;
    write->parked_ms = 0;
    route_write(store, write);
}

void store_read(struct store *store, struct read *read)
{
    store->queued++;
    read->parked_ms = 0;
    route_read(store, read);
}

/* Whether an operation whose bucket has moved should go on looking for it. */
static bool may_wait(int64_t *parked_ms)
{
    int64_t now_ms = system_steady_ms();
    if (*parked_ms == 0)
        *parked_ms = now_ms;
    return now_ms - *parked_ms < PARKED_MAX_MS;
}

static void finish_write(struct store *store, uint32_t shard, struct write *write)
{
    store->shards[shard].queued_bytes -= bytes_of(write);
    struct store_progress *progress = &store->shards[shard].progress;
    progress->ended += write->count > 0;
    if (write->count > 0 && write->result == OK && !write->is_repeat)
        progress->last_added_id = write->cells[write->count - 1].added_id;
    if (write->result == ERR_MOVED && may_wait(&write->parked_ms)) {
        list_push(&store->parked_writes, &write->link);
        return;
    }
    if (write->result == ERR_MOVED)
        write->result = ERR_UNAVAILABLE;
    for (size_t i = 0; i < write->count; i++)
        write->cells[i].shard = shard;
    if (write->result == OK && !write->is_repeat)
        store->shards[shard].cells_written += (int64_t)write->count;
    store->queued--;
    write->done(write);
}

static void finish_read(struct store *store, struct read *read)
{
    if (read->result == ERR_MOVED && may_wait(&read->parked_ms)) {
        list_push(&store->parked_reads, &read->link);
        return;
    }
    if (read->result == ERR_MOVED)
        read->result = FAIL(&read->diag, ERR_UNAVAILABLE, MOVED);
    store->queued--;
    read->done(read);
}

static void finish(struct store *store, const struct lane *lane, struct list *items)
{
    while (!list_is_empty(items)) {
        struct list *link = list_shift(items);
        store->shards[lane->shard].queued--;
        if (lane->role == DB_READER)
            finish_read(store, CONTAINER_OF(link, struct read, link));
        else
            finish_write(store, lane->shard, CONTAINER_OF(link, struct write, link));
    }
}

/* Hands items back as failed, by the way that a thread's batch takes. */
static void turn_away(struct store *store, struct lane *lane, struct list *items)
{
    if (list_is_empty(items))
        return;
    struct batch *batch = NEW(struct batch);
    *batch = (struct batch){.lane = lane, .is_turned_away = true};
    list_init(&batch->items);
    list_splice(&batch->items, items);
    lane_refuse(lane, &batch->items, &lane->trouble);
    list_push(items, &batch->link);
    mailbox_post(&store->finished, items);
    uv_async_send(&store->wake);
}

static void note_health(struct store *store, struct lane *lane, const struct batch *batch)
{
    if (lane->role == DB_CELLS && batch->result != OK && !is_failing(lane))
        LOG_ERROR("shard %u refuses writes: %s", lane->shard, batch->diag.text);
    else if (lane->role == DB_CELLS && batch->result == OK && is_failing(lane))
        LOG_INFO("shard %u takes writes again", lane->shard);

    lane->trouble.text[0] = '\0';
    if (batch->result == OK || lane->role == DB_INDEXES) /* Followers pace themselves. */
        return;
    diag_set(&lane->trouble, "shard %u: %s", lane->shard, batch->diag.text);
    struct list waiting;
    list_init(&waiting);
    mailbox_take(&lane->inbox, &waiting, SIZE_MAX);
    turn_away(store, lane, &waiting);
}

/* False if there was none. */
static bool finish_batch(struct store *store)
{
    struct list one;
    list_init(&one);
    mailbox_take(&store->finished, &one, 1);
    if (list_is_empty(&one))
        return false;
    struct batch *batch = CONTAINER_OF(one.next, struct batch, link);
    struct lane *lane = batch->lane;
    if (!batch->is_turned_away)
        note_health(store, lane, batch);
    struct shard *shard = &store->shards[lane->shard];
    int64_t cells_before = shard->cells_written;
    finish(store, lane, &batch->items);
    if (shard->cells_written > cells_before)
        histogram_add(&shard->commits, batch->took_us);
    if (lane->role == DB_CELLS && !batch->is_turned_away && store->committed != NULL)
        store->committed(store->context, lane->shard);
    free(batch);
    return true;
}

static void on_wake(uv_async_t *wake)
{
    for (int64_t end_us = system_steady_us() + TURN_US; finish_batch(wake->data);) {
        if (system_steady_us() > end_us) {
            uv_async_send(wake);
            return;
        }
    }
}

static void post(struct store *store, struct lane *lane)
{
    if (is_failing(lane))
        turn_away(store, lane, &lane->gathered);
    else
        mailbox_post(&lane->inbox, &lane->gathered);
}

static void on_before_sleep(uv_prepare_t *prepare)
{
    struct store *store = prepare->data;
    for (size_t i = 0; i < store->links.count; i++)
        for (size_t role = 0; role < ROLES; role++)
            post(store, &store->shards[i].lanes[role]);
}

static void learn_buckets(struct store *store, const struct membership *membership)
{
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        if (membership_has(membership, bucket))
            store->owners[bucket] = (uint8_t)membership->shard;
}

static enum err look(struct read *read, struct reader *reader)
{
    struct shard *shard = CONTAINER_OF(read, struct shard, look);
    return reader->db->ops->get_membership(reader->db, &shard->seen, reader->diag);
}

static void on_looked(struct read *read)
{
    struct shard *shard = CONTAINER_OF(read, struct shard, look);
    struct membership *known = &shard->store->links.links[read->shard].membership;
    shard->is_looking = false;
    if (read->result == OK && shard->seen.epoch > known->epoch) {
        *known = shard->seen;
        learn_buckets(shard->store, known);
    }
}

static void on_probed(struct write *write)
{
    CONTAINER_OF(write, struct shard, probe)->is_probing = false;
}

static void unpark(struct store *store)
{
    while (!list_is_empty(&store->parked_writes))
        route_write(store, CONTAINER_OF(list_shift(&store->parked_writes), struct write, link));
    while (!list_is_empty(&store->parked_reads))
        route_read(store, CONTAINER_OF(list_shift(&store->parked_reads), struct read, link));
}

/* Unlike all else, it goes to a lane that is failing. */
static void post_probe(struct store *store, struct lane *lane, struct list *link)
{
    struct list one;
    list_init(&one);
    list_push(&one, link);
    store->queued++;
    store->shards[lane->shard].queued++;
    mailbox_post(&lane->inbox, &one);
}

static void on_beat(uv_timer_t *beat)
{
    struct store *store = beat->data;
    bool is_due = ++store->beats % PROBE_BEATS == 0;
    bool has_pulse =
        store->beats % PULSE_BEATS == 0 && (store_is_shared(store) || store->wants_test);
    store->wants_test &= !has_pulse;
    bool has_parked = !list_is_empty(&store->parked_writes) || !list_is_empty(&store->parked_reads);
    for (uint32_t i = 0; i < store->links.count; i++) {
        struct shard *shard = &store->shards[i];
        struct lane *writer = &shard->lanes[DB_CELLS];
        struct lane *readers = &shard->lanes[DB_READER];
        if ((is_due || has_parked) && !shard->is_looking) {
            shard->is_looking = true;
            post_probe(store, readers, &shard->look.link);
        }
        bool is_suspect = is_failing(writer) || is_failing(readers);
        if ((has_pulse || (is_due && is_suspect)) && !shard->is_probing) {
            shard->is_probing = true;
            post_probe(store, writer, &shard->probe.link);
        }
    }
    unpark(store);
}

/* The cells' connections close last: only then does SQLite fold its log into the file. */
static void disconnect(struct store *store)
{
    for (size_t i = 0; i < store->lanes_started; i++)
        lane_stop(&store->shards[i / ROLES].lanes[i % ROLES]);
    shards_close(&store->links);
    mailbox_fini(&store->finished);
}

static enum err start_lanes(struct store *store, struct diag *diag)
{
    for (uint32_t i = 0; i < store->links.count; i++) {
        struct shard *shard = &store->shards[i];
        shard->store = store;
        shard->probe.done = on_probed;
        shard->look = (struct read){.shard = i, .run = look, .done = on_looked};
        learn_buckets(store, &store->links.links[i].membership);
        for (enum db_role role = 0; role <= DB_READER; role++) {
            store->lanes_started++;
            TRY(lane_start(&shard->lanes[role], &store->links, i, role, &store->finished,
                           &store->wake, diag));
        }
    }
    return OK;
}

enum err store_open(uv_loop_t *loop, const struct store_options *options, struct store **out,
                    struct diag *diag)
{
    struct shards links;
    TRY(shards_open(options, DB_CELLS, &links, diag));
    struct store *store = NEW(struct store);
    store->links = links;
    store->shards = mem_zalloc(links.count, sizeof *store->shards);
    mailbox_init(&store->finished);
    enum err err = start_lanes(store, diag);
    if (err != OK) {
        disconnect(store);
        store_free(store);
        return err;
    }

    list_init(&store->parked_writes);
    list_init(&store->parked_reads);
    uv_async_init(loop, &store->wake, on_wake);
    uv_prepare_init(loop, &store->before_sleep);
    uv_timer_init(loop, &store->beat);
    store->wake.data = store->before_sleep.data = store->beat.data = store;
    uv_prepare_start(&store->before_sleep, on_before_sleep);
    uv_timer_start(&store->beat, on_beat, BEAT_MS, BEAT_MS);
    *out = store;
    return OK;
}

enum err store_admit(const struct store *store, uint32_t shard, struct diag *diag)
{
    const struct shard *busy = &store->shards[shard];
    if (busy->queued >= QUEUED_MAX || busy->queued_bytes >= QUEUED_BYTES_MAX) {
        limit_hit(LIMIT_SHARD_QUEUE);
        return FAIL(diag, ERR_UNAVAILABLE,
                    "shard %u has %d operations or %d MB queued, which is its limit", shard,
                    QUEUED_MAX, QUEUED_BYTES_MAX >> 20);
    }
    return OK;
}

struct store_progress store_progress(const struct store *store, uint32_t shard)
{
    return store->shards[shard].progress;
}

uint32_t store_shard_count(const struct store *store)
{
    return (uint32_t)store->links.count;
}

uint32_t store_shard_of(const struct store *store, struct slice row)
{
    return store->links.count > 1 ? store->owners[bucket_of(row)] : 0;
}

const struct shard_link *store_shard(const struct store *store, uint32_t shard)
{
    return &store->links.links[shard];
}

const char *store_trouble(const struct store *store, uint32_t shard)
{
    const struct lane *lane = &store->shards[shard].lanes[DB_CELLS];
    return is_failing(lane) ? lane->trouble.text : NULL;
}

struct shard_figures store_figures(const struct store *store, uint32_t shard)
{
    const struct shard *its = &store->shards[shard];
    const struct lane *readers = &its->lanes[DB_READER];
    const char *trouble = store_trouble(store, shard);
    return (struct shard_figures){trouble == NULL && is_failing(readers) ? readers->trouble.text
                                                                         : trouble,
                                  its->queued, its->cells_written, &its->commits};
}

void store_test(struct store *store)
{
    store->wants_test = true;
}

const char *store_any_trouble(const struct store *store)
{
    for (uint32_t shard = 0; shard < store->links.count; shard++)
        if (store_trouble(store, shard) != NULL)
            return store_trouble(store, shard);
    return NULL;
}

const char *store_failure(const struct store *store, struct slice row)
{
    const char *trouble = store_trouble(store, store_shard_of(store, row));
    return trouble != NULL ? trouble : MOVED;
}

void store_watch(struct store *store, void (*committed)(void *context, uint32_t shard),
                 void *context)
{
    store->committed = committed;
    store->context = context;
}

bool store_is_shared(const struct store *store)
{
    return store->links.options.shard_count > 0;
}

void store_drain(struct store *store)
{
    while (store->queued > 0) {
        unpark(store);
        on_before_sleep(&store->before_sleep);
        mailbox_wait(&store->finished);
        finish_batch(store);
    }
}

void store_close(struct store *store)
{
    store_drain(store);
    disconnect(store);
    uv_close((uv_handle_t *)&store->before_sleep, NULL);
    uv_close((uv_handle_t *)&store->wake, NULL);
    uv_close((uv_handle_t *)&store->beat, NULL);
}

void store_free(struct store *store)
{
    free(store->shards);
    free(store);
}
