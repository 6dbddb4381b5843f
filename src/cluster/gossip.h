/* Membership on real sockets: ring/swim.h over sealed datagrams. Loop thread only. */
#pragma once

#include <uv.h>

#include "ring/member.h"

enum { RING_SECRET_MIN = 32 };

struct gossip_options {
    const char *address; /* IP:PORT, for UDP. It is also this member's name. */
    struct texts joins;  /* HOST:PORT. A name may have several records, and they may change. */
    struct slice secret; /* Empty only on loopback. */
    uint64_t store;      /* Members of another store are refused. */

    /* Once: we have joined, or nobody answered and we start alone, or `detail` says who refused. */
    void (*joined)(void *context, enum err err, const char *detail);
    /* Some member's status has changed. */
    void (*changed)(void *context);
    void *context;
};

/* Binds the port, and borrows what the options point to. No callback comes from inside a call. */
struct gossip;
enum err gossip_open(uv_loop_t *loop, const struct gossip_options *options, struct gossip **out,
                     struct diag *diag);

/* Until this, no other member hears of us. */
void gossip_join(struct gossip *gossip);

/* All who are remembered, ourselves included, in the order of their addresses. Valid until the
 * loop runs on. */
size_t gossip_members(struct gossip *gossip, const struct member **out);
uint32_t gossip_checksum(const struct gossip *gossip);

/* Whether the names to join stand for anyone but ourselves, or have yet to resolve. */
bool gossip_expects_others(const struct gossip *gossip);

/* That member's view differs from ours: exchange views now. Cheap to repeat. */
void gossip_compare(struct gossip *gossip, const char *address);

/* A connection to that member has broken: probe it now. Cheap to repeat. */
void gossip_doubt(struct gossip *gossip, const char *address);

/* Becomes MEMBER_LEFT, and tells every member at once. It goes on answering until it is closed. */
void gossip_leave(struct gossip *gossip);

/* It frees itself as the loop runs on. */
void gossip_close(struct gossip *gossip);
