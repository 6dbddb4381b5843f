#include "export/binlog_rows.h"

#include "base/mem.h"
#include "base/rng.h"
#include "test.h"

enum { QUERY = 2, XID = 16, TABLE_MAP = 19, WRITE_V1 = 23, UPDATE_V1 = 24, V2 = 7 };
enum { CELLS = 90, HEAD = 91 };

/* The columns' types and sizes, as MySQL 9.6 and MariaDB 10.11 both send them. */
#define CELLS_COLUMNS SLICE("\x08\x08\x0F\x0F\x08\xFC\x01\x12\x01\x06\x40\x00\x40\x00\x03\x03\x00")
#define HEAD_COLUMNS SLICE("\x0A\x01\x03\x08\x08\x08\x08\x08\x03\x03\x0F\x02\x00\x02\x00\x00")

/* 2040-02-29 23:59:58.999 */
#define LEAP_DAY SLICE("\x99\xE6\xBB\x7E\xFA\x27\x06")
static const int64_t leap_day_ms = 2214172798999;

struct rig {
    struct binlog_rows rows;
    struct buf event;
    bool is_v2, is_minimal;
    uint64_t at;
};

static int set_up(void **state)
{
    static struct rig rig;
    rig = (struct rig){.rows.database = SLICE("ours")};
    *state = &rig;
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    binlog_rows_fini(&rig->rows);
    buf_fini(&rig->event);
    return 0;
}

static void put_number(struct rig *rig, uint64_t number, size_t bytes)
{
    buf_put(&rig->event, (struct slice){(const char *)&number, bytes});
}

static void put_counted(struct rig *rig, struct slice text, size_t bytes)
{
    put_number(rig, text.len, bytes);
    buf_put(&rig->event, text);
}

static enum err feed(struct rig *rig, unsigned type)
{
    /* In a block of its own, so that a sanitizer sees any read past its end. */
    struct slice event = buf_slice(&rig->event);
    char *copy = event.len > 0 ? slice_own((struct slice *[]){&event}, 1) : NULL;
    enum err err = binlog_rows_take(&rig->rows, type, event, NULL);
    free(copy);
    rig->event.len = 0;
    return err;
}

static enum err map(struct rig *rig, uint64_t id, const char *database, const char *table,
                    struct slice columns)
{
    put_number(rig, id, 8);
    put_counted(rig, slice_of(database), 1);
    put_number(rig, 0, 1);
    put_counted(rig, slice_of(table), 1);
    put_number(rig, 0, 1);
    buf_put(&rig->event, columns);
    return feed(rig, TABLE_MAP);
}

static void begin_rows(struct rig *rig, uint64_t id, size_t columns)
{
    put_number(rig, id, 8);
    if (rig->is_v2)
        buf_put(&rig->event, SLICE("\x05\x00xyz"));
    put_number(rig, columns, 1);
}

static void put_cells(struct rig *rig, uint64_t first, uint64_t last, struct slice body)
{
    begin_rows(rig, CELLS, 8);
    put_number(rig, 0xFF, 1);
    for (uint64_t id = first; id <= last; id++) {
        put_number(rig, 0, 1);
        put_number(rig, id, 8);
        put_counted(rig, SLICE("r\0w"), 1);
        put_counted(rig, SLICE("note"), 1);
        put_number(rig, CELL_REF_MAX - id, 8);
        put_counted(rig, body, 3);
        put_number(rig, id % 2, 1);
        buf_put(&rig->event, LEAP_DAY);
        put_number(rig, id % 3 == 0, 1);
    }
}

static void insert(struct rig *rig, uint64_t first, uint64_t last, struct slice body)
{
    assert_int_equal(map(rig, CELLS, "ours", "schemaless_cells", CELLS_COLUMNS), OK);
    put_cells(rig, first, last, body);
    assert_int_equal(feed(rig, WRITE_V1 + V2 * rig->is_v2), OK);
}

static void put_head(struct rig *rig, uint64_t confirmed_id)
{
    put_number(rig, 0, 2);
    put_number(rig, 1, 1);
    put_number(rig, 1, 4);
    put_number(rig, UINT64_MAX, 8);
    put_number(rig, confirmed_id, 8);
    for (size_t i = 0; i < 4; i++)
        put_number(rig, UINT64_MAX, 8);
    put_counted(rig, SLICE("buckets"), 2);
}

static void put_mark(struct rig *rig, uint64_t confirmed_id)
{
    begin_rows(rig, HEAD, 10);
    if (rig->is_minimal) {
        buf_put(&rig->event, SLICE("\x01\x00\x18\x00\x00\x01\x00"));
        put_number(rig, confirmed_id, 8);
        put_number(rig, UINT64_MAX, 8);
    } else {
        put_number(rig, UINT32_MAX, 4);
        put_head(rig, 0);
        put_head(rig, confirmed_id);
    }
}

static void mark(struct rig *rig, uint64_t confirmed_id)
{
    assert_int_equal(map(rig, HEAD, "ours", "schemaless_head", HEAD_COLUMNS), OK);
    put_mark(rig, confirmed_id);
    assert_int_equal(feed(rig, UPDATE_V1 + V2 * rig->is_v2), OK);
}

/* Takes all that is given, which must have this body, and returns how far that goes. */
static uint64_t drain(struct rig *rig, struct slice body)
{
    for (struct cell cell; binlog_rows_next(&rig->rows, rig->at, &cell);) {
        assert_int_equal(cell.added_id, ++rig->at);
        assert_true(slice_eq(cell.key.row, SLICE("r\0w")));
        assert_true(slice_eq(cell.key.column, SLICE("note")));
        assert_int_equal(cell.key.ref, CELL_REF_MAX - rig->at);
        assert_true(slice_eq(cell.body, body));
        assert_int_equal(cell.is_deleted, rig->at % 2);
        assert_int_equal(cell.is_copy, rig->at % 3 == 0);
        assert_int_equal(cell.created_at_ms, leap_day_ms);
    }
    return rig->at;
}

