#include "sim/load/crowd.h"

#include "base/json_write.h"
#include "base/map.h"

/* Past this, riders wait their turn; their time still runs from when they were due. */
enum { UNANSWERED_BOOKINGS_MAX = 100000 };

/* A rider who is shed this often looks for another way home. */
enum { TRIES_MAX = 3 };

/* Events come on another connection, so a trip can end before its booking is answered. */
struct rider {
    struct map_link link;
    struct crowd *crowd;
    uint64_t number;
    struct ride ride;
    int64_t due_us;
    struct post booking;
    bool is_answered, is_offered, is_over;
};

struct crowd {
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

static void draw_next(struct crowd *crowd)
{
    crowd->next_us = TIME_NEVER;
    if (demand_next(crowd->demand, &crowd->next)) {
        crowd->next_us = crowd->start_us + run_sped_up_us(crowd->run, crowd->next.at_ms);
        run_note_progress(crowd->run, crowd->next_us);
    }
}

struct crowd *crowd_new(struct run *run, struct poster *poster, struct demand *demand,
                        int64_t start_us)
{
    struct crowd *crowd = NEW(struct crowd);
    *crowd = (struct crowd){.run = run, .poster = poster, .demand = demand, .start_us = start_us};
    map_init(&crowd->live, key_of, 0);
    draw_next(crowd);
    return crowd;
}

static void free_rider(struct map_link *link)
{
    free(CONTAINER_OF(link, struct rider, link));
}

void crowd_free(struct crowd *crowd)
{
    map_fini(&crowd->live, free_rider);
    buf_fini(&crowd->body);
    free(crowd);
}

static void forget_if_done(struct rider *rider)
{
    if (rider->is_answered && rider->is_over) {
        map_remove(&rider->crowd->live, &rider->link);
        free(rider);
    }
}

static void on_booked(struct post *post, bool succeeded)
{
    struct rider *rider = CONTAINER_OF(post, struct rider, booking);
    struct run *run = rider->crowd->run;
    rider->crowd->unanswered--;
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

/* Once the last rider has come, the load is over, and nobody keeps it up by trying again. */
static bool gives_up(struct post *post)
{
    const struct crowd *crowd = CONTAINER_OF(post, struct rider, booking)->crowd;
    bool is_giving_up = post->tries == TRIES_MAX || crowd->next_us == TIME_NEVER;
    crowd->run->tally.counts[COUNT_TURNED_AWAY] += is_giving_up;
    return is_giving_up;
}

static void put_place(struct buf *out, const char *name, struct point at)
{
    buf_put_char(json_key(out, name), '{');
    json_put_decimal(json_key(out, "latitude"), at.lat_e7, POINT_DECIMALS);
    json_put_decimal(json_key(out, "longitude"), at.lng_e7, POINT_DECIMALS);
    buf_put_char(out, '}');
}

static void book_next(struct crowd *crowd)
{
    struct run *run = crowd->run;
    struct rider *rider = NEW(struct rider);
    rider->crowd = crowd;
    rider->number = (uint64_t)run->tally.counts[COUNT_REQUESTS]++;
    rider->ride = crowd->next;
    rider->due_us = crowd->next_us;
    rider->booking = (struct post){.what = "booking", .answered = on_booked, .gives_up = gives_up};
    map_insert(&crowd->live, &rider->link);
    crowd->unanswered++;

    struct buf *body = &crowd->body;
    body->len = 0;
    buf_put(body, SLICE("{\"rider_uuid\":\""));
    run_put_id(run, body, rider->number);
    buf_put_char(body, '"');
    put_place(body, "pickup_location", rider->ride.pickup);
    put_place(body, "dropoff_location", rider->ride.dropoff);
    buf_put_char(body, '}');

    /* Keys are scoped to the rider, and each rider books once, so one key serves the run. */
    poster_send(crowd->poster, &rider->booking, SLICE("/v1/dispatch/trips"), slice_of(run->nonce),
                buf_slice(body));
}

void crowd_tick(struct crowd *crowd, int64_t now_us)
{
    while (crowd->next_us <= now_us && crowd->unanswered < UNANSWERED_BOOKINGS_MAX) {
        book_next(crowd);
        draw_next(crowd);
    }
}

const struct ride *crowd_hear(struct crowd *crowd, const struct trip_notice *event)
{
    static const enum count counted_as[NEWS_KINDS] = {
        [NEWS_OFFERED] = COUNT_OFFERED,
        [NEWS_BILLED] = COUNT_BILLED,
        [NEWS_UNFULFILLED] = COUNT_UNFULFILLED,
        [NEWS_CANCELLED] = COUNT_CANCELLED,
    };
    struct run *run = crowd->run;
    uint64_t number;
    struct map_link *link = run_read_id(run, event->rider, &number)
                                ? map_find(&crowd->live, number_key(&number))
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

bool crowd_has_booked(const struct crowd *crowd)
{
    return crowd->next_us == TIME_NEVER && crowd->unanswered == 0;
}

bool crowd_is_done(const struct crowd *crowd)
{
    return crowd_has_booked(crowd) && crowd->live.count == 0;
}
