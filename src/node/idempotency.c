#include "node/idempotency.h"

#include <openssl/evp.h>
#include <xxhash.h>

#include "base/json_read.h"
#include "base/json_write.h"

/* Riders choose their keys, so the row comes from a hash that none of them can steer onto
 * another's. 144 bits are 24 characters of base64. */
enum { ROW_HASH_BYTES = 18, ROW_HASH_CHARS = 24 };

struct slice idempotency_row(struct slice rider, struct slice key, struct arena *arena,
                             struct buf *scratch)
{
    scratch->len = 0;
    buf_put_char(scratch, (char)rider.len);
    buf_put(scratch, rider);
    buf_put(scratch, key);
    unsigned char hash[EVP_MAX_MD_SIZE];
    int ok = EVP_Digest(scratch->data, scratch->len, hash, NULL, EVP_sha256(), NULL);
    ASSERT(ok);

    scratch->len = 0;
    buf_put(scratch, IDEMPOTENCY_ROW_PREFIX);
    EVP_EncodeBlock((unsigned char *)buf_reserve(scratch, ROW_HASH_CHARS), hash, ROW_HASH_BYTES);
    scratch->len += ROW_HASH_CHARS;
    return arena_copy(arena, buf_slice(scratch));
}

/* Of the request as we understood it, so that spacing and the order of members do not count. */
static uint64_t request_hash(const struct trip_request *request, struct buf *scratch)
{
    scratch->len = 0;
    buf_put_char(scratch, '{');
    trip_request_put_members(scratch, request);
    return XXH3_64bits_withSeed(scratch->data, scratch->len, request->is_immediate);
}

struct cell idempotency_cell(struct slice row, const struct trip *trip, struct arena *arena,
                             struct buf *scratch)
{
    struct cell cell = {.key = {row, COLUMN_IDEMPOTENCY, 1}};
    uint64_t hash = request_hash(&trip->request, scratch);
    struct trip_name name;
    scratch->len = 0;
    buf_put_char(scratch, '{');
    json_put_string(json_key(scratch, "trip_uuid"), trip_id_format(trip->id, &name));
    json_put_hex(json_key(scratch, "request_hash"), hash);
    buf_put_char(scratch, '}');
    cell.body = arena_copy(arena, buf_slice(scratch));
    return cell;
}

static struct slice member_of(const struct cell *cell, const char *name, struct arena *arena)
{
    yyjson_val *body = json_parse(cell->body, arena);
    return json_slice(yyjson_obj_get(body, name));
}

enum err idempotency_read_winner(struct reader *reader, const struct cell *ours,
                                 struct trip_id *out)
{
    struct cell winner;
    TRY(read_latest(reader, ours->key.row, ours->key.column, &winner));
    if (!trip_id_parse(member_of(&winner, "trip_uuid", reader->arena), out))
        return FAIL(reader->diag, ERR_CORRUPT, "the cell of this Idempotency-Key is unreadable");
    if (!slice_eq(member_of(&winner, "request_hash", reader->arena),
                  member_of(ours, "request_hash", reader->arena)))
        return FAIL(reader->diag, ERR_KEY_REUSED,
                    "Idempotency-Key: this rider has used it for another request");
    return OK;
}
