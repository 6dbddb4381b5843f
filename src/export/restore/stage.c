#include "export/restore/stage.h"

#include "base/json_read.h"
#include "base/mem.h"
#include "store/sqlite/scratch.h"
#include "trip/claim.h"

enum statement {
    ADD = LIST_ALL + 1,
    REPLACE,
    COMPARE,
    REMOVE,
    FETCH,
    NOTE_ID,
    GAPS,
    SHARDED,
    STATEMENTS
};

/* A parameter has one number in every statement, and a selected column has that place. */
enum field {
    ROW = 1,
    COLUMN,
    REF,
    IS_DELETED,
    CREATED_AT,
    SHARD,
    ADDED_ID,
    STEP,
    STATE,
    OTHER_ROW,
    OTHER_REF,
    BODY
};

/* What we must know of a cell that dispatch wrote. Zeroed for any other. */
struct role {
    int64_t step; /* Its place among such cells of its row. */
    enum trip_state state;
    struct slice other_row; /* A status names a driver's claim. A claim or a key names a status. */
    uint32_t other_ref;
};

#define STEP_PAYMENT (INT64_C(1) << 40) /* After every status but BILLED. */

_Static_assert(TRIP_REQUESTED == 1 && TRIP_OFFERED == 2 && TRIP_IN_TRANSIT == 5, "as in the SQL");

/* The cache takes 64 MB, and so does each of the two sorts that may run at once. */
static const char tables[] =
    "PRAGMA cache_size = -65536;"
    "CREATE TABLE cells (row, col, ref, is_deleted, at, shard, added_id,"
    "  step, state, other_row, other_ref, body, UNIQUE (row, col, ref));"
    "CREATE TABLE ids (shard, id, PRIMARY KEY (shard, id)) WITHOUT ROWID;"

    /* Whether the status that a cell names is there, or can still come. */
    "CREATE VIEW leads AS SELECT c.rowid AS id, row, col, ref, EXISTS ("
    "  SELECT 1 FROM cells s WHERE s.row = c.other_row AND s.col = 'status'"
    "  AND s.ref >= c.other_ref - 1 AND (s.ref >= c.other_ref OR s.state = 1)) AS holds "
    "FROM cells c WHERE other_ref > 0 AND state = 0";

/* Each list is sorted, which makes SQLite finish it before it gives the first row. */
static const char *const sql[STATEMENTS] = {
    [LIST_UNCLAIMED] = "SELECT rowid FROM cells s WHERE state = 2 AND other_ref > 0 AND NOT EXISTS"
                       " (SELECT 1 FROM cells"
                       "  WHERE row = s.other_row AND col = 'claim' AND ref = s.other_ref) "
                       "ORDER BY other_ref, at",
    [LIST_UNBACKED] =
        "SELECT rowid FROM cells s WHERE state BETWEEN 1 AND 5 "
        "AND ref = (SELECT max(ref) FROM cells WHERE row = s.row AND col = 'status') "
        "AND (NOT EXISTS (SELECT 1 FROM cells WHERE row = s.row AND col = 'request')"
        "  OR state > 1 AND NOT EXISTS (SELECT 1 FROM cells c, cells offer"
        "    WHERE c.row = s.other_row AND c.col = 'claim' AND c.ref = s.other_ref"
        "    AND c.ref = (SELECT max(ref) FROM cells WHERE row = c.row AND col = 'claim')"
        "    AND c.added_id > 0 AND c.other_row = s.row"
        "    AND offer.row = s.row AND offer.col = 'status' AND offer.ref = c.other_ref)) "
        "ORDER BY at",
    [LIST_DANGLING] = "SELECT id FROM leads l WHERE NOT holds AND NOT EXISTS (SELECT 1 FROM leads"
                      "  WHERE row = l.row AND col = l.col AND ref > l.ref AND holds) "
                      "ORDER BY -ref",
    [LIST_UNRESOLVED] =
        "SELECT rowid FROM cells c WHERE col = 'claim' AND length(other_row) > 0 "
        "AND ref < (SELECT max(ref) FROM cells WHERE row = c.row AND col = 'claim') "
        "AND NOT EXISTS (SELECT 1 FROM cells"
        "  WHERE row = c.other_row AND col = 'status' AND ref >= c.other_ref) "
        "ORDER BY at",
    [LIST_ALL] = "SELECT rowid FROM cells "
                 "WINDOW so_far AS (PARTITION BY row ORDER BY step) "
                 "ORDER BY iif(step, max(at * (step > 0)) OVER so_far, at),"
                 "  iif(step, max(added_id * (step > 0)) OVER so_far, added_id), step",
    [ADD] = "INSERT OR IGNORE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [REPLACE] = "REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [COMPARE] = "SELECT * FROM cells WHERE row = ? AND col = ? AND ref = ?",
    [REMOVE] = "DELETE FROM cells WHERE row = ? AND col = ? AND ref = ?",
    [FETCH] = "SELECT * FROM cells WHERE rowid = ?",
    [NOTE_ID] = "INSERT OR IGNORE INTO ids VALUES (?, ?)",
    [GAPS] = "SELECT shard, before + 1, id - 1 FROM (SELECT shard, id,"
             "  lag(id, 1, 0) OVER (PARTITION BY shard ORDER BY id) AS before FROM ids) "
             "WHERE id > before + 1",
    [SHARDED] = "SELECT 1 WHERE (SELECT min(shard) FROM ids) < (SELECT max(shard) FROM ids)",
};

