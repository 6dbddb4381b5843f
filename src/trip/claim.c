#include "trip/claim.h"

#include <inttypes.h>

#include "base/json_read.h"
#include "base/json_write.h"

enum claim_verdict claim_judge(const struct claim *claim, struct slice driver,
                               const struct trip_status *statuses, size_t count)
{
    size_t at = 0;
    while (at < count && statuses[at].ref < claim->status_ref)
        at++;
    if (at == count)
        return CLAIM_PENDING;
    if (statuses[at].state != TRIP_OFFERED || !slice_eq(statuses[at].driver, driver))
        return CLAIM_CLOSED;
    while (at < count && trip_state_binds(statuses[at].state))
        at++;
    return at == count ? CLAIM_BINDS : CLAIM_CLOSED;
}

void claim_put_json(struct buf *out, const struct claim *claim)
{
    struct trip_name name;
    buf_put_char(out, '{');
    json_put_string(json_key(out, "trip_uuid"), trip_id_format(claim->trip, &name));
    buf_put_int(json_key(out, "ref_key"), claim->status_ref);
    buf_put_char(out, '}');
}

enum err claim_parse(const struct cell *cell, struct arena *arena, struct claim *out,
                     struct diag *diag)
{
    yyjson_val *body = json_parse(cell->body, arena);
    out->status_ref = (uint32_t)yyjson_get_uint(yyjson_obj_get(body, "ref_key"));
    if (!trip_id_parse(json_slice(yyjson_obj_get(body, "trip_uuid")), &out->trip) ||
        out->status_ref < 2)
        return FAIL(diag, ERR_CORRUPT, "%.*s: claim cell %" PRIu64 " is unreadable",
                    SLICE_ARG(cell->key.row), cell->key.ref);
    return OK;
}
