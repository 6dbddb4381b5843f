/* The drivers whom a service has suspended, as a bulletin. A suspended driver is off the map, loses
 * an offer or a trip whose rider is not on board yet, and can neither ping nor accept. */
#pragma once

#include "node/node.h"

#define SUSPENSIONS_COLUMN "suspensions"
#define DRIVER_SUSPENDED "this driver is suspended"

enum { SUSPENSIONS_MAX = 100000, SUSPENSION_REASON_MAX = 256 };

/* Holds its own text, so it can be copied. */
struct suspension {
    int64_t since_ms; /* 0 says that the driver is not suspended. */
    uint16_t driver_len, reason_len;
    char driver[DRIVER_ID_MAX];
    char reason[SUSPENSION_REASON_MAX];
};

enum err suspension_init(struct suspension *suspension, struct slice driver, struct slice reason,
                         int64_t since_ms, struct diag *diag);
void suspension_put_json(struct buf *out, const struct suspension *suspension);

/* These three go as those of a bulletin do. */
struct suspensions *suspensions_open(uv_loop_t *loop, struct node *node);
void suspensions_close(struct suspensions *suspensions);
void suspensions_free(struct suspensions *suspensions);

struct suspensions *node_suspensions(struct node *node);

/* Calls `suspended` as this process hears of each new suspension. */
void suspensions_listen(struct suspensions *suspensions,
                        void (*suspended)(void *context, struct slice driver), void *context);

/* As bulletin_post(). */
enum err suspensions_put(struct suspensions *suspensions, const struct suspension *change,
                         void (*done)(void *context, enum err err, const char *detail),
                         void *context, struct diag *diag);

/* NULL if the driver is not suspended. Valid until the loop turns. */
const struct suspension *suspensions_find(const struct suspensions *suspensions,
                                          struct slice driver);

/* How many of the pings come before the first of a suspended driver. */
size_t suspensions_pass(const struct suspensions *suspensions, const struct ping *pings,
                        size_t count);

/* A page, oldest first. `*cursor` is 0 at the start, and again at the end. */
size_t suspensions_list(const struct suspensions *suspensions, uint64_t *cursor,
                        const struct suspension **out, size_t capacity);