struct stage {
    struct scratch scratch;
    sqlite3_stmt *statements[STATEMENTS];
    struct arena roles; /* Scratch. */
    struct arena given; /* Holds the cell that stage_next() gave. */
};

struct stage *stage_new(void)
{
    struct stage *stage = NEW(struct stage);
    scratch_init(&stage->scratch, tables, sql, stage->statements, STATEMENTS);
    return stage;
}

void stage_free(struct stage *stage)
{
    scratch_fini(&stage->scratch);
    arena_fini(&stage->roles);
    arena_fini(&stage->given);
    free(stage);
}

enum err stage_check(const struct stage *stage, struct diag *diag)
{
    return scratch_check(&stage->scratch, "restore", diag);
}

static struct role role_in_trip(const struct cell *cell, struct arena *arena)
{
    struct trip_status status;
    if (slice_eq(cell->key.column, COLUMN_REQUEST))
        return (struct role){.step = cell->key.ref == 1};
    if (slice_eq(cell->key.column, COLUMN_PAYMENT))
        return (struct role){.step = STEP_PAYMENT};
    if (!slice_eq(cell->key.column, COLUMN_STATUS) ||
        trip_status_parse(cell, arena, &status, NULL) != OK)
        return (struct role){0};
    int64_t step = (status.state == TRIP_BILLED ? STEP_PAYMENT : 1) + status.ref;
    return (struct role){step, status.state, status.driver, status.claim};
}

static struct role role_of(const struct cell *cell, struct arena *arena)
{
    struct slice row = cell->key.row;
    struct claim claim;
    if (slice_eq(cell->key.column, COLUMN_CLAIM) && slice_eq(cell->body, CLAIM_VOID))
        return (struct role){.step = (int64_t)cell->key.ref, .other_ref = 1}; /* Leads nowhere. */
    if (slice_eq(cell->key.column, COLUMN_CLAIM) && claim_parse(cell, arena, &claim, NULL) == OK) {
        struct slice trip =
            trip_id_format(claim.trip, arena_alloc(arena, sizeof(struct trip_name)));
        return (struct role){(int64_t)cell->key.ref, TRIP_NONE, trip, claim.status_ref};
    }
    if (slice_eq(cell->key.column, COLUMN_IDEMPOTENCY) &&
        slice_take_prefix(&row, IDEMPOTENCY_ROW_PREFIX)) {
        struct slice trip = json_slice(yyjson_obj_get(json_parse(cell->body, arena), "trip_uuid"));
        return (struct role){.other_row = trip, .other_ref = trip.len > 0};
    }
    return trip_id_parse(row, &claim.trip) ? role_in_trip(cell, arena) : (struct role){0};
}

static void bind_bytes(sqlite3_stmt *statement, enum field field, struct slice bytes)
{
    sqlite3_bind_blob(statement, (int)field, bytes.data, (int)bytes.len, NULL);
}

static sqlite3_stmt *bind_key(struct stage *stage, enum statement which, struct cell_key key)
{
    sqlite3_stmt *statement = stage->statements[which];
    bind_bytes(statement, ROW, key.row);
    sqlite3_bind_text(statement, COLUMN, key.column.data, (int)key.column.len, NULL);
    sqlite3_bind_int64(statement, REF, (int64_t)key.ref);
    return statement;
}

