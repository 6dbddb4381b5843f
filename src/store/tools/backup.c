/* Backs up a live SQLite store, into a folder that gets its name only once it is whole and synced.
 *
 * The followers' file goes first. Its checkpoints are then behind the cells, which a start makes up
 * for; the other way round, they would name cells that the backup lacks. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/progress.h"
#include "store/sqlite/file.h"
#include "store/tools/tools.h"

enum { STEP_PAGES = 256 };

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const char *folder, const char *name)
{
    struct path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= PATH_MAX)
        path.text[0] = '\0'; /* Which names no file, where a part of it might. */
    return path;
}

static enum err fail_at(const char *verb, const char *path, struct diag *diag)
{
    return FAIL(diag, ERR_UNAVAILABLE, "cannot %s %s: %s", verb, path, strerror(errno));
}

static enum err sync_path(const char *path, struct diag *diag)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    enum err err = fd >= 0 && fsync(fd) == 0 ? OK : fail_at("sync", path, diag);
    if (fd >= 0)
        close(fd);
    return err;
}

static int copy_pages(sqlite3 *from, const char *schema, sqlite3 *to, const char *name)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, schema);
    if (backup == NULL)
        return sqlite3_errcode(to);
    int code;
    do {
        code = sqlite3_backup_step(backup, STEP_PAGES);
        uint64_t total = (uint64_t)sqlite3_backup_pagecount(backup);
        progress_show(total - (uint64_t)sqlite3_backup_remaining(backup), total, "backing up %s",
                      name);
    } while (code == SQLITE_OK);
    int finished = sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ? finished : code;
}

/* The transaction pins one snapshot. Without it, each commit of the server would restart us. */
static enum err copy_file(sqlite3 *from, const char *schema, const char *folder, const char *name,
                          struct diag *diag)
{
    char pin[64];
    snprintf(pin, sizeof pin, "BEGIN; SELECT count(*) FROM %s.sqlite_master", schema);
    struct path path = path_in(folder, name);
    sqlite3 *to;
    int code = sqlite3_open(path.text, &to);
    if (code == SQLITE_OK)
        code = sqlite3_exec(to, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(from, pin, NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = copy_pages(from, schema, to, name);
    sqlite3_exec(from, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_close(to);
    if (code != SQLITE_OK)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot back up %s: %s", name, sqlite3_errstr(code));
    return sync_path(path.text, diag);
}

static enum err fill(struct sqlite_file *source, const char *folder, const char *partial,
                     struct diag *diag)
{
    if (access(path_in(folder, SQLITE_FOLLOWERS_FILE).text, F_OK) == 0) {
        TRY(sqlite_file_attach(source, folder, DB_READER, diag));
        TRY(copy_file(source->handle, "followers", partial, SQLITE_FOLLOWERS_FILE, diag));
    }
    TRY(copy_file(source->handle, "main", partial, SQLITE_CELLS_FILE, diag));
    return sync_path(partial, diag);
}

static enum err back_up(struct sqlite_file *source, const char *folder, const char *to,
                        struct diag *diag)
{
    if (rmdir(to) != 0 && errno != ENOENT)
        return FAIL(diag, ERR_CONFLICT, "--to %s: expected a new folder (%s)", to, strerror(errno));

    struct slice stem = slice_of(to);
    while (stem.len > 1 && stem.data[stem.len - 1] == '/')
        stem.len--;
    struct path partial;
    snprintf(partial.text, sizeof partial.text, "%.*s.partial-XXXXXX", SLICE_ARG(stem));
    if (mkdtemp(partial.text) == NULL)
        return fail_at("create", to, diag);

    enum err err = fill(source, folder, partial.text, diag);
    if (err == OK && rename(partial.text, to) != 0)
        err = fail_at("create", to, diag);
    if (err == OK)
        return sync_path(path_in(to, "..").text, diag);
    unlink(path_in(partial.text, SQLITE_FOLLOWERS_FILE).text);
    unlink(path_in(partial.text, SQLITE_CELLS_FILE).text);
    rmdir(partial.text);
    return err;
}

enum err store_backup(const char *folder, const char *to, struct diag *diag)
{
    struct sqlite_file source;
    TRY(sqlite_file_open(&source, folder, DB_READER, diag));
    enum err err = back_up(&source, folder, to, diag);
    sqlite_file_close(&source);
    if (err == OK)
        LOG_INFO("backed up %s to %s", folder, to);
    return err;
}
