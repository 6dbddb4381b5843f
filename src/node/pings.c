/* Pings: ours go to supply, and the rest to their owners, in one parcel for each. */
#include "base/limit_hits.h"
#include "base/system.h"
#include "cluster/supply_wire.h"
#include "node/batch.h"

enum { CHUNK_PINGS = 256, PARCEL_BYTES_MAX = 64 << 20 };

struct parcel {
    struct errand errand;
    struct ping_batch *batch;
    struct peer *peer; /* For the first try only. */
    int64_t sent_ms;
    struct buf pings;
};

static void refuse(struct ping_batch *batch, uint32_t index, enum err err, struct slice reason)
{
    *VEC_PUSH(&batch->refusals) = (struct refusal){index, err, arena_string(&batch->arena, reason)};
}

static uint32_t index_of(const struct intake *intake, size_t place)
{
    return intake->indexes != NULL ? intake->indexes[place] : intake->first + (uint32_t)place;
}

static void on_refused(void *context, size_t place, enum err err, const char *reason)
{
    const struct intake *intake = context;
    if (err == ERR_UNAVAILABLE)
        limit_hit(LIMIT_SUPPLY);
    refuse(intake->batch, index_of(intake, place), err, slice_of(reason));
}

static void on_held_moved(void *context, struct slice driver, struct point at, int64_t at_ms)
{
    const struct intake *intake = context;
    node_learn_speed(intake->batch->node, driver, at, at_ms);
    node_pass_move(intake->batch->node, intake->now_ms, driver, at, at_ms);
}

static void on_stranger(void *context, size_t place)
{
    const struct intake *intake = context;
    wire_put_ping(&intake->batch->strangers, &intake->pings[place], index_of(intake, place));
}

struct ping_listener intake_listener(struct intake *intake)
{
    return (struct ping_listener){on_refused, on_held_moved, intake, NULL};
}

static void intake_skip(struct intake *intake, size_t count)
{
    intake->pings += count;
    intake->first += (uint32_t)count;
    if (intake->indexes != NULL)
        intake->indexes += count;
}

static void apply(struct intake intake, size_t count, bool may_have_strangers)
{
    struct node *node = intake.batch->node;
    struct ping_listener listener = intake_listener(&intake);
    listener.stranger = may_have_strangers ? on_stranger : NULL;
    intake.now_ms = system_epoch_ms();
    while (count > 0) {
        size_t passed = suspensions_pass(node->suspensions, intake.pings, count);
        supply_ping(node->supply, intake.now_ms, intake.pings, passed, &listener);
        if (passed < count)
            on_refused(&intake, passed++, ERR_FORBIDDEN, DRIVER_SUSPENDED);
        intake_skip(&intake, passed);
        count -= passed;
    }
    node_act(node);
}

/* Our own pings, gathered so that supply can look ahead. */
struct chunk {
    struct ping_batch *batch;
    size_t len;
    struct ping pings[CHUNK_PINGS];
    uint32_t indexes[CHUNK_PINGS];
};

static void chunk_flush(struct chunk *chunk)
{
    apply((struct intake){.batch = chunk->batch, .pings = chunk->pings, .indexes = chunk->indexes},
          chunk->len, node_has_peers(chunk->batch->node));
    chunk->len = 0;
}

/* Takes in the ping that has been put just past the end. */
static void chunk_grow(struct chunk *chunk)
{
    const struct ping *ping = &chunk->pings[chunk->len];
    uint32_t index = chunk->indexes[chunk->len];
    if (!ping_can_travel(ping))
        apply((struct intake){.batch = chunk->batch, .pings = ping, .first = index}, 1, false);
    else if (++chunk->len == CHUNK_PINGS)
        chunk_flush(chunk);
}

/* A ping that has no place to go by is ours to refuse. */
static void route(struct chunk *ours, const struct ping *ping, uint32_t index)
{
    struct point at;
    struct peer *owner = NULL;
    if (ping_can_travel(ping) && point_from_degrees(ping->lat_deg, ping->lng_deg, &at, NULL) == OK)
        owner = node_owner(ours->batch->node, at);
    if (owner != NULL) {
        wire_put_ping(&owner->draft, ping, index);
        return;
    }
    ours->pings[ours->len] = *ping;
    ours->indexes[ours->len] = index;
    chunk_grow(ours);
}

static void dispatch_parcels(struct ping_batch *batch, int64_t started_ms);

static void send_parcel(struct errand *errand)
{
    struct parcel *parcel = CONTAINER_OF(errand, struct parcel, errand);
    if (parcel->peer != NULL) {
        errand_ask(errand, parcel->peer, ASK_PINGS, buf_slice(&parcel->pings));
        parcel->peer = NULL;
        return;
    }
    /* The owners may have changed. And by now, a ping with no stamp may have been overtaken. */
    struct chunk ours;
    ours.batch = parcel->batch;
    ours.len = 0;
    struct ping ping;
    uint32_t index;
    for (struct slice rest = buf_slice(&parcel->pings); wire_take_ping(&rest, &ping, &index);) {
        ping.at_ms = ping.at_ms != 0 ? ping.at_ms : parcel->sent_ms;
        route(&ours, &ping, index);
    }
    dispatch_parcels(parcel->batch, errand->started_ms);
    chunk_flush(&ours);
    batch_meet_strangers(parcel->batch);
}

static bool on_refusals(struct errand *errand, struct slice answer)
{
    struct ping_batch *batch = CONTAINER_OF(errand, struct parcel, errand)->batch;
    uint32_t head[2];
    struct slice reason;
    while (WIRE_TAKE(&answer, &head) && wire_take_text(&answer, &reason)) {
        if (reason.len == 0 || !slice_is_utf8(reason))
            return false;
        refuse(batch, head[0],
               head[1] == ERR_INVALID || head[1] == ERR_FORBIDDEN ? head[1] : ERR_UNAVAILABLE,
               reason);
    }
    return answer.len == 0;
}

