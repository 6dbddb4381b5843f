#include "store/sqlite/copier.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "base/macros.h"
#include "base/mem.h"
#include "base/system.h"

/* Each pass copies what was written during the one before, so each is shorter. */
enum { PASSES = 3 };

struct copier {
    sqlite3 *handle;
    int pages;
    pthread_t thread;
    sem_t asked, copied;
    bool is_asked; /* The writer's own. */
    _Atomic bool is_stopping;
};

/* A failure loses nothing: the pages stay in the log, for the next try. */
static void copy_log(sqlite3 *handle)
{
    sqlite3_exec(handle, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);

    /* SQLite syncs the file only once it has the whole log, which would leave that to the writer.
     */
    sqlite3_file *file;
    if (sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK)
        file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
}

static void *work(void *argument)
{
    struct copier *copier = argument;
    while (!copier->is_stopping) {
        if (sem_wait(&copier->asked) != 0)
            continue;
        for (int pass = 0; pass < PASSES && !copier->is_stopping; pass++)
            copy_log(copier->handle);
        sem_post(&copier->copied);
    }
    return NULL;
}

static int on_commit(void *context, sqlite3 *writer, const char *schema, int log_pages)
{
    struct copier *copier = context;
    if (log_pages < copier->pages && !copier->is_asked)
        return SQLITE_OK;
    if (!copier->is_asked) {
        copier->is_asked = true;
        sem_post(&copier->asked);
    } else if ((log_pages < 2 * copier->pages ? sem_trywait : sem_wait)(&copier->copied) == 0) {
        copier->is_asked = false;
        sqlite3_wal_checkpoint(writer, schema);
    }
    return SQLITE_OK;
}

struct copier *copier_start(sqlite3 *writer, const char *schema, int pages)
{
    sqlite3 *handle;
    if (sqlite3_open_v2(sqlite3_db_filename(writer, schema), &handle, SQLITE_OPEN_READWRITE,
                        NULL)) {
        sqlite3_close(handle);
        return NULL;
    }
    struct copier *copier = NEW(struct copier);
    copier->handle = handle;
    copier->pages = pages;
    sem_init(&copier->asked, 0, 0);
    sem_init(&copier->copied, 0, 0);
    copier->thread = system_start_thread("hailer-copy", work, copier);
    sqlite3_wal_hook(writer, on_commit, copier);
    return copier;
}

void copier_stop(struct copier *copier)
{
    if (copier == NULL)
        return;
    copier->is_stopping = true;
    sem_post(&copier->asked);
    pthread_join(copier->thread, NULL);
    sem_destroy(&copier->asked);
    sem_destroy(&copier->copied);
    sqlite3_close(copier->handle);
    free(copier);
}
