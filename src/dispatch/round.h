/* A round of matching: find candidates for the riders who wait, get their ETAs, solve them
 * together, and start an attempt for each pair. One round runs at a time, and the next starts as
 * soon as it ends, so a lone rider waits for nothing and a burst is solved jointly. */
#pragma once

#include "dispatch/memory.h"

struct round *round_new(uint64_t seed);
void round_free(struct round *round);

/* When round_start() would next find work. */
int64_t round_due_ms(const struct dispatch *dispatch);

void round_start(struct dispatch *dispatch);
void round_take_candidates(struct dispatch *dispatch, const struct candidate *found, size_t count,
                           bool is_partial);
void round_take_etas(struct dispatch *dispatch, const uint32_t *eta_ms);
