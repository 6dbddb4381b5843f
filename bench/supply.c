/* Times supply and match in process, at their everyday work and at their worst.
 *
 * Usage: bench_supply [city | planet | extremes | match]
 *
 * Times are CPU time of this thread, so other work on the machine hardly counts. */
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/rng.h"
#include "match/assign.h"
#include "match/eta.h"
#include "supply/supply.h"

enum { BATCH = 500, RESULTS_MAX = 10000, CITIES = 300, TTL_MS = 10000 };

#define NOW_MS INT64_C(1800000000000)

static struct rng rng = {1};

struct meter {
    double started_us, total_us, longest_us;
    size_t operations;
};

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void meter_start(struct meter *meter)
{
    meter->started_us = cpu_us();
}

static void meter_stop(struct meter *meter, size_t operations)
{
    double took_us = cpu_us() - meter->started_us;
    meter->total_us += took_us;
    meter->longest_us = MAX(meter->longest_us, took_us);
    meter->operations += operations;
}

static void meter_print(const struct meter *meter, const char *name)
{
    printf("  %-46s %9.3f us each, longest call %6.0f us\n", name,
           meter->total_us / (double)meter->operations, meter->longest_us);
}

static double resident_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    ASSERT(file != NULL);
    char *resident = fgets(line, sizeof line, file) != NULL ? strchr(line, ' ') : NULL;
    fclose(file);
    ASSERT(resident != NULL);
    return strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
}

struct place {
    double lat_deg, lng_deg;
};

static struct place in_istanbul(void)
{
    return (struct place){41.015 + rng_between(&rng, -0.2, 0.2),
                          28.98 + rng_between(&rng, -0.25, 0.25)};
}

/* The largest city has a twentieth of all drivers. Each is a bell curve with a 10 km deviation. */
static struct place in_some_city(void)
{
    struct rng city = {(uint64_t)(CITIES * pow(rng_between(&rng, 0, 1), 2))};
    double spread_deg = 0.09 * sqrt(-2 * log(1 - rng_between(&rng, 0, 1)));
    double angle = rng_between(&rng, 0, 2 * M_PI);
    return (struct place){rng_between(&city, -40, 60) + spread_deg * cos(angle),
                          rng_between(&city, -170, 170) + spread_deg * sin(angle) * 1.3};
}

static struct place in_one_hexagon(void)
{
    return (struct place){41.015 + rng_between(&rng, -0.003, 0.003),
                          28.98 + rng_between(&rng, -0.004, 0.004)};
}

static struct place at_one_point(void)
{
    return (struct place){41.015, 28.98};
}

static struct place at_sea(void)
{
    return (struct place){rng_between(&rng, -60, -50), rng_between(&rng, -140, -100)};
}

struct fleet {
    struct supply *supply;
    struct place *places;
    uint32_t size;
    bool uuids;
    enum driver_status status;
};

/* Pings the drivers in turn or, to move them 40 m, at random. */
static void time_pings(struct fleet *fleet, const char *name, uint32_t count, bool moving)
{
    static struct ping pings[BATCH];
    static char ids[BATCH][DRIVER_ID_MAX];
    struct meter meter = {0};
    for (uint32_t done = 0; done < count; done += BATCH) {
        for (uint32_t i = 0; i < BATCH; i++) {
            uint32_t driver = moving ? rng_below(&rng, fleet->size) : done + i;
            struct place *place = &fleet->places[driver];
            if (moving) {
                place->lat_deg += rng_below(&rng, 2) == 0 ? 0.00025 : -0.00025;
                place->lng_deg += rng_below(&rng, 2) == 0 ? 0.00034 : -0.00034;
            }
            snprintf(ids[i], sizeof ids[i],
                     fleet->uuids ? "%08x-51c2-4e0b-9d3a-7f6e5d4c3b2a" : "d-%u", driver);
            pings[i] = (struct ping){.driver = slice_of(ids[i]),
                                     .category = SLICE("UBER_X"),
                                     .lat_deg = place->lat_deg,
                                     .lng_deg = place->lng_deg,
                                     .bearing_deg = 90,
                                     .speed_mps = 10,
                                     .status = fleet->status};
        }
        meter_start(&meter);
        supply_ping(fleet->supply, NOW_MS, pings, BATCH, NULL);
        meter_stop(&meter, BATCH);
    }
    meter_print(&meter, name);
}