/* Returns whether the cell went in. */
static bool insert(struct stage *stage, enum statement which, const struct cell *cell)
{
    arena_clear(&stage->roles);
    struct role role = role_of(cell, &stage->roles);
    sqlite3_stmt *statement = bind_key(stage, which, cell->key);
    sqlite3_bind_int(statement, IS_DELETED, cell->is_deleted);
    sqlite3_bind_int64(statement, CREATED_AT, cell->created_at_ms);
    sqlite3_bind_int64(statement, SHARD, cell->shard);
    sqlite3_bind_int64(statement, ADDED_ID, (int64_t)cell->added_id);
    sqlite3_bind_int64(statement, STEP, role.step);
    sqlite3_bind_int(statement, STATE, (int)role.state);
    bind_bytes(statement, OTHER_ROW, role.other_row);
    sqlite3_bind_int64(statement, OTHER_REF, role.other_ref);
    bind_bytes(statement, BODY, cell->body);
    scratch_step(&stage->scratch, statement);
    return sqlite3_changes(stage->scratch.handle) > 0;
}

static struct slice copy_bytes(sqlite3_stmt *row, enum field field, struct arena *arena)
{
    const char *data = sqlite3_column_blob(row, (int)field - 1);
    return arena_copy(arena,
                      (struct slice){data, (size_t)sqlite3_column_bytes(row, (int)field - 1)});
}

static bool fetch(struct stage *stage, sqlite3_stmt *row, struct arena *arena, struct cell *out)
{
    if (!scratch_step(&stage->scratch, row))
        return false;
    arena_clear(arena);
    *out = (struct cell){
        .key = {copy_bytes(row, ROW, arena), copy_bytes(row, COLUMN, arena),
                (uint64_t)sqlite3_column_int64(row, REF - 1)},
        .body = copy_bytes(row, BODY, arena),
        .is_deleted = sqlite3_column_int(row, IS_DELETED - 1) != 0,
        .created_at_ms = sqlite3_column_int64(row, CREATED_AT - 1),
    };
    sqlite3_reset(row);
    return true;
}

enum arrival stage_add(struct stage *stage, const struct cell *cell)
{
    sqlite3_stmt *note = stage->statements[NOTE_ID];
    sqlite3_bind_int64(note, 1, cell->shard);
    sqlite3_bind_int64(note, 2, (int64_t)cell->added_id);
    scratch_step(&stage->scratch, note);

    struct cell held;
    if (stage->scratch.code != SQLITE_OK || insert(stage, ADD, cell) ||
        !fetch(stage, bind_key(stage, COMPARE, cell->key), &stage->roles, &held))
        return ARRIVAL_NEW;
    if (held.is_deleted == cell->is_deleted && slice_eq(held.body, cell->body))
        return ARRIVAL_REPEAT;
    if (cell->created_at_ms > held.created_at_ms)
        insert(stage, REPLACE, cell);
    return ARRIVAL_RIVAL;
}

bool stage_add_made(struct stage *stage, const struct cell *cell)
{
    return insert(stage, ADD, cell) && stage->scratch.code == SQLITE_OK;
}

void stage_remove(struct stage *stage, struct cell_key key)
{
    scratch_step(&stage->scratch, bind_key(stage, REMOVE, key));
}

bool stage_next_gap(struct stage *stage, uint32_t *shard, uint64_t *first, uint64_t *last)
{
    sqlite3_stmt *row = stage->statements[GAPS];
    if (!scratch_step(&stage->scratch, row))
        return false;
    *shard = (uint32_t)sqlite3_column_int64(row, 0);
    *first = (uint64_t)sqlite3_column_int64(row, 1);
    *last = (uint64_t)sqlite3_column_int64(row, 2);
    return true;
}

bool stage_is_sharded(struct stage *stage)
{
    bool is_sharded = scratch_step(&stage->scratch, stage->statements[SHARDED]);
    sqlite3_reset(stage->statements[SHARDED]);
    return is_sharded;
}

bool stage_next(struct stage *stage, enum stage_list list, struct cell *out)
{
    if (!scratch_step(&stage->scratch, stage->statements[list]))
        return false;
    sqlite3_bind_int64(stage->statements[FETCH], 1,
                       sqlite3_column_int64(stage->statements[list], 0));
    return fetch(stage, stage->statements[FETCH], &stage->given, out);
}
