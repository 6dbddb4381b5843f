/* Supply and demand in each hexagon, and the price of taking a car from one that will need it. */
#pragma once

#include "geo/hex.h"

enum {
    HEAT_HEXES_MAX = 1 << 18, /* Past this, new hexagons go uncounted. */
    HEAT_MEMORY_S = 900,      /* A request's weight falls by e in this time. */
    HEAT_SCARCITY_MAX_MS = 30000,
};

struct heat *heat_new(uint64_t seed);
void heat_free(struct heat *heat);

void heat_note_request(struct heat *heat, int64_t now_ms, struct hex hex);

/* A census counts each idle driver. Its figures take effect together, when it ends. */
void heat_count_driver(struct heat *heat, struct hex hex);
void heat_end_census(struct heat *heat);

/* Between censuses: an idle driver there has been given a trip, or a busy one has become idle. */
void heat_note_taken(struct heat *heat, struct hex hex);
void heat_note_freed(struct heat *heat, struct hex hex);

/* Looks at a few hexagons, and forgets those with neither supply nor demand. */
void heat_sweep(struct heat *heat, int64_t now_ms);

/* What taking an idle driver from `hex` adds to the ETA to make the score, of which less is better:
 * HEAT_SCARCITY_MAX_MS times the chance that the hexagon will soon want that very car. */
uint32_t heat_scarcity_ms(const struct heat *heat, int64_t now_ms, struct hex hex);

struct heat_reading {
    struct hex hex;
    uint32_t supply; /* Idle drivers. */
    double demand;   /* Requests, each weighed by its age: about those of the last HEAT_MEMORY_S. */
};

/* Hexagons are numbered from 0 to below heat_size(), until the next sweep. Some may read zero. */
size_t heat_size(const struct heat *heat);
struct heat_reading heat_read(const struct heat *heat, int64_t now_ms, size_t number);
