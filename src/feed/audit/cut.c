#include "feed/audit/cut.h"

#include <unistd.h>

/* Longer than servers wait for a fenced bucket. */
enum { PATIENCE_MS = 3000, POLL_MS = 50 };

enum err cut_is_stale(struct shards *shards, bool *out, struct diag *diag)
{
    *out = false;
    for (struct shard_link *link = shards->links; link < shards->links + shards->count; link++) {
        uint64_t epoch = link->membership.epoch;
        TRY(shard_refresh(link, diag));
        *out |= link->membership.epoch != epoch;
    }
    return OK;
}

static enum err note_feeds(struct cut *cut, const struct shards *shards, struct pager *pager)
{
    struct position head;
    for (size_t i = 0; i < shards->count; i++) {
        TRY(pager_head(pager, &shards->links[i], &head));
        cut->feeds[i].settled = head.added_id;
    }
    for (size_t i = 0; i < shards->count; i++) {
        TRY(pager_head(pager, &shards->links[i], &head));
        cut->feeds[i].end = head.added_id;
    }
    return OK;
}

enum err cut_take(struct cut *cut, struct shards *shards, struct pager *pager)
{
    for (int waited_ms = 0;; waited_ms += POLL_MS) {
        bool is_stale;
        TRY(note_feeds(cut, shards, pager));
        TRY(cut_is_stale(shards, &is_stale, pager->diag));
        cut->map = shard_map_of(shards);
        if (!is_stale && (cut->map.unowned == 0 || waited_ms >= PATIENCE_MS))
            return OK;
        usleep(POLL_MS * 1000);
    }
}

struct moment cut_moment(const struct cut *cut, const struct cell *cell)
{
    return (struct moment){cell->added_id, cell->created_at_ms, (uint16_t)cell->shard,
                           cell->is_copy, cell->added_id <= cut->feeds[cell->shard].settled};
}
