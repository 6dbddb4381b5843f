/* An errand: questions to some peers, asked again while their view of the ring differs from ours.
 *
 * A node answers for itself and passes nothing on, so no question makes more than one hop. If views
 * will not agree, the last try is answered regardless: dispatch favours availability. */
#pragma once

#include "cluster/cluster.h"

/* Embedded in its owner, who sets the first members and zeroes the rest. */
struct errand {
    /* Asks, with errand_ask(), by the view of the moment. Called again for each new try. */
    void (*send)(struct errand *errand);
    /* Returns whether the answer made sense. May be NULL. */
    bool (*heard)(struct errand *errand, struct slice answer);
    /* Once and last; from inside errand_start() if nobody was asked. */
    void (*done)(struct errand *errand);
    /* Also try again while a peer is out of reach: for long enough that a dead one is replaced. */
    bool insists;
    int64_t started_ms; /* 0 for now. */

    bool has_missed; /* For `done`: in the last try, some peer gave no answer. */

    struct cluster *cluster;
    struct list link;
    size_t waiting;
    uint64_t departures; /* The cluster's, when this try began. */
    bool views_differ;
};

void errand_start(struct cluster *cluster, struct errand *errand);

/* Only from `send`. Both copy the body. */
void errand_ask(struct errand *errand, struct peer *peer, uint32_t kind, struct slice body);
void errand_ask_all(struct errand *errand, uint32_t kind, struct slice body);

/* Asks each peer its draft, if it has one, and empties that. */
void errand_ask_drafts(struct errand *errand, uint32_t kind);