/* `fleet` comes with its size, kind of id and status. */
static struct fleet fleet_start(const char *title, struct fleet fleet, struct place (*draw)(void))
{
    fleet.places = mem_zalloc(fleet.size, sizeof *fleet.places);
    for (uint32_t i = 0; i < fleet.size; i++)
        fleet.places[i] = draw();
    printf("%u drivers %s\n", fleet.size, title);

    double before = resident_bytes();
    fleet.supply = supply_new(&(struct supply_options){TTL_MS, SLICE("UBER_X"), 1});
    time_pings(&fleet, "first ping", fleet.size, false);
    if (draw != at_one_point)
        time_pings(&fleet, "move 40 m", 3000000, true);
    printf("  %-46s %9.1f B\n", "memory per driver", (resident_bytes() - before) / fleet.size);
    return fleet;
}

static void time_searches(const struct fleet *fleet, int64_t now_ms, struct place (*draw)(void),
                          double radius_m, size_t capacity)
{
    enum { GROUP = 200 };
    static struct sighting out[RESULTS_MAX];
    struct search searches[GROUP];
    struct meter groups = {0}, singles = {0};
    size_t found = 0;
    while (groups.total_us < 3e5) {
        for (size_t i = 0; i < GROUP; i++) {
            struct place place = draw();
            searches[i] = (struct search){
                {(int32_t)(place.lat_deg * 1e7), (int32_t)(place.lng_deg * 1e7)}, radius_m, {0}};
        }
        /* Reading the clock costs as much as a short search, so few are timed alone. */
        meter_start(&singles);
        supply_search(fleet->supply, now_ms, &searches[0], out, capacity);
        meter_stop(&singles, 1);
        meter_start(&groups);
        for (size_t i = 1; i < GROUP; i++)
            found += supply_search(fleet->supply, now_ms, &searches[i], out, capacity);
        meter_stop(&groups, GROUP - 1);
    }
    char name[64];
    snprintf(name, sizeof name, "nearest %zu within %.0f km%s (finds %zu)", capacity,
             radius_m / 1000, now_ms > NOW_MS ? ", expired" : "",
             found / MAX(groups.operations, 1));
    groups.longest_us = singles.longest_us;
    meter_print(&groups, name);
}

static void city(uint32_t size)
{
    struct fleet fleet = fleet_start("in one city", (struct fleet){.size = size}, in_istanbul);
    time_searches(&fleet, NOW_MS, in_istanbul, 2000, RESULTS_MAX);
    time_searches(&fleet, NOW_MS, in_istanbul, 3000, 10);
    time_searches(&fleet, NOW_MS, in_istanbul, 50000, RESULTS_MAX);
    time_searches(&fleet, NOW_MS + TTL_MS, in_istanbul, 50000, 10);
}

static void busy_city(uint32_t size)
{
    struct fleet busy = {.size = size, .status = DRIVER_IN_TRANSIT};
    struct fleet fleet = fleet_start("in one city, all busy", busy, in_istanbul);
    time_searches(&fleet, NOW_MS, in_istanbul, 5000, 16);
}

static void planet(uint32_t size)
{
    struct fleet fleet = fleet_start("in 300 cities", (struct fleet){.size = size}, in_some_city);
    time_searches(&fleet, NOW_MS, in_some_city, 5000, 16);
    time_searches(&fleet, NOW_MS, at_sea, 50000, 10);

    struct meter meter = {0};
    while (supply_census(fleet.supply).remembered > 0) {
        meter_start(&meter);
        supply_sweep(fleet.supply, NOW_MS + 3600000);
        meter_stop(&meter, 1);
    }
    meter_print(&meter, "sweep, after all expire at once");
}

static void planet_of_uuids(uint32_t size)
{
    fleet_start("with UUIDs", (struct fleet){.size = size, .uuids = true}, in_some_city);
}

static void crowd(const char *title, uint32_t size, struct place (*draw)(void))
{
    struct fleet fleet = fleet_start(title, (struct fleet){.size = size}, draw);
    time_searches(&fleet, NOW_MS, in_one_hexagon, 3000, 10);
    time_searches(&fleet, NOW_MS, in_one_hexagon, 3000, RESULTS_MAX);
}

