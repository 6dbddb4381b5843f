#include "store/store.h"

#include "base/log.h"
#include "base/system.h"
#include "store/mailbox.h"
#include "store/sqlite.h"

enum {
    READERS = 2,
    /* These two bound how long the callbacks of one batch can hold the loop. */
    WRITES_PER_COMMIT = 2048,
    READS_PER_SNAPSHOT = 256,
    /* Some seconds of work. Past it, waiting serves a caller worse than a refusal. */
    QUEUED_MAX = 200000,
};

/* What a thread hands back to the loop: the writes of one commit, or some reads. */
struct batch {
    struct list link;
    struct list items;
    bool is_commit;
    enum err result;
    struct diag diag;
};

struct reader_thread {
    struct store *store;
    struct reader reader;
    pthread_t thread;
};

struct store {
    /* The loop's own. Work gathers here, and wakes each thread once per turn. */
    struct list new_writes, new_reads;
    size_t queued;
    struct diag trouble;
    void (*committed)(void *context);
    void *context;
    uv_prepare_t before_sleep;
    uv_async_t wake;

    struct mailbox writes, reads, finished;
    struct db *writer_db;
    pthread_t writer;
    struct reader_thread readers[READERS];
};

static struct batch *take_batch(struct mailbox *mailbox, size_t limit)
{
    struct batch *batch = NEW(struct batch);
    list_init(&batch->items);
    mailbox_take(mailbox, &batch->items, limit);
    return batch;
}

static void hand_back(struct store *store, struct batch *batch)
{
    if (list_is_empty(&batch->items)) { /* Another reader was quicker. */
        free(batch);
        return;
    }
    struct list one;
    list_init(&one);
    list_push(&one, &batch->link);
    mailbox_post(&store->finished, &one);
    uv_async_send(&store->wake);
}

static void *write_forever(void *argument)
{
    struct store *store = argument;
    struct db *db = store->writer_db;
    while (mailbox_wait(&store->writes)) {
        struct batch *batch = take_batch(&store->writes, WRITES_PER_COMMIT);
        batch->is_commit = true;
        batch->result = db->ops->commit(db, &batch->items, system_epoch_ms(), &batch->diag);
        hand_back(store, batch);
    }
    return NULL;
}

static void *read_forever(void *argument)
{
    struct reader_thread *self = argument;
    struct reader *reader = &self->reader;
    while (mailbox_wait(&self->store->reads)) {
        struct batch *batch = take_batch(&self->store->reads, READS_PER_SNAPSHOT);
        LIST_EACH (link, &batch->items) {
            struct read *read = CONTAINER_OF(link, struct read, link);
            reader->arena = &read->arena;
            reader->diag = &read->diag;
            read->result = read->run(read, reader);
        }
        reader->db->ops->end_snapshot(reader->db);
        hand_back(self->store, batch);
    }
    return NULL;
}

static void finish_commit(struct store *store, struct batch *batch)
{
    if (batch->result != OK && store_trouble(store) == NULL)
        LOG_ERROR("%s; refusing writes until that passes", batch->diag.text);
    else if (batch->result == OK && store_trouble(store) != NULL)
        LOG_INFO("the store takes writes again");
    store->trouble = batch->diag;

    while (!list_is_empty(&batch->items)) {
        struct write *write = CONTAINER_OF(list_shift(&batch->items), struct write, link);
        if (batch->result != OK)
            write->result = ERR_UNAVAILABLE;
        store->queued--;
        write->done(write);
    }
    if (store->committed != NULL)
        store->committed(store->context);
}

static void finish_reads(struct store *store, struct batch *batch)
{
    while (!list_is_empty(&batch->items)) {
        struct read *read = CONTAINER_OF(list_shift(&batch->items), struct read, link);
        store->queued--;
        read->done(read);
    }
}

static void on_wake(uv_async_t *wake)
{
    struct store *store = wake->data;
    struct list batches;
    list_init(&batches);
    mailbox_take(&store->finished, &batches, SIZE_MAX);
    while (!list_is_empty(&batches)) {
        struct batch *batch = CONTAINER_OF(list_shift(&batches), struct batch, link);
        (batch->is_commit ? finish_commit : finish_reads)(store, batch);
        free(batch);
    }
}

