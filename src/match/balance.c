#include "match/balance.h"

#include "base/mem.h"
#include "match/hints/effort.h"
#include "match/hints/planner.h"

enum {
    SLICE_NS = 600000,
    REST_MS = 10,
    /* With nothing to do, it still looks this often, so that a request need not wake it. */
    LOOK_MS = 100,

    /* A small fleet is counted every second, and a large one less often. */
    CENSUS_REST_MIN_MS = 1000,
    CENSUS_REST_MAX_MS = 30000,
    CENSUS_REST_PER_DRIVER_MS = 30,

    STANDS_BITS = 12,
};

/* Where an idle car was counted. Most of a quiet fleet is still there at the next census. */
struct stand {
    struct point at;
    struct hex hex;
};

struct balance {
    struct balance_host host;
    struct heat *heat;
    struct planner *planner; /* NULL if there are to be no hints. */
    int64_t due_ms;

    uint64_t census_cursor;
    size_t census_drivers;
    int64_t census_due_ms;
    bool census_went_last;
    struct stand stands[1 << STANDS_BITS];
};

struct balance *balance_new(const struct balance_options *options, const struct balance_host *host)
{
    struct balance *balance = NEW(struct balance);
    balance->host = *host;
    balance->heat = heat_new(options->seed);
    if (options->wait_worth > 0)
        balance->planner = planner_new(options, &balance->host);
    return balance;
}

void balance_free(struct balance *balance)
{
    if (balance->planner != NULL)
        planner_free(balance->planner);
    heat_free(balance->heat);
    free(balance);
}

void balance_note_request(struct balance *balance, int64_t now_ms, struct point pickup,
                          struct hex hex, struct slice category)
{
    heat_note_request(balance->heat, now_ms, hex);
    if (balance->planner != NULL)
        history_add(planner_history(balance->planner), now_ms, pickup, category);
}

void balance_note_busy(struct balance *balance, struct slice driver)
{
    if (balance->planner != NULL)
        ledger_end(planner_ledger(balance->planner), driver);
}

static struct hex hex_of_stand(struct balance *balance, struct point at)
{
    uint64_t both = (uint64_t)(uint32_t)at.lat_e7 << 32 | (uint32_t)at.lng_e7;
    struct stand *stand =
        &balance->stands[both * UINT64_C(0x9E3779B97F4A7C15) >> (64 - STANDS_BITS)];
    if (stand->hex.index == 0 || memcmp(&stand->at, &at, sizeof at) != 0)
        *stand = (struct stand){at, hex_of(at)};
    return stand->hex;
}

static void take_census(struct balance *balance, int64_t now_ms)
{
    struct balance_driver drivers[BALANCE_WALK_MAX];
    for (int64_t left_ns = SLICE_NS; left_ns > 0;) {
        size_t count = balance->host.walk(balance->host.context, &balance->census_cursor, drivers);
        left_ns -= (int64_t)BALANCE_WALK_MAX * EFFORT_WALK_NS;
        balance->census_drivers += count;
        for (size_t i = 0; i < count; i++) {
            if (drivers[i].is_idle) {
                heat_count_driver(balance->heat, hex_of_stand(balance, drivers[i].at));
                left_ns -= EFFORT_HEX_NS;
            }
        }
        if (balance->census_cursor == 0) {
            int64_t rest_ms = (int64_t)balance->census_drivers * CENSUS_REST_PER_DRIVER_MS;
            balance->census_due_ms =
                now_ms + MIN(MAX(rest_ms, CENSUS_REST_MIN_MS), CENSUS_REST_MAX_MS);
            balance->census_drivers = 0;
            heat_end_census(balance->heat);
            return;
        }
    }
}

int64_t balance_due_ms(const struct balance *balance)
{
    return balance->due_ms;
}

/* When both the census and a plan are under way, they take turns. */
void balance_work(struct balance *balance, int64_t now_ms)
{
    bool wants_census = balance->census_due_ms <= now_ms;
    bool wants_plan = balance->planner != NULL && planner_has_work(balance->planner, now_ms);
    balance->census_went_last = wants_census && !(wants_plan && balance->census_went_last);
    if (balance->census_went_last)
        take_census(balance, now_ms);
    else if (wants_plan)
        planner_work(balance->planner, now_ms, SLICE_NS);
    heat_sweep(balance->heat, now_ms);
    balance->due_ms = now_ms + (wants_census || wants_plan ? REST_MS : LOOK_MS);
}

bool balance_hint_of(const struct balance *balance, int64_t now_ms, struct slice driver,
                     struct hint *out)
{
    return balance->planner != NULL &&
           ledger_hint_of(planner_ledger(balance->planner), now_ms, driver, out);
}

struct heat *balance_heat(struct balance *balance)
{
    return balance->heat;
}
