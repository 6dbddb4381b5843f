#include <ftw.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/rng.h"
#include "store/reader.h"
#include "store/sqlite/sqlite.h"
#include "test.h"

/* Small, so that the tests cross many generations. */
enum { GENERATION_CELLS = 40 };

struct rig {
    char folder[32];
    struct db *writer, *indexer;
    struct reader reader;
    struct arena arena;
    struct diag diag;
};

static enum err rig_open(struct rig *rig)
{
    struct sqlite_options options = {rig->folder, GENERATION_CELLS};
    TRY(sqlite_open(&options, DB_CELLS, NULL, &rig->writer, &rig->diag));
    TRY(sqlite_open(&options, DB_INDEXES, rig->writer, &rig->indexer, &rig->diag));
    rig->reader = (struct reader){.arena = &rig->arena, .diag = &rig->diag};
    return sqlite_open(&options, DB_READER, rig->writer, &rig->reader.db, &rig->diag);
}

static void rig_close(struct rig *rig)
{
    reader_fini(&rig->reader);
    rig->reader.db->ops->close(rig->reader.db);
    rig->indexer->ops->close(rig->indexer);
    rig->writer->ops->close(rig->writer);
}

static int set_up(void **state)
{
    struct rig *rig = *state = NEW(struct rig);
    snprintf(rig->folder, sizeof rig->folder, "/tmp/hailer-test-XXXXXX");
    return mkdtemp(rig->folder) == NULL || rig_open(rig) != OK;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    rig_close(rig);
    int failed = nftw(rig->folder, remove_file, 4, FTW_DEPTH);
    arena_fini(&rig->arena);
    free(rig);
    return failed;
}

static enum err commit_all(struct rig *rig, struct write *writes, size_t count)
{
    struct list list;
    list_init(&list);
    for (size_t i = 0; i < count; i++)
        list_push(&list, &writes[i].link);
    return rig->writer->ops->commit(rig->writer, &list, EPOCH_OPEN, 1, &rig->diag);
}

static enum err commit(struct rig *rig, struct write write)
{
    assert_int_equal(commit_all(rig, &write, 1), OK);
    rig->reader.db->ops->end_snapshot(rig->reader.db);
    return write.result;
}

static struct cell cell_of(const char *row, uint64_t ref, const char *body)
{
    return (struct cell){.key = {slice_of(row), SLICE("c"), ref}, .body = slice_of(body)};
}

TEST(of_writers_at_one_ref_one_wins_and_its_twin_agrees)
{
    struct rig *rig = *state;
    struct cell cells[] = {cell_of("a", 1, "1"), cell_of("a", 1, "2"), cell_of("a", 1, "1"),
                           cell_of("A", 1, "2"), cell_of("a ", 1, "2")};
    const enum err expected[] = {OK, ERR_CONFLICT, OK, OK, OK};
    struct write writes[ARRAY_LEN(cells)];
    for (size_t i = 0; i < ARRAY_LEN(cells); i++)
        writes[i] = (struct write){.cells = &cells[i], .count = 1};
    assert_int_equal(commit_all(rig, writes, ARRAY_LEN(writes)), OK);
    for (size_t i = 0; i < ARRAY_LEN(cells); i++)
        assert_int_equal(writes[i].result, expected[i]);
    assert_false(writes[0].is_repeat);
    assert_true(writes[2].is_repeat);
    assert_int_equal(cells[2].added_id, cells[0].added_id);
}

TEST(a_write_that_loses_leaves_nothing_and_no_gap)
{
    struct rig *rig = *state;
    struct cell cells[] = {cell_of("a", 1, "1"), cell_of("b", 1, "1"), cell_of("a", 1, "2"),
                           cell_of("c", 1, "1")};
    assert_int_equal(commit(rig, (struct write){.cells = cells, .count = 1}), OK);
    assert_int_equal(commit(rig, (struct write){.cells = cells, .count = 4}), ERR_CONFLICT);
    assert_int_equal(commit(rig, (struct write){.cells = cells + 3, .count = 1}), OK);
    struct cells feed;
    assert_int_equal(read_feed(&rig->reader, (struct position){0}, SLICE("c"), 10, &feed), OK);
    assert_int_equal(feed.len, 2);
    assert_slice(feed.items[1].key.row, SLICE("c"));
    assert_int_equal(feed.items[1].added_id, 2);

    struct position position = cell_position(&feed.items[0]);
    assert_int_equal(read_feed(&rig->reader, position, SLICE("c"), 10, &feed), OK);
    assert_int_equal(feed.len, 1);
    position.fingerprint++;
    assert_int_equal(read_feed(&rig->reader, position, SLICE("c"), 10, &feed), ERR_GONE);
}

