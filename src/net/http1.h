/* An HTTP/1.x connection. Requests go to the application as they arrive, without waiting for
 * earlier replies; replies leave in the order of their requests. */
#pragma once

#include "net/connection.h"

void http1_start(struct connection *connection);

/* Refuses a new connection, without waiting for its request. */
void http1_turn_away(struct connection *connection, int status, const char *detail);
