/* hailer trips */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/fetch.h"
#include "cli/listing.h"
#include "feed/finder.h"

#define TRIPS "/v1/dispatch/trips"

/* The first path is that of a document in OpenSearch. */
#define DRIVER "driver_uuid|assigned_driver.driver_uuid|offered_driver"

static const struct field list_fields[] = {
    {"TRIP", FIELD_TEXT, "trip_uuid"},
    {"BOOKED", FIELD_TIME, "created_at_epoch_ms"},
    {"STATE", FIELD_TEXT, "state"},
    {"RIDER", FIELD_TEXT, "rider_uuid"},
    {"DRIVER", FIELD_TEXT, DRIVER},
    {"FARE", FIELD_FARE, "fare"},
    {0},
};

static const struct field trip_fields[] = {
    {"Trip", FIELD_TEXT, "trip_uuid"},
    {"State", FIELD_TEXT, "state"},
    {"Reason", FIELD_TEXT, "reason"},
    {"Rider", FIELD_TEXT, "rider_uuid"},
    {"Driver", FIELD_TEXT, DRIVER},
    {"Category", FIELD_TEXT, "vehicle_category"},
    {"Pickup", FIELD_PLACE, "pickup_location"},
    {"Drop-off", FIELD_PLACE, "dropoff_location"},
    {"Booked", FIELD_TIME, "created_at_epoch_ms"},
    {"Pickup ETA", FIELD_TIME, "estimated_pickup_epoch_ms"},
    {"Updated", FIELD_TIME, "updated_at_epoch_ms"},
    {"Surge", FIELD_TEXT, "surge_multiplier"},
    {"Fare", FIELD_FARE, "fare"},
    {"Metadata", FIELD_JSON, "metadata"},
    {0},
};

static const struct field step_fields[] = {
    {"STEP", FIELD_TEXT, "ref_key"},
    {"TIME", FIELD_TIME, "created_at_epoch_ms"},
    {"STATE", FIELD_TEXT, "body.state"},
    {"DRIVER", FIELD_TEXT, "body.driver_uuid"},
    {"BY", FIELD_TEXT, "body.actor"},
    {"REASON", FIELD_TEXT, "body.reason"},
    {0},
};

/* The server's own list takes no dates. */
static enum err put_time(struct buf *target, const char *name, const struct settings *settings,
                         enum trip_term term, struct diag *diag)
{
    int64_t at_ms;
    char number[DIGITS_ROOM];
    if (settings->terms[term] == NULL)
        return OK;
    TRY(trip_query_parse_time(slice_of(settings->terms[term]), term, &at_ms, diag));
    snprintf(number, sizeof number, "%" PRId64, at_ms);
    fetch_put_parameter(target, name, number);
    return OK;
}

static enum err put_list_target(struct buf *target, const struct settings *settings,
                                struct diag *diag)
{
    buf_printf(target, TRIPS);
    fetch_put_parameter(target, "rider_uuid", settings->terms[TERM_RIDER]);
    fetch_put_parameter(target, "driver_uuid", settings->terms[TERM_DRIVER]);
    fetch_put_parameter(target, "state", settings->terms[TERM_STATE]);
    TRY(put_time(target, "created_from", settings, TERM_CREATED_FROM, diag));
    return put_time(target, "created_to", settings, TERM_CREATED_TO, diag);
}

enum err command_trips_list(const struct settings *settings, struct diag *diag)
{
    struct buf target = {0};
    enum err err = put_list_target(&target, settings, diag);
    struct list_view listing = {"trips", "cursor", list_fields, .target = target.data};
    if (err == OK)
        err = listing_print(&listing, settings, diag);
    buf_fini(&target);
    return err;
}

static struct buf trip_target(const struct settings *settings)
{
    struct buf target = {0};
    buf_printf(&target, TRIPS);
    fetch_put_segment(&target, settings->operands.items[0]);
    return target;
}

enum err command_trips_show(const struct settings *settings, struct diag *diag)
{
    struct buf target = trip_target(settings);
    enum err err = listing_print_one(target.data, trip_fields, settings, diag);
    buf_fini(&target);
    return err;
}

enum err command_trips_history(const struct settings *settings, struct diag *diag)
{
    struct buf target = trip_target(settings);
    fetch_put_segment(&target, "history");
    struct list_view listing = {"cells", NULL, step_fields, .target = target.data};
    enum err err = listing_print(&listing, settings, diag);
    buf_fini(&target);
    return err;
}

struct trip_search {
    uv_loop_t loop;
    struct buf *page;
    enum err err;
    struct diag *diag;
};

static void on_found(void *context, enum err err, struct slice json, const char *detail)
{
    struct trip_search *search = context;
    search->page->len = 0;
    if (err == OK)
        buf_put(search->page, json);
    else
        search->err = FAIL(search->diag, err, "%s", detail);
    uv_stop(&search->loop);
}

static enum err run_search(struct trip_search *search, const struct settings *settings,
                           const struct slice terms[TERM_COUNT])
{
    struct finder *finder;
    TRY(finder_new(&settings->opensearch, &settings->aws, &finder, search->diag));
    finder_start(finder, &search->loop);
    search->err = finder_search(finder, terms, on_found, search, search->diag);
    uv_run(&search->loop, UV_RUN_DEFAULT);
    finder_close(finder);
    uv_run(&search->loop, UV_RUN_DEFAULT);
    finder_free(finder);
    return search->err;
}

static enum err search_page(const struct settings *settings, const struct turn *turn,
                            struct buf *page, struct diag *diag)
{
    struct slice terms[TERM_COUNT];
    for (size_t i = 0; i < TERM_COUNT; i++)
        terms[i] = slice_or_empty(settings->terms[i]);
    terms[TERM_LIMIT] = slice_of(turn->limit);
    terms[TERM_CURSOR] = slice_or_empty(turn->cursor);

    struct trip_search search = {.page = page, .diag = diag};
    uv_loop_init(&search.loop);
    enum err err = run_search(&search, settings, terms);
    uv_loop_close(&search.loop);
    return err;
}

enum err command_trips_search(const struct settings *settings, struct diag *diag)
{
    struct list_view listing = {"trips", "cursor", list_fields, .get = search_page};
    return listing_print(&listing, settings, diag);
}
