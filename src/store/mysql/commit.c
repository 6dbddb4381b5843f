#include "store/mysql/commit.h"

#include <stdio.h>
#include <time.h>

#include "store/mysql/head.h"
#include "store/mysql/plan.h"
#include "store/mysql/select.h"

enum {
    /* Past this, a transaction gains no speed, and only keeps the head from other processes. */
    TRANSACTION_BYTES_MAX = 4 << 20,
    /* What surrounds a cell's bytes in SQL, at most. */
    CELL_SYNTAX_BYTES = 96,
};

struct insertion {
    struct plan *plan;
    struct body_codec *codec;
    int64_t now_ms;
};

struct time_text {
    char text[48];
};

static struct time_text time_text(int64_t epoch_ms)
{
    struct time_text out;
    struct tm parts = {0};
    gmtime_r(&(time_t){epoch_ms / 1000}, &parts);
    size_t len = strftime(out.text, sizeof out.text, "'%F %T", &parts);
    snprintf(out.text + len, sizeof out.text - len, ".%03d'", (int)(epoch_ms % 1000));
    return out;
}

static void put_cell(struct buf *sql, const struct cell *cell, size_t offset, struct slice body,
                     struct slice now)
{
    buf_put(sql, SLICE("(@last_id+"));
    buf_put_int(sql, (int64_t)offset);
    buf_put_char(sql, ',');
    sql_put_bytes(sql, cell->key.row);
    buf_put_char(sql, ',');
    sql_put_bytes(sql, cell->key.column);
    buf_put_char(sql, ',');
    buf_put_int(sql, (int64_t)cell->key.ref);
    buf_put_char(sql, ',');
    sql_put_bytes(sql, body);
    buf_put(sql, cell->is_deleted ? SLICE(",1,") : SLICE(",0,"));
    buf_put(sql, cell->is_copy ? slice_of(time_text(cell->created_at_ms).text) : now);
    buf_put(sql, cell->is_copy ? SLICE(",1)") : SLICE(",0)"));
}

static void put_insert(struct buf *sql, const void *context)
{
    const struct insertion *insertion = context;
    const struct plan *plan = insertion->plan;
    struct time_text now = time_text(insertion->now_ms);
    buf_put(sql, SLICE("INSERT IGNORE INTO schemaless_cells (added_id, row_key, column_name,"
                       " ref_key, body, is_deleted, created_at, is_copy) VALUES "));
    for (size_t i = 0; i < plan->fresh.len; i++) {
        const struct cell *cell = plan->fresh.items[i];
        /* IGNORE would also cut a long key short, and say nothing. */
        ASSERT(cell->key.row.len <= CELL_ROW_MAX && cell->key.column.len <= CELL_COLUMN_MAX);
        put_cell(sql, cell, i + 1, body_pack(insertion->codec, cell->body), slice_of(now.text));
        buf_put_char(sql, i + 1 < plan->fresh.len ? ',' : ';');
    }
}

/* Unlike a selection, it also finds cells that are not confirmed. */
static enum err find_stored(struct mysql_link *link, struct plan *plan, struct diag *diag)
{
    struct buf *sql = &link->session.sql;
    link_end_snapshot(link);
    TRY(head_begin_read(link, diag));
    for (size_t i = 0; i < plan->keys.len; i++) {
        struct cell_key key = plan->keys.items[i]->key;
        if (i % KEYS_PER_STATEMENT == 0)
            buf_printf(sql,
                       "%sSELECT " SQL_CELL_FIELDS ", body FROM schemaless_cells"
                       " FORCE INDEX (uq_cell) WHERE FALSE",
                       i > 0 ? ";" : "");
        buf_put(sql, SLICE(" OR row_key="));
        sql_put_bytes(sql, key.row);
        buf_put(sql, SLICE(" AND column_name="));
        sql_put_bytes(sql, key.column);
        buf_put(sql, SLICE(" AND ref_key="));
        buf_put_int(sql, (int64_t)key.ref);
    }
    TRY(head_send_read(link, diag));
    for (struct row row; session_next(&link->session, &row);) {
        struct cell stored = row_cell(row);
        plan_note_stored(plan, &link->codec, &stored);
    }
    TRY(session_finish(&link->session, diag));
    link_end_snapshot(link);
    return OK;
}

