#include "store/membership.h"

#include <murmurhash.h>

uint32_t bucket_of(struct slice row)
{
    uint32_t hash;
    lmmh_x86_32(row.data, (unsigned)row.len, 0, &hash);
    return hash % BUCKETS;
}

uint32_t membership_bucket_count(const struct membership *membership)
{
    uint32_t count = 0;
    for (size_t i = 0; i < sizeof membership->buckets; i++)
        count += (uint32_t)__builtin_popcount(membership->buckets[i]);
    return count;
}
