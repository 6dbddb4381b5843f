#include "match/hints/ledger.h"

enum {
    ARRIVED_M = 30,
    GRACE_MS = 45000,   /* To notice a hint and set out. */
    SLOWNESS_MAX = 4,   /* Who needs more than this many times the drive is not on the way. */
    STEADY_MS = 300000, /* For this long after a drive should have ended, none may undo it. */
    PEACE_MS = 600000,  /* After one hint ignored. It doubles with each in a row. */
    PEACE_DOUBLINGS = 3,
};

enum outcome { STANDING, ENDED, IGNORED };

struct entry {
    struct map_link link;
    struct hint hint;
    struct point from;
    int64_t given_ms;
    struct timer timer;
    enum outcome outcome : 8;
    uint8_t ignored; /* In a row. */
    uint8_t id_len;
    char id[];
};

static struct slice entry_key(const struct map_link *link)
{
    const struct entry *entry = CONTAINER_OF(link, const struct entry, link);
    return (struct slice){entry->id, entry->id_len};
}

static void free_entry(struct map_link *link)
{
    free(CONTAINER_OF(link, struct entry, link));
}

void ledger_init(struct ledger *ledger, uint64_t seed)
{
    *ledger = (struct ledger){0};
    map_init(&ledger->entries, entry_key, seed);
}

void ledger_fini(struct ledger *ledger)
{
    map_fini(&ledger->entries, free_entry);
    timers_fini(&ledger->timers);
}

static struct entry *find(const struct ledger *ledger, struct slice driver)
{
    struct map_link *link = map_find(&ledger->entries, driver);
    return link != NULL ? CONTAINER_OF(link, struct entry, link) : NULL;
}

static void drop(struct ledger *ledger, struct entry *entry)
{
    timers_set(&ledger->timers, &entry->timer, TIME_NEVER);
    map_remove(&ledger->entries, &entry->link);
    free(entry);
}

static int64_t peace_ends_ms(const struct entry *entry)
{
    return entry->given_ms + ((int64_t)PEACE_MS << MIN(entry->ignored - 1, PEACE_DOUBLINGS));
}

static void judge(struct ledger *ledger, struct entry *entry, int64_t now_ms, struct point at)
{
    const struct hint *hint = &entry->hint;
    double left_m = point_distance_m(at, hint->to);
    double due_share = MIN((double)(now_ms - entry->given_ms) / hint->drive_ms, 1) / SLOWNESS_MAX;
    bool is_behind = left_m > hint->distance_m * (1 - due_share);

    if (is_behind && now_ms - entry->given_ms >= GRACE_MS) {
        entry->outcome = IGNORED;
        entry->ignored += entry->ignored < UINT8_MAX;
        timers_set(&ledger->timers, &entry->timer,
                   peace_ends_ms(entry) + ((int64_t)PEACE_MS << PEACE_DOUBLINGS));
    } else if (left_m <= ARRIVED_M || now_ms >= hint->expires_at_ms) {
        entry->outcome = ENDED;
        entry->ignored = 0;
    }
}

enum stance ledger_review(struct ledger *ledger, int64_t now_ms, struct slice driver,
                          struct point *at)
{
    struct entry *entry = find(ledger, driver);
    if (entry == NULL)
        return STANCE_OPEN;
    if (entry->outcome == STANDING)
        judge(ledger, entry, now_ms, *at);
    if (entry->outcome == STANDING) {
        *at = entry->hint.to;
        return STANCE_ON_THE_WAY;
    }
    return entry->outcome == IGNORED && now_ms < peace_ends_ms(entry) ? STANCE_DEAF : STANCE_OPEN;
}

bool ledger_turns_back(const struct ledger *ledger, int64_t now_ms, struct slice driver,
                       struct point from, struct point to)
{
    const struct entry *entry = find(ledger, driver);
    return entry != NULL && entry->outcome == ENDED &&
           now_ms < entry->given_ms + entry->hint.drive_ms + STEADY_MS &&
           point_distance_m(to, entry->from) < point_distance_m(from, entry->from);
}

void ledger_add(struct ledger *ledger, int64_t now_ms, struct slice driver, struct point from,
                const struct hint *hint)
{
    struct entry *entry = find(ledger, driver);
    if (entry == NULL) {
        ASSERT(driver.len > 0 && driver.len <= UINT8_MAX);
        entry = mem_zalloc(1, sizeof *entry + driver.len);
        entry->id_len = (uint8_t)driver.len;
        memcpy(entry->id, driver.data, driver.len);
        map_insert(&ledger->entries, &entry->link);
    }
    entry->hint = *hint;
    entry->from = from;
    entry->given_ms = now_ms;
    entry->outcome = STANDING;
    timers_set(&ledger->timers, &entry->timer, hint->expires_at_ms + STEADY_MS);
}

/* A trip wipes the slate, except for one who ignores hints. */
void ledger_end(struct ledger *ledger, struct slice driver)
{
    struct entry *entry = find(ledger, driver);
    if (entry != NULL && entry->outcome != IGNORED)
        drop(ledger, entry);
}

bool ledger_hint_of(const struct ledger *ledger, int64_t now_ms, struct slice driver,
                    struct hint *out)
{
    const struct entry *entry = find(ledger, driver);
    if (entry == NULL || entry->outcome != STANDING || now_ms >= entry->hint.expires_at_ms)
        return false;
    *out = entry->hint;
    return true;
}

bool ledger_forget(struct ledger *ledger, int64_t now_ms)
{
    struct timer *timer = timers_pop(&ledger->timers, now_ms);
    if (timer != NULL)
        drop(ledger, CONTAINER_OF(timer, struct entry, timer));
    return timer != NULL;
}
