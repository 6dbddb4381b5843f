#include "sim/load/searcher.h"

#include "base/json_write.h"
#include "sim/load/trunk.h"

/* Past this, searches wait their turn; their time still runs from when they were due. */
enum { UNANSWERED_MAX = 100000 };

struct searcher {
    struct trunk trunk;
    const struct demand *demand;
    struct rng rng;
    double next_us;
    size_t unanswered;
    struct buf target;
};

struct search {
    struct http_call call;
    struct searcher *searcher;
    int64_t due_us;
};

struct searcher *searcher_new(struct run *run, const struct demand *demand, int64_t start_us)
{
    struct searcher *searcher = NEW(struct searcher);
    trunk_init(&searcher->trunk, run, COUNT_SHED_SEARCHES);
    searcher->demand = demand;
    searcher->rng.state = (uint64_t)run->options->seed + 1; /* Not the riders' numbers. */
    searcher->next_us = (double)start_us;
    return searcher;
}

void searcher_free(struct searcher *searcher)
{
    trunk_fini(&searcher->trunk);
    buf_fini(&searcher->target);
    free(searcher);
}

static void on_done(struct http_call *call, int status, struct slice body)
{
    struct search *search = CONTAINER_OF(call, struct search, call);
    struct trunk *trunk = &search->searcher->trunk;
    search->searcher->unanswered--;
    if (status == 200) {
        trunk->run->tally.counts[COUNT_SEARCHES]++;
        run_time(trunk->run, LATENCY_SEARCH, search->due_us);
    } else {
        trunk_count_failure(trunk, "search", status, body);
    }
    free(search);
}

static void send_next(struct searcher *searcher)
{
    struct point at = demand_spot(searcher->demand, &searcher->rng);
    struct buf *target = &searcher->target;
    target->len = 0;
    buf_put(target, SLICE("/v1/drivers/nearby?limit=10&latitude="));
    json_put_decimal(target, at.lat_e7, POINT_DECIMALS);
    buf_put(target, SLICE("&longitude="));
    json_put_decimal(target, at.lng_e7, POINT_DECIMALS);

    struct search *search = NEW(struct search);
    *search = (struct search){{.done = on_done}, searcher, (int64_t)searcher->next_us};
    searcher->unanswered++;
    trunk_send(&searcher->trunk,
               &(struct http_request){.method = SLICE("GET"), .target = buf_slice(target)},
               &search->call);
}

void searcher_tick(struct searcher *searcher, int64_t now_us)
{
    double rate = searcher->trunk.run->options->searches;
    while (rate > 0 && searcher->next_us <= (double)now_us &&
           searcher->unanswered < UNANSWERED_MAX) {
        send_next(searcher);
        searcher->next_us += 1e6 / rate;
    }
}
