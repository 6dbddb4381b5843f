#include "sim/trial/office.h"

#include "base/digits.h"
#include "dispatch/dispatch.h"
#include "supply/supply.h"

/* Dispatch takes time 0 for "never", so the trial begins well after it. */
static const int64_t start_ms = 1000000000000;
/* A parked driver does not ping, and must neither expire nor count as silent. */
static const int64_t forever_ms = (int64_t)1 << 40;

#define CATEGORY SLICE("car")

struct office {
    struct office_phones phones;
    int64_t now_ms;
    uint16_t max_eta_seconds;
    struct eta_model eta;
    struct supply *supply;
    struct balance *balance; /* NULL for the baseline. */
    struct dispatch *dispatch;

    struct actions actions;
    VEC(struct sighting) sightings;
    VEC(struct candidate) candidates;
    VEC(uint32_t) etas;
};

struct name {
    char text[DIGITS_ROOM];
};

static struct slice name_of(uint32_t number, struct name *name)
{
    return (struct slice){name->text, (size_t)(digits_put(name->text, number) - name->text)};
}

static uint32_t number_of(struct slice name)
{
    uint64_t number;
    bool is_number = slice_to_u64(name, &number);
    ASSERT(is_number);
    return (uint32_t)number;
}

static struct trip_id trip_of(uint32_t ride)
{
    return trip_id_make(ride, 0, 0);
}

static size_t walk(void *context, uint64_t *cursor, struct balance_driver *out)
{
    const struct office *office = context;
    struct sighting seen[BALANCE_WALK_MAX];
    size_t count = supply_walk(office->supply, office->now_ms, cursor, seen, BALANCE_WALK_MAX);
    for (size_t i = 0; i < count; i++) {
        out[i] =
            (struct balance_driver){seen[i].driver, seen[i].category, seen[i].at, !seen[i].held};
        if (seen[i].held)
            out[i].at = office->phones.locate(office->phones.context, number_of(seen[i].driver));
    }
    return count;
}

static bool dropoff_of(void *context, struct slice driver, struct point *out)
{
    return dispatch_dropoff_of(((const struct office *)context)->dispatch, driver, out);
}

static bool give(void *context, struct slice driver, const struct hint *hint)
{
    const struct office *office = context;
    if (dispatch_trip_of(office->dispatch, driver) != NULL)
        return false;
    office->phones.hinted(office->phones.context, number_of(driver), hint->to);
    return true;
}

struct office *office_new(const struct trial_plan *plan, double speed_mps,
                          const struct office_phones *phones)
{
    struct office *office = NEW(struct office);
    office->phones = *phones;
    office->now_ms = start_ms;
    office->max_eta_seconds = (uint16_t)(plan->max_eta_ms / 1000);
    office->eta = (struct eta_model){.speed_mps = speed_mps, .detour = 1};
    office->supply = supply_new(&(struct supply_options){
        .ttl_ms = forever_ms, .default_category = CATEGORY, .seed = plan->seed});
    if (plan->policy == POLICY_HAILER) {
        struct balance_options options = plan->balance;
        options.speed_mps = speed_mps;
        options.seed = plan->seed;
        office->balance = balance_new(
            &options, &(struct balance_host){walk, dropoff_of, give, .context = office});
    }
    office->dispatch = dispatch_new(&(struct dispatch_options){
        .offer_timeout_ms = plan->offer_timeout_ms,
        .search_timeout_ms = plan->search_timeout_ms,
        .silent_driver_timeout_ms = forever_ms,
        .seed = plan->seed,
        .balance = office->balance,
        .is_nearest_first = plan->policy == POLICY_NEAREST,
    });
    return office;
}

void office_free(struct office *office)
{
    dispatch_free(office->dispatch);
    if (office->balance != NULL)
        balance_free(office->balance);
    supply_free(office->supply);
    actions_fini(&office->actions);
    free(office->sightings.items);
    free(office->candidates.items);
    free(office->etas.items);
    free(office);
}

void office_set_clock(struct office *office, int64_t now_ms)
{
    office->now_ms = start_ms + now_ms;
}

static void tell(struct office *office, const struct input *input)
{
    dispatch_step(office->dispatch, office->now_ms, input, &office->actions);
}

static void on_held_moved(void *office, struct slice driver, struct point at, int64_t at_ms)
{
    tell(office, &(struct input){.kind = INPUT_MOVED, .moved = {driver, at, at_ms}});
}

void office_ping(struct office *office, uint32_t driver, struct point at)
{
    struct name name;
    struct ping ping = {.driver = name_of(driver, &name),
                        .lat_deg = at.lat_e7 / 1e7,
                        .lng_deg = at.lng_e7 / 1e7,
                        .bearing_deg = -1,
                        .speed_mps = -1};
    supply_ping(office->supply, office->now_ms, &ping, 1,
                &(struct ping_listener){.held_moved = on_held_moved, .context = office});
}