TEST(bodies_of_any_size_come_back_as_given_after_a_restart)
{
    struct rig *rig = *state;
    struct rng rng = {1};
    struct cell cells[21];
    for (size_t i = 0; i < ARRAY_LEN(cells); i++) {
        char *body = arena_alloc(&rig->arena, 1U << i);
        for (size_t j = 0; j < 1U << i; j++)
            body[j] = (char)('0' + rng_below(&rng, i % 2 ? 200 : 4));
        cells[i] = (struct cell){.key = {SLICE("a"), SLICE("c"), i + 1}, .body = {body, 1U << i}};
    }
    struct write write = {.cells = cells, .count = ARRAY_LEN(cells)};
    assert_int_equal(commit(rig, write), OK);
    rig_close(rig);
    assert_int_equal(rig_open(rig), OK);
    assert_int_equal(commit(rig, write), OK);

    struct cells history;
    assert_int_equal(read_history(&rig->reader, cells[0].key, &history), OK);
    assert_int_equal(history.len, ARRAY_LEN(cells));
    for (size_t i = 0; i < history.len; i++)
        assert_true(slice_eq(history.items[i].body, cells[i].body));
}

TEST(the_head_is_the_last_cell_of_the_snapshot)
{
    struct rig *rig = *state;
    struct cell cells[] = {cell_of("b", 1, "1"), cell_of("a", 1, "2")};
    struct position head;
    assert_int_equal(read_head(&rig->reader, &head), OK);
    assert_int_equal(head.added_id, 0);

    assert_int_equal(commit_all(rig, &(struct write){.cells = cells, .count = 2}, 1), OK);
    assert_int_equal(read_head(&rig->reader, &head), OK);
    assert_int_equal(head.added_id, 0);

    rig->reader.db->ops->end_snapshot(rig->reader.db);
    assert_int_equal(read_head(&rig->reader, &head), OK);
    assert_int_equal(head.added_id, 2);
    assert_int_equal(head.fingerprint, cell_position(&cells[1]).fingerprint);
}

static enum err update(struct rig *rig, struct index_update step)
{
    rig->reader.db->ops->end_snapshot(rig->reader.db);
    return rig->indexer->ops->update(rig->indexer, &step, &rig->diag);
}

/* The entries of the index "mine" in a range, each with a space after it. */
static struct slice entries(struct rig *rig, enum selection selection, const char *from,
                            const char *end, size_t limit)
{
    struct query query = {selection, {slice_of(from), SLICE("mine"), 0}, slice_of(end), 0, limit};
    struct cells found;
    struct buf text = {0};
    assert_int_equal(read_cells(&rig->reader, &query, &found), OK);
    for (size_t i = 0; i < found.len; i++)
        buf_printf(&text, "%.*s ", SLICE_ARG(found.items[i].key.row));
    struct slice kept = arena_copy(&rig->arena, buf_slice(&text));
    buf_fini(&text);
    return kept;
}

static struct index_change entry(const char *index, const char *text, bool is_removal)
{
    return (struct index_change){slice_of(index), slice_of(text), is_removal};
}

TEST(an_index_is_read_in_ranges_both_ways)
{
    struct rig *rig = *state;
    const struct index_change changes[] = {
        entry("mine", "c", false),  entry("mine", "\xFF", false), entry("mine", "a", false),
        entry("mine", "b", false),  entry("mine", "ab", false),   entry("mine", "a", false),
        entry("mine", "b", true),   entry("mine", "x", true),     entry("min", "z", false),
        entry("mine2", "0", false),
    };
    assert_int_equal(update(rig, (struct index_update){.changes = changes, ARRAY_LEN(changes)}),
                     OK);
    assert_slice(entries(rig, SELECT_INDEX, "", "", 9), SLICE("a ab c \xFF "));
    assert_slice(entries(rig, SELECT_INDEX, "a", "c", 9), SLICE("a ab "));
    assert_slice(entries(rig, SELECT_INDEX, "aa", "", 2), SLICE("ab c "));
    assert_slice(entries(rig, SELECT_INDEX, "c", "c", 9), SLICE(""));
    assert_slice(entries(rig, SELECT_INDEX_DOWNWARD, "", "", 9), SLICE("\xFF c ab a "));
    assert_slice(entries(rig, SELECT_INDEX_DOWNWARD, "a", "c", 9), SLICE("ab a "));
    assert_slice(entries(rig, SELECT_INDEX_DOWNWARD, "", "d", 2), SLICE("c ab "));
}

