#include "export/relay/bookmark.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/system.h"

/* The id and the fingerprint, in fixed widths, so that one write replaces both. */
enum { LINE_BYTES = 32 };

static bool is_file(const struct bookmark *bookmark)
{
    return bookmark->link->url == NULL;
}

void bookmark_init(struct bookmark *bookmark, const struct shards *shards, size_t shard,
                   const char *topic)
{
    *bookmark =
        (struct bookmark){.link = &shards->links[shard], .holder = system_random(), .fd = -1};
    if (is_file(bookmark))
        buf_printf(&bookmark->name, "%s/relay-%s", shards->options.folder, topic);
    else
        buf_printf(&bookmark->name, "relay:%s", topic);
}

void bookmark_fini(struct bookmark *bookmark)
{
    if (bookmark->fd >= 0)
        close(bookmark->fd);
    buf_fini(&bookmark->name);
}

static enum err file_error(const struct bookmark *bookmark, struct diag *diag)
{
    return FAIL(diag, errno == EWOULDBLOCK ? ERR_CONFLICT : ERR_UNAVAILABLE, "cannot use %s: %s",
                bookmark->name.data, strerror(errno));
}

static enum err read_file(struct bookmark *bookmark, bool is_taking, struct diag *diag)
{
    if (bookmark->fd < 0)
        bookmark->fd = open(bookmark->name.data, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (bookmark->fd < 0 || (is_taking && flock(bookmark->fd, LOCK_EX | LOCK_NB) != 0))
        return file_error(bookmark, diag);
    char line[LINE_BYTES];
    ssize_t len = pread(bookmark->fd, line, sizeof line, 0);
    if (len < 0)
        return file_error(bookmark, diag);

    struct slice rest = slice_trim((struct slice){line, (size_t)len});
    uint64_t added_id = 0, fingerprint = 0;
    if (len > 0 &&
        !(slice_to_u64(slice_cut(&rest, ' '), &added_id) && slice_to_u64(rest, &fingerprint)))
        return FAIL(diag, ERR_CORRUPT, "%s is damaged: delete it, and restart to publish all again",
                    bookmark->name.data);
    bookmark->saved = (struct position){added_id, (uint32_t)fingerprint};
    return OK;
}

static enum err save_file(const struct bookmark *bookmark, struct position at, struct diag *diag)
{
    if (at.added_id == bookmark->saved.added_id)
        return OK;
    char line[LINE_BYTES + 1];
    snprintf(line, sizeof line, "%020" PRIu64 " %010" PRIu32 "\n", at.added_id, at.fingerprint);
    if (pwrite(bookmark->fd, line, LINE_BYTES, 0) != LINE_BYTES || fdatasync(bookmark->fd) != 0)
        return file_error(bookmark, diag);
    return OK;
}

static enum err save_row(const struct bookmark *bookmark, struct position at, uint32_t lease_ms,
                         struct diag *diag)
{
    struct db *db = bookmark->link->db;
    struct index_update update = {.shard = bookmark->link->membership.shard,
                                  .follower = buf_slice(&bookmark->name),
                                  .from = bookmark->saved,
                                  .to = at,
                                  .holder = bookmark->holder,
                                  .lease_ms = lease_ms};
    return db->ops->update(db, &update, diag);
}

static enum err read_row(struct bookmark *bookmark, struct diag *diag)
{
    struct arena arena = {0};
    struct reader reader = {bookmark->link->db, .arena = &arena, .diag = diag};
    enum err err = read_checkpoint(&reader, buf_slice(&bookmark->name), &bookmark->saved);
    reader.db->ops->end_snapshot(reader.db);
    reader_fini(&reader);
    arena_fini(&arena);
    return err == ERR_NOT_FOUND ? OK : err;
}

enum err bookmark_peek(struct bookmark *bookmark, struct diag *diag)
{
    return is_file(bookmark) ? read_file(bookmark, false, diag) : read_row(bookmark, diag);
}

enum err bookmark_take(struct bookmark *bookmark, struct diag *diag)
{
    if (is_file(bookmark))
        return read_file(bookmark, true, diag);
    TRY(read_row(bookmark, diag));
    return save_row(bookmark, bookmark->saved, BOOKMARK_LEASE_MS, diag);
}

enum err bookmark_save(struct bookmark *bookmark, struct position at, uint32_t lease_ms,
                       struct diag *diag)
{
    TRY(is_file(bookmark) ? save_file(bookmark, at, diag) : save_row(bookmark, at, lease_ms, diag));
    bookmark->saved = at;
    return OK;
}