static enum err insert_fresh(struct mysql_link *link, struct plan *plan, uint64_t epoch,
                             int64_t now_ms, struct diag *diag)
{
    plan_decide(plan);
    /* An answer may rest on a stored cell only once that is confirmed, as our write would do. */
    if (plan->fresh.len == 0 && plan->stored_count > 0 &&
        plan->last_stored_id <= link->head.confirmed_id && link->head.membership.epoch == epoch)
        return OK;
    struct head_write write = {epoch, plan->fresh.len, plan->fresh.len > 0 ? put_insert : NULL,
                               .context = &(struct insertion){plan, &link->codec, now_ms}};
    TRY(head_write(link, &write, diag));
    plan_settle(plan, write.first_id, now_ms);
    return OK;
}

/* Each further round follows a race lost to another process, and has fewer cells to insert. */
static enum err carry_out(struct mysql_link *link, struct plan *plan, uint64_t epoch,
                          int64_t now_ms, struct diag *diag)
{
    if (link->expects_duplicates && plan->keys.len > 0)
        TRY(find_stored(link, plan, diag));
    enum err err;
    while ((err = insert_fresh(link, plan, epoch, now_ms, diag)) == ERR_CONFLICT) {
        size_t known = plan->stored_count;
        TRY(find_stored(link, plan, diag));
        if (plan->stored_count == known)
            return FAIL(diag, ERR_UNAVAILABLE, "the table has cells past the head row's last_id");
    }
    link->expects_duplicates = plan->stored_count > 0;
    return err;
}

static size_t size_of(const struct write *write)
{
    size_t bytes = 0;
    for (const struct cell *cell = write->cells; cell < write->cells + write->count; cell++)
        bytes += cell->key.row.len + cell->key.column.len + cell->body.len + CELL_SYNTAX_BYTES;
    return bytes;
}

/* Moves over as many writes as fit one transaction, and at least one. */
static void take_batch(const struct session *session, struct list *writes, struct list *batch)
{
    size_t room = MIN(session->packet_max / 2, TRANSACTION_BYTES_MAX); /* Escapes may double it. */
    size_t bytes = 0;
    LIST_EACH (link, writes) {
        bytes += size_of(CONTAINER_OF(link, struct write, link));
        if (bytes > room - room / 16 && !list_is_empty(batch))
            return;
        list_remove(link);
        list_push(batch, link);
    }
}

static void set_results(struct list *writes, enum err result)
{
    LIST_EACH (link, writes)
        CONTAINER_OF(link, struct write, link)->result = result;
}

enum err link_commit(struct mysql_link *link, struct list *writes, uint64_t epoch, int64_t now_ms,
                     struct diag *diag)
{
    struct list waiting, batch;
    list_init(&waiting);
    list_init(&batch);
    list_splice(&waiting, writes);
    enum err err;
    do {
        take_batch(&link->session, &waiting, &batch);
        struct plan plan;
        plan_init(&plan, &batch);
        err = carry_out(link, &plan, epoch, now_ms, diag);
        plan_fini(&plan);
        if (err != OK && err != ERR_MOVED && err != ERR_TOO_LARGE)
            err = ERR_UNAVAILABLE;
        if (err != OK)
            set_results(&batch, err);
        if (err == ERR_TOO_LARGE) /* That was one write alone, and no fault of the shard's. */
            err = OK;
        list_splice(writes, &batch);
    } while (err == OK && !list_is_empty(&waiting));
    set_results(&waiting, err);
    list_splice(writes, &waiting);
    return err;
}
