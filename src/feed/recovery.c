#include "feed/recovery.h"

#include "base/log.h"
#include "feed/rows.h"
#include "feed/trip_index.h"

/* Trips are loaded a chunk at a time, with enough chunks under way to keep the readers busy. */
enum { CHUNK_TRIPS = 2048, CHUNKS_AT_ONCE = 4 };

enum { ENTRY_LEN = 1 + sizeof(struct trip_id) };

/* It frees itself. Only one chunk is being listed at a time, and has the first three to itself. */
struct recovery {
    char next_entry[ENTRY_LEN + 1]; /* The last one listed, and a zero byte. */
    bool has_checkpoint;
    struct position checkpoint;

    struct store *store;
    uint32_t shard;
    struct recovery_listener listener;
    bool is_listing, has_listed_all;
    size_t chunks;
    enum err failure;
    struct diag diag;
};

/* Read twice: first for its ids, which tell where the next chunk starts, then for its trips. */
struct chunk {
    struct read read;
    struct recovery *recovery;
    struct cells entries;
    struct trip *trips;
    size_t count;
};

static void load_more(struct recovery *recovery);

static enum err list_ids(struct read *read, struct reader *reader)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct recovery *recovery = chunk->recovery;
    if (!recovery->has_checkpoint) {
        enum err err = read_checkpoint(reader, trip_index.follower, &recovery->checkpoint);
        if (err != OK && err != ERR_NOT_FOUND)
            return err;
        recovery->has_checkpoint = true;
    }
    struct slice from = {recovery->next_entry, sizeof recovery->next_entry};
    struct slice closed = {(const char[]){TRIP_BILLED}, 1};
    TRY(read_cells(
        reader,
        &(struct query){SELECT_INDEX, {from, TRIPS_BY_STATE, 0}, closed, .limit = CHUNK_TRIPS},
        &chunk->entries));
    for (size_t i = 0; i < chunk->entries.len; i++) {
        struct slice entry = chunk->entries.items[i].key.row;
        if (entry.len != ENTRY_LEN)
            return FAIL(reader->diag, ERR_CORRUPT, "the index of trips by state is damaged");
        memcpy(recovery->next_entry, entry.data, ENTRY_LEN);
    }
    return OK;
}

static enum err load_trips(struct read *read, struct reader *reader)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct membership membership;
    TRY(reader->db->ops->get_membership(reader->db, &membership, reader->diag));
    chunk->trips = arena_alloc(reader->arena, chunk->entries.len * sizeof *chunk->trips);
    for (size_t i = 0; i < chunk->entries.len; i++) {
        struct trip_id id;
        struct trip_name name;
        memcpy(&id, chunk->entries.items[i].key.row.data + 1, sizeof id);
        if (!membership_has(&membership, bucket_of(trip_id_format(id, &name))))
            continue;
        enum err err = read_trip(reader, id, &chunk->trips[chunk->count]);
        if (err == ERR_UNAVAILABLE)
            return err;
        if (err == OK)
            chunk->count++;
        else
            LOG_ERROR("%s does not resume: %s", name.text, reader->diag->text);
    }
    return OK;
}

static void on_trips(struct read *read)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct recovery *recovery = chunk->recovery;
    if (read->result != OK) {
        recovery->failure = read->result;
        recovery->diag = read->diag;
        recovery->has_listed_all = true;
    }
    for (size_t i = 0; i < chunk->count && read->result == OK; i++)
        recovery->listener.found(recovery->listener.context, &chunk->trips[i]);
    arena_fini(&read->arena);
    free(chunk);
    recovery->chunks--;
    load_more(recovery);
}

static void on_ids(struct read *read)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct recovery *recovery = chunk->recovery;
    recovery->is_listing = false;
    if (read->result != OK) {
        on_trips(read);
        return;
    }
    recovery->has_listed_all |= !chunk->entries.has_more;
    read->run = load_trips;
    read->done = on_trips;
    store_read(recovery->store, read);
    load_more(recovery);
}

static void load_more(struct recovery *recovery)
{
    if (recovery->has_listed_all && recovery->chunks == 0) {
        recovery->listener.loaded(recovery->listener.context, recovery->failure,
                                  recovery->checkpoint, recovery->diag.text);
        free(recovery);
    } else if (!recovery->has_listed_all && !recovery->is_listing &&
               recovery->chunks < CHUNKS_AT_ONCE) {
        struct chunk *chunk = NEW(struct chunk);
        chunk->read = (struct read){.shard = recovery->shard, .run = list_ids, .done = on_ids};
        chunk->recovery = recovery;
        recovery->is_listing = true;
        recovery->chunks++;
        store_read(recovery->store, &chunk->read);
    }
}

void recovery_start(struct store *store, uint32_t shard, const struct recovery_listener *listener)
{
    struct recovery *recovery = NEW(struct recovery);
    recovery->store = store;
    recovery->shard = shard;
    recovery->listener = *listener;
    load_more(recovery);
}
