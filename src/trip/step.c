#include "trip/step.h"

#include "trip/fare.h"

static const struct verb {
    struct slice name;
    enum trip_event event;
    enum trip_state reaches; /* On the way from offer to bill; otherwise TRIP_NONE. */
} verbs[] = {
    {SLICE_INIT("assign"), ON_ASSIGN, TRIP_OFFERED},
    {SLICE_INIT("accept"), ON_ACCEPT, TRIP_ACCEPTED},
    {SLICE_INIT("arrive"), ON_ARRIVE, TRIP_ARRIVING},
    {SLICE_INIT("start"), ON_START, TRIP_IN_TRANSIT},
    {SLICE_INIT("complete"), ON_COMPLETE, TRIP_COMPLETED},
    {SLICE_INIT("decline"), ON_DECLINE, TRIP_NONE},
    {SLICE_INIT("cancel"), ON_DRIVER_CANCEL, TRIP_NONE},
};

/* Cancels by riders and services share the last verb with the driver's. */
static const struct verb *verb_of(enum trip_event event)
{
    const struct verb *verb = verbs;
    while (verb->event != event && verb < &verbs[ARRAY_LEN(verbs) - 1])
        verb++;
    return verb;
}

static enum err name_person(struct trip_step *step, struct slice driver, struct slice rider,
                            struct diag *diag)
{
    bool is_cancel = step->event == ON_DRIVER_CANCEL;
    if (driver.len > 0 && rider.len > 0)
        return FAIL(diag, ERR_INVALID, "expected driver_uuid or rider_uuid, not both");
    if (driver.len == 0 && !is_cancel)
        return FAIL(diag, ERR_INVALID, "driver_uuid: required");
    if (driver.len == 0)
        step->event = rider.len > 0 ? ON_RIDER_CANCEL : ON_SERVICE_CANCEL;
    step->person = driver.len > 0 ? driver : rider;
    return OK;
}

enum err trip_step_parse(struct slice verb, yyjson_val *body, struct slice driver,
                         struct arena *arena, struct trip_step *out, struct diag *diag)
{
    enum { DRIVER, RIDER, REASON, FARE, EXTRAS, ENVELOPE, COUNT = ENVELOPE + 3 };
    static const struct slice names[COUNT] = {
        SLICE_INIT("driver_uuid"), SLICE_INIT("rider_uuid"),   SLICE_INIT("reason"),
        SLICE_INIT("fare"),        SLICE_INIT("extras_minor"), SLICE_INIT("type"),
        SLICE_INIT("id"),          SLICE_INIT("trip_uuid"),
    };
    size_t found = 0;
    while (found < ARRAY_LEN(verbs) && !slice_eq(verb, verbs[found].name))
        found++;
    if (found == ARRAY_LEN(verbs))
        return FAIL(diag, ERR_NOT_FOUND,
                    "no such step: expected accept, decline, arrive, start, complete, cancel or "
                    "assign");
    *out = (struct trip_step){.event = verbs[found].event};

    yyjson_val *values[COUNT];
    struct slice named = driver;
    struct slice rider = {0};
    TRY(json_pick_strictly(body, "the step", names, values, driver.len > 0 ? COUNT : ENVELOPE,
                           diag));
    TRY(json_get_text(values[DRIVER], "driver_uuid", 1, PERSON_ID_MAX, &named, diag));
    TRY(json_get_text(values[RIDER], "rider_uuid", 1, PERSON_ID_MAX, &rider, diag));
    TRY(json_get_text(values[REASON], "reason", 0, TRIP_REASON_MAX, &out->reason, diag));
    if (driver.len > 0 && (!slice_eq(named, driver) || out->event == ON_ASSIGN))
        return FAIL(diag, ERR_FORBIDDEN, "a driver may take only that driver's own steps");
    /* A client's null for its rider must not turn into a service's cancel. */
    if (named.len == 0 && rider.len == 0 && (values[DRIVER] != NULL || values[RIDER] != NULL))
        return FAIL(diag, ERR_INVALID, "%s: expected an id, or no such member",
                    names[values[DRIVER] != NULL ? DRIVER : RIDER].data);
    TRY(name_person(out, named, rider, diag));

    if (json_is_absent(values[FARE]) && json_is_absent(values[EXTRAS]))
        return OK;
    if (out->event != ON_COMPLETE)
        return FAIL(diag, ERR_INVALID, "fare and extras_minor: expected only with complete");
    return meter_parse(values[FARE], values[EXTRAS], arena, &out->meter, diag);
}

static bool is_party(const struct trip *trip, const struct trip_step *step)
{
    switch (trip_event_actor(step->event)) {
    case BY_DRIVER:
        return slice_eq(step->person, trip->status.driver);
    case BY_RIDER:
        return slice_eq(step->person, trip->status.rider);
    default:
        return true;
    }
}

static bool was_taken(const struct trip *trip, const struct trip_step *step)
{
    const struct trip_status *status = &trip->status;
    enum trip_state reaches = verb_of(step->event)->reaches;
    if (reaches != TRIP_NONE)
        return status->state >= reaches && status->state <= TRIP_BILLED &&
               slice_eq(step->person, status->driver);

    if (trip_event_actor(step->event) == BY_DRIVER &&
        (trip_passes_of(trip, step->person).events & 1U << step->event) != 0)
        return true;
    enum trip_event last = status->event == ON_NO_SHOW ? ON_DRIVER_CANCEL : status->event;
    return status->state == TRIP_CANCELLED && last == step->event && is_party(trip, step);
}

enum err trip_step_judge(const struct trip *trip, const struct trip_step *step,
                         enum trip_event *event, bool *is_repeat, struct diag *diag)
{
    enum trip_state state = trip->status.state;
    bool is_no_show = step->event == ON_DRIVER_CANCEL && state == TRIP_ARRIVING &&
                      slice_eq(step->reason, trip_event_name(ON_NO_SHOW));
    *event = is_no_show ? ON_NO_SHOW : step->event;

    bool is_allowed = trip_state_after(state, *event) != TRIP_NONE;
    *is_repeat = !is_allowed || !is_party(trip, step);
    if (!*is_repeat)
        return OK;
    if (was_taken(trip, step))
        return step->meter.len == 0 || meter_is_recorded(step->meter, &trip->status)
                   ? OK
                   : FAIL(diag, ERR_CONFLICT, "the trip was completed with another fare or extras");
    if (is_allowed)
        return FAIL(diag, ERR_CONFLICT, "%s_uuid: %.*s is not on this trip",
                    trip_actor_name(trip_event_actor(*event)).data, SLICE_ARG(step->person));
    return FAIL(diag, ERR_CONFLICT, "cannot %s: the trip is %s (%s)", verb_of(*event)->name.data,
                trip_state_name(state).data, trip_event_name(trip->status.event).data);
}
