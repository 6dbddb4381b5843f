#include "feed/audit/claims.h"

#include <inttypes.h>

void claim_audit_fini(struct claim_audit *audit)
{
    buf_fini(&audit->driver);
}

/* What the reader of a breach should know, if it rests on time. */
static const char *caveat(struct moment a, struct moment b)
{
    return moments_share_order(a, b) ? "" : ", by the clocks of their writers";
}

static enum err check_succession(const struct claim_audit *last, const struct claim_record *next,
                                 struct diag *diag)
{
    struct trip_name name;
    if (next->ref != last->ref + 1)
        return FAIL(diag, ERR_CONFLICT, "claims skip from ref %" PRIu64, last->ref);
    if (last->claim.status_ref == 0 || next->claim.status_ref == 0 || !next->written.is_settled)
        return OK;
    if (last->closed.added_id == 0)
        return FAIL(diag, ERR_CONFLICT, "overlapping claims: the one on %s is not closed",
                    trip_id_format(last->claim.trip, &name).data);
    if (moment_follows(last->closed, next->written, last->tolerance_ms))
        return FAIL(diag, ERR_CONFLICT, "overlapping claims: the one on %s was closed later%s",
                    trip_id_format(last->claim.trip, &name).data,
                    caveat(last->closed, next->written));
    return OK;
}

enum err claim_audit_check(struct claim_audit *audit, const struct claim_record *record,
                           const struct outcome *outcome, struct diag *diag)
{
    if (!slice_eq(record->driver, buf_slice(&audit->driver))) {
        audit->driver.len = audit->ref = 0;
        audit->claim = (struct claim){0};
        buf_put(&audit->driver, record->driver);
    }
    enum err err = check_succession(audit, record, diag);
    audit->ref = record->ref;
    if (record->claim.status_ref == 0)
        return err;

    bool was_offered = slice_eq(outcome->driver, record->driver);
    audit->claim = record->claim;
    audit->closed = was_offered ? outcome->released : outcome->written;

    struct trip_name name;
    if (err == OK && was_offered && outcome->claim_ref == record->ref &&
        moment_follows(record->written, outcome->written, audit->tolerance_ms))
        return FAIL(diag, ERR_CONFLICT, "the offer of %s came before its claim%s",
                    trip_id_format(audit->claim.trip, &name).data,
                    caveat(record->written, outcome->written));
    return err;
}
