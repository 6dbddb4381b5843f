#include "sim/city.h"

#include <math.h>

#include "base/timers.h"

enum {
    CRUISE_RADIUS_M = 500,
    HOME_RADIUS_M = 2000,
    LINGER_MS = 10 * 60 * 1000, /* How long a driver far from home hopes for a fare. */
};

enum activity {
    IDLE,      /* Cruising around `goal`. The timer, if set, ends the wait far from home. */
    HOMEBOUND, /* The timer ends the leg. */
    DRIVING,   /* Likewise. */
    WAITING,   /* Arrived, and standing until the next order. */
};

/* Only a leg's ends are stored, so a driver costs nothing between one look and the next. */
struct driver {
    struct point from, to;
    int64_t from_ms, to_ms;
    float bearing_deg, speed_mps;
    struct point goal, home;
    int64_t goal_ms;
    struct timer timer;
    enum activity activity;
};

struct city {
    struct city_options options;
    double traffic_mps;
    struct driver *drivers;
    struct timers timers;
    struct rng rng;
};

static void stand(struct driver *driver, struct point at, int64_t now_ms)
{
    driver->from = driver->to = at;
    driver->from_ms = driver->to_ms = now_ms;
    driver->bearing_deg = -1;
    driver->speed_mps = 0;
}

struct city *city_new(const struct city_options *options, const struct demand *demand)
{
    struct city *city = NEW(struct city);
    city->options = *options;
    city->traffic_mps = demand_speed_mps(demand);
    city->rng.state = ~options->seed; /* Not the numbers that the same seed gives the riders. */
    city->drivers = mem_zalloc(options->drivers, sizeof *city->drivers);
    for (uint32_t i = 0; i < options->drivers; i++) {
        struct driver *driver = &city->drivers[i];
        driver->goal = driver->home = demand_spot(demand, &city->rng);
        stand(driver, driver->home, 0);
    }
    return city;
}

void city_free(struct city *city)
{
    timers_fini(&city->timers);
    free(city->drivers);
    free(city);
}

/* Legs are short, so a straight line in degrees will do, the short way round the globe. */
static struct point position(const struct driver *driver, int64_t now_ms)
{
    const double turn_e7 = 360e7;
    if (now_ms >= driver->to_ms)
        return driver->to;
    double done = (double)(now_ms - driver->from_ms) / (double)(driver->to_ms - driver->from_ms);
    double north = (double)driver->to.lat_e7 - driver->from.lat_e7;
    double east = (double)driver->to.lng_e7 - driver->from.lng_e7;
    double lng_e7 = driver->from.lng_e7 + done * east;
    if (fabs(east) > turn_e7 / 2)
        lng_e7 = remainder(driver->from.lng_e7 + done * remainder(east, turn_e7), turn_e7);
    return (struct point){(int32_t)(driver->from.lat_e7 + done * north), (int32_t)lng_e7};
}

/* Heads roughly back to `goal`, and past it, which keeps the driver near. */
static void cruise_on(struct city *city, struct driver *driver)
{
    double distance_m = rng_between(&city->rng, 0.4, 1) * CRUISE_RADIUS_M;
    double bearing_deg = point_bearing_deg(driver->to, driver->goal);
    if (driver->to.lat_e7 == driver->goal.lat_e7)
        bearing_deg = rng_between(&city->rng, 0, 360);
    bearing_deg = fmod(bearing_deg + rng_between(&city->rng, 315, 405), 360);

    stand(driver, driver->to, driver->to_ms);
    driver->to = point_travel(driver->from, bearing_deg, distance_m);
    driver->to_ms += (int64_t)(distance_m / city->options.cruise_mps * 1000);
    driver->bearing_deg = (float)floor(bearing_deg);
    driver->speed_mps = (float)city->options.cruise_mps;
}

struct fix city_locate(struct city *city, uint32_t number, int64_t now_ms)
{
    struct driver *driver = &city->drivers[number];
    while (driver->activity == IDLE && now_ms >= driver->to_ms && city->options.cruise_mps > 0)
        cruise_on(city, driver);
    return (struct fix){position(driver, now_ms), driver->bearing_deg, driver->speed_mps};
}

/* Starts where and when the last leg ended. A leg takes at least a millisecond, so that its fix
 * is newer than the one before. */