static void cells_wait_for_the_commit_of_their_mark(void **state)
{
    struct rig *rig = *state;
    insert(rig, 1, 5, SLICE("{}"));
    feed(rig, XID);
    assert_int_equal(drain(rig, SLICE("{}")), 0);
    mark(rig, 3);
    assert_int_equal(drain(rig, SLICE("{}")), 0);
    feed(rig, XID);
    assert_int_equal(drain(rig, SLICE("{}")), 3);
}

static void other_tables_are_not_ours_even_under_our_old_id(void **state)
{
    struct rig *rig = *state;
    insert(rig, 1, 1, SLICE("1"));
    assert_int_equal(map(rig, CELLS, "theirs", "schemaless_cells", CELLS_COLUMNS), OK);
    put_cells(rig, 2, 2, SLICE("2"));
    assert_int_equal(feed(rig, WRITE_V1), OK);
    mark(rig, 2);
    feed(rig, XID);
    assert_int_equal(drain(rig, SLICE("1")), 1);
}

static void an_altered_table_is_refused(void **state)
{
    assert_int_equal(map(*state, CELLS, "ours", "schemaless_cells", HEAD_COLUMNS), ERR_CORRUPT);
}

static void what_is_never_confirmed_takes_bounded_memory(void **state)
{
    static char body[CELL_BODY_MAX];
    struct rig *rig = *state;
    for (uint64_t id = 1; id <= 30; id++) {
        insert(rig, id, id, (struct slice){body, sizeof body});
        feed(rig, XID);
        assert_true(rig->rows.held.len <= BINLOG_HELD_MAX);
    }
    mark(rig, 30);
    feed(rig, XID);
    assert_int_equal(drain(rig, (struct slice){body, sizeof body}), 0);
    rig->at = 29;
    assert_int_equal(drain(rig, (struct slice){body, sizeof body}), 30);
}

/* The model: a cell is given if it is the next, was seen, and is under a committed mark. */
static void any_history_gives_what_the_model_does(void **state)
{
    enum { STEPS = 3000, BATCH_MAX = 4 };
    static bool is_seen[STEPS * BATCH_MAX + 2];
    struct rig *rig = *state;
    struct rng rng = {6};
    uint64_t last = 0, confirmed = 0;
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t dice = rng_next(&rng), count = 1 + (dice >> 8) % BATCH_MAX;
        bool is_undone = dice % 7 == 0, is_missed = dice % 11 == 0, has_mark = dice % 3 != 0;
        rig->is_v2 = dice >> 20 & 1;
        rig->is_minimal = dice >> 21 & 1;
        if (has_mark)
            mark(rig, last + count);
        if (!is_missed)
            insert(rig, last + 1, last + count, is_undone ? SLICE("undone") : SLICE("kept"));
        feed(rig, is_undone ? QUERY : XID);
        for (uint64_t i = 0; i < count && !is_undone; i++)
            is_seen[++last] = !is_missed;
        if (has_mark && !is_undone)
            confirmed = last;

        uint64_t expected = rig->at;
        while (expected < confirmed && is_seen[expected + 1])
            expected++;
        assert_int_equal(drain(rig, SLICE("kept")), expected);
        assert_int_equal(rig->rows.confirmed_id, confirmed);
        if (dice % 5 == 0) /* As from the table. */
            rig->at = confirmed;
    }
}

static void a_cut_event_gives_no_part_of_a_cell(void **state)
{
    struct rig *rig = *state;
    rig->is_v2 = true;
    insert(rig, 1, 0, SLICE(""));
    mark(rig, 1);
    put_cells(rig, 1, 1, SLICE("{}"));
    for (size_t len = rig->event.len; len-- > 0;) {
        rig->event.len = len;
        (void)feed(rig, WRITE_V1 + V2);
        feed(rig, XID);
        assert_int_equal(drain(rig, SLICE("{}")), 0);
    }
}

static void damaged_events_are_read_within_their_bounds(void **state)
{
    struct rig *rig = *state;
    struct rng rng = {7};
    for (uint64_t id = 1; id < 20000; id += 2) {
        rig->is_v2 = rng_next(&rng) & 1;
        insert(rig, 1, 0, SLICE(""));
        mark(rig, id + 1);
        bool is_mark = id % 8 == 1;
        if (is_mark)
            put_mark(rig, id + 1);
        else
            put_cells(rig, id, id + 1, SLICE("{}"));
        rig->event.data[rng_next(&rng) % rig->event.len] = (char)rng_next(&rng);
        (void)feed(rig, (is_mark ? UPDATE_V1 : WRITE_V1) + V2 * rig->is_v2);
        feed(rig, XID);
        for (struct cell cell; binlog_rows_next(&rig->rows, id - 1, &cell);)
            assert_true(cell.body.data + cell.body.len < rig->rows.held.data + rig->rows.held.len);
        rig->rows.given = rig->rows.committed;
    }
}

#define WITH_RIG(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_RIG(cells_wait_for_the_commit_of_their_mark),
        WITH_RIG(other_tables_are_not_ours_even_under_our_old_id),
        WITH_RIG(an_altered_table_is_refused),
        WITH_RIG(what_is_never_confirmed_takes_bounded_memory),
        WITH_RIG(any_history_gives_what_the_model_does),
        WITH_RIG(a_cut_event_gives_no_part_of_a_cell),
        WITH_RIG(damaged_events_are_read_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
