/* The generic cell rate algorithm: all that is kept of a caller is the time by which their calls so
 * far would have been due. Once that has passed, the entry is as good as none. So only those who
 * are ahead of their rate need room, and a full set forgets the one who is least so. */
#include "api/pace.h"

#include <math.h>
#include <xxhash.h>

#include "base/mem.h"

#define SECOND_US INT64_C(1000000)

enum { SETS = 1 << 15, WAYS = 4 }; /* 2 MB */

struct entry {
    uint64_t caller; /* A hash. */
    int64_t due_us;
};

struct pace {
    int64_t interval_us, burst_us;
    uint64_t seed;
    struct entry sets[SETS][WAYS];
};

struct pace *pace_new(double calls_per_second, double burst, uint64_t seed)
{
    struct pace *pace = NEW(struct pace);
    pace->interval_us = llround(SECOND_US / calls_per_second);
    pace->burst_us = llround(burst * (double)pace->interval_us);
    pace->seed = seed;
    return pace;
}

static struct entry *entry_of(struct pace *pace, const struct identity *who, int64_t now_us)
{
    uint64_t caller = XXH3_64bits_withSeed(who->subject, who->subject_len, pace->seed) + who->role;
    struct entry *set = pace->sets[caller % SETS];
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

bool pace_admit(struct pace *pace, const struct identity *who, uint32_t calls, int64_t now_us)
{
    struct entry *entry = entry_of(pace, who, now_us);
    int64_t due_us = entry->due_us + calls * pace->interval_us;
    if (due_us - now_us > pace->burst_us)
        return false;
    entry->due_us = due_us;
    return true;
}

void pace_charge(struct pace *pace, const struct identity *who, uint32_t calls, int64_t now_us)
{
    entry_of(pace, who, now_us)->due_us += calls * pace->interval_us;
}
