#include "export/cell_line.h"

#include <inttypes.h>

#include "base/json_read.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "store/membership.h"

#define TIME_MAX_MS INT64_C(253402300799999) /* The end of the year 9999. */

enum member { ROW, COLUMN, REF, BODY, IS_DELETED, CREATED_AT, SHARD, ADDED_ID, BODY_TEXT, MEMBERS };

static const struct slice names[MEMBERS] = {
    [ROW] = SLICE_INIT("row_key"),           [COLUMN] = SLICE_INIT("column_name"),
    [REF] = SLICE_INIT("ref_key"),           [BODY] = SLICE_INIT("body"),
    [IS_DELETED] = SLICE_INIT("is_deleted"), [CREATED_AT] = SLICE_INIT("created_at_epoch_ms"),
    [SHARD] = SLICE_INIT("shard"),           [ADDED_ID] = SLICE_INIT("added_id"),
    [BODY_TEXT] = SLICE_INIT("body_text"),
};

/* The white space around a body is a part of it. */
static struct slice scan_spaced_value(struct json_scan *scan)
{
    const char *start = scan->at;
    json_scan_value(scan);
    const char *end = scan->at;
    while (end < scan->end && (*end == ' ' || *end == '\t' || *end == '\r' || *end == '\n'))
        end++;
    return (struct slice){start, (size_t)(end - start)};
}

/* Passes over members that it does not know: a later relay may add some. */
static enum err scan_members(struct slice text, struct slice values[MEMBERS], struct diag *diag)
{
    struct json_scan scan = json_scan_begin(text);
    bool is_object = json_scan_enter(&scan, '{');
    for (struct slice name; is_object && json_scan_member(&scan, &name);) {
        size_t i = 0;
        while (i < MEMBERS && !slice_eq((struct slice){name.data + 1, name.len - 2}, names[i]))
            i++;
        struct slice value = i == BODY ? scan_spaced_value(&scan) : json_scan_value(&scan);
        if (i < MEMBERS)
            values[i] = value;
    }
    enum err err = json_scan_end(&scan, diag);
    return is_object ? err : FAIL(diag, ERR_INVALID, "expected a cell, as a JSON object");
}

static enum err read_name(const struct slice *values, enum member member, struct arena *arena,
                          struct slice *out, struct diag *diag)
{
    if (values[member].len == 0 || !json_unquote(values[member], arena, out) || out->len == 0 ||
        out->len > CELL_ROW_MAX)
        return FAIL(diag, ERR_INVALID, "%s: expected UTF-8 text of 1 to %d bytes",
                    names[member].data, CELL_ROW_MAX);
    return OK;
}

static enum err read_number(const struct slice *values, enum member member, uint64_t max,
                            uint64_t *out, struct diag *diag)
{
    if (!slice_to_u64(values[member], out) || *out > max)
        return FAIL(diag, ERR_INVALID, "%s: expected a whole number from 0 to %" PRIu64,
                    names[member].data, max);
    return OK;
}

static bool is_json(struct slice text)
{
    struct json_scan scan = json_scan_begin(text);
    json_scan_value(&scan);
    return json_scan_end(&scan, NULL) == OK;
}

static enum err read_body(const struct slice *values, struct arena *arena, struct cell *out,
                          struct diag *diag)
{
    out->body = values[BODY];
    if (values[BODY_TEXT].len > 0 &&
        (!json_unquote(values[BODY_TEXT], arena, &out->body) || !is_json(out->body)))
        return FAIL(diag, ERR_INVALID, "body_text: expected a string that holds JSON");
    if (out->body.len == 0 || out->body.len > CELL_BODY_MAX)
        return FAIL(diag, ERR_INVALID, "body: expected JSON of 1 to %d bytes", CELL_BODY_MAX);
    out->is_deleted = slice_eq(values[IS_DELETED], SLICE("true"));
    if (!out->is_deleted && !slice_eq(values[IS_DELETED], SLICE("false")))
        return FAIL(diag, ERR_INVALID, "is_deleted: expected true or false");
    return OK;
}

enum err cell_line_parse(struct slice text, struct arena *arena, struct cell *out,
                         struct diag *diag)
{
    struct slice values[MEMBERS] = {0};
    uint64_t created_at_ms, shard;
    *out = (struct cell){0};
    TRY(scan_members(text, values, diag));
    TRY(read_name(values, ROW, arena, &out->key.row, diag));
    TRY(read_name(values, COLUMN, arena, &out->key.column, diag));
    TRY(read_number(values, REF, CELL_REF_MAX, &out->key.ref, diag));
    TRY(read_number(values, CREATED_AT, TIME_MAX_MS, &created_at_ms, diag));
    TRY(read_number(values, SHARD, SHARDS_MAX - 1, &shard, diag));
    TRY(read_number(values, ADDED_ID, INT64_MAX, &out->added_id, diag));
    out->created_at_ms = (int64_t)created_at_ms;
    out->shard = (uint32_t)shard;
    return read_body(values, arena, out, diag);
}

static bool has_line_break(struct slice text)
{
    return memchr(text.data, '\n', text.len) != NULL || memchr(text.data, '\r', text.len) != NULL;
}

void cell_line_put(struct buf *out, const struct cell *cell, struct arena *arena)
{
    size_t start = out->len;
    bool is_readable = json_parse(cell->body, arena) != NULL;
    struct cell shown = *cell;
    shown.body = is_readable ? cell->body : SLICE("null");
    cell_put_json(out, &shown);

    if (!is_readable || has_line_break(cell->body)) {
        for (size_t i = start; i < out->len; i++) /* JSON has them only between its tokens. */
            if (out->data[i] == '\n' || out->data[i] == '\r')
                out->data[i] = ' ';
        out->len--;
        json_put_string(json_key(out, "body_text"), cell->body);
        buf_put_char(out, '}');
    }
    buf_put_char(out, '\n');
}
