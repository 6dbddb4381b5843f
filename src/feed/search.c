#include "feed/search.h"

#include <openssl/crypto.h>

#include "base/json_write.h"
#include "base/system.h"

enum {
    /* What one shard does for one page. A page that runs into either is short. */
    ENTRIES_MAX = 4 * SEARCH_PAGE_MAX,
    SHARD_BYTES_MAX = 1 << 20,
    PAGE_BYTES_MAX = 4 << 20,
    PARTIAL_LAG_MS = 2000,
};

struct hit {
    struct slice entry, json;
};

struct part {
    struct read read;
    struct merge *merge;
    VEC(struct hit) hits;
    size_t taken;
    struct slice stopped_at; /* The last entry looked at, if there may be more. */
    bool is_behind;
};

struct merge {
    struct index_search *search;
    struct slice low, high;
    char cursor[INDEX_ENTRY_MAX + 1];
    size_t count, waiting;
    struct part parts[];
};

static enum err check_lag(struct part *part, struct reader *reader)
{
    struct position checkpoint;
    struct cells unread;
    enum err err = read_checkpoint(reader, part->merge->search->follower, &checkpoint);
    if (err != OK && err != ERR_NOT_FOUND)
        return err;
    TRY(read_cells(reader, &(struct query){SELECT_FEED, .after = checkpoint.added_id, .limit = 1},
                   &unread));
    part->is_behind =
        unread.len > 0 && (err == ERR_NOT_FOUND ||
                           unread.items[0].created_at_ms < system_epoch_ms() - PARTIAL_LAG_MS);
    return OK;
}

/* Keeps nothing of a row that turns out not to belong, however large. */
static enum err load_one(const struct index_search *search, struct reader *reader,
                         const struct membership *membership, struct slice entry, struct buf *json)
{
    struct arena *kept = reader->arena;
    struct arena scratch = {0};
    reader->arena = &scratch;
    json->len = 0;
    bool is_here = membership_has(membership, bucket_of(search->row_of(entry, &scratch)));
    enum err err = is_here ? search->load(search, reader, entry, json) : OK;
    reader->arena = kept;
    arena_fini(&scratch);
    return err;
}

static enum err load_hits(struct part *part, struct reader *reader, struct cells entries,
                          struct buf *json)
{
    const struct index_search *search = part->merge->search;
    struct membership membership;
    TRY(reader->db->ops->get_membership(reader->db, &membership, reader->diag));
    size_t seen = 0;
    for (size_t bytes = 0;
         seen < entries.len && part->hits.len < search->limit && bytes < SHARD_BYTES_MAX;) {
        struct slice entry = entries.items[seen++].key.row;
        TRY(load_one(search, reader, &membership, entry, json));
        if (json->len > 0)
            *VEC_PUSH(&part->hits) =
                (struct hit){entry, arena_copy(reader->arena, buf_slice(json))};
        bytes += json->len;
    }
    if (seen < entries.len || entries.has_more)
        part->stopped_at = entries.items[seen - 1].key.row;
    return OK;
}

static enum err read_part(struct read *read, struct reader *reader)
{
    struct part *part = CONTAINER_OF(read, struct part, read);
    const struct merge *merge = part->merge;
    const struct index_search *search = merge->search;
    struct query query = {search->is_descending ? SELECT_INDEX_DOWNWARD : SELECT_INDEX,
                          {merge->low, search->index, 0},
                          merge->high,
                          .limit = MIN(4 * search->limit + 256, ENTRIES_MAX)};
    struct cells entries;
    TRY(check_lag(part, reader));
    TRY(read_cells(reader, &query, &entries));
    struct buf json = {0};
    enum err err = load_hits(part, reader, entries, &json);
    buf_fini(&json);
    return err;
}

static bool precedes(const struct merge *merge, struct slice a, struct slice b)
{
    return merge->search->is_descending ? slice_compare(a, b) > 0 : slice_compare(a, b) < 0;
}

static struct part *part_with_first_hit(struct merge *merge)
{
    struct part *best = NULL;
    for (struct part *part = merge->parts; part < merge->parts + merge->count; part++)
        if (part->taken < part->hits.len &&
            (best == NULL || precedes(merge, part->hits.items[part->taken].entry,
                                      best->hits.items[best->taken].entry)))
            best = part;
    return best;
}

