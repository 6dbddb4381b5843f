/* Plans hints, a slice at a time. It takes a batch of the towns that are due, finds their cars in
 * one walk of the drivers, then rehearses each town and gives its hints. A batch is small enough
 * that its cars have not gone far by then. */
#pragma once

#include "match/hints/history.h"
#include "match/hints/ledger.h"

/* Borrows `host`. */
struct planner *planner_new(const struct balance_options *options, const struct balance_host *host);
void planner_free(struct planner *planner);

struct history *planner_history(struct planner *planner);
struct ledger *planner_ledger(struct planner *planner);

bool planner_has_work(const struct planner *planner, int64_t now_ms);
void planner_work(struct planner *planner, int64_t now_ms, int64_t left_ns);
