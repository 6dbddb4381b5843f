/* Leaving the ring in good order. Trips need nothing of this: every node follows them all, and
 * dispatch stores the routes of those that it no longer leads. */
#include "base/system.h"
#include "cluster/supply_wire.h"
#include "node/parts.h"

enum {
    RECORDS_AT_ONCE = 4096,
    /* For the questions that were on their way to us when we said goodbye. */
    LINGER_MS = 100,
};

struct hand_over {
    struct errand errand;
    struct node *node;
    uv_timer_t timer;
    uint64_t cursor, next_cursor;
    uint64_t give_up_ms;
    struct driver_record records[RECORDS_AT_ONCE];
};

bool node_answer_adopt(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    int64_t now_ms = system_epoch_ms();
    for (struct driver_record record; wire_take_record(&body, &record);)
        supply_adopt(node->supply, now_ms, &record);
    return body.len == 0;
}

static void send_records(struct errand *errand)
{
    struct hand_over *job = CONTAINER_OF(errand, struct hand_over, errand);
    job->next_cursor = job->cursor;
    size_t count = supply_walk_records(job->node->supply, system_epoch_ms(), &job->next_cursor,
                                       job->records, RECORDS_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        struct peer *owner = node_owner(job->node, job->records[i].last.at);
        if (owner != NULL)
            wire_put_record(&owner->draft, &job->records[i]);
    }
    errand_ask_drafts(errand, ASK_ADOPT);
}

static void on_lingered(uv_timer_t *timer)
{
    const struct node *node = ((struct hand_over *)timer->data)->node;
    node->options.drained(node->options.context);
}

static void send_next(uv_timer_t *timer)
{
    struct hand_over *job = timer->data;
    job->errand.started_ms = 0;
    errand_start(job->node->cluster, &job->errand);
}

/* Without a goodbye, the others take our areas for cold, as after a crash. */
static void on_sent(struct errand *errand)
{
    struct hand_over *job = CONTAINER_OF(errand, struct hand_over, errand);
    job->cursor = job->next_cursor;
    if (errand->has_missed || uv_now(job->timer.loop) >= job->give_up_ms) {
        uv_timer_start(&job->timer, on_lingered, 0, 0);
    } else if (job->cursor != 0) {
        uv_timer_start(&job->timer, send_next, 1, 0);
    } else {
        cluster_say_goodbye(errand->cluster);
        uv_timer_start(&job->timer, on_lingered, LINGER_MS, 0);
    }
}

void node_hand_over(struct node *node)
{
    if (!node_has_peers(node)) {
        node->options.drained(node->options.context);
        return;
    }
    struct hand_over *job = node->hand_over = NEW(struct hand_over);
    job->errand = (struct errand){.send = send_records, .done = on_sent, .insists = true};
    job->node = node;
    uv_timer_init(node->sweep.loop, &job->timer);
    job->timer.data = job;
    job->give_up_ms = uv_now(job->timer.loop) + HAND_OVER_MAX_MS;
    cluster_leave(node->cluster);
    send_next(&job->timer);
}

static void free_job(uv_handle_t *timer)
{
    free(timer->data);
}

void node_end_hand_over(struct node *node)
{
    if (node->hand_over != NULL)
        uv_close((uv_handle_t *)&node->hand_over->timer, free_job);
}
