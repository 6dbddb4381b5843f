#include "cell/cell.h"

#include <xxhash.h>

#include "base/json_write.h"

struct position cell_position(const struct cell *cell)
{
    uint64_t hash = XXH3_64bits_withSeed(cell->key.row.data, cell->key.row.len, cell->key.ref);
    hash = XXH3_64bits_withSeed(cell->key.column.data, cell->key.column.len, hash);
    hash = XXH3_64bits_withSeed(&cell->created_at_ms, sizeof cell->created_at_ms, hash);
    return (struct position){cell->added_id, (uint32_t)hash ^ cell->is_copy};
}

void cell_put_json(struct buf *out, const struct cell *cell)
{
    buf_put_char(out, '{');
    json_put_string(json_key(out, "row_key"), cell->key.row);
    json_put_string(json_key(out, "column_name"), cell->key.column);
    buf_put_int(json_key(out, "ref_key"), (int64_t)cell->key.ref);
    buf_put(json_key(out, "body"), cell->body);
    json_put_bool(json_key(out, "is_deleted"), cell->is_deleted);
    buf_put_int(json_key(out, "created_at_epoch_ms"), cell->created_at_ms);
    buf_put_int(json_key(out, "shard"), cell->shard);
    buf_put_int(json_key(out, "added_id"), (int64_t)cell->added_id);
    buf_put_char(out, '}');
}
