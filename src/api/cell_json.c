#include "api/cell_json.h"

#include <inttypes.h>

#include "base/json_read.h"
#include "base/json_scan.h"

_Static_assert(CELL_ROW_MAX == CELL_COLUMN_MAX, "rows and columns are checked alike");

enum cell_member { ROW, COLUMN, REF, BODY, IS_DELETED, CREATED_AT, SHARD, ADDED_ID, MEMBERS };

/* The last three are the store's to set. They are ignored, so a cell can be sent as it was read. */
static const struct slice member_names[MEMBERS] = {
    [ROW] = SLICE_INIT("row_key"),           [COLUMN] = SLICE_INIT("column_name"),
    [REF] = SLICE_INIT("ref_key"),           [BODY] = SLICE_INIT("body"),
    [IS_DELETED] = SLICE_INIT("is_deleted"), [CREATED_AT] = SLICE_INIT("created_at_epoch_ms"),
    [SHARD] = SLICE_INIT("shard"),           [ADDED_ID] = SLICE_INIT("added_id"),
};

enum err cell_check_name(struct slice text, const char *name, struct diag *diag)
{
    if (!slice_is_name(text, CELL_ROW_MAX))
        return FAIL(diag, ERR_INVALID, "%s: expected UTF-8 text of 1 to %d bytes", name,
                    CELL_ROW_MAX);
    return OK;
}

enum err cell_parse_ref(struct slice text, const char *name, uint64_t *out, struct diag *diag)
{
    if (!slice_to_u64(text, out) || *out > CELL_REF_MAX)
        return FAIL(diag, ERR_INVALID, "%s: expected a whole number from 0 to %" PRId64, name,
                    CELL_REF_MAX);
    return OK;
}

static enum err check_size(struct slice body, struct diag *diag)
{
    if (body.len == 0)
        return FAIL(diag, ERR_INVALID, "body: required");
    if (body.len > CELL_BODY_MAX)
        return FAIL(diag, ERR_TOO_LARGE, "body: expected at most %d bytes", CELL_BODY_MAX);
    return OK;
}

enum err cell_check_body(struct slice text, struct diag *diag)
{
    TRY(check_size(text, diag));
    struct json_scan scan = json_scan_begin(text);
    json_scan_value(&scan);
    TRY(json_scan_end(&scan, diag));
    return scan.deepest > JSON_DEPTH_MAX ? json_refuse_depth(diag) : OK;
}

/* Passes one value, whatever is wrong with it, and gives the text of each of its members. */
static enum err scan_members(struct json_scan *scan, struct arena *arena,
                             struct slice values[MEMBERS], struct diag *diag)
{
    if (!json_scan_enter(scan, '{')) {
        json_scan_value(scan);
        return FAIL(diag, ERR_INVALID, "expected a cell, as an object");
    }
    enum err err = OK;
    for (struct slice name; json_scan_member(scan, &name);) {
        struct slice value = json_scan_value(scan);
        size_t i = json_unquote(name, arena, &name) ? 0 : MEMBERS;
        while (i < MEMBERS && !slice_eq(name, member_names[i]))
            i++;
        if (i < MEMBERS && values[i].len == 0)
            values[i] = value;
        else if (err == OK)
            err = FAIL(diag, ERR_INVALID, "unknown or repeated member \"%.*s\"", SLICE_ARG(name));
    }
    return err;
}

static enum err parse_name(struct slice value, enum cell_member member, struct arena *arena,
                           struct slice *out, struct diag *diag)
{
    if (!json_unquote(value, arena, out))
        *out = (struct slice){0};
    return cell_check_name(*out, member_names[member].data, diag);
}

static enum err scan_cell(struct json_scan *scan, struct arena *arena, struct cell *out,
                          struct diag *diag)
{
    struct slice values[MEMBERS] = {0};
    scan->deepest = 0;
    TRY(scan_members(scan, arena, values, diag));
    if (scan->deepest > JSON_DEPTH_MAX)
        return json_refuse_depth(diag);
    TRY(parse_name(values[ROW], ROW, arena, &out->key.row, diag));
    TRY(parse_name(values[COLUMN], COLUMN, arena, &out->key.column, diag));
    TRY(cell_parse_ref(values[REF], "ref_key", &out->key.ref, diag));

    struct slice flag = values[IS_DELETED];
    out->is_deleted = slice_eq(flag, SLICE("true"));
    if (flag.len > 0 && !out->is_deleted && !slice_eq(flag, SLICE("false")))
        return FAIL(diag, ERR_INVALID, "is_deleted: expected true or false");
    out->body = out->is_deleted && values[BODY].len == 0 ? TOMBSTONE_BODY : values[BODY];
    return check_size(out->body, diag);
}

static enum err scan_batch(struct json_scan *scan, struct put_batch *out, struct diag *diag)
{
    struct slice name;
    bool has_list = json_scan_enter(scan, '{') && json_scan_member(scan, &name) &&
                    json_unquote(name, &out->arena, &name) && slice_eq(name, SLICE("cells")) &&
                    json_scan_enter(scan, '[');
    while (has_list && json_scan_item(scan)) {
        if (out->list.len == BATCH_CELLS_MAX)
            return FAIL(diag, ERR_TOO_LARGE, "cells: expected at most %d", BATCH_CELLS_MAX);
        struct put *put = VEC_PUSH(&out->list);
        *put = (struct put){0};
        enum err err = scan_cell(scan, &out->arena, &put->cell, diag);
        if (err != OK)
            put_refuse(out, put, err, diag->text);
    }
    if (!has_list || json_scan_member(scan, &name))
        return FAIL(diag, ERR_INVALID, "expected {\"cells\":[...]}, with no other member");
    return OK;
}

enum err cell_parse_batch(struct slice text, struct put_batch *out, struct diag *diag)
{
    struct json_scan scan = json_scan_begin(text);
    enum err err = scan_batch(&scan, out, diag);
    enum err syntax = json_scan_end(&scan, err == OK ? diag : NULL);
    return err == OK ? syntax : err;
}
