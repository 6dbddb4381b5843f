#include "store/pager.h"

void pager_fini(struct pager *pager)
{
    reader_fini(&pager->reader);
    arena_fini(&pager->arena);
}

static struct reader *begin(struct pager *pager, const struct shard_link *link)
{
    arena_clear(&pager->arena);
    pager->page = (struct cells){0};
    pager->reader.db = link->db;
    pager->reader.shard = link->membership.shard;
    pager->reader.arena = &pager->arena;
    pager->reader.diag = pager->diag;
    return &pager->reader;
}

static enum err end(const struct shard_link *link, enum err err)
{
    link->db->ops->end_snapshot(link->db);
    return err;
}

enum err pager_select(struct pager *pager, const struct shard_link *link, const struct query *query)
{
    return end(link, read_cells(begin(pager, link), query, &pager->page));
}

enum err pager_advance(struct pager *pager, const struct shard_link *link, struct position *at)
{
    TRY(end(link, read_feed(begin(pager, link), *at, (struct slice){0}, PAGE_CELLS, &pager->page)));
    if (pager->page.len > 0)
        *at = cell_position(&pager->page.items[pager->page.len - 1]);
    return OK;
}

enum err pager_head(struct pager *pager, const struct shard_link *link, struct position *out)
{
    return end(link, read_head(begin(pager, link), out));
}