/* Past the first place where a shard stopped, that shard may have more than we know. Returns where
 * the page ends, or nothing if the range does too. */
static struct slice put_hits(struct merge *merge, struct buf *out)
{
    struct slice end = {0};
    for (struct part *part = merge->parts; part < merge->parts + merge->count; part++)
        if (part->stopped_at.len > 0 && (end.len == 0 || precedes(merge, part->stopped_at, end)))
            end = part->stopped_at;

    struct slice last = {0};
    size_t count = 0;
    for (struct part *part; (part = part_with_first_hit(merge)) != NULL; count++) {
        struct hit hit = part->hits.items[part->taken++];
        if (end.len > 0 && precedes(merge, end, hit.entry))
            break;
        if (count == merge->search->limit || out->len > PAGE_BYTES_MAX)
            return last;
        if (!slice_eq(hit.entry, last)) { /* Both shards have it at the moment of a move. */
            json_item(out);
            buf_put(out, hit.json);
        }
        last = hit.entry;
    }
    return end;
}

static void put_page(struct merge *merge, struct buf *out)
{
    buf_put_char(out, '{');
    buf_put_char(json_key(out, merge->search->results_name), '[');
    struct slice end = put_hits(merge, out);
    buf_put_char(out, ']');

    char hex[2 * INDEX_ENTRY_MAX + 1] = "";
    if (end.len > 0)
        OPENSSL_buf2hexstr_ex(hex, sizeof hex, NULL, (const unsigned char *)end.data, end.len,
                              '\0');
    json_put_string_or_null(json_key(out, "next_cursor"), slice_of(hex));
    bool is_partial = false;
    for (size_t i = 0; i < merge->count; i++)
        is_partial |= merge->parts[i].is_behind;
    if (is_partial)
        json_put_bool(json_key(out, "partial"), true);
    buf_put_char(out, '}');
}

static void on_part(struct read *read)
{
    struct merge *merge = CONTAINER_OF(read, struct part, read)->merge;
    if (--merge->waiting > 0)
        return;
    for (size_t i = 0; i < merge->count && read->result == OK; i++)
        read = &merge->parts[i].read;
    struct buf json = {0};
    if (read->result == OK)
        put_page(merge, &json);
    merge->search->done(merge->search, read->result, buf_slice(&json), read->diag.text);

    buf_fini(&json);
    for (size_t i = 0; i < merge->count; i++) {
        arena_fini(&merge->parts[i].read.arena);
        free(merge->parts[i].hits.items);
    }
    free(merge);
}

/* A cursor is the last entry of a page, in hexadecimal. */
static enum err narrow_to_cursor(struct merge *merge, struct diag *diag)
{
    struct slice text = merge->search->cursor;
    char hex[2 * INDEX_ENTRY_MAX + 1];
    struct slice entry = {merge->cursor, 0};
    if (text.len == 0)
        return OK;
    if (text.len < sizeof hex) {
        *(char *)mempcpy(hex, text.data, text.len) = '\0';
        OPENSSL_hexstr2buf_ex((unsigned char *)merge->cursor, INDEX_ENTRY_MAX, &entry.len, hex,
                              '\0');
    }
    if (entry.len * 2 != text.len || slice_compare(entry, merge->low) < 0 ||
        slice_compare(entry, merge->high) >= 0)
        return FAIL(diag, ERR_INVALID, "cursor: expected the next_cursor of this same query");
    if (merge->search->is_descending)
        merge->high = entry;
    else
        merge->low = (struct slice){entry.data, entry.len + 1}; /* A zero byte more: the next. */
    return OK;
}

void index_search(struct store *store, struct index_search *search)
{
    uint32_t count = store_shard_count(store);
    struct merge *merge = mem_zalloc(1, sizeof *merge + count * sizeof(struct part));
    merge->search = search;
    merge->low = search->low;
    merge->high = search->high;
    merge->count = merge->waiting = count;

    struct diag diag;
    enum err err = narrow_to_cursor(merge, &diag);
    for (uint32_t i = 0; i < count && err == OK; i++)
        err = store_admit(store, i, &diag);
    if (err != OK) {
        free(merge);
        search->done(search, err, (struct slice){0}, diag.text);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        merge->parts[i].merge = merge;
        merge->parts[i].read = (struct read){.shard = i, .run = read_part, .done = on_part};
        store_read(store, &merge->parts[i].read);
    }
}
