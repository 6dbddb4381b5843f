/* The node's operations on indexes and triggers. */
#pragma once

#include "feed/trip_index.h"
#include "node/node.h"

void node_search_index(struct node *node, struct index_search *search);

/* The others name a trigger by its place in these. */
const struct triggers *node_triggers(const struct node *node);

/* Gets, as JSON, how far the trigger is on each shard and what it has set aside. */
struct reporter {
    void (*done)(struct reporter *reporter, enum err err, struct slice json, const char *detail);
};
void node_report_trigger(struct node *node, size_t trigger, struct reporter *reporter);

void node_replay(struct node *node, size_t trigger);
