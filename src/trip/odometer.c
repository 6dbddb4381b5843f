#include "trip/odometer.h"

#include <math.h>

#include "base/mem.h"

/* Two or three times the error of a phone among buildings. */
#define WOBBLE_M 25.0
/* A longer step between fixes is never the noise of a standstill. */
#define JITTER_MAX_M 150.0
#define FASTEST_MPS 55.0
/* Past this, a step is the server taking a phone's word for a new position, and no drive. */
#define JUMP_M 2000.0
#define JUMP_MPS 100.0

enum {
    WILD_FIXES_MAX = 5,
    TURNS_NEAR = 4, /* On each side of a fix. */
    TURNS_WIDE = 12,
    STRAIGHTENED_AT_ONCE = 256, /* Straightening may take the square of this. */
};

#define METRES_PER_E7 (EARTH_RADIUS_M * M_PI / 180e7)

/* East and north, in metres. */
struct step {
    double x, y;
};

static struct step step_between(struct point from, struct point to)
{
    double shrink = cos(from.lat_e7 * (M_PI / 180e7));
    return (struct step){(double)point_east_e7(from, to) * METRES_PER_E7 * shrink,
                         ((double)to.lat_e7 - from.lat_e7) * METRES_PER_E7};
}

static double dot(struct step a, struct step b)
{
    return a.x * b.x + a.y * b.y;
}

static double gap_m(const struct route_fix *a, const struct route_fix *b)
{
    return point_distance_m(a->at, b->at);
}

static bool is_beyond(const struct route_fix *a, const struct route_fix *b, double free_m,
                      double mps)
{
    return gap_m(a, b) > free_m + mps * (double)MAX(b->at_ms - a->at_ms, 0) / 1000;
}

static bool is_too_fast(const struct route_fix *a, const struct route_fix *b)
{
    return is_beyond(a, b, 2 * WOBBLE_M, FASTEST_MPS);
}

/* How many fixes from `at` on are a huddle that the ride left for, and came back from, faster than
 * any car. A replay is all too fast, and has nothing wild: the step before or after must be sane.
 */
static size_t wild_run(const struct route_fix *kept, size_t kept_count, const struct route_fix *at,
                       size_t left)
{
    const struct route_fix *last = &kept[kept_count - 1];
    double out_m = gap_m(last, at);
    if (!is_too_fast(last, at))
        return 0;
    size_t run = 1;
    while (run < left && run < WILD_FIXES_MAX && gap_m(at, &at[run]) < out_m / 4)
        run++;
    if (run == left || !is_too_fast(&at[run - 1], &at[run]) || is_too_fast(last, &at[run]))
        return 0;
    bool is_sane_before = kept_count > 1 && !is_too_fast(last - 1, last);
    bool is_sane_after = run + 1 < left && !is_too_fast(&at[run], &at[run + 1]);
    return is_sane_before || is_sane_after ? run : 0;
}

static size_t drop_wild(struct route_fix *fixes, size_t count)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        i += wild_run(fixes, kept, &fixes[i], count - i);
        fixes[kept++] = fixes[i];
    }
    return kept;
}

/* The cosine of the turn at a fix: 1 for straight on, -1 for straight back or no move at all. */
static double straightness(const struct route_fix *fix)
{
    struct step in = step_between(fix[-1].at, fix->at);
    struct step out = step_between(fix->at, fix[1].at);
    double lengths = sqrt(dot(in, in) * dot(out, out));
    if (MAX(dot(in, in), dot(out, out)) > JITTER_MAX_M * JITTER_MAX_M)
        return NAN;
    return lengths > 0 ? dot(in, out) / lengths : -1;
}

/* A car's steps follow one another, and those of noise turn back on themselves, however large the
 * noise and however often the phone reports. */
static bool turns_back(const double *turns, size_t count, size_t at, size_t each_side)
{
    size_t first = at > each_side ? at - each_side : 1;
    size_t end = MIN(at + each_side + 1, count - 1);
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += isnan(turns[i]) ? 1 : turns[i];
    return end >= first + TURNS_NEAR && sum < -0.1 * (double)(end - first);
}

/* The near view finds a short stop. The wide one keeps chance from breaking up a long one. */
static bool is_standing(const double *turns, size_t count, size_t at)
{
    return (turns_back(turns, count, at, TURNS_NEAR) || turns_back(turns, count, at, TURNS_WIDE)) &&
           !isnan(turns[MIN(MAX(at, 1), count - 2)]);
}

static size_t merge_standstills(struct route_fix *fixes, size_t count)
{
    double *turns = mem_zalloc(count, sizeof *turns);
    for (size_t i = 1; i + 1 < count; i++)
        turns[i] = straightness(&fixes[i]);

    size_t kept = 0;
    for (size_t i = 0, merged = 0; i < count; i++) {
        struct route_fix fix = fixes[i];
        struct point *mean = merged > 0 ? &fixes[kept - 1].at : &fix.at;
        bool is_near = point_distance_m(*mean, fix.at) < JITTER_MAX_M &&
                       (int64_t)fix.at.lng_e7 - mean->lng_e7 == point_east_e7(*mean, fix.at);
        merged = is_standing(turns, count, i) ? (is_near ? merged : 0) + 1 : 0;
        if (merged <= 1) {
            fixes[kept++] = fix;
            continue;
        }
        mean->lat_e7 += (fix.at.lat_e7 - mean->lat_e7) / (int32_t)merged;
        mean->lng_e7 += (fix.at.lng_e7 - mean->lng_e7) / (int32_t)merged;
    }
    free(turns);
    return kept;
}

/* The fix that lies furthest off the line between the two, if any is more than a wobble off. */
static const struct route_fix *furthest_off(const struct route_fix *from,
                                            const struct route_fix *to)
{
    struct step line = step_between(from->at, to->at);
    const struct route_fix *furthest = NULL;
    double worst = WOBBLE_M * WOBBLE_M;
    for (const struct route_fix *fix = from + 1; fix < to; fix++) {
        struct step off = step_between(from->at, fix->at);
        double along = dot(line, line) > 0 ? fmin(fmax(dot(off, line) / dot(line, line), 0), 1) : 0;
        off = (struct step){off.x - along * line.x, off.y - along * line.y};
        if (dot(off, off) > worst) {
            worst = dot(off, off);
            furthest = fix;
        }
    }
    return furthest;
}

/* The length of the Douglas-Peucker simplification. */
static double straightened_m(const struct route_fix *from, const struct route_fix *to)
{
    const struct route_fix *corner = furthest_off(from, to);
    return corner == NULL ? gap_m(from, to)
                          : straightened_m(from, corner) + straightened_m(corner, to);
}

double odometer_distance_m(struct route_fix *fixes, size_t count)
{
    if (count < 2)
        return 0;
    count = merge_standstills(fixes, drop_wild(fixes, count));

    double total_m = 0;
    for (size_t first = 0, i = 1; i <= count; i++) {
        bool is_cut = i == count || is_beyond(&fixes[i - 1], &fixes[i], JUMP_M, JUMP_MPS);
        if (is_cut || i - first == STRAIGHTENED_AT_ONCE) {
            total_m += straightened_m(&fixes[first], &fixes[i - 1]);
            first = is_cut ? i : i - 1;
        }
    }
    return total_m > 2 * WOBBLE_M ? total_m : 0;
}
