/* A ping from a driver whom its area's owner does not know. The driver may have crossed a border,
 * or the owners may have changed, so the ping waits while every peer is asked to yield. This is
 * what makes a driver appear once, and keeps category, order and the rule for jumps with it. */
#include "base/system.h"
#include "cluster/supply_wire.h"
#include "node/batch.h"

struct stranger {
    struct map_link link;
    struct ping ping;
    uint32_t index;
    bool is_filed; /* In `node->strangers`, which has one for each driver. */
    const struct driver_record *theirs;
};

struct meeting {
    struct errand errand;
    struct ping_batch *batch;
    struct arena arena;
    struct buf pings;
    VEC(struct stranger) strangers;
};

static struct slice stranger_key(const struct map_link *link)
{
    return CONTAINER_OF(link, const struct stranger, link)->ping.driver;
}

void node_init_strangers(struct node *node)
{
    map_init(&node->strangers, stranger_key, system_random());
}

struct yielding {
    struct buf *out;
    uint32_t place;
};

static void put_record(void *context, const struct driver_record *record)
{
    struct yielding *yielding = context;
    WIRE_PUT(yielding->out, yielding->place);
    wire_put_record(yielding->out, record);
}

bool node_answer_yield(struct node *node, struct slice body, struct buf *out)
{
    int64_t now_ms = system_epoch_ms();
    struct yielding yielding = {out, 0};
    struct ping ping;
    for (uint32_t index; wire_take_ping(&body, &ping, &index); yielding.place++) {
        /* If each of us is asking the other about a new driver, neither would find a record. */
        struct map_link *ours = map_find(&node->strangers, ping.driver);
        if (ours != NULL && !supply_remembers(node->supply, ping.driver))
            supply_receive(node->supply, now_ms, &CONTAINER_OF(ours, struct stranger, link)->ping,
                           NULL, NULL);
        supply_yield(node->supply, now_ms, &ping, put_record, &yielding);
    }
    return body.len == 0;
}

static void ask_peers(struct errand *errand)
{
    errand_ask_all(errand, ASK_YIELD,
                   buf_slice(&CONTAINER_OF(errand, struct meeting, errand)->pings));
}

static bool on_records(struct errand *errand, struct slice answer)
{
    struct meeting *meeting = CONTAINER_OF(errand, struct meeting, errand);
    answer = arena_copy(&meeting->arena, answer);
    for (uint32_t place; WIRE_TAKE(&answer, &place);) {
        struct driver_record *record = arena_alloc(&meeting->arena, sizeof *record);
        if (place >= meeting->strangers.len || !wire_take_record(&answer, record))
            return false;
        const struct driver_record **best = &meeting->strangers.items[place].theirs;
        if (*best == NULL || driver_record_is_better(record, *best))
            *best = record;
    }
    return answer.len == 0;
}

/* A peer that did not answer keeps its copy, if it has one, until that expires. */
static void on_all_records(struct errand *errand)
{
    struct meeting *meeting = CONTAINER_OF(errand, struct meeting, errand);
    struct node *node = meeting->batch->node;
    struct intake intake = {.batch = meeting->batch, .now_ms = system_epoch_ms()};
    struct ping_listener listener = intake_listener(&intake);
    for (size_t i = 0; i < meeting->strangers.len; i++) {
        struct stranger *stranger = &meeting->strangers.items[i];
        intake.first = stranger->index;
        supply_receive(node->supply, intake.now_ms, &stranger->ping, stranger->theirs, &listener);
        if (stranger->is_filed)
            map_remove(&node->strangers, &stranger->link);
    }
    node_act(node);
    batch_release(meeting->batch);
    arena_fini(&meeting->arena);
    buf_fini(&meeting->pings);
    free(meeting->strangers.items);
    free(meeting);
}

void batch_meet_strangers(struct ping_batch *batch)
{
    if (batch->strangers.len == 0)
        return;
    struct node *node = batch->node;
    struct meeting *meeting = mem_alloc(sizeof *meeting);
    *meeting = (struct meeting){
        .errand = {.send = ask_peers, .heard = on_records, .done = on_all_records},
        .batch = batch,
        .pings = batch->strangers,
    };
    batch->strangers = (struct buf){0};
    batch->users++;

    struct stranger next = {0};
    struct slice rest = buf_slice(&meeting->pings);
    while (wire_take_ping(&rest, &next.ping, &next.index))
        *VEC_PUSH(&meeting->strangers) = next;
    for (size_t i = 0; i < meeting->strangers.len; i++) {
        struct stranger *stranger = &meeting->strangers.items[i];
        stranger->is_filed = map_find(&node->strangers, stranger->ping.driver) == NULL;
        if (stranger->is_filed)
            map_insert(&node->strangers, &stranger->link);
    }
    errand_start(node->cluster, &meeting->errand);
}
