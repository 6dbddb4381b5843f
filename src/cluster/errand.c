#include "cluster/errand.h"

#include "cluster/parts.h"

enum { AGREEMENT_WAIT_MS = 300, INSIST_MS = 4000 };

struct call {
    struct line_call line_call;
    struct errand *errand;
    struct peer *peer;
};

static int64_t age_ms(const struct errand *errand)
{
    return cluster_now_ms(errand->cluster) - errand->started_ms;
}

static void count_down(struct errand *errand)
{
    if (--errand->waiting > 0)
        return;
    bool may_do_better = errand->insists || errand->departures != errand->cluster->departures;
    bool wants_retry =
        errand->views_differ || (errand->has_missed && may_do_better && age_ms(errand) < INSIST_MS);
    if (wants_retry && !errand->cluster->is_closed)
        list_push(&errand->cluster->resting, &errand->link);
    else
        errand->done(errand);
}

static void on_answer(struct line_call *line_call, enum answer_kind kind, struct slice body)
{
    struct call *call = CONTAINER_OF(line_call, struct call, line_call);
    struct errand *errand = call->errand;
    if (kind == VIEWS_DIFFER) {
        errand->views_differ = true;
        gossip_compare(errand->cluster->gossip, call->peer->member.address);
    }
    free(call);
    errand->has_missed |=
        kind != ANSWERED || (errand->heard != NULL && !errand->heard(errand, body));
    count_down(errand);
}

void errand_ask(struct errand *errand, struct peer *peer, uint32_t kind, struct slice body)
{
    struct call *call = mem_alloc(sizeof *call);
    *call = (struct call){.line_call.done = on_answer, .errand = errand, .peer = peer};
    uint32_t view = age_ms(errand) < AGREEMENT_WAIT_MS ? errand->cluster->view : 0;
    if (line_send(peer->line, (struct frame){.view = view, .kind = kind}, body, &call->line_call)) {
        errand->waiting++;
    } else {
        errand->has_missed = true;
        free(call);
    }
}

void errand_ask_all(struct errand *errand, uint32_t kind, struct slice body)
{
    struct peers peers = cluster_peers(errand->cluster);
    for (size_t i = 0; i < peers.len; i++)
        errand_ask(errand, peers.items[i], kind, body);
}

void errand_ask_drafts(struct errand *errand, uint32_t kind)
{
    struct peers peers = cluster_peers(errand->cluster);
    for (size_t i = 0; i < peers.len; i++) {
        struct peer *peer = peers.items[i];
        if (peer->draft.len > 0)
            errand_ask(errand, peer, kind, buf_slice(&peer->draft));
        peer->draft.len = 0;
    }
}

void errand_start(struct cluster *cluster, struct errand *errand)
{
    errand->cluster = cluster;
    if (errand->started_ms == 0)
        errand->started_ms = cluster_now_ms(cluster);
    errand->has_missed = errand->views_differ = false;
    errand->departures = cluster->departures;
    errand->waiting = 1;
    errand->send(errand);
    count_down(errand);
}

void errands_wake(struct cluster *cluster)
{
    const struct list *last = cluster->resting.prev; /* Those that rest again go behind it. */
    for (bool is_done = list_is_empty(&cluster->resting); !is_done;) {
        is_done = cluster->resting.next == last;
        struct errand *errand = CONTAINER_OF(list_shift(&cluster->resting), struct errand, link);
        if (cluster->is_closed)
            errand->done(errand);
        else
            errand_start(cluster, errand);
    }
}
