/* The index of open trips, which is what makes a restart cost no more than they do.
 *
 * It lags the feed, and says by how much with its checkpoint. Loading it and then following the
 * feed from there finds every open trip. */
#pragma once

#include "feed/page.h"

struct open_index_listener {
    void (*found)(void *context, const struct trip *trip);
    /* Once, after the last trip. `detail` words a failure. */
    void (*loaded)(void *context, enum err err, struct position checkpoint, const char *detail);
    void *context;
};

/* Starts loading the index's trips. */
struct open_index *open_index_new(struct store *store, const struct open_index_listener *listener);

/* Call it with no read or write under way. */
void open_index_free(struct open_index *index);

/* Notes the trips that the follower's next page opens and closes. */
void open_index_note(struct open_index *index, const struct page *page);

/* Stores what has been noted, unless the last call is still under way. */
void open_index_save(struct open_index *index);
