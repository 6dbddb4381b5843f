/* What we read back from stores: a body, packed or not, as each kind of cell; a line of the
 * archive; and a record in Redis. What can be read, we must write out so that it reads the same
 * again. */
#include "cluster/redis_layout.h"
#include "export/cell_line.h"
#include "export/trip_document.h"
#include "fuzz.h"
#include "match/surge_json.h"
#include "store/body.h"
#include "trip/claim.h"
#include "trip/request.h"
#include "trip/route.h"

#define ROW SLICE("trip_01a31857-8000-7000-8000-000000000000")

static struct arena arena;

/* Reads a cell and writes it out, or returns false. */
typedef bool rewriter(struct cell cell, struct buf *out);

static bool rewrite_request(struct cell cell, struct buf *out)
{
    struct trip_request request;
    if (trip_request_parse(&cell, &arena, &request, NULL) != OK)
        return false;
    trip_request_put_json(out, &request);
    return true;
}

static bool rewrite_status(struct cell cell, struct buf *out)
{
    struct trip_status status;
    if (trip_status_parse(&cell, &arena, &status, NULL) != OK)
        return false;
    trip_status_put_json(out, &status);
    return true;
}

static bool rewrite_claim(struct cell cell, struct buf *out)
{
    struct claim claim;
    if (claim_parse(&cell, &arena, &claim, NULL) != OK)
        return false;
    claim_put_json(out, &claim);
    return true;
}

static bool rewrite_surge(struct cell cell, struct buf *out)
{
    struct surge_changes changes;
    if (surge_changes_parse(json_parse(cell.body, &arena), 0, &arena, &changes, NULL) != OK)
        return false;
    surge_changes_put(out, changes);
    return true;
}

static bool rewrite_line(struct cell line, struct buf *out)
{
    struct cell cell;
    if (cell_line_parse(line.body, &arena, &cell, NULL) != OK)
        return false;
    cell_line_put(out, &cell, &arena);
    return true;
}

static void check_rewriting(rewriter *rewrite, struct cell cell)
{
    struct buf once = {0}, twice = {0};
    if (rewrite(cell, &once)) {
        cell.body = buf_slice(&once);
        ASSERT(is_json(cell.body) && rewrite(cell, &twice));
        ASSERT(slice_eq(buf_slice(&twice), cell.body));
    }
    buf_fini(&twice);
    buf_fini(&once);
}

static void check_document(struct cell cell, struct slice column)
{
    struct buf bulk = {0};
    cell.key.column = column;
    if (trip_document_put_update(&bulk, &cell, &arena, NULL) == OK)
        for (struct slice lines = buf_slice(&bulk); lines.len > 0;)
            ASSERT(is_json(slice_cut(&lines, '\n')));
    buf_fini(&bulk);
}

static void check_body(struct slice body)
{
    static rewriter *const rewriters[] = {rewrite_request, rewrite_status, rewrite_claim,
                                          rewrite_surge, rewrite_line};
    struct cell cell = {.key = {.row = ROW, .ref = 2}, .body = body};
    for (size_t i = 0; i < ARRAY_LEN(rewriters); i++)
        check_rewriting(rewriters[i], cell);
    check_document(cell, COLUMN_REQUEST);
    check_document(cell, COLUMN_STATUS);
    ASSERT(route_distance_m((struct cells){.items = (struct cell[]){cell, cell}, 2}, &arena) >= 0);
}

FUZZ(stored)
{
    static struct body_codec codec;
    struct slice body, again;
    if (body_unpack(&codec, stored, &arena, &body))
        check_body(body);
    if (is_json(stored))
        ASSERT(body_unpack(&codec, body_pack(&codec, stored), &arena, &again) &&
               slice_eq(again, stored));

    struct driver_record record;
    if (redis_record_parse(SLICE("d1"), stored, 1800000000000, &record))
        ASSERT(point_is_valid(record.last.at) && lies_within(record.last.category, stored));
    arena_fini(&arena);
}
