/* What the balance costs at the planet's peak: `bench_balance DRIVERS REQUESTS_PER_SECOND CITIES`.
 *
 * It walks a real supply on virtual time, and times each slice by the thread's CPU clock. Half the
 * drivers are busy, and the rest jump to wherever they are hinted. Prints one JSON object. */
#include "match/balance.h"

#include <stdio.h>
#include <time.h>

#include "base/digits.h"
#include "sim/demand.h"
#include "base/histogram.h"
#include "supply/supply.h"

enum { HISTORY_MS = 900000, MEASURED_MS = 300000, INTERVAL_MS = 60000, WAIT_WORTH = 5 };

static const int64_t start_ms = 1000000000000;

struct planet {
    struct demand *demand;
    struct supply *supply;
    struct rng rng;
    int64_t now_ms;
    size_t hints;
};

static int64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static struct ping ping_at(struct slice driver, struct point at)
{
    return (struct ping){.driver = driver, .lat_deg = at.lat_e7 / 1e7, .lng_deg = at.lng_e7 / 1e7};
}

static size_t walk(void *context, uint64_t *cursor, struct balance_driver *out)
{
    struct planet *planet = context;
    struct sighting seen[BALANCE_WALK_MAX];
    size_t count = supply_walk(planet->supply, planet->now_ms, cursor, seen, BALANCE_WALK_MAX);
    for (size_t i = 0; i < count; i++)
        out[i] =
            (struct balance_driver){seen[i].driver, seen[i].category, seen[i].at, !seen[i].held};
    return count;
}

/* The look-up stands in for the one that finds a driver's trip. */
static bool dropoff_of(void *context, struct slice driver, struct point *out)
{
    struct planet *planet = context;
    struct sighting seen;
    if (!supply_find(planet->supply, planet->now_ms, driver, &seen))
        return false;
    *out = seen.at;
    out->lat_e7 += (int32_t)rng_below(&planet->rng, 400000); /* Up to 4 km north. */
    return true;
}

static bool give(void *context, struct slice driver, const struct hint *hint)
{
    struct planet *planet = context;
    struct ping ping = ping_at(driver, hint->to);
    supply_ping(planet->supply, planet->now_ms, &ping, 1, NULL);
    planet->hints++;
    return true;
}

static void add_drivers(struct planet *planet, uint32_t count)
{
    for (uint32_t number = 0; number < count; number++) {
        char text[DIGITS_ROOM];
        struct slice id = {text, (size_t)(digits_put(text, number) - text)};
        struct ping ping = ping_at(id, demand_spot(planet->demand, &planet->rng));
        supply_ping(planet->supply, planet->now_ms, &ping, 1, NULL);
        if (number % 2 == 0)
            supply_hold(planet->supply, id);
    }
}

struct cost {
    int64_t slices_ns, requests_ns;
    struct histogram slices;
};

static void run(struct planet *planet, struct balance *balance, struct cost *cost)
{
    for (struct ride ride; demand_next(planet->demand, &ride);) {
        planet->now_ms = start_ms + ride.at_ms;
        struct hex hex = hex_of(ride.pickup);
        if (ride.at_ms < HISTORY_MS) {
            balance_note_request(balance, planet->now_ms, ride.pickup, hex, SLICE("car"));
            continue;
        }
        int64_t began_ns = cpu_ns();
        balance_note_request(balance, planet->now_ms, ride.pickup, hex, SLICE("car"));
        int64_t noted_ns = cpu_ns();
        cost->requests_ns += noted_ns - began_ns;
        if (balance_due_ms(balance) <= planet->now_ms) {
            balance_work(balance, planet->now_ms);
            int64_t slice_ns = cpu_ns() - noted_ns;
            cost->slices_ns += slice_ns;
            histogram_add(&cost->slices, slice_ns / 1000);
        }
    }
}

int main(int argc, char **argv)
{
    uint64_t drivers, rate, cities;
    if (argc != 4 || !slice_to_u64(slice_of(argv[1]), &drivers) ||
        !slice_to_u64(slice_of(argv[2]), &rate) || !slice_to_u64(slice_of(argv[3]), &cities) ||
        cities == 0) {
        fputs("usage: bench_balance DRIVERS REQUESTS_PER_SECOND CITIES\n", stderr);
        return 2;
    }
    struct planet planet = {.now_ms = start_ms};
    planet.demand = demand_generate(&(struct demand_plan){
        (uint32_t)cities, (uint32_t)drivers, (double)rate, HISTORY_MS + MEASURED_MS, .seed = 1});
    planet.supply = supply_new(
        &(struct supply_options){.ttl_ms = start_ms, .default_category = SLICE("car"), .seed = 1});
    add_drivers(&planet, (uint32_t)drivers);
    struct balance *balance = balance_new(
        &(struct balance_options){WAIT_WORTH, INTERVAL_MS, demand_speed_mps(planet.demand), 1},
        &(struct balance_host){walk, dropoff_of, give, .context = &planet});

    static struct cost cost;
    run(&planet, balance, &cost);
    printf("{\"slice_cores\":%.4f,\"request_cores\":%.4f,\"slice_p99_ms\":%.3f,"
           "\"slice_max_ms\":%.3f,\"hints_per_second\":%.0f}\n",
           (double)cost.slices_ns / 1e6 / MEASURED_MS, (double)cost.requests_ns / 1e6 / MEASURED_MS,
           (double)histogram_percentile_us(&cost.slices, 99) / 1e3,
           (double)cost.slices.max_us / 1e3, (double)planet.hints * 1e3 / MEASURED_MS);
    balance_free(balance);
    supply_free(planet.supply);
    demand_free(planet.demand);
    return 0;
}
