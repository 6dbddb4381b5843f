/* The failure detector: pings each live member in turn, directly and then through helpers. */
#pragma once

#include "ring/state.h"

/* Does nothing if that member is gone, or is being probed. */
void probe_start(struct swim *swim, const struct peer *peer);

/* Takes a MESSAGE_PING, _ACK, _RELAY or _RELAYED. */
void probe_hear(struct swim *swim, const struct header *header, const char *sender);

void probe_tick(struct swim *swim);
