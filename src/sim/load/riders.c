#include "sim/load/riders.h"

#include "base/json_write.h"
#include "base/map.h"

/* Past this, riders wait their turn; their time still runs from when they were due. */
enum { UNANSWERED_BOOKINGS_MAX = 100000 };

/* Events come on another connection, so a trip can end before its booking is answered. */
struct rider {
    struct map_link link;
    struct riders *riders;
    uint64_t number;
    struct ride ride;
    int64_t due_us;
    struct post booking;
    bool is_answered, is_offered, is_over;
};

struct riders {
    struct run *run;
    struct poster *poster;
    struct demand *demand;
    int64_t start_us;
    struct ride next;
    int64_t next_us; /* TIME_NEVER after the last. */
    size_t unanswered;
    struct map live; /* By number. */
    struct buf body;
};

static struct slice number_key(const uint64_t *number)
{
    return (struct slice){(const char *)number, sizeof *number};
}

static struct slice key_of(const struct map_link *link)
{
    return number_key(&CONTAINER_OF(link, struct rider, link)->number);
}

static void draw_next(struct riders *riders)
{
    riders->next_us = TIME_NEVER;
    if (demand_next(riders->demand, &riders->next)) {
        riders->next_us = riders->start_us + run_sped_up_us(riders->run, riders->next.at_ms);
        run_note_progress(riders->run, riders->next_us);
    }
}

struct riders *riders_new(struct run *run, struct poster *poster, struct demand *demand,
                          int64_t start_us)
{
    struct riders *riders = NEW(struct riders);
    *riders = (struct riders){.run = run, .poster = poster, .demand = demand, .start_us = start_us};
    map_init(&riders->live, key_of, 0);
    draw_next(riders);
    return riders;
}

static void free_rider(struct map_link *link)
{
    free(CONTAINER_OF(link, struct rider, link));
}

void riders_free(struct riders *riders)
{
    map_fini(&riders->live, free_rider);
    buf_fini(&riders->body);
    free(riders);
}

static void forget_if_done(struct rider *rider)
{
    if (rider->is_answered && rider->is_over) {
        map_remove(&rider->riders->live, &rider->link);
        free(rider);
    }
}

static void on_booked(struct post *post, bool succeeded)
{
    struct rider *rider = CONTAINER_OF(post, struct rider, booking);
    struct run *run = rider->riders->run;
    rider->riders->unanswered--;
    rider->is_answered = true;
    if (succeeded) {
        run->tally.counts[COUNT_BOOKED]++;
        run_time(run, LATENCY_BOOKING, rider->due_us);
        run_note_progress(run, run_now_us(run));
    } else {
        rider->is_over = true;
    }
    forget_if_done(rider);
}

static void put_place(struct buf *out, const char *name, struct point at)
{
    buf_put_char(json_key(out, name), '{');
    json_put_decimal(json_key(out, "latitude"), at.lat_e7, POINT_DECIMALS);
    json_put_decimal(json_key(out, "longitude"), at.lng_e7, POINT_DECIMALS);
    buf_put_char(out, '}');
}

static void book_next(struct riders *riders)
{
    struct run *run = riders->run;
    struct rider *rider = NEW(struct rider);
    rider->riders = riders;
    rider->number = (uint64_t)run->tally.counts[COUNT_REQUESTS]++;
    rider->ride = riders->next;
    rider->due_us = riders->next_us;
    rider->booking = (struct post){.what = "booking", .answered = on_booked};
    map_insert(&riders->live, &rider->link);
    riders->unanswered++;

    struct buf *body = &riders->body;
    body->len = 0;
    buf_put(body, SLICE("{\"rider_uuid\":\""));
    run_put_id(run, body, rider->number);
    buf_put_char(body, '"');
    put_place(body, "pickup_location", rider->ride.pickup);
    put_place(body, "dropoff_location", rider->ride.dropoff);
    buf_put_char(body, '}');

    /* Keys are scoped to the rider, and each rider books once, so one key serves the run. */
    poster_send(riders->poster, &rider->booking, SLICE("/v1/dispatch/trips"), slice_of(run->nonce),
                buf_slice(body));
}

void riders_tick(struct riders *riders, int64_t now_us)
{
    while (riders->next_us <= now_us && riders->unanswered < UNANSWERED_BOOKINGS_MAX) {
        book_next(riders);
        draw_next(riders);
    }
}

const struct ride *riders_hear(struct riders *riders, const struct trip_event *event)
{
    static const enum count counted_as[NEWS_KINDS] = {
        [NEWS_OFFERED] = COUNT_OFFERED,
        [NEWS_BILLED] = COUNT_BILLED,
        [NEWS_UNFULFILLED] = COUNT_UNFULFILLED,
        [NEWS_CANCELLED] = COUNT_CANCELLED,
    };
    struct run *run = riders->run;
    uint64_t number;
    struct map_link *link = run_read_id(run, event->rider, &number)
                                ? map_find(&riders->live, number_key(&number))
                                : NULL;
    if (link == NULL)
        return NULL;
    struct rider *rider = CONTAINER_OF(link, struct rider, link);
    if (rider->is_over)
        return NULL;
    if (event->news == NEWS_OFFERED && rider->is_offered)
        return &rider->ride;

    run->tally.counts[counted_as[event->news]]++;
    run_note_progress(run, run_now_us(run));
    if (event->news == NEWS_OFFERED) {
        rider->is_offered = true;
        run_time(run, LATENCY_OFFER, rider->due_us);
        return &rider->ride;
    }
    rider->is_over = true;
    forget_if_done(rider);
    return NULL;
}

bool riders_have_booked(const struct riders *riders)
{
    return riders->next_us == TIME_NEVER && riders->unanswered == 0;
}

bool riders_are_done(const struct riders *riders)
{
    return riders_have_booked(riders) && riders->live.count == 0;
}
