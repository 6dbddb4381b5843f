/* The cells that a trigger has set aside, having failed on them for too long. They are entries of
 * an index on their shard: the trigger's name, the cell's added_id, and the last failure. */
#pragma once

#include "feed/trigger.h"

#define SIDE_LIST_INDEX SLICE("set_aside")

void side_list_add(struct changes *changes, const struct trigger *trigger, uint64_t added_id,
                   const char *detail);

/* Selects a follower's entries for the cells after `after`. It has no limit yet. */
struct query side_list_query(struct slice follower, uint64_t after, struct arena *arena);

struct set_aside {
    struct slice entry;
    struct slice detail;
    struct cell cell;
};

/* Reads up to `limit` of them that follow the cell `after`, on a reader thread. */
enum err side_list_read(struct reader *reader, const struct trigger *trigger, uint64_t after,
                        size_t limit, struct set_aside **out, size_t *count);

/* Gives each of a shard's cells one more try, in order, and takes off the list those that succeed.
 * Any process may do that, at any time. */
struct replay *replay_new(struct store *store, const struct trigger *trigger, uint32_t shard);

/* If one is under way, it goes round once more. */
void replay_start(struct replay *replay);

/* Free it once its task has ended and the store is drained. */
void replay_stop(struct replay *replay);
void replay_free(struct replay *replay);