void office_book(struct office *office, uint32_t number, const struct ride *ride)
{
    struct name name;
    struct trip trip = {.id = trip_of(number), .request = trip_request_default(CATEGORY)};
    trip.request.rider = name_of(number, &name);
    trip.request.pickup = (struct place){.at = ride->pickup, .hex = hex_of(ride->pickup)};
    trip.request.dropoff = (struct place){.at = ride->dropoff, .hex = hex_of(ride->dropoff)};
    trip.request.created_at_ms = office->now_ms;
    trip.request.max_eta_seconds = office->max_eta_seconds;
    trip.status = trip_status_after(&(struct trip_status){.rider = trip.request.rider}, ON_BOOK,
                                    office->now_ms);
    tell(office, &(struct input){.kind = INPUT_TRIP, .trip = &trip});
}

void office_step(struct office *office, uint32_t driver, uint32_t ride, enum trip_event event)
{
    struct name name;
    struct trip_step step = {.event = event, .person = name_of(driver, &name)};
    tell(office,
         &(struct input){.kind = INPUT_STEP, .step = {.trip = trip_of(ride), .step = step}});
}

static void find(struct office *office, const struct wanted *wanted, size_t count)
{
    office->candidates.len = 0;
    for (uint32_t rider = 0; rider < count; rider++) {
        struct point pickup = wanted[rider].pickup;
        double reach_m = eta_reach_m(&office->eta, wanted[rider].max_eta_ms);
        struct search search = {pickup, MIN(reach_m, SEARCH_RADIUS_MAX_M), wanted[rider].category};
        VEC_RESERVE(&office->sightings, wanted[rider].limit);
        const struct sighting *near = office->sightings.items;
        size_t found = supply_search(office->supply, office->now_ms, &search,
                                     office->sightings.items, wanted[rider].limit);
        for (size_t i = 0; i < found; i++)
            *VEC_PUSH(&office->candidates) = (struct candidate){
                .driver = near[i].driver,
                .rider = rider,
                .closed_claim = near[i].note,
                .leg = {near[i].at, pickup, (float)near[i].distance_m, -1, -1},
            };
    }
    tell(office, &(struct input){.kind = INPUT_CANDIDATES,
                                 .candidates = {.items = office->candidates.items,
                                                .count = office->candidates.len}});
}

static void estimate(struct office *office, const struct eta_leg *legs, size_t count)
{
    VEC_RESERVE(&office->etas, count);
    eta_estimate(&office->eta, legs, office->etas.items, count);
    tell(office, &(struct input){.kind = INPUT_ETAS, .eta_ms = office->etas.items});
}

/* Also stands in for billing and the feed, whose last word lets dispatch forget a trip. */
static void notify(struct office *office, const struct trip *trip)
{
    struct trip_status status = trip->status;
    if (status.state == TRIP_OFFERED)
        office->phones.offered(office->phones.context, number_of(status.driver),
                               number_of(status.rider));
    if (status.state == TRIP_COMPLETED)
        status = trip_status_after(&status, ON_BILL, office->now_ms);
    if (trip_state_is_final(status.state))
        tell(office, &(struct input){.kind = INPUT_STATUS, .status = {trip->id, &status}});
}

static void carry_out(struct office *office, const struct action *action)
{
    switch (action->kind) {
    case ACTION_FIND:
        find(office, action->find.items, action->find.count);
        break;
    case ACTION_ESTIMATE:
        estimate(office, action->estimate.items, action->estimate.count);
        break;
    case ACTION_APPEND:
        tell(office, &(struct input){.kind = INPUT_RESULT, .result = {.task = action->store.task}});
        break;
    case ACTION_HOLD:
        supply_hold(office->supply, action->driver.id);
        break;
    case ACTION_RELEASE:
        supply_release(office->supply, action->driver.id, action->driver.closed_claim);
        break;
    case ACTION_NOTIFY:
        notify(office, action->notify);
        break;
    default: /* With no rival and no lost append, dispatch has nothing to read. */
        ASSERT(action->kind == ACTION_REPLY && action->reply.err == OK);
    }
}

static void act(struct office *office)
{
    for (size_t i = 0; i < office->actions.list.len; i++) {
        struct action action = office->actions.list.items[i]; /* The list may move. */
        carry_out(office, &action);
    }
    actions_clear(&office->actions);
}

void office_dispatch(struct office *office)
{
    for (act(office); dispatch_due_ms(office->dispatch) <= office->now_ms; act(office))
        tell(office, &(struct input){.kind = INPUT_TICK});
}

void office_balance(struct office *office, int64_t elapsed_ms)
{
    struct balance *balance = office->balance;
    while (balance != NULL && balance_due_ms(balance) <= office->now_ms)
        balance_work(balance, MAX(balance_due_ms(balance), office->now_ms - elapsed_ms));
}

bool office_is_busy(const struct office *office)
{
    return dispatch_open_trips(office->dispatch) > 0;
}
