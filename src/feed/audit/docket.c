#include "feed/audit/docket.h"

#include "store/sqlite/scratch.h"

enum statement { ADD_CLAIM, ADD_OUTCOME, CLAIMS, UNBACKED, STATEMENT_COUNT };

/* Both tables start with these columns, and so does each half of a row of CLAIMS. */
enum column { TRIP, STATUS_REF, DRIVER, CLAIM_REF, WRITTEN, SHARED_COLUMNS };
enum { RELEASED = SHARED_COLUMNS, IS_SETTLED };

/* The cache takes 32 MB, and so does each of the two sorts that may run at once. */
static const char tables[] =
    "PRAGMA cache_size = -32768;"
    "CREATE TABLE claims (trip, status_ref, driver, claim_ref, written);"
    "CREATE TABLE outcomes (trip, status_ref, driver, claim_ref, written, released, is_settled,"
    "  PRIMARY KEY (trip, status_ref)) WITHOUT ROWID";

static const char *const sql[STATEMENT_COUNT] = {
    [ADD_CLAIM] = "INSERT INTO claims VALUES (?, ?, ?, ?, ?)",
    [ADD_OUTCOME] = "INSERT OR IGNORE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?)",
    [CLAIMS] = "SELECT c.*, NULL, NULL, o.driver, o.claim_ref, o.written, o.released "
               "FROM claims c LEFT JOIN outcomes o USING (trip, status_ref) "
               "ORDER BY c.driver, c.claim_ref",
    [UNBACKED] =
        "SELECT trip, status_ref, driver, claim_ref FROM outcomes "
        "WHERE is_settled AND length(driver) > 0 "
        "EXCEPT SELECT trip, status_ref, driver, claim_ref FROM claims ORDER BY 1, 2, 3, 4",
};

struct docket {
    struct scratch scratch;
    sqlite3_stmt *statements[STATEMENT_COUNT];
};

static enum err check(const struct docket *docket, struct diag *diag)
{
    return scratch_check(&docket->scratch, "audit", diag);
}

enum err docket_open(struct docket **out, struct diag *diag)
{
    struct docket *docket = NEW(struct docket);
    scratch_init(&docket->scratch, tables, sql, docket->statements, STATEMENT_COUNT);

    enum err err = check(docket, diag);
    if (err == OK)
        *out = docket;
    else
        docket_close(docket);
    return err;
}

void docket_close(struct docket *docket)
{
    scratch_fini(&docket->scratch);
    free(docket);
}

static void bind_bytes(sqlite3_stmt *insert, int column, const void *data, size_t len)
{
    sqlite3_bind_blob(insert, column + 1, data, (int)len, NULL);
}

static void insert_record(struct docket *docket, sqlite3_stmt *insert,
                          const struct claim_record *record)
{
    bind_bytes(insert, TRIP, &record->claim.trip, sizeof record->claim.trip);
    sqlite3_bind_int64(insert, STATUS_REF + 1, record->claim.status_ref);
    bind_bytes(insert, DRIVER, record->driver.data, record->driver.len);
    sqlite3_bind_int64(insert, CLAIM_REF + 1, (int64_t)record->ref);
    bind_bytes(insert, WRITTEN, &record->written, sizeof record->written);
    scratch_step(&docket->scratch, insert);
}

void docket_add_claim(struct docket *docket, const struct claim_record *record)
{
    insert_record(docket, docket->statements[ADD_CLAIM], record);
}

void docket_add_outcome(struct docket *docket, const struct outcome *outcome)
{
    sqlite3_stmt *insert = docket->statements[ADD_OUTCOME];
    bind_bytes(insert, RELEASED, &outcome->released, sizeof outcome->released);
    sqlite3_bind_int(insert, IS_SETTLED + 1, outcome->written.is_settled);
    insert_record(docket, insert,
                  &(struct claim_record){outcome->driver, outcome->claim_ref, outcome->place,
                                         outcome->written});
}

static struct slice bytes_of(sqlite3_stmt *row, int column)
{
    const char *data = sqlite3_column_blob(row, column);
    return (struct slice){data, (size_t)sqlite3_column_bytes(row, column)};
}

/* Leaves `out` alone where the column is null or absent. */
static void take_struct(sqlite3_stmt *row, int column, void *out, size_t size)
{
    struct slice bytes = bytes_of(row, column);
    if (bytes.len == size)
        memcpy(out, bytes.data, size);
}

static struct outcome outcome_at(sqlite3_stmt *row, int first)
{
    struct outcome outcome = {
        .place.status_ref = (uint32_t)sqlite3_column_int64(row, first + STATUS_REF),
        .driver = bytes_of(row, first + DRIVER),
        .claim_ref = (uint64_t)sqlite3_column_int64(row, first + CLAIM_REF),
    };
    take_struct(row, first + TRIP, &outcome.place.trip, sizeof outcome.place.trip);
    take_struct(row, first + WRITTEN, &outcome.written, sizeof outcome.written);
    take_struct(row, first + RELEASED, &outcome.released, sizeof outcome.released);
    return outcome;
}

enum err docket_each_claim(struct docket *docket,
                           void (*visit)(void *context, const struct claim_record *record,
                                         const struct outcome *outcome),
                           void *context, struct diag *diag)
{
    for (sqlite3_stmt *row = docket->statements[CLAIMS]; scratch_step(&docket->scratch, row);) {
        struct outcome claim = outcome_at(row, 0);
        struct outcome outcome = outcome_at(row, SHARED_COLUMNS);
        visit(context,
              &(struct claim_record){claim.driver, claim.claim_ref, claim.place, claim.written},
              &outcome);
    }
    return check(docket, diag);
}

enum err docket_each_unbacked(struct docket *docket,
                              void (*visit)(void *context, const struct outcome *offer),
                              void *context, struct diag *diag)
{
    for (sqlite3_stmt *row = docket->statements[UNBACKED]; scratch_step(&docket->scratch, row);) {
        struct outcome offer = outcome_at(row, 0);
        visit(context, &offer);
    }
    return check(docket, diag);
}
