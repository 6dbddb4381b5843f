/* Supply and demand by hexagon, over the whole ring, as GeoJSON. */
#pragma once

#include "node/node.h"

enum { HEATMAP_HEXES_MAX = 20000 };

struct mapper {
    /* It may come as late as the loop's last turn, after node_close(). */
    void (*done)(struct mapper *mapper, struct slice geojson);
};

/* The busiest `room` hexagons whose centres are in the listing's box. Calls `done` only after OK.
 */
enum err node_map_heat(struct node *node, const struct listing *listing, struct mapper *mapper,
                       struct diag *diag);