/* Moves a checkpoint, and adds one entry with it. */
static enum err step(struct rig *rig, const char *follower, uint64_t from, uint64_t to,
                     const char *text)
{
    struct index_change change = entry("mine", text, false);
    return update(rig, (struct index_update){.follower = slice_of(follower),
                                             .from = {from, from > 0 ? UINT32_MAX : 0},
                                             .to = {to, UINT32_MAX},
                                             .changes = &change,
                                             .count = 1});
}

TEST(an_index_moves_only_with_its_checkpoint)
{
    struct rig *rig = *state;
    assert_int_equal(step(rig, "g", 3, 7, "a"), ERR_CONFLICT);
    assert_int_equal(step(rig, "g", 0, 7, "b"), OK);
    assert_int_equal(step(rig, "g", 0, 8, "c"), ERR_CONFLICT);
    assert_int_equal(step(rig, "f", 7, 8, "d"), ERR_CONFLICT);
    assert_int_equal(step(rig, "g", 7, 9, "e"), OK);
    rig_close(rig);
    assert_int_equal(rig_open(rig), OK);

    struct position checkpoint;
    assert_slice(entries(rig, SELECT_INDEX, "", "", 9), SLICE("b e "));
    assert_int_equal(read_checkpoint(&rig->reader, SLICE("f"), &checkpoint), ERR_NOT_FOUND);
    assert_int_equal(read_checkpoint(&rig->reader, SLICE("g"), &checkpoint), OK);
    assert_int_equal(checkpoint.added_id, 9);
    assert_int_equal(checkpoint.fingerprint, UINT32_MAX);
}

TEST(the_followers_log_starts_over_under_steady_updates)
{
    struct rig *rig = *state;
    struct rng rng = {1};
    static uint64_t texts[200][25]; /* Long and random, so that each dirties a page. */
    struct index_change changes[ARRAY_LEN(texts)];
    enum { UPDATES = 400 };
    for (int i = 0; i < UPDATES; i++) {
        for (size_t j = 0; j < ARRAY_LEN(texts); j++) {
            texts[j][0] = rng_next(&rng);
            changes[j] =
                (struct index_change){SLICE("mine"), {(char *)texts[j], sizeof *texts}, false};
        }
        struct index_update many = {.changes = changes, .count = ARRAY_LEN(changes)};
        assert_int_equal(update(rig, many), OK);
    }

    /* Over twice this has gone through it. */
    char path[64];
    struct stat log;
    snprintf(path, sizeof path, "%s/followers.db-wal", rig->folder);
    assert_int_equal(stat(path, &log), 0);
    assert_in_range(log.st_size, 1, 150 << 20);

    rig_close(rig);
    assert_int_equal(rig_open(rig), OK);
    struct query all = {SELECT_INDEX, {.column = SLICE("mine")}, .limit = SIZE_MAX};
    struct cells found;
    assert_int_equal(read_cells(&rig->reader, &all, &found), OK);
    assert_int_equal(found.len, UPDATES * ARRAY_LEN(texts));
}

static void alter(struct rig *rig, const char *sql)
{
    char path[64];
    sqlite3 *db;
    snprintf(path, sizeof path, "%s/hailer.db", rig->folder);
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

TEST(a_store_of_a_later_format_is_refused_by_name)
{
    struct rig *rig = *state;
    rig_close(rig);
    alter(rig, "PRAGMA user_version = 99");
    assert_int_equal(rig_open(rig), ERR_CORRUPT);
    assert_non_null(strstr(rig->diag.text, "format version 99"));
    alter(rig, "PRAGMA user_version = 1");
    assert_int_equal(rig_open(rig), OK);
}

/* Each row of the model is one column of a stored row. */
enum { ROWS = 30, COLUMNS = 5, REFS = 120 };

/* A cell's body is one digit, and 0 here where there is no cell. */
struct model {
    char bodies[ROWS][REFS];
};

static struct cell_key key_of(size_t row, uint64_t ref)
{
    /* Rows and columns that spell the same text when joined. */
    static const char text[] = "aaaaaaaaaaaaaaaa";
    return (struct cell_key){{text, 1 + row / COLUMNS}, {text, 1 + row % COLUMNS}, ref};
}

static void write_at_random(struct rig *rig, struct rng *rng, struct model *model,
                            bool is_disk_full)
{
    struct cell cells[4][2];
    struct write writes[4];
    enum err expected[4];
    struct model next = *model;
    for (size_t i = 0; i < ARRAY_LEN(writes); i++) {
        struct model tried = next;
        writes[i] = (struct write){.cells = cells[i], .count = 1 + rng_below(rng, 2)};
        expected[i] = OK;
        for (size_t j = 0; j < writes[i].count; j++) {
            size_t row = rng_below(rng, ROWS);
            cells[i][j] = (struct cell){.key = key_of(row, rng_below(rng, REFS)),
                                        .body = {&"12"[rng_below(rng, 2)], 1}};
            char *body = &tried.bodies[row][cells[i][j].key.ref];
            if (*body != 0 && *body != cells[i][j].body.data[0])
                expected[i] = ERR_CONFLICT;
            *body = cells[i][j].body.data[0];
        }
        if (expected[i] == OK)
            next = tried;
    }

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){is_disk_full ? 0 : usual.rlim_cur, usual.rlim_max});
    enum err err = commit_all(rig, writes, ARRAY_LEN(writes));
    setrlimit(RLIMIT_FSIZE, &usual);
    if (err != OK) {
        assert_true(is_disk_full);
        return;
    }
    for (size_t i = 0; i < ARRAY_LEN(writes); i++)
        assert_int_equal(writes[i].result, expected[i]);
    *model = next;
}

