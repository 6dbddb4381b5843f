#include "export/restore.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/progress.h"
#include "base/system.h"
#include "export/restore/gather.h"
#include "export/restore/mend.h"
#include "store/pager.h"
#include "store/shard_map.h"

/* With one largest cell more, a load is still within what MySQL takes at once. */
enum { LOAD_BYTES_MAX = 2 << 20 };

/* The cells on their way to each shard. */
struct load {
    VEC(struct cell) shares[SHARDS_MAX];
    struct arena arena;
    size_t bytes;
};

static enum err require_empty(const struct shards *shards, struct diag *diag)
{
    struct pager pager = {.diag = diag};
    struct shard_map map = shard_map_of(shards);
    struct position head = {0};
    enum err err = OK;
    for (size_t i = 0; i < shards->count && err == OK && head.added_id == 0; i++)
        err = pager_head(&pager, &shards->links[i], &head);
    pager_fini(&pager);
    if (err == OK && (head.added_id > 0 || map.unowned + map.contested > 0))
        return FAIL(diag, ERR_CONFLICT,
                    "the store is not empty: expected a new --data folder, or empty shards");
    return err;
}

static void report_gaps(struct stage *stage, struct restore_report *report)
{
    uint32_t shard;
    for (uint64_t first, last; stage_next_gap(stage, &shard, &first, &last);) {
        LOG_ERROR("gap: shard %" PRIu32 ": no cell with added_id %" PRIu64 " to %" PRIu64, shard,
                  first, last);
        report->missing += last - first + 1;
    }
}

static enum err commit(const struct shard_link *link, struct write *write, struct diag *diag)
{
    struct list writes;
    list_init(&writes);
    list_push(&writes, &write->link);
    TRY(link->db->ops->commit(link->db, &writes, link->membership.epoch, system_epoch_ms(), diag));
    if (write->result != OK)
        return FAIL(diag, ERR_CONFLICT, "%s refused the cells: is a server writing to it?",
                    link->name.text);
    return OK;
}

static enum err unload(struct load *load, const struct shards *shards, struct diag *diag)
{
    for (size_t i = 0; i < shards->count; i++) {
        struct write write = {.cells = load->shares[i].items, .count = load->shares[i].len};
        if (write.count > 0)
            TRY(commit(&shards->links[i], &write, diag));
        load->shares[i].len = 0;
    }
    arena_clear(&load->arena);
    load->bytes = 0;
    return OK;
}

static void load_copy(struct load *load, uint32_t shard, struct cell cell)
{
    cell.key.row = arena_copy(&load->arena, cell.key.row);
    cell.key.column = arena_copy(&load->arena, cell.key.column);
    cell.body = arena_copy(&load->arena, cell.body);
    cell.is_copy = true;
    *VEC_PUSH(&load->shares[shard]) = cell;
    load->bytes += sizeof cell + cell.key.row.len + cell.key.column.len + cell.body.len;
}

static enum err write_all(struct stage *stage, const struct shards *shards,
                          struct restore_report *report, struct diag *diag)
{
    struct shard_map map = shard_map_of(shards);
    struct load load = {0};
    enum err err = OK;
    for (struct cell cell; err == OK && stage_next(stage, LIST_ALL, &cell); report->cells++) {
        load_copy(&load, map.owners[bucket_of(cell.key.row)], cell);
        progress_show(0, 0, "wrote %" PRIu64 " cells", report->cells);
        if (load.bytes >= LOAD_BYTES_MAX)
            err = unload(&load, shards, diag);
    }
    if (err == OK)
        err = unload(&load, shards, diag);
    for (size_t i = 0; i < shards->count; i++)
        free(load.shares[i].items);
    arena_fini(&load.arena);
    return err;
}

static enum err fill(const struct shards *shards, struct s3 *s3, struct stage *stage,
                     struct restore_report *report, struct diag *diag)
{
    TRY(require_empty(shards, diag));
    TRY(gather(s3, stage, report, diag));
    report_gaps(stage, report);
    report->is_whole = report->missing + report->damaged == 0 && !stage_is_sharded(stage);
    mend(stage, report);
    TRY(write_all(stage, shards, report, diag));
    return stage_check(stage, diag);
}

enum err restore(struct s3 *s3, const struct store_options *options, struct restore_report *report,
                 struct diag *diag)
{
    struct shards shards;
    TRY(shards_open(options, DB_CELLS, &shards, diag));
    struct stage *stage = stage_new();
    enum err err = fill(&shards, s3, stage, report, diag);
    stage_free(stage);
    shards_close(&shards);
    return err;
}
