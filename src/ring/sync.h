/* Whole views: joining, repair when checksums differ, and the search for lost parts of the ring. */
#pragma once

#include "ring/state.h"

/* Asks for that member's view, unless we have asked anyone lately. */
void sync_pull(struct swim *swim, const char *address);

/* Takes any fresh message of our own store, after its records have been heard. */
void sync_hear(struct swim *swim, const struct header *header, const char *sender);

/* Takes any message of another store. */
void sync_refuse(struct swim *swim, const struct header *header, const char *sender);

void sync_tick(struct swim *swim);
