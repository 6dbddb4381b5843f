/* What we ask of a server before we trust it with a commit. */
#pragma once

#include "store/mysql/session.h"

/* Room for the largest cell, even if every byte of it needs an escape. */
enum { SERVER_PACKET_MIN = 4 << 20 };

static inline bool server_has_replicas(const struct session *session)
{
    return session->dialler.url.host_count > 1;
}

/* Refuses, by name, a setting under which a commit could be lost. */
enum err server_check_settings(struct session *session, struct diag *diag);

/* Semi-synchronous replication, at one moment. */
struct semi_sync {
    bool is_on;
    uint64_t confirmed, unconfirmed; /* Commits, of all sessions. */
};

enum err server_read_semi_sync(struct session *session, struct semi_sync *out, struct diag *diag);

/* OK if a replica has the commit that this session has made since `*since` was read, and therefore
 * all earlier ones. Moves `*since` to now. */
enum err server_check_replicated(struct session *session, struct semi_sync *since,
                                 struct diag *diag);
