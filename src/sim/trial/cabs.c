#include "sim/trial/cabs.h"

#include "base/list.h"
#include "sim/city.h"

enum { PING_INTERVAL_MS = 4000 };

enum errand { PARKED, REPOSITIONING, FETCHING, CARRYING };

struct cab {
    enum errand errand;
    struct point from; /* Where the errand began. */
    uint32_t ride;
    bool follows_hints;
    struct list link; /* Among those who are repositioning. */
};

struct cabs {
    const struct trial_plan *plan;
    const struct ride *rides;
    struct trial_result *result;
    struct office *office;
    struct city *city;
    struct cab *cabs;
    struct list repositioning;
    struct rng rng;
    int64_t now_ms;
};

static struct point locate(void *context, uint32_t driver)
{
    struct cabs *cabs = context;
    return city_locate(cabs->city, driver, cabs->now_ms).at;
}

/* Ends the present errand where the driver is now. */
static void begin(struct cabs *cabs, uint32_t driver, enum errand errand)
{
    struct cab *cab = &cabs->cabs[driver];
    struct point at = locate(cabs, driver);
    if (cab->errand == REPOSITIONING)
        cabs->result->reposition_m += point_distance_m(cab->from, at);
    if (cab->errand == FETCHING)
        cabs->result->pickup_m += point_distance_m(cab->from, at);
    cab->errand = errand;
    cab->from = at;
    list_remove(&cab->link);
    if (errand == REPOSITIONING)
        list_push(&cabs->repositioning, &cab->link);
}

static void on_offered(void *context, uint32_t driver, uint32_t ride)
{
    struct cabs *cabs = context;
    if (rng_between(&cabs->rng, 0, 1) >= cabs->plan->accept_share)
        return;
    office_step(cabs->office, driver, ride, ON_ACCEPT);
    begin(cabs, driver, FETCHING);
    cabs->cabs[driver].ride = ride;
    city_drive(cabs->city, driver, cabs->rides[ride].pickup, 0, cabs->now_ms);
}

static void on_hinted(void *context, uint32_t driver, struct point to)
{
    struct cabs *cabs = context;
    cabs->result->hints++;
    if (!cabs->cabs[driver].follows_hints)
        return;
    begin(cabs, driver, REPOSITIONING);
    city_drive(cabs->city, driver, to, 0, cabs->now_ms);
}

struct cabs *cabs_new(const struct trial_plan *plan, const struct demand *demand,
                      const struct ride *rides, struct trial_result *result)
{
    struct cabs *cabs = NEW(struct cabs);
    *cabs = (struct cabs){.plan = plan, .rides = rides, .result = result};
    cabs->rng.state = rng_next(&(struct rng){plan->seed});
    cabs->office = office_new(plan, demand_speed_mps(demand),
                              &(struct office_phones){on_offered, on_hinted, locate, cabs});
    cabs->city = city_new(
        &(struct city_options){.drivers = plan->drivers, .speedup = 1, .seed = plan->seed}, demand);
    cabs->cabs = mem_zalloc(plan->drivers, sizeof *cabs->cabs);
    list_init(&cabs->repositioning);
    for (uint32_t driver = 0; driver < plan->drivers; driver++) {
        list_init(&cabs->cabs[driver].link);
        cabs->cabs[driver].follows_hints = driver + 0.5 < plan->follow_share * plan->drivers;
        office_ping(cabs->office, driver, locate(cabs, driver));
    }
    return cabs;
}

void cabs_free(struct cabs *cabs)
{
    for (uint32_t driver = 0; driver < cabs->plan->drivers; driver++)
        begin(cabs, driver, PARKED); /* Counts what is left of the last hints. */
    office_free(cabs->office);
    city_free(cabs->city);
    free(cabs->cabs);
    free(cabs);
}

struct office *cabs_office(const struct cabs *cabs)
{
    return cabs->office;
}

static void pick_up(struct cabs *cabs, uint32_t driver, int64_t at_ms)
{
    uint32_t number = cabs->cabs[driver].ride;
    const struct ride *ride = &cabs->rides[number];
    cabs->result->wait_ms[number] = (uint32_t)(at_ms - ride->at_ms);
    cabs->result->served++;
    office_step(cabs->office, driver, number, ON_ARRIVE);
    office_step(cabs->office, driver, number, ON_START);
    begin(cabs, driver, CARRYING);
    city_drive(cabs->city, driver, ride->dropoff, ride->duration_ms, cabs->now_ms);
}

static void arrive(struct cabs *cabs, const struct city_news *news)
{
    const struct cab *cab = &cabs->cabs[news->driver];
    if (cab->errand == FETCHING) {
        pick_up(cabs, news->driver, news->at_ms);
        return;
    }
    if (cab->errand == CARRYING)
        office_step(cabs->office, news->driver, cab->ride, ON_COMPLETE);
    begin(cabs, news->driver, PARKED);
}

void cabs_drive(struct cabs *cabs, int64_t now_ms)
{
    cabs->now_ms = now_ms;
    for (struct city_news news; city_take_news(cabs->city, now_ms, &news);) {
        office_ping(cabs->office, news.driver, news.fix.at);
        if (news.arrived)
            arrive(cabs, &news);
    }
    if (now_ms % PING_INTERVAL_MS != 0)
        return;
    LIST_EACH (link, &cabs->repositioning) {
        uint32_t driver = (uint32_t)(CONTAINER_OF(link, struct cab, link) - cabs->cabs);
        office_ping(cabs->office, driver, locate(cabs, driver));
    }
}
