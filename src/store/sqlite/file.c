#include "store/sqlite/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "store/sqlite/copier.h"

#define APPLICATION_ID 1212238156 /* "HAIL" */
#define FORMAT_VERSION 1
#define TEXT_OF(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " TEXT_OF(number) ";"

enum { BUSY_TIMEOUT_MS = 2000, READER_CACHE_KB = 2000 };

/* A longer log lets one copy cover more rewrites of the same pages. Twice these still fit the
 * journal_size_limit of each file. */
enum { CELLS_LOG_PAGES = 3500, FOLLOWERS_LOG_PAGES = 16000 };

/* clang-format off */
static const char tables[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE schemaless_cells (\n"
    "  added_id    INTEGER PRIMARY KEY,\n"
    "  row_key     BLOB NOT NULL,\n"
    "  column_name TEXT NOT NULL,\n"
    "  ref_key     INTEGER NOT NULL,\n"
    "  body        BLOB NOT NULL,\n"
    "  is_deleted  INTEGER NOT NULL,\n"
    "  created_at  INTEGER NOT NULL\n"
    ");"
    "CREATE TABLE cell_keys (\n"
    "  row_key     BLOB NOT NULL,\n"
    "  column_name TEXT NOT NULL,\n"
    "  ref_key     INTEGER NOT NULL,\n"
    "  added_id    INTEGER NOT NULL,\n"
    "  PRIMARY KEY (row_key, column_name, ref_key)\n"
    ") WITHOUT ROWID;"
    "CREATE TABLE keys_filed (through INTEGER NOT NULL);"
    "INSERT INTO keys_filed VALUES (0);"
    "CREATE TABLE store (id INTEGER NOT NULL);"
    "INSERT INTO store VALUES (random() | 1);"
    PRAGMA("application_id", APPLICATION_ID)
    PRAGMA("user_version", FORMAT_VERSION)
    "COMMIT;";

/* All of it can be made again from the cells, and the format version of those covers it. */
static const char follower_tables[] =
    "PRAGMA followers.journal_mode = WAL;"
    "CREATE TABLE IF NOT EXISTS followers.index_entries (\n"
    "  index_name TEXT NOT NULL,\n"
    "  entry      BLOB NOT NULL,\n"
    "  PRIMARY KEY (index_name, entry)\n"
    ") WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS followers.checkpoints (\n"
    "  follower    TEXT PRIMARY KEY,\n"
    "  added_id    INTEGER NOT NULL,\n"
    "  fingerprint INTEGER NOT NULL\n"
    ") WITHOUT ROWID;";

static const char *const settings[] = {
    [DB_CELLS] =
    /* Against 4 KB, long cells waste less of a page, and a commit makes half the system calls. */
    "PRAGMA main.page_size = 8192;"
    "PRAGMA main.journal_mode = WAL;"
    "PRAGMA main.synchronous = FULL;"
    "PRAGMA main.cache_size = -32768;"
    "PRAGMA main.journal_size_limit = 67108864;",

    /* A power cut may take back the last updates, whole. Their followers then do them again. */
    [DB_INDEXES] =
    "PRAGMA followers.synchronous = NORMAL;"
    "PRAGMA followers.cache_size = -32768;"
    "PRAGMA followers.journal_size_limit = 134217728;",

    [DB_READER] = "",
};
/* clang-format on */

enum err sqlite_file_error(const struct sqlite_file *file, struct diag *diag)
{
    int code = sqlite3_errcode(file->handle);
    if (sqlite3_extended_errcode(file->handle) == SQLITE_IOERR_SHMSIZE)
        return FAIL(diag, ERR_UNAVAILABLE, "the disk is too full to open the store");
    int system =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(file->handle) : 0;
    return FAIL(diag, code == SQLITE_CORRUPT ? ERR_CORRUPT : ERR_UNAVAILABLE, "%s%s%s",
                sqlite3_errmsg(file->handle), system ? ": " : "", system ? strerror(system) : "");
}

static enum err run(struct sqlite_file *file, const char *sql, struct diag *diag)
{
    if (sqlite3_exec(file->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        return sqlite_file_error(file, diag);
    return OK;
}

/* The lock is on the folder itself, and dies with the process. */
static enum err lock_folder(struct sqlite_file *file, const char *folder, struct diag *diag)
{
    if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot create %s: %s", folder, strerror(errno));
    file->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file->lock_fd >= 0 && flock(file->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return OK;
    if (errno == EWOULDBLOCK)
        return FAIL(diag, ERR_CONFLICT, "%s is in use by another server", folder);
    return FAIL(diag, ERR_UNAVAILABLE, "cannot lock %s: %s", folder, strerror(errno));
}

/* New files are private by the umask, but one that was copied in may not be. The folder is left as
 * it is, since it may be one that holds other things. If this fails, the file is another user's. */
static void make_private(int folder_fd)
{
    static const char *const names[] = {
        SQLITE_CELLS_FILE,     SQLITE_CELLS_FILE "-wal",     SQLITE_CELLS_FILE "-shm",
        SQLITE_FOLLOWERS_FILE, SQLITE_FOLLOWERS_FILE "-wal", SQLITE_FOLLOWERS_FILE "-shm",
    };
    struct stat found;
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (fstatat(folder_fd, names[i], &found, 0) == 0 && (found.st_mode & (S_IRWXG | S_IRWXO)))
            fchmodat(folder_fd, names[i], found.st_mode & S_IRWXU, 0);
}

/* Refuses what is not ours before anything is written to it. */
static enum err check_format(struct sqlite_file *file, const char *path, bool *is_new,
                             struct diag *diag)
{
    sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(file->handle,
                       "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                       "FROM pragma_application_id, pragma_user_version",
                       -1, &row, NULL);
    if (row == NULL || sqlite3_step(row) != SQLITE_ROW) {
        struct diag why;
        (void)sqlite_file_error(file, &why);
        diag_set(diag, "cannot read %s: %s", path, why.text);
        sqlite3_finalize(row);
        return ERR_UNAVAILABLE;
    }
    int application = sqlite3_column_int(row, 0);
    int version = sqlite3_column_int(row, 1);
    *is_new = sqlite3_column_int(row, 2) == 0 && file->lock_fd >= 0;
    sqlite3_finalize(row);

    if (*is_new)
        return OK;
    if (application != APPLICATION_ID)
        return FAIL(diag, ERR_CORRUPT, "%s is not a Hailer store", path);
    if (version != FORMAT_VERSION)
        return FAIL(diag, ERR_CORRUPT, "%s has format version %d, and this release reads %d", path,
                    version, FORMAT_VERSION);
    return OK;
}

static enum err attach_followers(struct sqlite_file *file, const char *folder, struct diag *diag)
{
    char *sql = sqlite3_mprintf("ATTACH '%q/" SQLITE_FOLLOWERS_FILE "' AS followers", folder);
    ASSERT(sql != NULL);
    enum err err = run(file, sql, diag);
    sqlite3_free(sql);
    return err;
}

/* A killed writer may have left a commit in the log that it never synced. Nobody was told of it,
 * but we are about to be. A checkpoint syncs the log first, even if it then finds the disk full. */
static enum err sync_log(struct sqlite_file *file, struct diag *diag)
{
    enum err err = run(file, "PRAGMA main.wal_checkpoint(PASSIVE)", diag);
    return sqlite3_errcode(file->handle) == SQLITE_FULL ? OK : err;
}

static enum err connect_to(struct sqlite_file *file, const char *path, enum db_role role,
                           struct diag *diag)
{
    static const int flags[] = {[DB_CELLS] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                [DB_INDEXES] = SQLITE_OPEN_READWRITE,
                                [DB_READER] = SQLITE_OPEN_READONLY};
    if (sqlite3_open_v2(path, &file->handle, flags[role] | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot open %s: %s", path,
                    strerror(sqlite3_system_errno(file->handle)));
    sqlite3_busy_timeout(file->handle, BUSY_TIMEOUT_MS);

    bool is_new;
    TRY(check_format(file, path, &is_new, diag));
    if (role != DB_CELLS)
        return OK;
    make_private(file->lock_fd);
    TRY(run(file, settings[role], diag));
    return is_new ? run(file, tables, diag) : sync_log(file, diag);
}

static void configure_library(void)
{
    /* The statistics put one mutex around every allocation of every thread. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* A reader drops its cache after every commit. With one block for it, that frees nothing. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, -READER_CACHE_KB);
}

enum err sqlite_file_open(struct sqlite_file *file, const char *folder, enum db_role role,
                          struct diag *diag)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_library);

    *file = (struct sqlite_file){.lock_fd = -1};
    struct buf path = {0};
    buf_printf(&path, "%s/" SQLITE_CELLS_FILE, folder);
    enum err err = role == DB_CELLS ? lock_folder(file, folder, diag) : OK;
    if (err == OK)
        err = connect_to(file, path.data, role, diag);
    if (err != OK)
        sqlite_file_close(file);
    buf_fini(&path);
    return err;
}

enum err sqlite_file_attach(struct sqlite_file *file, const char *folder, enum db_role role,
                            struct diag *diag)
{
    TRY(attach_followers(file, folder, diag));
    TRY(run(file, role == DB_CELLS ? follower_tables : settings[role], diag));
    if (role == DB_READER)
        return OK;
    file->copier = role == DB_CELLS ? copier_start(file->handle, "main", CELLS_LOG_PAGES)
                                    : copier_start(file->handle, "followers", FOLLOWERS_LOG_PAGES);
    if (file->copier == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot open the files in %s", folder);
    return OK;
}

void sqlite_file_close(struct sqlite_file *file)
{
    copier_stop(file->copier);
    sqlite3_close(file->handle);
    if (file->lock_fd >= 0)
        close(file->lock_fd);
}
