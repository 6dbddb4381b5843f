/* A town: neighbouring zones that are planned together, on one flat map. */
#pragma once

#include "base/arena.h"
#include "match/hints/history.h"
#include "match/hints/rehearsal.h"
#include "match/host.h"

enum { TOWN_CARS_MAX = 1 << 17 /* Any more are left out of the plan. */ };

struct town {
    struct list link;
    VEC(struct zone *) zones;
    size_t pickups;
    struct point origin;
    double east_m_per_e7;

    int64_t span_s; /* How far back all its zones remember. */
    size_t zones_copied;
    struct rehearsal rehearsal;

    /* The drivers who may be hinted. Each one's index is the tag of its car. */
    VEC(struct slice) drivers;
    struct arena ids;
};

/* Takes `seed`, which has pickups, and the zones that adjoin it or each other. It requeues them. */
struct town *town_new(struct history *history, int64_t now_ms, struct zone *seed,
                      const struct balance_host *host);
void town_free(struct town *town);

void town_add_car(struct town *town, struct point at, float free_s, uint32_t tag);

/* Adds an idle car that may be hinted. Copies `driver`. */
void town_add_driver(struct town *town, struct point at, struct slice driver);

/* Hands the pickups to the rehearsal. As rehearsal_work(). */
bool town_copy_pickups(struct town *town, int64_t now_ms, int64_t *left_ns);

struct point town_point(const struct town *town, struct spot spot);
