/* The generic cell rate algorithm: all that is kept of a caller is the time by which their calls so
 * far would have been due. Once that has passed, the entry is as good as none. So only those who
 * are ahead of their rate need room, and a full set forgets the one who is least so. */
#include "api/ration.h"

#include <math.h>
#include <xxhash.h>

#include "base/mem.h"

#define SECOND_US INT64_C(1000000)

enum { SETS = 1 << 15, WAYS = 4 }; /* 2 MB */

struct entry {
    uint64_t caller; /* A hash. */
    int64_t due_us;
};

struct ration {
    int64_t interval_us, burst_us;
    uint64_t seed;
    struct entry sets[SETS][WAYS];
};

struct ration *ration_new(double calls_per_second, double burst, uint64_t seed)
{
    struct ration *ration = NEW(struct ration);
    ration->interval_us = llround(SECOND_US / calls_per_second);
    ration->burst_us = llround(burst * (double)ration->interval_us);
    ration->seed = seed;
    return ration;
}

static struct entry *entry_of(struct ration *ration, const struct identity *who, int64_t now_us)
{
    uint64_t caller =
        XXH3_64bits_withSeed(who->subject, who->subject_len, ration->seed) + who->role;
    struct entry *set = ration->sets[caller % SETS];
    struct entry *idlest = set;
    for (struct entry *entry = set; entry < set + WAYS; entry++) {
        if (entry->caller == caller) {
            entry->due_us = MAX(entry->due_us, now_us);
            return entry;
        }
        if (entry->due_us < idlest->due_us)
            idlest = entry;
    }
    *idlest = (struct entry){caller, now_us};
    return idlest;
}

bool ration_admit(struct ration *ration, const struct identity *who, uint32_t calls, int64_t now_us)
{
    struct entry *entry = entry_of(ration, who, now_us);
    int64_t due_us = entry->due_us + calls * ration->interval_us;
    if (due_us - now_us > ration->burst_us)
        return false;
    entry->due_us = due_us;
    return true;
}

void ration_charge(struct ration *ration, const struct identity *who, uint32_t calls,
                   int64_t now_us)
{
    entry_of(ration, who, now_us)->due_us += calls * ration->interval_us;
}
