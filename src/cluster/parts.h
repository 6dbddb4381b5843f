/* The inside of a cluster, shared by cluster.c, view.c, errand.c and health.c. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/gossip.h"
#include "cluster/line.h"

struct cluster {
    struct cluster_options options;
    char address[ADDRESS_TEXT_SIZE];
    uv_loop_t *loop;
    struct stream_hub *hub;
    struct tls *tls;
    struct desk *desk;
    struct gossip *gossip;
    bool is_closed;

    /* The view. */
    VEC(struct peer *) peers;
    VEC(struct peer *) owners; /* NULL stands for ourselves. */
    VEC(uint64_t) owner_ids;
    uint16_t *owner_places; /* By area: a place in `owners` plus one, or 0 until asked for. */
    uint32_t view;          /* A sum of `owner_ids`, and never 0. */
    int64_t settled_ms;
    uint64_t departures; /* How many peers have gone. */
    int64_t losses;      /* And how many of those without a goodbye. */

    /* The owners before the first recent loss, and those of them who have been lost. */
    VEC(uint64_t) former_ids;
    VEC(uint64_t) lost_ids;
    int64_t warm_ms;

    struct list resting; /* Errands that are to try again. */
    uv_timer_t beat;
    unsigned beats;
};

static inline int64_t cluster_now_ms(const struct cluster *cluster)
{
    return (int64_t)uv_now(cluster->loop);
}

/* view.c */

/* Follows the gossip, and tells the user of a change. */
void view_refresh(struct cluster *cluster);

/* That member has handed everything over. */
void view_dismiss(struct cluster *cluster, uint64_t life);

void view_fini(struct cluster *cluster);

/* errand.c */

void errands_wake(struct cluster *cluster);
