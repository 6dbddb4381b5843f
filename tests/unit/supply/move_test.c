/* Three supplies that share the map must answer as one would. */
#include <inttypes.h>

#include "base/rng.h"
#include "fleet.h"

enum { SHARES = 3, SEEDS = 200, PINGS = 300 };

struct meeting {
    bool is_stranger, has_record;
    enum err err;
    struct driver_record record;
    char category[CATEGORY_MAX];
};

static void on_refused(void *context, size_t index, enum err err, const char *reason)
{
    (void)index, (void)reason;
    ((struct meeting *)context)->err = err;
}

static void on_stranger(void *context, size_t index)
{
    (void)index;
    ((struct meeting *)context)->is_stranger = true;
}

static void on_record(void *context, const struct driver_record *record)
{
    struct meeting *meeting = context;
    if (meeting->has_record && !driver_record_is_better(record, &meeting->record))
        return;
    struct slice category = record->last.category;
    meeting->record = *record;
    meeting->record.last.category.data = memcpy(meeting->category, category.data, category.len);
    meeting->has_record = true;
}

static enum err send_to_owner(struct supply *const *shares, const struct ping *ping)
{
    struct supply *owner = shares[(size_t)(ping->lat_deg * 1000) % SHARES];
    struct meeting meeting = {0};
    struct ping_listener listener = {on_refused, NULL, &meeting, on_stranger};
    supply_ping(owner, fleet.now_ms, ping, 1, &listener);
    if (!meeting.is_stranger)
        return meeting.err;
    for (size_t i = 0; i < SHARES; i++)
        if (shares[i] != owner)
            supply_yield(shares[i], fleet.now_ms, ping, on_record, &meeting);
    listener.stranger = NULL;
    supply_receive(owner, fleet.now_ms, ping, meeting.has_record ? &meeting.record : NULL,
                   &listener);
    return meeting.err;
}

static struct ping random_ping(struct rng *rng, const char *id)
{
    static const enum driver_status statuses[] = {DRIVER_STATUS_KEPT, DRIVER_STATUS_KEPT,
                                                  DRIVER_STATUS_KEPT, DRIVER_AVAILABLE,
                                                  DRIVER_ASSIGNED,    DRIVER_OFFLINE};
    return (struct ping){
        .driver = slice_of(id),
        .category = rng_below(rng, 20) == 0 ? slice_of(rng_below(rng, 2) ? "A" : "B") : SLICE(""),
        .lat_deg = (rng_below(rng, 8) == 0 ? 10 : 48) + rng_between(rng, 0, 0.004),
        .lng_deg = 11,
        .at_ms = fleet.now_ms - (rng_below(rng, 4) == 0 ? rng_below(rng, 3000) : 0),
        .status = statuses[rng_below(rng, ARRAY_LEN(statuses))],
    };
}

/* Each supply that shows the driver shows the truth, and just one lists it. */
static bool agree(struct supply *const *shares, const char *id)
{
    bool is_fresh = fleet_find(id);
    const struct sighting *truth = &fleet.found[0];
    size_t listed = 0;
    for (size_t i = 0; i < SHARES; i++) {
        struct sighting seen;
        if (supply_find(shares[i], fleet.now_ms, slice_of(id), &seen) &&
            !(is_fresh && seen.at.lat_e7 == truth->at.lat_e7 && seen.status == truth->status &&
              slice_eq(seen.category, truth->category)))
            return false;
        listed += supply_walk(shares[i], fleet.now_ms, &(uint64_t){0}, &seen, 1);
    }
    return listed == is_fresh;
}

TEST(a_border_changes_no_answer)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct rng rng = {seed};
        struct supply *shares[SHARES];
        for (size_t i = 0; i < SHARES; i++)
            shares[i] = supply_new(&(struct supply_options){TTL_MS, SLICE("UBER_X"), seed});
        for (int i = 0; i < PINGS; i++) {
            struct ping ping = random_ping(&rng, nth_id(seed));
            if (send_to_owner(shares, &ping) != fleet_send(&ping, 1) ||
                !agree(shares, nth_id(seed)))
                fail_msg("seed %" PRIu64 ", ping %d", seed, i);
            fleet.now_ms += 1 + rng_below(&rng, rng_below(&rng, 2) ? 100 : 4000);
        }
        for (size_t i = 0; i < SHARES; i++)
            supply_free(shares[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FLEET_TEST(a_border_changes_no_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