static void read_at_random(struct rig *rig, struct rng *rng, const struct model *model)
{
    size_t row = rng_below(rng, ROWS);
    struct cell_key from = key_of(row, rng_below(rng, REFS));
    struct cells history;
    struct cell latest;
    assert_int_equal(read_history(&rig->reader, from, &history), OK);
    size_t seen = 0;
    for (uint64_t ref = from.ref; ref < REFS; ref++) {
        if (model->bodies[row][ref] == 0)
            continue;
        assert_true(seen < history.len);
        assert_int_equal(history.items[seen].key.ref, ref);
        assert_int_equal(history.items[seen++].body.data[0], model->bodies[row][ref]);
    }
    assert_int_equal(seen, history.len);
    if (seen > 0) {
        if (seen > 1) {
            assert_int_equal(read_previous(&rig->reader, history.items[1].key, &latest), OK);
            assert_int_equal(latest.added_id, history.items[0].added_id);
        }
        assert_int_equal(read_latest(&rig->reader, from.row, from.column, &latest), OK);
        assert_int_equal(latest.added_id, history.items[seen - 1].added_id);
    }
    arena_clear(&rig->arena);
}

/* The columns that follow one of a row's, or all of them. */
static void read_row_at_random(struct rig *rig, struct rng *rng, const struct model *model)
{
    size_t first = rng_below(rng, ROWS);
    struct query query = {SELECT_ROW, key_of(first, 0), .limit = 1 + rng_below(rng, COLUMNS)};
    query.key.column.len--;
    struct cells found;
    assert_int_equal(read_cells(&rig->reader, &query, &found), OK);
    size_t seen = 0;
    for (size_t row = first; row / COLUMNS == first / COLUMNS && seen < query.limit; row++) {
        size_t refs = REFS;
        while (refs > 0 && model->bodies[row][refs - 1] == 0)
            refs--;
        if (refs == 0)
            continue;
        assert_true(seen < found.len);
        assert_slice(found.items[seen].key.column, key_of(row, 0).column);
        assert_int_equal(found.items[seen++].key.ref, refs - 1);
    }
    assert_int_equal(seen, found.len);
}

TEST(a_snapshot_equals_a_model_through_filing_full_disks_and_restarts)
{
    struct rig *rig = *state;
    struct rng rng = {1};
    struct model stored = {0};
    struct model snapshot = {0};
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 1200; i++) {
        read_row_at_random(rig, &rng, &snapshot);
        read_at_random(rig, &rng, &snapshot);
        write_at_random(rig, &rng, &stored, rng_below(&rng, 20) == 0);
        bool restarts = rng_below(&rng, 100) == 0;
        if (restarts) {
            rig_close(rig);
            assert_int_equal(rig_open(rig), OK);
        }
        if (restarts || rng_below(&rng, 25) == 0) {
            rig->reader.db->ops->end_snapshot(rig->reader.db);
            snapshot = stored;
        }
    }
}

#define ON_RIG(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_RIG(of_writers_at_one_ref_one_wins_and_its_twin_agrees),
        ON_RIG(a_write_that_loses_leaves_nothing_and_no_gap),
        ON_RIG(bodies_of_any_size_come_back_as_given_after_a_restart),
        ON_RIG(the_head_is_the_last_cell_of_the_snapshot),
        ON_RIG(an_index_is_read_in_ranges_both_ways),
        ON_RIG(an_index_moves_only_with_its_checkpoint),
        ON_RIG(the_followers_log_starts_over_under_steady_updates),
        ON_RIG(a_store_of_a_later_format_is_refused_by_name),
        ON_RIG(a_snapshot_equals_a_model_through_filing_full_disks_and_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
