#include "feed/audit.h"

#include <inttypes.h>

#include "base/progress.h"
#include "feed/audit/claims.h"
#include "feed/audit/trips.h"

enum { ATTEMPTS = 3 };

struct audit {
    struct shards *shards;
    const struct audit_options *options;
    struct audit_totals *totals;
    struct pager pager;
    struct cut cut;
    struct docket *docket;
    struct claim_audit claims;
    uint64_t claims_judged;
    bool is_cut_confirmed; /* Since the last page was read. */
    bool is_void;
};

/* A move and a prune may have taken cells from under us, and what is missing then is no breach. */
static void report(struct audit *audit, const char *breach)
{
    if (!audit->is_cut_confirmed && !audit->is_void)
        (void)cut_is_stale(audit->shards, &audit->is_void, NULL);
    audit->is_cut_confirmed = true;
    if (audit->is_void)
        return;
    audit->options->report(breach);
    audit->totals->breaches++;
}

static void report_cell(struct audit *audit, struct cell_key key, const struct diag *why)
{
    struct diag breach;
    diag_set(&breach, "%.*s/%.*s/%" PRIu64 ": %s", SLICE_ARG(key.row), SLICE_ARG(key.column),
             key.ref, why->text);
    report(audit, breach.text);
}

static void report_buckets(struct audit *audit, uint32_t count, uint32_t owner, const char *what)
{
    struct diag breach;
    diag_set(&breach, "%u buckets, from bucket %u, have %s", count,
             shard_map_first(&audit->cut.map, owner), what);
    if (count > 0)
        report(audit, breach.text);
}

static enum err check_cell(struct audit *audit, struct trip_audit *trips, const struct cell *cell,
                           struct diag *why)
{
    struct moment moment = cut_moment(&audit->cut, cell);
    audit->totals->cells++;
    if (!slice_eq(cell->key.column, COLUMN_CLAIM))
        return trip_audit_check(trips, cell, moment, &audit->pager.arena, why);

    struct claim_record record = {.driver = cell->key.row, .ref = cell->key.ref, .written = moment};
    audit->totals->claims++;
    if (!slice_eq(cell->body, CLAIM_VOID))
        TRY(claim_parse(cell, &audit->pager.arena, &record.claim, why));
    docket_add_claim(audit->docket, &record);
    return OK;
}

static enum err read_shard(struct audit *audit, uint32_t shard, struct trip_audit *trips)
{
    uint64_t end = audit->cut.feeds[shard].end;
    struct position at = {0};
    do {
        TRY(pager_advance(&audit->pager, &audit->shards->links[shard], &at));
        audit->is_cut_confirmed = false;
        progress_show(at.added_id, end, "auditing %s", audit->shards->links[shard].name.text);
        PAGE_EACH (cell, &audit->pager) {
            struct diag why;
            if (cell->added_id <= end && audit->cut.map.owners[bucket_of(cell->key.row)] == shard &&
                check_cell(audit, trips, cell, &why) != OK)
                report_cell(audit, cell->key, &why);
        }
    } while (audit->pager.page.has_more && at.added_id < end && !audit->is_void);
    return OK;
}

static void on_claim(void *context, const struct claim_record *record,
                     const struct outcome *outcome)
{
    struct audit *audit = context;
    struct diag why;
    progress_show(audit->claims_judged++, audit->totals->claims, "checking claims");
    if (claim_audit_check(&audit->claims, record, outcome, &why) != OK)
        report_cell(audit, (struct cell_key){record->driver, COLUMN_CLAIM, record->ref}, &why);
}

static void on_unbacked(void *context, const struct outcome *offer)
{
    struct trip_name name;
    struct slice trip = trip_id_format(offer->place.trip, &name);
    struct diag why;
    diag_set(&why, "an offer that claim %" PRIu64 " of %.*s does not back", offer->claim_ref,
             SLICE_ARG(offer->driver));
    report_cell(context, (struct cell_key){trip, COLUMN_STATUS, offer->place.status_ref}, &why);
}

static enum err judge(struct audit *audit, struct diag *diag)
{
    const struct shard_map *map = &audit->cut.map;
    TRY(cut_take(&audit->cut, audit->shards, &audit->pager));
    report_buckets(audit, map->unowned, OWNER_NONE,
                   "no shard: if a move or a copy was cut short, run it again");
    report_buckets(audit, map->contested, OWNER_SEVERAL, "more than one shard");

    for (uint32_t shard = 0; shard < audit->shards->count; shard++) {
        struct trip_audit trips;
        trip_audit_init(&trips, audit->docket, audit->totals);
        enum err err = read_shard(audit, shard, &trips);
        trip_audit_fini(&trips);
        TRY(err);
    }
    if (map->unowned + map->contested > 0)
        return OK; /* With rows left out, every claim on them would look like a breach. */
    TRY(docket_each_claim(audit->docket, on_claim, audit, diag));
    return docket_each_unbacked(audit->docket, on_unbacked, audit, diag);
}

enum err audit_store(struct shards *shards, const struct audit_options *options,
                     struct audit_totals *totals, struct diag *diag)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct audit audit = {shards, options, totals, .pager.diag = diag,
                              .claims.tolerance_ms = options->tolerance_ms};
        *totals = (struct audit_totals){0};
        TRY(docket_open(&audit.docket, diag));
        enum err err = judge(&audit, diag);
        claim_audit_fini(&audit.claims);
        docket_close(audit.docket);
        pager_fini(&audit.pager);
        if (err != OK || !audit.is_void)
            return err;
    }
    return FAIL(diag, ERR_UNAVAILABLE, "buckets keep moving: audit again when they have settled");
}
