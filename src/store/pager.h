/* Reads any shard a page at a time, for tools that go through whole feeds.
 *
 * Each page has a snapshot of its own: one held for long would make a live store's log grow. */
#pragma once

#include "store/reader.h"
#include "store/shards.h"

enum { PAGE_CELLS = 2048 };

/* Set `diag`; the rest starts zeroed. */
struct pager {
    struct diag *diag;
    struct cells page; /* Valid until the next call. */

    struct reader reader;
    struct arena arena;
};

void pager_fini(struct pager *pager);

enum err pager_select(struct pager *pager, const struct shard_link *link,
                      const struct query *query);

/* Reads the cells that follow `*at` in the feed, and moves `*at` to the last of them. */
enum err pager_advance(struct pager *pager, const struct shard_link *link, struct position *at);

enum err pager_head(struct pager *pager, const struct shard_link *link, struct position *out);

#define PAGE_EACH(name, pager)                                                                     \
    for (struct cell *name = (pager)->page.items; /* NOLINT(bugprone-macro-parentheses) */         \
         (name) < (pager)->page.items + (pager)->page.len; (name)++)
