/* /metrics. The loop puts what it owns, and a thread of the pool then adds the process's own. */
#include "api/handlers.h"
#include "base/limit_hits.h"
#include "net/visits.h"

enum { SCRAPES_MAX = 32 };

struct scrape {
    uv_work_t work;
    struct api *api;
    struct exchange *exchange;
    struct metrics metrics;
};

static void put_process(uv_work_t *work)
{
    metrics_put_process(&CONTAINER_OF(work, struct scrape, work)->metrics);
}

static void reply(uv_work_t *work, int status)
{
    (void)status;
    struct scrape *scrape = CONTAINER_OF(work, struct scrape, work);
    exchange_reply(scrape->exchange, &(struct reply){200, METRICS_CONTENT_TYPE,
                                                     .body = buf_slice(&scrape->metrics.text)});
    scrape->api->scrapes--;
    metrics_fini(&scrape->metrics);
    free(scrape);
}

static void put_sockets(const struct api *api, struct metrics *out)
{
    metrics_open(out, (struct metric_family){METRIC_GAUGE, "hailer_sockets", "Open WebSockets."});
    metrics_label(out, "role", SLICE("driver"));
    metrics_put(out, api->driver_sockets);
    metrics_label(out, "role", SLICE("rider"));
    metrics_put(out, api->rider_sockets);
}

enum err get_metrics(struct call *call)
{
    struct api *api = call->api;
    if (api->scrapes == SCRAPES_MAX)
        return FAIL(&call->diag, ERR_UNAVAILABLE, "%d scrapes are under way already", SCRAPES_MAX);
    api->scrapes++;
    struct scrape *scrape = NEW(struct scrape);
    *scrape = (struct scrape){.api = api, .exchange = call->exchange};
    node_put_metrics(api->node, &scrape->metrics);
    visits_put_metrics(api->visits, &scrape->metrics);
    put_sockets(api, &scrape->metrics);
    limit_hits_put_metrics(&scrape->metrics);
    uv_queue_work(api->loop, &scrape->work, put_process, reply);
    return OK;
}
