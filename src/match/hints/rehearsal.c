#include "match/hints/rehearsal.h"

#include <math.h>

#include "base/macros.h"
#include "match/hints/effort.h"

enum {
    RUNS = 12,
    RIDERS_PER_CAR_MAX = 2, /* More would only find every car taken. */
    TRIES_MAX = 4,          /* For one rider, past deaf cars. */
    HALVINGS = 10,
};

/* A pull must stand this many standard errors clear of chance. One pickup drawn many times is still
 * one piece of evidence, so sparse demand moves few cars, and a lone request moves none. */
#define DOUBT 1.25F

void rehearsal_fini(struct rehearsal *rehearsal)
{
    tree_fini(&rehearsal->tree);
    free(rehearsal->pickups.items);
    free(rehearsal->sent_to);
}

static bool prepare(struct rehearsal *rehearsal, int64_t *left_ns)
{
    for (size_t cars; (cars = tree_build(&rehearsal->tree)) > 0;)
        if ((*left_ns -= (int64_t)cars * EFFORT_ITEM_NS) <= 0)
            return false;
    size_t cars = rehearsal->tree.cars.len;
    double riders = ceil(rehearsal->riders_per_s * REHEARSAL_DEMAND_S);
    rehearsal->riders = (uint32_t)MIN(riders, (double)(RIDERS_PER_CAR_MAX * cars));
    rehearsal->sent_to = mem_zalloc(cars * RUNS, sizeof *rehearsal->sent_to);
    return true;
}

static bool is_deaf_and_far(const struct rehearsal *rehearsal, uint32_t number, struct spot pickup)
{
    const struct tree_car *car = &rehearsal->tree.cars.items[number];
    return car->tag == CAR_DEAF &&
           hypotf(pickup.m[0] - car->at.m[0], pickup.m[1] - car->at.m[1]) > rehearsal->close_m;
}

static void serve_rider(struct rehearsal *rehearsal, int64_t *left_ns)
{
    uint32_t number = rng_below(&rehearsal->rng, (uint32_t)rehearsal->pickups.len);
    struct spot pickup = rehearsal->pickups.items[number];
    float now_s = REHEARSAL_RUSH_S * (float)rehearsal->rider / (float)rehearsal->riders;
    for (int tries = 0; tries < TRIES_MAX; tries++) {
        *left_ns -= EFFORT_SEARCH_NS;
        uint32_t car = tree_take(&rehearsal->tree, pickup, now_s, rehearsal->reach_m);
        if (car == TREE_NOBODY)
            return;
        rehearsal->sent_to[(size_t)car * RUNS + rehearsal->run] = number + 1;
        if (!is_deaf_and_far(rehearsal, car, pickup))
            return;
    }
}

bool rehearsal_work(struct rehearsal *rehearsal, int64_t *left_ns)
{
    if (rehearsal->sent_to == NULL && !prepare(rehearsal, left_ns))
        return false;
    while (rehearsal->run < RUNS && *left_ns > 0) {
        if (rehearsal->rider == 0) {
            tree_reset(&rehearsal->tree);
            *left_ns -= (int64_t)rehearsal->tree.cars.len * EFFORT_ITEM_NS / 4;
        }
        serve_rider(rehearsal, left_ns);
        if (++rehearsal->rider == rehearsal->riders) {
            rehearsal->rider = 0;
            rehearsal->run++;
        }
    }
    return rehearsal->run == RUNS;
}

/* Where one car was sent, from where it stands. */
struct errands {
    struct spot ways[RUNS];
    unsigned count;
    unsigned alike; /* Ordered pairs that are the same pickup. The variance grows with them. */
};

static struct errands errands_of(const struct rehearsal *rehearsal, uint32_t car)
{
    const uint32_t *sent_to = &rehearsal->sent_to[(size_t)car * RUNS];
    struct spot from = rehearsal->tree.cars.items[car].at;
    struct errands errands = {0};
    for (unsigned run = 0; run < RUNS; run++) {
        if (sent_to[run] == 0)
            continue;
        struct spot to = rehearsal->pickups.items[sent_to[run] - 1];
        errands.ways[errands.count++] = (struct spot){{to.m[0] - from.m[0], to.m[1] - from.m[1]}};
        for (unsigned other = 0; other < RUNS; other++)
            errands.alike += sent_to[other] == sent_to[run];
    }
    return errands;
}

static float dot(struct spot a, struct spot b)
{
    return a.m[0] * b.m[0] + a.m[1] * b.m[1];
}

static struct spot scaled(struct spot way, float factor)
{
    return (struct spot){{way.m[0] * factor, way.m[1] * factor}};
}

/* The sum of the unit vectors from `at` to the errands. */
static struct spot pull_at(const struct errands *errands, struct spot at)
{
    struct spot pull = {0};
    for (unsigned i = 0; i < errands->count; i++) {
        struct spot way = {{errands->ways[i].m[0] - at.m[0], errands->ways[i].m[1] - at.m[1]}};
        way = scaled(way, 1 / sqrtf(dot(way, way) + 1));
        pull = (struct spot){{pull.m[0] + way.m[0], pull.m[1] + way.m[1]}};
    }
    return pull;
}

struct spot rehearsal_advice(const struct rehearsal *rehearsal, uint32_t car, float yield_min)
{
    struct errands errands = errands_of(rehearsal, car);
    struct spot pull = pull_at(&errands, (struct spot){0});
    float strength = sqrtf(dot(pull, pull));
    float enough = yield_min * RUNS;
    /* Cosines with a mean of y vary by at most 1 - y². */
    float error = sqrtf((float)errands.alike * (1 - yield_min * yield_min));
    if (strength <= enough + DOUBT * error)
        return (struct spot){0};

    /* The yield only falls along a line, so halving finds where it stops being enough. */
    struct spot heading = scaled(pull, 1 / strength);
    float near_m = 0, far_m = rehearsal->reach_m;
    for (int i = 0; i < HALVINGS; i++) {
        float middle_m = (near_m + far_m) / 2;
        if (dot(pull_at(&errands, scaled(heading, middle_m)), heading) > enough)
            near_m = middle_m;
        else
            far_m = middle_m;
    }
    return scaled(heading, near_m);
}
