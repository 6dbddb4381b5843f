/* What a restore adds up. Each finding is also logged, as it is made. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct restore_report {
    uint64_t objects, repeats, cells;
    uint64_t damaged;         /* Objects and lines. */
    uint64_t missing;         /* Ids, in gaps. */
    uint64_t closed;          /* Trips. */
    uint64_t rebuilt, voided; /* Claims. */
    bool is_whole;            /* One shard's cells with no gap: the store as it once was. */
};
