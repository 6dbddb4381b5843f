/* One request as a route's handler sees it, and the ways to read and answer it. */
#pragma once

#include "api/api.h"
#include "api/token.h"

struct api {
    struct node *node;
    struct finder *finder;
    const struct access_options *access;
    struct keyring *keyring;         /* NULL without a secret, */
    struct pseudonyms *pseudonyms;   /* as is this. */
    struct ration *calls, *bookings; /* NULL without a limit. */
    struct sessions *sessions;
    struct riders *riders;
    uv_loop_t *loop;
    struct visits *visits;
    int64_t driver_sockets, rider_sockets, scrapes;
    const struct console_options *console;
    /* Scratch, for one request or message at a time. */
    struct arena arena;
    struct buf out;
};

enum { CALL_SEGMENTS_MAX = 3, CALL_PARAMETERS_MAX = 32 };

/* Its text is decoded, and lives until the handler returns. */
struct call {
    struct api *api;
    struct exchange *exchange;
    const struct request *request;
    const struct identity *who;
    struct slice segments[CALL_SEGMENTS_MAX]; /* What stood for each '*' of the route. */
    struct header parameters[CALL_PARAMETERS_MAX];
    size_t parameter_count;
    struct diag diag;
};

/* Returns OK having ended the exchange, or having handed it on. Or returns an error, worded in
 * `call->diag`, for the router to answer with. */
typedef enum err handler(struct call *call);

/* The query_*() calls leave `*out` alone if the parameter is absent or empty. */
enum err query_parse(struct call *call);
struct slice query_find(const struct call *call, const char *name);
enum err query_text(struct call *call, const char *name, size_t max_len, struct slice *out);
enum err query_double(struct call *call, const char *name, double min, double max, double *out);
enum err query_count(struct call *call, const char *name, size_t max, size_t *out);

/* Refuses any parameter but `names`, which have spaces between. For where a typo would mislead. */
enum err query_only(struct call *call, const char *names);

/* These three are for parameters that are required. */
enum err query_id(struct call *call, const char *name, struct slice *out);
enum err query_degrees(struct call *call, const char *lat_name, const char *lng_name,
                       double *lat_deg, double *lng_deg);
enum err query_point(struct call *call, struct point *out); /* `latitude` and `longitude`. */

/* Empties the scratch buffer and opens an object in it. */
struct buf *json_begin(struct api *api);

/* Closes that object, and returns it. */
struct slice json_end(struct api *api);

/* The member `next_cursor`, which is null for 0. */
void json_put_cursor(struct buf *out, uint64_t cursor);

int http_status_of(enum err err);

void reply_json(struct exchange *exchange, int status, struct slice json);
void reply_error(struct exchange *exchange, enum err err, const char *detail);

/* A socket's error message. `id` is the JSON to echo, or empty. */
void send_error(struct api *api, struct websocket *socket, struct slice id, enum err err,
                const char *detail);

/* A socket's message about a trip, as `who` may see it. */
void send_trip(struct api *api, struct websocket *socket, struct slice type, struct slice id,
               const struct identity *who, const struct trip *trip);
