/* A listening TCP socket.
 *
 * libuv's own spins once descriptors have run out and it has lost the spare one that it keeps for
 * that. This one rests, and callers wait in the kernel's backlog. */
#pragma once

#include <uv.h>

#include "base/error.h"

struct listener;

/* Takes the port, and sets `*address` to what was bound. Callers are refused until the start. */
enum err listener_bind(uv_loop_t *loop, struct sockaddr_storage *address, struct listener **out,
                       struct diag *diag);

/* `accepted` takes each new connection's descriptor. */
enum err listener_start(struct listener *listener, void (*accepted)(void *context, int fd),
                        void *context, struct diag *diag);

/* Gives the port back now. The listener frees itself as the loop runs on. */
void listener_close(struct listener *listener);
