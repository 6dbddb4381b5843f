#include "store/lane.h"

#include "base/system.h"

/* These bound how long the callbacks of one batch can hold the loop. */
static const size_t batch_limits[] = {[DB_CELLS] = 2048, [DB_INDEXES] = 16, [DB_READER] = 256};

/* After this long, the reads that are done go back to the loop, and the others to either thread. */
enum { READ_BATCH_US = 1000 };

/* For this long after a failure, a thread fails its work untried. The loop has then heard, and does
 * the same. Otherwise what queued during one time-out would wait through a second. */
enum { HOLD_OFF_US = 50000 };

/* Moves to `ours` the writes whose rows are all here. */
static void pick_ours(const struct membership *membership, struct list *writes, struct list *ours)
{
    LIST_EACH (link, writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        bool is_ours = write->result == ERR_MOVED;
        for (size_t i = 0; i < write->count && is_ours; i++)
            is_ours = membership_has_row(membership, write->cells[i].key.row);
        if (is_ours && write->count > 0) {
            list_remove(link);
            list_push(ours, link);
        }
    }
}

static bool has_strays(struct list *writes)
{
    LIST_EACH (link, writes)
        if (CONTAINER_OF(link, struct write, link)->count > 0)
            return true;
    return false;
}

/* Commits under the epoch that we routed by. If that is stale, or a row seems not to be here, it
 * looks again and has one more go. What is still ERR_MOVED then, the loop routes anew. */
static enum err commit_cells(struct lane_thread *self, struct list *writes, struct diag *diag)
{
    struct shard_link *link = &self->link;
    LIST_EACH (item, writes) {
        struct write *write = CONTAINER_OF(item, struct write, link);
        write->result = write->count > 0 ? ERR_MOVED : OK;
    }
    for (bool is_fresh = false;; is_fresh = true) {
        struct list ours;
        list_init(&ours);
        pick_ours(&link->membership, writes, &ours);
        bool has_doubts = has_strays(writes);
        enum err err = OK;
        if (!has_doubts || !list_is_empty(&ours)) /* An empty commit is a test, and not free. */
            err = link->db->ops->commit(link->db, &ours, link->membership.epoch, system_epoch_ms(),
                                        diag);
        list_splice(writes, &ours);
        if (err != OK && err != ERR_MOVED)
            return err;
        if (is_fresh || (err == OK && !has_doubts))
            return OK;
        TRY(shard_refresh(link, diag));
    }
}

static enum err update_indexes(struct lane_thread *self, struct list *writes, struct diag *diag)
{
    enum err failure = OK;
    LIST_EACH (link, writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        struct db *db = self->link.db;
        write->result = failure != OK ? failure : db->ops->update(db, write->update, diag);
        if (write->result != OK && write->result != ERR_CONFLICT)
            failure = write->result = ERR_UNAVAILABLE;
    }
    return failure;
}

static enum err run_read(struct lane_thread *self, struct read *read)
{
    self->reader.arena = &read->arena;
    self->reader.diag = &read->diag;
    self->reader.row = read->row;
    return read->run(read, &self->reader);
}

/* They share one snapshot. Once the shard has failed one, the rest do not each wait for it. */
static enum err run_reads(struct lane_thread *self, struct list *reads, struct diag *diag)
{
    enum err failure = OK;
    int64_t end_us = system_steady_us() + READ_BATCH_US;
    struct list later;
    list_init(&later);
    LIST_EACH (link, reads) {
        struct read *read = CONTAINER_OF(link, struct read, link);
        if (failure == OK && link != reads->next && system_steady_us() > end_us) {
            list_remove(link);
            list_push(&later, link);
        } else if (failure != OK) {
            read->result = failure;
            read->diag = *diag;
        } else if ((read->result = run_read(self, read)) == ERR_UNAVAILABLE) {
            failure = read->result;
            *diag = read->diag;
        }
    }
    mailbox_post(&self->lane->inbox, &later);
    self->link.db->ops->end_snapshot(self->link.db);
    return failure;
}

void lane_refuse(const struct lane *lane, struct list *items, const struct diag *why)
{
    LIST_EACH (link, items) {
        if (lane->role == DB_READER) {
            struct read *read = CONTAINER_OF(link, struct read, link);
            read->result = ERR_UNAVAILABLE;
            read->diag = *why;
        } else {
            CONTAINER_OF(link, struct write, link)->result = ERR_UNAVAILABLE;
        }
    }
}

static enum err run_batch(struct lane_thread *self, struct list *items)
{
    static enum err (*const runs[])(struct lane_thread *, struct list *, struct diag *) = {
        [DB_CELLS] = commit_cells, [DB_INDEXES] = update_indexes, [DB_READER] = run_reads};
    if (system_steady_us() < self->held_off_until_us) {
        lane_refuse(self->lane, items, &self->diag);
        return ERR_UNAVAILABLE;
    }
    enum err err = runs[self->lane->role](self, items, &self->diag);
    if (err != OK)
        self->held_off_until_us = system_steady_us() + HOLD_OFF_US;
    return err;
}

static void *work(void *argument)
{
    struct lane_thread *self = argument;
    struct lane *lane = self->lane;
    struct list items;
    list_init(&items);
    if (lane->role == DB_INDEXES)
        system_lower_priority();
    while (mailbox_wait(&lane->inbox)) {
        mailbox_take(&lane->inbox, &items, batch_limits[lane->role]);
        if (list_is_empty(&items))
            continue; /* Another thread, or the loop, was quicker. */
        struct batch *batch = NEW(struct batch);
        batch->lane = lane;
        int64_t started_us = system_steady_us();
        batch->result = run_batch(self, &items);
        batch->took_us = system_steady_us() - started_us;
        batch->diag = self->diag;
        list_init(&batch->items);
        list_splice(&batch->items, &items);
        list_push(&items, &batch->link);
        mailbox_post(lane->outbox, &items);
        uv_async_send(lane->wake);
    }
    return NULL;
}

enum err lane_start(struct lane *lane, const struct shards *shards, uint32_t shard,
                    enum db_role role, struct mailbox *outbox, uv_async_t *wake, struct diag *diag)
{
    static const char *const names[] = {
        [DB_CELLS] = "hailer-write", [DB_INDEXES] = "hailer-index", [DB_READER] = "hailer-read"};
    *lane = (struct lane){.role = role, .shard = shard, .outbox = outbox, .wake = wake};
    mailbox_init(&lane->inbox);
    list_init(&lane->gathered);

    while (lane->thread_count < (role == DB_READER ? LANE_THREADS_MAX : 1)) {
        struct lane_thread *self = &lane->threads[lane->thread_count];
        *self = (struct lane_thread){.lane = lane, .link = shards->links[shard]};
        if (role != DB_CELLS)
            TRY(shards_connect(shards, shard, role, &self->link.db, diag));
        self->reader = (struct reader){.db = self->link.db, .shard = shard};
        self->thread = system_start_thread(names[role], work, self);
        lane->thread_count++;
    }
    return OK;
}

void lane_stop(struct lane *lane)
{
    mailbox_close(&lane->inbox);
    for (struct lane_thread *self = lane->threads; self < lane->threads + lane->thread_count;
         self++) {
        pthread_join(self->thread, NULL);
        reader_fini(&self->reader);
        if (lane->role != DB_CELLS)
            self->link.db->ops->close(self->link.db);
    }
    mailbox_fini(&lane->inbox);
}
