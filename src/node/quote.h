/* What a booking would get, were it made now. */
#pragma once

#include "node/node.h"

struct quote {
    uint32_t eta_ms; /* UINT32_MAX with no driver in reach. */
    uint32_t surge;
    struct slice fare; /* JSON; empty without a drop-off, or a route to it. */
    bool is_partial;
};

struct quoter {
    void (*done)(struct quoter *quoter, const struct quote *quote);
};

/* Copies what it needs of `request`: the places, the category and the longest ETA. */
void node_quote(struct node *node, const struct trip_request *request, struct quoter *quoter);

struct surge_log *node_surge(struct node *node);
