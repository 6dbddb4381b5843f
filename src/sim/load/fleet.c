#include "sim/load/fleet.h"

#include "base/url.h"

/* A small fleet comes online at this pace, rather than over a whole ping interval. */
enum { FIRST_PING_GAP_US = 10 };

enum step { STEP_ACCEPT, STEP_ARRIVE, STEP_START, STEP_COMPLETE };

static const char *const step_names[] = {"accept", "arrive", "start", "complete"};

/* One offer, and the trip that follows. It is always either posting `step` or driving toward it.
 *
 * A driver's next offer can overtake the answer to the last step, or follow a cancel that we never
 * heard of. So a job takes its driver only once accepted, and may be displaced in turn. */
struct job {
    struct list link;
    struct fleet *fleet;
    uint32_t driver;
    uint32_t ride_ms;
    struct point pickup, dropoff;
    enum step step;
    bool is_posting;
    int64_t due_us;
    struct post post;
    uint64_t ref_key;
    size_t trip_len;
    char trip[];
};

struct fleet {
    struct run *run;
    struct city *city;
    struct pinger *pinger;
    struct poster *poster;
    int64_t turns;  /* Routine pings so far. */
    double turn_us; /* When the next is due. */
    struct list jobs;
    struct job **job_of; /* By driver. */
    struct buf target, body;
};

struct fleet *fleet_new(struct run *run, struct city *city, struct pinger *pinger,
                        struct poster *poster)
{
    struct fleet *fleet = NEW(struct fleet);
    *fleet = (struct fleet){.run = run, .city = city, .pinger = pinger, .poster = poster};
    list_init(&fleet->jobs);
    fleet->job_of = mem_zalloc((size_t)run->options->drivers, sizeof(struct job *));
    return fleet;
}

void fleet_free(struct fleet *fleet)
{
    while (!fleet_is_idle(fleet))
        free(CONTAINER_OF(list_shift(&fleet->jobs), struct job, link));
    free(fleet->job_of);
    buf_fini(&fleet->target);
    buf_fini(&fleet->body);
    free(fleet);
}

bool fleet_is_idle(const struct fleet *fleet)
{
    return list_is_empty(&fleet->jobs);
}

/* Trips */

static struct slice trip_of(const struct job *job)
{
    return (struct slice){job->trip, job->trip_len};
}

static void post_step(struct job *job, enum step step, int64_t due_us)
{
    struct fleet *fleet = job->fleet;
    fleet->target.len = fleet->body.len = 0;
    buf_put(&fleet->target, SLICE("/v1/dispatch/trips/"));
    url_encode(&fleet->target, trip_of(job));
    buf_put_char(&fleet->target, '/');
    buf_put(&fleet->target, slice_of(step_names[step]));
    buf_put(&fleet->body, SLICE("{\"driver_uuid\":\""));
    run_put_id(fleet->run, &fleet->body, job->driver);
    buf_put(&fleet->body, SLICE("\"}"));

    job->step = step;
    job->is_posting = true;
    job->due_us = due_us;
    job->post.what = step_names[step];
    poster_send(fleet->poster, &job->post, buf_slice(&fleet->target), (struct slice){0},
                buf_slice(&fleet->body));
}

static void drive(struct job *job, struct point goal, uint32_t duration_ms, enum step then,
                  int64_t now_us)
{
    struct fleet *fleet = job->fleet;
    int64_t arrival_ms = city_drive(fleet->city, job->driver, goal, duration_ms, now_us / 1000);
    run_note_progress(fleet->run, arrival_ms * 1000);
    job->step = then;
}

static void forget(struct job *job)
{
    list_remove(&job->link);
    free(job);
}

/* A job that is displaced while posting lives until its answer comes. */
static void take_driver(struct job *job)
{
    struct job **current = &job->fleet->job_of[job->driver];
    if (*current != NULL && !(*current)->is_posting)
        forget(*current);
    *current = job;
}

