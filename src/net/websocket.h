/* A connection after its WebSocket handshake. */
#pragma once

#include "net/connection.h"

struct websocket *websocket_start(struct connection *connection,
                                  const struct websocket_handlers *handlers, void *context);