static void hexagon(uint32_t size)
{
    crowd("in one hexagon", size, in_one_hexagon);
}

static void depot(uint32_t size)
{
    crowd("at one point", size, at_one_point);
}

/* Each rider's edges lead to its nearest drivers. All stand within `spread` of one place. */
static void time_assign(const char *name, uint32_t rider_count, uint32_t driver_count,
                        uint32_t edge_count, double spread)
{
    struct assign_rider *riders = mem_zalloc(rider_count, sizeof *riders);
    struct assign_edge *edges = mem_zalloc((size_t)rider_count * (edge_count + 1), sizeof *edges);
    uint32_t *chosen = mem_zalloc(rider_count, sizeof *chosen);
    for (size_t i = 0; i < rider_count; i++) {
        struct assign_edge *list = edges + i * (edge_count + 1);
        double x = rng_between(&rng, -spread, spread), y = rng_between(&rng, -spread, spread);
        struct rng drivers = {2};
        for (uint32_t driver = 0; driver < driver_count; driver++) {
            double away = hypot(rng_between(&drivers, -1, 1) - x, rng_between(&drivers, -1, 1) - y);
            uint32_t cost = (uint32_t)(away * 1e6), at = MIN(driver, edge_count);
            for (; at > 0 && list[at - 1].cost > cost; at--)
                list[at] = list[at - 1];
            list[at] = (struct assign_edge){driver, cost};
        }
        riders[i] = (struct assign_rider){list, edge_count};
    }

    struct assigner *assigner = assigner_new();
    struct meter meter = {0};
    while (meter.total_us < 1e5) {
        meter_start(&meter);
        assign(assigner, riders, rider_count, driver_count, chosen);
        meter_stop(&meter, 1);
    }
    meter_print(&meter, name);
    assigner_free(assigner);
    free(chosen);
    free(edges);
    free(riders);
}

static void match(uint32_t riders)
{
    puts("matching");
    time_assign("1,000 riders, 5,000 drivers, 16 edges", riders, 5000, 16, 1);
    time_assign("1,000 riders, 700 drivers, 16 edges", riders, 700, 16, 1);
    time_assign("256 riders at one point, 264 drivers", 256, 264, 264, 0);
    time_assign("256 riders at one point, 136 drivers", 256, 136, 136, 0);
    time_assign("256 riders a few steps apart, 264 drivers", 256, 264, 264, 0.01);

    static struct eta_leg legs[RESULTS_MAX];
    static uint32_t eta_ms[RESULTS_MAX];
    for (size_t i = 0; i < RESULTS_MAX; i++) {
        struct point to = {410150000, 289800000};
        struct point from = point_travel(to, rng_between(&rng, 0, 360), 900);
        legs[i] = (struct eta_leg){from, to, 900, (float)rng_between(&rng, 0, 360), 10};
    }
    struct meter meter = {0};
    while (meter.total_us < 1e5) {
        meter_start(&meter);
        eta_estimate(&(struct eta_model){8, 1.3}, legs, eta_ms, RESULTS_MAX);
        meter_stop(&meter, RESULTS_MAX);
    }
    meter_print(&meter, "ETA of a moving driver");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *group;
        void (*run)(uint32_t size);
        uint32_t size;
    } cases[] = {
        {"city", city, 10000},         {"city", city, 100000},
        {"planet", planet, 1500000},   {"planet", planet_of_uuids, 1500000},
        {"extremes", planet, 6000000}, {"extremes", busy_city, 100000},
        {"extremes", hexagon, 50000},  {"extremes", depot, 50000},
        {"match", match, 1000},
    };
    int status = 0;
    size_t ran = 0;
    for (size_t i = 0; i < ARRAY_LEN(cases) && status == 0; i++) {
        if (argc > 1 && strcmp(argv[1], cases[i].group) != 0)
            continue;
        /* A process for each, so that no case reuses memory that an earlier one paid for. */
        pid_t child = fork();
        if (child == 0) {
            cases[i].run(cases[i].size);
            fflush(stdout);
            _exit(0);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0)
            status = 1;
        ran++;
    }
    if (ran > 0)
        return status != 0;
    fputs("usage: bench_supply [city | planet | extremes | match]\n", stderr);
    return 2;
}
