#include "sim/load/poster.h"

#include "sim/load/trunk.h"

/* What the server's Retry-After says, and some more, so that callers do not return together. */
enum { SHED_RETRY_MS = 1000, SHED_JITTER_MS = 250 };

struct poster {
    struct trunk trunk;
    struct timers retries;
    struct buf headers;
};

struct poster *poster_new(struct run *run, enum count shed)
{
    struct poster *poster = NEW(struct poster);
    trunk_init(&poster->trunk, run, shed);
    return poster;
}

static struct post *take_retry(struct poster *poster, int64_t now_ms)
{
    struct timer *timer = timers_pop(&poster->retries, now_ms);
    return timer != NULL ? CONTAINER_OF(timer, struct post, retry) : NULL;
}

void poster_free(struct poster *poster)
{
    trunk_fini(&poster->trunk); /* The calls that this cancels join the retries. */
    for (struct post *post; (post = take_retry(poster, TIME_NEVER)) != NULL;)
        free(post->request_bytes);
    timers_fini(&poster->retries);
    buf_fini(&poster->headers);
    free(poster);
}

/* Counts a failure. Returns how long to wait before the next try, or 0 if there is to be none. */
static int64_t judge_failure(struct post *post, int status, struct slice body)
{
    if (!trunk_count_failure(&post->poster->trunk, post->what, status, body))
        return status < 0 || status == 429 || status == 503 ? RUN_RETRY_US / 1000 : 0;
    post->tries_shed++;
    return SHED_RETRY_MS + (int64_t)(system_random() % SHED_JITTER_MS);
}

static void finish(struct post *post, bool succeeded)
{
    free(post->request_bytes);
    post->answered(post, succeeded);
}

static void on_done(struct http_call *call, int status, struct slice body)
{
    struct post *post = CONTAINER_OF(call, struct post, call);
    struct poster *poster = post->poster;
    bool succeeded = status / 100 == 2;
    int64_t wait_ms = succeeded ? 0 : judge_failure(post, status, body);
    if (wait_ms > 0)
        timers_set(&poster->retries, &post->retry, run_now_us(poster->trunk.run) / 1000 + wait_ms);
    else
        finish(post, succeeded);
}

static void transmit(struct poster *poster, struct post *post)
{
    post->tries++;
    trunk_send(&poster->trunk, &post->request, &post->call);
}

void poster_send(struct poster *poster, struct post *post, struct slice target,
                 struct slice idempotency_key, struct slice body)
{
    struct buf *headers = &poster->headers;
    headers->len = 0;
    buf_put(headers, SLICE("Content-Type: application/json\r\n"));
    if (idempotency_key.len > 0)
        buf_printf(headers, "Idempotency-Key: %.*s\r\n", SLICE_ARG(idempotency_key));

    struct http_request *request = &post->request;
    *request = (struct http_request){SLICE("POST"), target, buf_slice(headers), body};
    struct slice *borrowed[] = {&request->target, &request->headers, &request->body};
    post->request_bytes = slice_own(borrowed, ARRAY_LEN(borrowed));
    post->poster = poster;
    post->call = (struct http_call){.done = on_done};
    post->tries = post->tries_shed = 0;
    transmit(poster, post);
}

void poster_tick(struct poster *poster, int64_t now_us)
{
    for (struct post *post; (post = take_retry(poster, now_us / 1000)) != NULL;) {
        if (post->tries_shed == post->tries && post->gives_up != NULL && post->gives_up(post))
            finish(post, false);
        else
            transmit(poster, post);
    }
}
