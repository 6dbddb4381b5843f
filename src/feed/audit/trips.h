/* Judges each trip by its own row, as its cells go by in order. It remembers only open trips. */
#pragma once

#include "base/map.h"
#include "feed/audit.h"
#include "feed/audit/docket.h"

/* Borrows the docket, which gets every outcome, and the totals. */
struct trip_audit {
    struct map open;
    struct docket *docket;
    struct audit_totals *totals;
};

void trip_audit_init(struct trip_audit *audit, struct docket *docket, struct audit_totals *totals);

/* Hands the docket the offers that still bind. */
void trip_audit_fini(struct trip_audit *audit);

/* Takes any cell. An error is a breach, after which the audit can go on. */
enum err trip_audit_check(struct trip_audit *audit, const struct cell *cell, struct moment moment,
                          struct arena *arena, struct diag *diag);