static void on_answered(struct post *post, bool succeeded)
{
    struct job *job = CONTAINER_OF(post, struct job, post);
    struct fleet *fleet = job->fleet;
    int64_t now_us = run_now_us(fleet->run);
    job->is_posting = false;
    if (succeeded) {
        fleet->run->tally.counts[COUNT_STEPS]++;
        run_time(fleet->run, LATENCY_STEP, job->due_us);
        if (job->step == STEP_ACCEPT)
            take_driver(job);
    }

    if (fleet->job_of[job->driver] != job) {
        forget(job);
    } else if (!succeeded || job->step == STEP_COMPLETE) {
        city_release(fleet->city, job->driver, now_us / 1000);
        fleet->job_of[job->driver] = NULL;
        forget(job);
    } else if (job->step == STEP_ACCEPT) {
        drive(job, job->pickup, 0, STEP_ARRIVE, now_us);
    } else if (job->step == STEP_ARRIVE) {
        post_step(job, STEP_START, now_us);
    } else {
        drive(job, job->dropoff, job->ride_ms, STEP_COMPLETE, now_us);
    }
}

static bool is_repeat(const struct job *job, const struct trip_notice *offer)
{
    return job != NULL && job->ref_key == offer->ref_key && slice_eq(trip_of(job), offer->trip);
}

void fleet_offer(struct fleet *fleet, const struct trip_notice *offer, const struct ride *ride)
{
    uint64_t driver;
    if (!run_read_id(fleet->run, offer->driver, &driver) ||
        driver >= (uint64_t)fleet->run->options->drivers || offer->trip.len == 0 ||
        is_repeat(fleet->job_of[driver], offer))
        return;

    struct job *job = mem_alloc(sizeof *job + offer->trip.len);
    *job = (struct job){
        .fleet = fleet,
        .driver = (uint32_t)driver,
        .ride_ms = ride != NULL ? ride->duration_ms : 0,
        .pickup = offer->pickup,
        .dropoff = offer->dropoff,
        .post.answered = on_answered,
        .ref_key = offer->ref_key,
        .trip_len = offer->trip.len,
    };
    memcpy(job->trip, offer->trip.data, offer->trip.len);
    list_push(&fleet->jobs, &job->link);
    post_step(job, STEP_ACCEPT, run_now_us(fleet->run));
}

/* Pings */

int64_t fleet_online_us(const struct fleet *fleet)
{
    const struct load_options *options = fleet->run->options;
    return MIN(options->drivers * FIRST_PING_GAP_US, options->ping_interval_ms * 1000);
}

/* Drivers take turns at an even pace. Neighbours in the turn are seldom neighbours on the map. */
static void send_routine_pings(struct fleet *fleet, int64_t now_us)
{
    int64_t drivers = fleet->run->options->drivers;
    int64_t interval_us = pinger_interval_us(fleet->pinger), now_ms = now_us / 1000;
    for (; fleet->turn_us <= (double)now_us; fleet->turns++) {
        uint32_t driver = (uint32_t)(fleet->turns % drivers);
        pinger_add(fleet->pinger, driver, city_locate(fleet->city, driver, now_ms), now_ms,
                   (int64_t)fleet->turn_us);
        int64_t round_us = fleet->turns < drivers ? fleet_online_us(fleet) : interval_us;
        fleet->turn_us += (double)round_us / (double)drivers;
    }
}

void fleet_tick(struct fleet *fleet, int64_t now_us)
{
    for (struct city_news news; city_take_news(fleet->city, now_us / 1000, &news);) {
        pinger_add(fleet->pinger, news.driver, news.fix, news.at_ms, news.at_ms * 1000);
        if (news.arrived)
            post_step(fleet->job_of[news.driver], fleet->job_of[news.driver]->step,
                      news.at_ms * 1000);
    }
    send_routine_pings(fleet, now_us);
}