static void on_before_sleep(uv_prepare_t *prepare)
{
    struct store *store = prepare->data;
    mailbox_post(&store->writes, &store->new_writes);
    mailbox_post(&store->reads, &store->new_reads);
}

static void start_thread(pthread_t *thread, const char *name, void *(*body)(void *), void *argument)
{
    int failed = pthread_create(thread, NULL, body, argument);
    ASSERT(!failed);
    pthread_setname_np(*thread, name);
}

/* Readers go first: only the last connection to close folds the log into the file. */
static void disconnect(struct store *store)
{
    for (size_t i = 0; i < READERS && store->readers[i].reader.db != NULL; i++)
        reader_fini(&store->readers[i].reader);
    if (store->writer_db != NULL)
        store->writer_db->ops->close(store->writer_db);
}

enum err store_open_reader(const struct store_options *options, struct reader *out,
                           struct diag *diag)
{
    *out = (struct reader){.diag = diag};
    return sqlite_open_reader(options->folder, NULL, &out->db, diag);
}

enum err store_open(uv_loop_t *loop, const struct store_options *options, struct store **out,
                    struct diag *diag)
{
    struct store *store = NEW(struct store);
    enum err err =
        sqlite_open_writer(options->folder, SQLITE_GENERATION_CELLS, &store->writer_db, diag);
    for (size_t i = 0; i < READERS && err == OK; i++)
        err = sqlite_open_reader(options->folder, store->writer_db, &store->readers[i].reader.db,
                                 diag);
    if (err != OK) {
        disconnect(store);
        free(store);
        return err;
    }

    list_init(&store->new_writes);
    list_init(&store->new_reads);
    mailbox_init(&store->writes);
    mailbox_init(&store->reads);
    mailbox_init(&store->finished);
    uv_async_init(loop, &store->wake, on_wake);
    uv_prepare_init(loop, &store->before_sleep);
    store->wake.data = store->before_sleep.data = store;
    uv_prepare_start(&store->before_sleep, on_before_sleep);

    start_thread(&store->writer, "hailer-write", write_forever, store);
    for (size_t i = 0; i < READERS; i++) {
        store->readers[i].store = store;
        start_thread(&store->readers[i].thread, "hailer-read", read_forever, &store->readers[i]);
    }
    *out = store;
    return OK;
}

void store_write(struct store *store, struct write *write)
{
    store->queued++;
    list_push(&store->new_writes, &write->link);
}

void store_read(struct store *store, struct read *read)
{
    store->queued++;
    list_push(&store->new_reads, &read->link);
}

enum err store_admit(const struct store *store, struct diag *diag)
{
    if (store->queued >= QUEUED_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "the store has %d operations queued, which is its limit",
                    QUEUED_MAX);
    return OK;
}

const char *store_trouble(const struct store *store)
{
    return store->trouble.text[0] != '\0' ? store->trouble.text : NULL;
}

void store_watch(struct store *store, void (*committed)(void *context), void *context)
{
    store->committed = committed;
    store->context = context;
}

void store_drain(struct store *store)
{
    while (store->queued > 0) {
        on_before_sleep(&store->before_sleep);
        mailbox_wait(&store->finished);
        on_wake(&store->wake);
    }
}

void store_close(struct store *store)
{
    store_drain(store);
    mailbox_close(&store->writes);
    mailbox_close(&store->reads);
    pthread_join(store->writer, NULL);
    for (size_t i = 0; i < READERS; i++)
        pthread_join(store->readers[i].thread, NULL);

    disconnect(store);
    mailbox_fini(&store->writes);
    mailbox_fini(&store->reads);
    mailbox_fini(&store->finished);
    uv_close((uv_handle_t *)&store->before_sleep, NULL);
    uv_close((uv_handle_t *)&store->wake, NULL);
}

void store_free(struct store *store)
{
    free(store);
}
