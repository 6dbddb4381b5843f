#include "feed/side_list.h"

#include <inttypes.h>

#include "base/log.h"
#include "feed/entry.h"

static struct slice entry_of(struct slice follower, uint64_t added_id, const char *detail,
                             struct arena *arena)
{
    struct buf entry = {0};
    entry_put_text(&entry, follower);
    entry_put_u64(&entry, added_id);
    buf_put(&entry, slice_of(detail));
    struct slice copy = arena_copy(arena, buf_slice(&entry));
    buf_fini(&entry);
    return copy;
}

void side_list_add(struct changes *changes, const struct trigger *trigger, uint64_t added_id,
                   const char *detail)
{
    *VEC_PUSH(&changes->list) = (struct index_change){
        SIDE_LIST_INDEX, entry_of(trigger->follower, added_id, detail, &changes->entries), false};
    LOG_ERROR("%.*s sets cell %" PRIu64 " aside: %s", SLICE_ARG(trigger->name), added_id, detail);
}

struct query side_list_query(struct slice follower, uint64_t after, struct arena *arena)
{
    return (struct query){SELECT_INDEX,
                          {entry_of(follower, after + 1, "", arena), SIDE_LIST_INDEX, 0},
                          .end = entry_of(follower, UINT64_MAX, "", arena)};
}

enum err side_list_read(struct reader *reader, const struct trigger *trigger, uint64_t after,
                        size_t limit, struct set_aside **out, size_t *count)
{
    struct query query = side_list_query(trigger->follower, after, reader->arena);
    query.limit = limit;
    struct cells entries;
    TRY(read_cells(reader, &query, &entries));
    *out = arena_alloc(reader->arena, entries.len * sizeof **out);
    *count = 0;
    for (size_t i = 0, head = query.end.len; i < entries.len; i++) {
        struct slice entry = entries.items[i].key.row;
        uint64_t added_id = entry_u64(entry.data + head - sizeof added_id);
        struct cells found;
        TRY(read_cells(reader, &(struct query){SELECT_FEED, .after = added_id - 1, .limit = 1},
                       &found));
        if (found.len == 0 || found.items[0].added_id != added_id)
            return FAIL(reader->diag, ERR_CORRUPT, "cell %" PRIu64 " is set aside, but gone",
                        added_id);
        (*out)[(*count)++] =
            (struct set_aside){entry, {entry.data + head, entry.len - head}, found.items[0]};
    }
    return OK;
}

struct replay {
    struct store *store;
    const struct trigger *trigger;
    bool is_running, is_wanted, is_stopped;
    uint64_t after;

    struct read read;
    struct set_aside *found;
    size_t count;
    struct buf work;
    struct task task;

    struct index_change changes[2];
    struct index_update update;
    struct write write;
};

static void next(struct replay *replay)
{
    arena_clear(&replay->read.arena);
    if (!replay->is_stopped)
        store_read(replay->store, &replay->read);
}

static void on_updated(struct write *write)
{
    next(CONTAINER_OF(write, struct replay, write));
}

static void on_task_done(struct task *task, enum err err, const char *detail)
{
    struct replay *replay = CONTAINER_OF(task, struct replay, task);
    if (err == ERR_UNAVAILABLE) {
        next(replay);
        return;
    }
    /* The entry goes. If the task failed again, one with the new failure takes its place. */
    replay->changes[0] = (struct index_change){SIDE_LIST_INDEX, replay->found->entry, true};
    if (err != OK)
        replay->changes[1] = (struct index_change){
            SIDE_LIST_INDEX,
            entry_of(replay->trigger->follower, replay->after, detail, &replay->read.arena), false};
    replay->update = (struct index_update){
        .shard = replay->read.shard, .changes = replay->changes, .count = err == OK ? 1 : 2};
    replay->write = (struct write){.update = &replay->update, .done = on_updated};
    store_write(replay->store, &replay->write);
}

static enum err read_next(struct read *read, struct reader *reader)
{
    struct replay *replay = CONTAINER_OF(read, struct replay, read);
    TRY(side_list_read(reader, replay->trigger, replay->after, 1, &replay->found, &replay->count));
    if (replay->count == 0)
        return OK;
    return trigger_scan(replay->trigger, reader, &replay->found->cell,
                        &(struct finding){.work = &replay->work});
}

static void on_next(struct read *read)
{
    struct replay *replay = CONTAINER_OF(read, struct replay, read);
    if (read->result != OK || replay->count == 0 || replay->is_stopped) {
        replay->is_running = false;
        if (replay->is_wanted)
            replay_start(replay);
        return;
    }
    replay->after = replay->found->cell.added_id;
    replay->task = (struct task){buf_slice(&replay->work), on_task_done};
    if (replay->work.len > 0)
        replay->trigger->handle(replay->trigger, &replay->task);
    else
        on_task_done(&replay->task, OK, NULL);
}

struct replay *replay_new(struct store *store, const struct trigger *trigger, uint32_t shard)
{
    struct replay *replay = NEW(struct replay);
    replay->store = store;
    replay->trigger = trigger;
    replay->read = (struct read){.shard = shard, .run = read_next, .done = on_next};
    return replay;
}

void replay_start(struct replay *replay)
{
    replay->is_wanted = replay->is_running;
    if (replay->is_running)
        return;
    replay->is_running = true;
    replay->after = 0;
    next(replay);
}

void replay_stop(struct replay *replay)
{
    replay->is_stopped = true;
}

void replay_free(struct replay *replay)
{
    arena_fini(&replay->read.arena);
    buf_fini(&replay->work);
    free(replay);
}
