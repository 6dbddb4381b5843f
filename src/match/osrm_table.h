/* One call to OSRM's /table service: which legs fit in it, how to ask, and how to read the reply.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "match/eta.h"

enum {
    OSRM_CELLS_MAX = 10000, /* What osrm-routed takes by default. */
    OSRM_POINTS_MAX = 250,  /* Keeps the URL under 8 KB, where proxies draw the line. */
};

/* A stretch of legs, and what is known of each so far. */
struct osrm_legs {
    const struct eta_leg *items;
    uint32_t *eta_ms;
    float *road_m; /* NULL if distances are not wanted. */
    size_t count;
};

/* All but the first `count`. */
struct osrm_legs osrm_legs_after(struct osrm_legs legs, size_t count);

struct osrm_points {
    struct point items[OSRM_POINTS_MAX];
    size_t count;
};

struct osrm_table {
    struct osrm_legs legs;
    struct osrm_points sources, destinations;
};

/* Takes as many of the first legs as fit, which is at least one. */
void osrm_table_init(struct osrm_table *table, struct osrm_legs legs);

/* The path and the query. */
void osrm_table_put_target(const struct osrm_table *table, struct buf *out);

enum osrm_verdict {
    OSRM_ANSWERED,
    OSRM_ASK_FOR_LESS, /* A point is off the map, or the table is too large. */
    OSRM_UNREADABLE,
};

/* Replaces what is known of each leg that the reply covers. A leg with no route gets UINT32_MAX.
 * One that starts or ends far from any road is left alone. */
enum osrm_verdict osrm_table_read(const struct osrm_table *table, struct slice reply,
                                  struct arena *arena);
