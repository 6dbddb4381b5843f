/* Surge multipliers by hexagon, each until its expiry.
 *
 * The table is made by a numbered log of changes, and knows how much of that log is still needed
 * to make it again. */
#pragma once

#include "geo/hex.h"

enum { SURGE_RESOLUTION_MIN = 4 };

struct surge_change {
    struct hex hex; /* From SURGE_RESOLUTION_MIN to HEX_RESOLUTION. */
    uint32_t multiplier;
    int64_t expires_ms;
};

struct surge *surge_new(uint64_t seed);
void surge_free(struct surge *surge);

bool surge_takes_hex(struct hex hex);

/* Replaces what the hexagon had. `number` is the change's place in the log, and never goes down. */
void surge_apply(struct surge *surge, uint64_t number, const struct surge_change *change);

/* The live multiplier of the finest hexagon that has one, of `hex` and its ancestors; or 0. */
uint32_t surge_at(const struct surge *surge, struct hex hex, int64_t now_ms);

/* Frees a bounded share of what has expired. Multipliers never depend on it. */
void surge_sweep(struct surge *surge, int64_t now_ms);

bool surge_has(const struct surge *surge, struct hex hex);
size_t surge_count(const struct surge *surge);

/* The number of the oldest change that is still needed, or UINT64_MAX. */
uint64_t surge_oldest(const struct surge *surge);
