#include "sim/load/poster.h"

#include "base/json_read.h"

enum {
    CONNECTIONS = 8,
    /* Requests stay on one connection for a while, so that they share system calls. */
    REQUESTS_PER_TURN = 64,
};

struct poster {
    struct run *run;
    struct http_client *clients[CONNECTIONS];
    size_t sent;
    struct list retries; /* Earliest first. */
    struct buf headers;
};

struct poster *poster_new(struct run *run)
{
    struct poster *poster = NEW(struct poster);
    poster->run = run;
    for (size_t i = 0; i < CONNECTIONS; i++)
        poster->clients[i] = http_client_new(run->hub, &run->endpoint);
    list_init(&poster->retries);
    return poster;
}

void poster_free(struct poster *poster)
{
    /* The calls that this cancels join the retries. */
    for (size_t i = 0; i < CONNECTIONS; i++)
        http_client_free(poster->clients[i]);
    while (!list_is_empty(&poster->retries))
        free(CONTAINER_OF(list_shift(&poster->retries), struct post, link)->request_bytes);
    buf_fini(&poster->headers);
    free(poster);
}

static void tally_failure(struct tally *tally, const char *what, int status, struct slice body)
{
    if (status < 0) {
        tally_error(tally, what, 0, slice_of(uv_strerror(status)));
        return;
    }
    struct arena arena = {0};
    yyjson_val *problem;
    if (json_parse_object(body, &arena, &problem, NULL) == OK)
        body = json_slice(yyjson_obj_get(problem, "detail"));
    tally_error(tally, what, status, body);
    arena_fini(&arena);
}

static void on_done(struct http_call *call, int status, struct slice body)
{
    struct post *post = CONTAINER_OF(call, struct post, call);
    struct run *run = post->poster->run;
    bool succeeded = status / 100 == 2;
    if (!succeeded)
        tally_failure(&run->tally, post->what, status, body);
    if (status < 0 || status == 429 || status == 503) {
        post->retry_us = run_now_us(run) + RUN_RETRY_US;
        list_push(&post->poster->retries, &post->link);
        return;
    }
    free(post->request_bytes);
    post->answered(post, succeeded);
}

static void transmit(struct poster *poster, struct post *post)
{
    struct http_client *client = poster->clients[poster->sent++ / REQUESTS_PER_TURN % CONNECTIONS];
    http_client_send(client, &post->request, &post->call);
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
    transmit(poster, post);
}

void poster_tick(struct poster *poster, int64_t now_us)
{
    while (!list_is_empty(&poster->retries)) {
        struct post *post = CONTAINER_OF(poster->retries.next, struct post, link);
        if (post->retry_us > now_us)
            break;
        list_remove(&post->link);
        transmit(poster, post);
    }
}
