/* The Redis tier: a copy of supply, written behind, for other services to search and for a new
 * owner to start warm from. docs/redis.md gives the keys.
 *
 * It reads supply by itself, on a timer, and no request ever waits for it. Loop thread only. No
 * callback but `owns` runs from inside any of these calls. */
#pragma once

#include "base/error.h"
#include "geo/area.h"
#include "net/stream.h"
#include "supply/supply.h"

/* All are copied. */
struct redis_options {
    const char *url;      /* redis:// or rediss://, then [USER:PASSWORD@]HOST[:PORT][/DB] */
    const char *password; /* NULL takes the URL's, if any. */
    const char *ca_file;  /* For rediss://. NULL takes the system's roots. */
    const char *prefix;   /* Of every key, which is PREFIX:... Each store needs its own. */
};

struct redis_listener {
    /* Whether the area is ours now. Only such areas are written and loaded. NULL means all. */
    bool (*owns)(void *context, struct area area);
    /* Supply has been given what Redis held: all of it, or what came in time. */
    void (*warmed)(void *context, bool is_whole);
    void *context;
};

struct redis_tier;

/* Fails only for bad options: Redis is dialled later, and again whenever it is lost. `supply` must
 * outlast the tier, and `ttl_ms` be the one it was made with. `listener` is copied. */
enum err redis_tier_open(uv_loop_t *loop, struct stream_hub *hub,
                         const struct redis_options *options, struct supply *supply, int64_t ttl_ms,
                         const struct redis_listener *listener, struct redis_tier **out,
                         struct diag *diag);

/* Loads the fresh drivers of the areas that are ours now. `warmed` follows in any case: at once if
 * Redis is down, and within about a second if it has stalled. A call while one is under way starts
 * it afresh, and one `warmed` answers both. */
void redis_tier_warm(struct redis_tier *tier);

/* Writes all that supply holds now, and from then on leaves Redis as it is: drivers whose sockets
 * close as we shut down stay there for the next owner. So call it before closing them, and while
 * `owns` still says yes. `flushed` follows in any case, as `warmed` does. At most once. */
void redis_tier_flush(struct redis_tier *tier, void (*flushed)(void *context));

/* What is wrong with Redis, or NULL. Valid until the loop runs on. Changes are logged. */
const char *redis_tier_trouble(const struct redis_tier *tier);

/* No callback follows, and supply may go. Frees the rest as the loop runs on. May be called from
 * `warmed` or `flushed`. Takes NULL. */
void redis_tier_close(struct redis_tier *tier);
