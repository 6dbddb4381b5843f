/* Who owns which key, by rendezvous hashing: each member draws a weight for the key, and the
 * heaviest wins. So a join takes only the keys that the newcomer wins, a leave frees only the
 * leaver's, and the shares are as even as chance allows, with no virtual nodes to tune. */
#pragma once

#include "base/slice.h"

/* Stands for a member in the draws. */
uint64_t owner_id(const char *address);

/* The place in `ids` of the key's owner. There must be at least one. */
size_t owner_of(const uint64_t *ids, size_t count, uint32_t key);
