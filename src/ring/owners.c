#include "ring/owners.h"

#include <xxhash.h>

#include "base/rng.h"

uint64_t owner_id(const char *address)
{
    return XXH3_64bits(address, strlen(address));
}

size_t owner_of(const uint64_t *ids, size_t count, uint32_t key)
{
    uint64_t salt = rng_next(&(struct rng){key});
    uint64_t heaviest = 0;
    size_t owner = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t weight = rng_next(&(struct rng){ids[i] ^ salt});
        if (weight > heaviest) {
            heaviest = weight;
            owner = i;
        }
    }
    return owner;
}
