/* A client for unary gRPC calls, many at once on one HTTP/2 connection.
 *
 * Requests reach the server whole and in the order given. It dials when it has something to send,
 * and again after a break. It neither retries nor times out, and the caller bounds how many calls
 * are under way. Loop thread only. */
#pragma once

#include "net/client_endpoint.h"
#include "net/grpc.h"
#include "net/stream.h"

enum { GRPC_CLIENT_REPLY_MAX = 16 << 20 };

/* Runs once. `reply` is borrowed: the message on GRPC_OK, or else words about the failure. A
 * broken connection is GRPC_UNAVAILABLE; the server may have acted all the same. */
typedef void grpc_done(void *context, enum grpc_status status, struct slice reply);

struct grpc_client *grpc_client_new(struct stream_hub *hub, const struct endpoint *endpoint);

/* Fails the calls under way. Not from one of this client's callbacks. */
void grpc_client_free(struct grpc_client *client);

/* `method` is like "/package.Service/Method", and must outlive the call. Copies `message`. No
 * callback runs from inside this call. */
void grpc_client_call(struct grpc_client *client, const char *method, struct slice message,
                      grpc_done *done, void *context);
