#include "feed/open_index.h"

#include "base/log.h"
#include "feed/rows.h"

#define INDEX_NAME SLICE("open_trips")

/* Trips are loaded a chunk at a time, with enough chunks under way to keep the readers busy. */
enum { CHUNK_TRIPS = 2048, CHUNKS_AT_ONCE = 4 };

/* Changes, in the order of the feed. */
struct changes {
    VEC(struct index_change) list;
    struct arena entries;
};

struct open_index {
    struct store *store;
    struct open_index_listener listener;

    /* Loading. */
    struct position checkpoint;
    struct trip_id last_listed;
    bool is_listing, has_listed_all;
    size_t chunks;
    enum err failure;
    struct diag diag;

    /* Saving. */
    struct changes noted, saving;
    struct position noted_to;
    struct index_update update;
    struct write write;
    bool is_saving;
};

/* Read twice: first for its ids, which tell where the next chunk starts, then for its trips. */
struct chunk {
    struct read read;
    struct open_index *index;
    struct trip_id after;
    struct position checkpoint;
    struct trip *trips;
    size_t count;
};

static void load_more(struct open_index *index);

static enum err list_ids(struct read *read, struct reader *reader)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct cells entries;
    TRY(read_checkpoint(reader, INDEX_NAME, &chunk->checkpoint));
    TRY(read_index(reader, INDEX_NAME, trip_id_bytes(&chunk->after), CHUNK_TRIPS, &entries));
    chunk->trips = arena_alloc(reader->arena, entries.len * sizeof *chunk->trips);
    for (; chunk->count < entries.len; chunk->count++) {
        struct slice entry = entries.items[chunk->count].key.row;
        if (entry.len != sizeof(struct trip_id))
            return FAIL(reader->diag, ERR_CORRUPT, "the index of open trips is damaged");
        memcpy(&chunk->trips[chunk->count].id, entry.data, entry.len);
    }
    return OK;
}

static enum err load_trips(struct read *read, struct reader *reader)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    size_t kept = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        enum err err = read_trip(reader, chunk->trips[i].id, &chunk->trips[kept]);
        if (err == ERR_UNAVAILABLE)
            return err;
        if (err == OK)
            kept++;
        else
            LOG_ERROR("%s; that trip does not resume", reader->diag->text);
    }
    chunk->count = kept;
    return OK;
}

static void on_trips(struct read *read)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct open_index *index = chunk->index;
    if (read->result != OK) {
        index->failure = read->result;
        index->diag = read->diag;
        index->has_listed_all = true;
    }
    for (size_t i = 0; i < chunk->count && read->result == OK; i++)
        index->listener.found(index->listener.context, &chunk->trips[i]);
    arena_fini(&read->arena);
    free(chunk);
    index->chunks--;
    load_more(index);
}

static void on_ids(struct read *read)
{
    struct chunk *chunk = CONTAINER_OF(read, struct chunk, read);
    struct open_index *index = chunk->index;
    index->is_listing = false;
    if (read->result != OK) {
        on_trips(read);
        return;
    }
    index->checkpoint = index->update.checkpoint = index->noted_to = chunk->checkpoint;
    index->has_listed_all |= chunk->count < CHUNK_TRIPS;
    if (chunk->count > 0)
        index->last_listed = chunk->trips[chunk->count - 1].id;
    read->run = load_trips;
    read->done = on_trips;
    store_read(index->store, read);
    load_more(index);
}

static void load_more(struct open_index *index)
{
    if (index->has_listed_all && index->chunks == 0)
        index->listener.loaded(index->listener.context, index->failure, index->checkpoint,
                               index->diag.text);
    if (index->has_listed_all || index->is_listing || index->chunks == CHUNKS_AT_ONCE)
        return;
    struct chunk *chunk = NEW(struct chunk);
    *chunk = (struct chunk){{.run = list_ids, .done = on_ids}, index, .after = index->last_listed};
    index->is_listing = true;
    index->chunks++;
    store_read(index->store, &chunk->read);
}

struct open_index *open_index_new(struct store *store, const struct open_index_listener *listener)
{
    struct open_index *index = NEW(struct open_index);
    index->store = store;
    index->listener = *listener;
    load_more(index);
    return index;
}

static void changes_fini(struct changes *changes)
{
    free(changes->list.items);
    arena_fini(&changes->entries);
    *changes = (struct changes){0};
}

void open_index_free(struct open_index *index)
{
    changes_fini(&index->noted);
    changes_fini(&index->saving);
    free(index);
}

void open_index_note(struct open_index *index, const struct page *page)
{
    for (size_t i = 0; i < page->transitions.len; i++) {
        const struct transition *transition = &page->transitions.items[i];
        bool closes = trip_state_is_final(transition->status.state);
        if (closes || transition->status.ref == 1)
            *VEC_PUSH(&index->noted.list) = (struct index_change){
                arena_copy(&index->noted.entries, trip_id_bytes(&transition->trip)), closes};
    }
    index->noted_to = page->to;
}

static void on_saved(struct write *write)
{
    struct open_index *index = CONTAINER_OF(write, struct open_index, write);
    index->is_saving = false;
    if (write->result == OK)
        changes_fini(&index->saving);
}

void open_index_save(struct open_index *index)
{
    if (index->is_saving)
        return;
    /* An update that failed goes again as it was: changes must land in order. */
    if (index->write.result == OK) {
        if (index->noted_to.added_id == index->update.checkpoint.added_id)
            return;
        index->saving = index->noted;
        index->noted = (struct changes){0};
        index->update = (struct index_update){INDEX_NAME, index->saving.list.items,
                                              index->saving.list.len, index->noted_to};
    }
    index->write = (struct write){.update = &index->update, .done = on_saved};
    index->is_saving = true;
    store_write(index->store, &index->write);
}
