/* A socket's hold on its token: it ends when the token does, when its driver is suspended, or when
 * its user has opened too many newer ones. Without a secret, a socket's session is NULL. */
#pragma once

#include "api/call.h"

enum { SOCKETS_PER_USER = 16 };

struct session;

struct sessions *sessions_new(uv_loop_t *loop, struct api *api);

/* Free them once the loop has run on, and every session has been freed. */
void sessions_close(struct sessions *sessions);
void sessions_free(struct sessions *sessions);

/* As exchange_upgrade(). Free `*out` when the socket has closed. */
struct websocket *session_upgrade(struct call *call, const struct websocket_handlers *handlers,
                                  void *context, struct session **out);
void session_free(struct session *session);

const struct identity *session_who(const struct session *session);

/* Whether the socket's next message may be acted on. */
enum err session_admit(struct session *session, struct diag *diag);
