/* Time passes a second at a time, which is as fine as trip files are. */
#include "sim/trial.h"

#include "sim/trial/cabs.h"

enum { TICK_MS = 1000 };

static int compare_waits(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER_OF(a, b);
}

static void sum_up_waits(struct trial_result *result)
{
    size_t served = result->served;
    if (served == 0)
        return;
    size_t size = result->requests * sizeof *result->wait_ms;
    uint32_t *sorted = memcpy(mem_alloc(size), result->wait_ms, size);
    qsort(sorted, result->requests, sizeof *sorted, compare_waits);
    for (size_t i = 0; i < served; i++)
        result->wait_mean_s += sorted[i] / 1e3 / (double)served;
    size_t median = (served - 1) / 2, p95 = (served * 95 - 1) / 100;
    result->wait_p50_s = sorted[median] / 1e3;
    result->wait_p95_s = sorted[p95] / 1e3;
    free(sorted);
}

struct trial_result trial_run(const struct trial_plan *plan, const struct demand *demand,
                              const struct ride *rides, size_t count)
{
    struct trial_result result = {.wait_ms = mem_zalloc(count, sizeof(uint32_t)),
                                  .requests = count};
    for (size_t i = 0; i < count; i++)
        result.wait_ms[i] = WAIT_UNSERVED;

    struct cabs *cabs = cabs_new(plan, demand, rides, &result);
    struct office *office = cabs_office(cabs);
    size_t booked = 0;
    for (int64_t now_ms = 0; booked < count || office_is_busy(office); now_ms += TICK_MS) {
        office_set_clock(office, now_ms);
        cabs_drive(cabs, now_ms);
        for (; booked < count && rides[booked].at_ms <= now_ms; booked++)
            office_book(office, (uint32_t)booked, &rides[booked]);
        office_dispatch(office);
        if (plan->watch != NULL)
            plan->watch(plan->context, booked);
        if (booked < count) /* After the last request, hints would only count against it. */
            office_balance(office, TICK_MS);
    }
    cabs_free(cabs);
    sum_up_waits(&result);
    return result;
}

double trial_empty_km_per_trip(const struct trial_result *result)
{
    return (result->pickup_m + result->reposition_m) / 1000 / (double)MAX(result->served, 1);
}
