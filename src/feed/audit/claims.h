/* Judges the claims of each driver. If every offer has its own claim, and each claim was closed
 * before the next was made, then no driver has ever had two trips. */
#pragma once

#include "feed/audit/docket.h"

/* Set the tolerance; the rest starts zeroed. */
struct claim_audit {
    int64_t tolerance_ms;

    struct buf driver; /* Whose claim came last. */
    uint64_t ref;
    struct claim claim; /* The last that was not void, or zeroed. */
    struct moment closed;
};

void claim_audit_fini(struct claim_audit *audit);

/* Takes claims in the docket's order. An error is a breach, after which the audit can go on. */
enum err claim_audit_check(struct claim_audit *audit, const struct claim_record *record,
                           const struct outcome *outcome, struct diag *diag);