static void on_delivered(struct errand *errand)
{
    struct parcel *parcel = CONTAINER_OF(errand, struct parcel, errand);
    parcel->batch->is_lost |= errand->has_missed;
    parcel->batch->node->parcel_bytes -= sizeof *parcel + parcel->pings.cap;
    batch_release(parcel->batch);
    buf_fini(&parcel->pings);
    free(parcel);
}

/* Makes a parcel of each peer's draft. */
static void dispatch_parcels(struct ping_batch *batch, int64_t started_ms)
{
    struct node *node = batch->node;
    struct peers peers = cluster_peers(node->cluster);
    for (size_t i = 0; i < peers.len; i++) {
        struct peer *peer = peers.items[i];
        if (peer->draft.len == 0)
            continue;
        if (node->parcel_bytes > PARCEL_BYTES_MAX) {
            batch->is_lost = true;
            peer->draft.len = 0;
            continue;
        }
        struct parcel *parcel = mem_alloc(sizeof *parcel);
        *parcel = (struct parcel){
            .errand = {send_parcel, on_refusals, on_delivered, .insists = true, started_ms},
            .batch = batch,
            .peer = peer,
            .sent_ms = system_epoch_ms(),
        };
        buf_put(&parcel->pings, buf_slice(&peer->draft));
        peer->draft.len = 0;
        node->parcel_bytes += sizeof *parcel + parcel->pings.cap;
        batch->users++;
        errand_start(node->cluster, &parcel->errand);
    }
}

struct ping_batch *node_begin_pings(struct node *node,
                                    void (*done)(void *context, const struct verdict *verdict),
                                    const void *context, size_t size)
{
    struct ping_batch *batch =
        node->spare_batch != NULL ? node->spare_batch : NEW(struct ping_batch);
    node->spare_batch = NULL;
    batch->node = node;
    batch->done = done;
    batch->context = memcpy(arena_alloc(&batch->arena, size), context, size);
    batch->refusals.len = batch->count = 0;
    batch->users = 1;
    batch->started_us = stopwatch_start(&node->figures.stopwatch);
    batch->is_lost = false;
    return batch;
}

void node_add_pings(struct ping_batch *batch, const struct ping *pings, size_t count)
{
    uint32_t first = batch->count;
    batch->count += (uint32_t)count;
    if (!node_has_peers(batch->node)) {
        apply((struct intake){.batch = batch, .pings = pings, .first = first}, count, false);
        return;
    }
    struct chunk ours; /* Too large to zero. */
    ours.batch = batch;
    ours.len = 0;
    for (uint32_t i = 0; i < count; i++)
        route(&ours, &pings[i], first + i);
    chunk_flush(&ours);
}

void node_add_bad_ping(struct ping_batch *batch, const char *reason)
{
    refuse(batch, batch->count++, ERR_INVALID, slice_of(reason));
}

void node_end_pings(struct ping_batch *batch)
{
    if (batch->node->cluster != NULL) {
        dispatch_parcels(batch, 0);
        batch_meet_strangers(batch);
    }
    batch_release(batch);
}

static int by_index(const void *left, const void *right)
{
    uint32_t a = ((const struct refusal *)left)->index;
    uint32_t b = ((const struct refusal *)right)->index;
    return ORDER_OF(a, b);
}

static void batch_free(struct ping_batch *batch)
{
    if (batch == NULL)
        return;
    arena_fini(&batch->arena);
    buf_fini(&batch->strangers);
    free(batch->refusals.items);
    free(batch);
}

void batch_release(struct ping_batch *batch)
{
    if (--batch->users > 0)
        return;
    if (batch->refusals.len > 1)
        qsort(batch->refusals.items, batch->refusals.len, sizeof(struct refusal), by_index);
    struct verdict verdict = {batch->count, batch->refusals.items, batch->refusals.len,
                              batch->is_lost};
    figures_note_pings(&batch->node->figures, &verdict, batch->started_us);
    batch->done(batch->context, &verdict);
    arena_clear(&batch->arena);
    batch_free(batch->node->spare_batch);
    batch->node->spare_batch = batch;
}

void node_free_pings(struct node *node)
{
    batch_free(node->spare_batch);
}

/* A parcel from another node. */
struct delivery {
    struct node *node;
    struct question question;
};

static void answer_delivery(void *context, const struct verdict *verdict)
{
    const struct delivery *delivery = context;
    struct buf *out = &delivery->node->message;
    out->len = 0;
    for (size_t i = 0; i < verdict->refused; i++) {
        uint32_t head[] = {verdict->refusals[i].index, verdict->refusals[i].err};
        WIRE_PUT(out, head);
        wire_put_text(out, slice_of(verdict->refusals[i].reason));
    }
    question_answer(delivery->question, verdict->is_lost ? NOT_UNDERSTOOD : ANSWERED,
                    buf_slice(out));
}

void node_answer_pings(struct node *node, struct question question, struct slice body)
{
    struct delivery delivery = {node, question};
    struct chunk ours; /* Too large to zero. */
    ours.batch = node_begin_pings(node, answer_delivery, &delivery, sizeof delivery);
    ours.len = 0;
    while (wire_take_ping(&body, &ours.pings[ours.len], &ours.indexes[ours.len]))
        chunk_grow(&ours);
    chunk_flush(&ours);
    ours.batch->is_lost = body.len > 0;
    node_end_pings(ours.batch);
}
