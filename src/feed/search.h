/* Reads a range of an index from every shard, and merges them into one page.
 *
 * An index lags its cells, and may keep entries of rows that have moved away. So an entry only says
 * where to look: each row is read as it is now, and left out unless it still belongs. */
#pragma once

#include "store/store.h"

enum { SEARCH_PAGE_MAX = 1000 };

/* Its owner keeps it, and all that it points to, until `done`. */
struct index_search {
    struct slice follower, index;
    struct slice low, high; /* From `low` up to but not including `high`. */
    bool is_descending;
    struct slice cursor; /* From an earlier page, or empty. */
    size_t limit;

    /* On reader threads. The row of an entry, perhaps in `arena`; and its JSON, or nothing. */
    struct slice (*row_of)(struct slice entry, struct arena *arena);
    enum err (*load)(const struct index_search *search, struct reader *reader, struct slice entry,
                     struct buf *out);

    /* Gets the members of the reply: the array `results_name`, "next_cursor", and "partial" if the
     * index is seconds behind. Or `detail` words a failure. */
    const char *results_name;
    void (*done)(struct index_search *search, enum err err, struct slice json, const char *detail);
};

/* `done` may be called before it returns. */
void index_search(struct store *store, struct index_search *search);
