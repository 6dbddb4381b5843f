/* What we believe of each member: which record wins, suspicion, refutation and damping. */
#pragma once

#include "ring/state.h"

void verdict_hear(struct swim *swim, const struct message *message);

/* Our own probe of it has failed. */
void verdict_accuse(struct swim *swim, struct peer *peer);

void verdict_leave(struct swim *swim);

/* Convicts the suspects whose time is up, and forgets the long gone. */
void verdict_tick(struct swim *swim);
