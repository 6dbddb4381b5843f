/* The ring as a node uses it: who owns an area, who may hold drivers, and how to ask them.
 *
 * A driver lives with the owner of its last ping's area. When the owners change, nothing moves:
 * each driver's next ping takes it to the new owner, and for as long as a ping lasts the ring is
 * unsettled, and searches ask every node. Only a node that leaves has to hand its drivers over.
 *
 * Loop thread only. */
#pragma once

#include "base/metrics.h"
#include "cluster/desk.h"
#include "geo/area.h"
#include "ring/member.h"

/* How long a member that is leaving may take to hand its drivers over. */
enum { HAND_OVER_MAX_MS = 10000 };

struct ring_options {
    const char *listen; /* NULL for no ring. */
    struct texts joins;
    const char *secret;
};

struct cluster_options {
    struct ring_options ring;
    uint64_t store;
    int64_t driver_ttl_ms;

    /* Once, after cluster_join(). */
    void (*joined)(void *context, enum err err, const char *detail);
    /* The owners have changed, or a member has been lost with its drivers, or both. */
    void (*changed)(void *context, bool has_loss);
    /* Of a kind from ASK_FIRST_FREE up. */
    void (*asked)(void *context, struct question question, struct slice body);
    void *context;
};

/* Another node that may hold drivers. Valid until the loop runs on. */
struct peer {
    struct member member;
    uint64_t id;
    struct buf draft; /* For the caller to word a question in, and leave empty. */
    uint64_t mark;    /* The caller's too. */

    struct cluster *cluster;
    struct line *line;
    int64_t left_ms; /* When we heard that it is leaving, or 0. */
    bool has_said_goodbye;
};

struct peers {
    struct peer **items;
    size_t len;
};

/* Binds the ring's ports. Borrows what the options point to. */
struct cluster;
enum err cluster_open(uv_loop_t *loop, struct stream_hub *hub,
                      const struct cluster_options *options, struct cluster **out,
                      struct diag *diag);
enum err cluster_join(struct cluster *cluster, struct diag *diag);

/* Gives up our areas. Others still ask us, until cluster_say_goodbye(). */
void cluster_leave(struct cluster *cluster);
void cluster_say_goodbye(struct cluster *cluster);

/* Ends every errand before it returns. It frees itself as the loop runs on. */
void cluster_close(struct cluster *cluster);

const char *cluster_address(const struct cluster *cluster);
uint64_t cluster_id(const struct cluster *cluster);
size_t cluster_members(struct cluster *cluster, const struct member **out, uint32_t *checksum);

/* What is wrong with the ring, as a literal that names no address, or NULL. */
const char *cluster_trouble(const struct cluster *cluster);
void cluster_put_metrics(const struct cluster *cluster, struct metrics *out);

struct peers cluster_peers(const struct cluster *cluster);

/* NULL for ourselves. */
struct peer *cluster_owner(struct cluster *cluster, struct area area);

/* Whether every driver is with the owner of its area. */
bool cluster_is_settled(const struct cluster *cluster);

/* Whether any area of the circle has lately lost its drivers with a member, so that some have yet
 * to ping again. cluster_warm() says that they are back by other means. */
bool cluster_is_cold(const struct cluster *cluster, struct point center, double radius_m);
void cluster_warm(struct cluster *cluster);

/* Sends what needs no answer, and may be lost. */
void cluster_tell(struct peer *peer, uint32_t kind, struct slice body);
void cluster_tell_all(struct cluster *cluster, uint32_t kind, struct slice body);
