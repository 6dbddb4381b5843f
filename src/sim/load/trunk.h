/* A few pipelined connections, for calls of one kind. It counts those that fail. */
#pragma once

#include "net/client_http.h"
#include "sim/load/run.h"

enum { TRUNK_CONNECTIONS = 8 };

struct trunk {
    struct run *run;
    enum count shed; /* Where the calls that the server sheds are counted. */
    struct http_client *clients[TRUNK_CONNECTIONS];
    size_t sent;
};

void trunk_init(struct trunk *trunk, struct run *run, enum count shed);

/* Ends the calls under way with UV_ECANCELED. */
void trunk_fini(struct trunk *trunk);

void trunk_send(struct trunk *trunk, const struct http_request *request, struct http_call *call);

/* Counts a failed call, as shed or else as an error of `what`. Returns whether it was shed. */
bool trunk_count_failure(struct trunk *trunk, const char *what, int status, struct slice body);