static void next_leg(struct city *city, struct driver *driver)
{
    stand(driver, driver->to, driver->to_ms);
    double left_m = point_distance_m(driver->from, driver->goal);
    double bearing_deg = point_bearing_deg(driver->from, driver->goal);
    int64_t left_ms = MAX(driver->goal_ms - driver->from_ms, 1);
    int64_t legs = MAX((int64_t)ceil(left_m / CITY_LEG_MAX_M), 1);

    driver->to =
        legs == 1 ? driver->goal : point_travel(driver->from, bearing_deg, left_m / (double)legs);
    driver->to_ms += MAX(left_ms / legs, 1);
    driver->bearing_deg = (float)floor(bearing_deg);
    driver->speed_mps = (float)(left_m * 1000 / (double)left_ms / city->options.speedup);
    timers_set(&city->timers, &driver->timer, driver->to_ms);
}

/* Stands the driver at the present position, with a goal and a time to be there. */
static void aim(struct city *city, struct driver *driver, struct point goal, double duration_ms,
                int64_t now_ms)
{
    stand(driver, position(driver, now_ms), now_ms);
    if (duration_ms == 0)
        duration_ms = point_distance_m(driver->to, goal) / city->traffic_mps * 1000;
    driver->goal = goal;
    driver->goal_ms = now_ms + (int64_t)(duration_ms / city->options.speedup);
}

static bool is_under_way(const struct driver *driver)
{
    return driver->activity == DRIVING || driver->activity == HOMEBOUND;
}

/* Starts the drive that aim() has planned. Where a driver turns in mid-leg is news at once, or
 * that part and the next leg would add up to more than a leg. */
static void set_out(struct city *city, struct driver *driver, enum activity activity)
{
    if (is_under_way(driver))
        timers_set(&city->timers, &driver->timer, driver->to_ms);
    else
        next_leg(city, driver);
    driver->activity = activity;
}

int64_t city_drive(struct city *city, uint32_t number, struct point goal, uint32_t duration_ms,
                   int64_t now_ms)
{
    struct driver *driver = &city->drivers[number];
    aim(city, driver, goal, duration_ms, now_ms);
    set_out(city, driver, DRIVING);
    return driver->goal_ms;
}

static void idle(struct city *city, struct driver *driver, int64_t now_ms)
{
    bool far = point_distance_m(driver->goal, driver->home) > HOME_RADIUS_M;
    int64_t leave_ms = now_ms + (int64_t)(LINGER_MS / city->options.speedup);
    stand(driver, position(driver, now_ms), now_ms);
    driver->activity = IDLE;
    timers_set(&city->timers, &driver->timer, far ? leave_ms : TIME_NEVER);
}

void city_release(struct city *city, uint32_t number, int64_t now_ms)
{
    struct driver *driver = &city->drivers[number];
    if (is_under_way(driver)) {
        aim(city, driver, driver->home, 0, now_ms);
        set_out(city, driver, HOMEBOUND);
    } else {
        idle(city, driver, now_ms);
    }
}

/* Returns whether the driver has reached the goal of city_drive(). */
static bool end_leg(struct city *city, struct driver *driver)
{
    if (driver->to.lat_e7 != driver->goal.lat_e7 || driver->to.lng_e7 != driver->goal.lng_e7) {
        next_leg(city, driver);
        return false;
    }
    stand(driver, driver->goal, driver->to_ms);
    driver->activity = driver->activity == DRIVING ? WAITING : IDLE;
    return driver->activity == WAITING;
}

bool city_take_news(struct city *city, int64_t now_ms, struct city_news *out)
{
    for (;;) {
        int64_t at_ms = timers_next_ms(&city->timers);
        struct timer *timer = timers_pop(&city->timers, now_ms);
        if (timer == NULL)
            return false;
        struct driver *driver = CONTAINER_OF(timer, struct driver, timer);
        if (driver->activity == IDLE) {
            aim(city, driver, driver->home, 0, at_ms);
            set_out(city, driver, HOMEBOUND);
            continue;
        }
        out->arrived = end_leg(city, driver);
        out->driver = (uint32_t)(driver - city->drivers);
        out->at_ms = at_ms;
        out->fix = (struct fix){driver->from, driver->bearing_deg, driver->speed_mps};
        return true;
    }
}
