/* Brings each claim together with the status cell that it names, whichever shards they lie on.
 *
 * There may be more of both than memory holds, so they go into a temporary SQLite database, which
 * joins and sorts them on disk. */
#pragma once

#include "feed/audit/cut.h"
#include "trip/claim.h"

/* A status cell that a claim may name: an offer, or whatever else has followed a REQUESTED. */
struct outcome {
    struct claim place;
    struct slice driver; /* Empty unless it is an offer. */
    uint64_t claim_ref;  /* The claim that the offer says it is under. */
    struct moment written;
    struct moment released; /* When the offer ceased to bind. */
};

struct claim_record {
    struct slice driver;
    uint64_t ref;
    struct claim claim; /* Zeroed if it is void. */
    struct moment written;
};

struct docket;
enum err docket_open(struct docket **out, struct diag *diag);
void docket_close(struct docket *docket);

/* Both copy. A failure is kept for the next call that can return one. */
void docket_add_claim(struct docket *docket, const struct claim_record *record);
void docket_add_outcome(struct docket *docket, const struct outcome *outcome);

/* Visits the claims by driver and ref. `outcome` is zeroed for one that is pending. */
enum err docket_each_claim(struct docket *docket,
                           void (*visit)(void *context, const struct claim_record *record,
                                         const struct outcome *outcome),
                           void *context, struct diag *diag);

/* Visits the settled offers whose claim is absent or names something else, without moments. */
enum err docket_each_unbacked(struct docket *docket,
                              void (*visit)(void *context, const struct outcome *offer),
                              void *context, struct diag *diag);
