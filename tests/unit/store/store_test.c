#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>

#include "base/rng.h"
#include "store/store.h"
#include "test.h"

struct rig {
    char folder[32];
    uv_loop_t loop;
    struct store *store;
    struct reader reader;
    struct arena arena;
    struct diag diag;
};

static enum err rig_open(struct rig *rig)
{
    TRY(store_open(&rig->loop, &(struct store_options){rig->folder}, &rig->store, &rig->diag));
    assert_int_equal(
        store_open_reader(&(struct store_options){rig->folder}, &rig->reader, &rig->diag), OK);
    rig->reader.arena = &rig->arena;
    return OK;
}

static void rig_close(struct rig *rig)
{
    reader_fini(&rig->reader);
    store_close(rig->store);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    store_free(rig->store);
}

static int set_up(void **state)
{
    struct rig *rig = *state = NEW(struct rig);
    snprintf(rig->folder, sizeof rig->folder, "/tmp/hailer-test-XXXXXX");
    uv_loop_init(&rig->loop);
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
    int failed = nftw(rig->folder, remove_file, 4, FTW_DEPTH) | uv_loop_close(&rig->loop);
    arena_fini(&rig->arena);
    free(rig);
    return failed;
}

static void ignore(struct write *write)
{
    (void)write;
}

static enum err commit(struct rig *rig, struct write write)
{
    write.done = ignore;
    store_write(rig->store, &write);
    store_drain(rig->store);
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
    for (size_t i = 0; i < ARRAY_LEN(cells); i++) {
        writes[i] = (struct write){&cells[i], 1, .done = ignore};
        store_write(rig->store, &writes[i]);
    }
    store_drain(rig->store);
    for (size_t i = 0; i < ARRAY_LEN(cells); i++)
        assert_int_equal(writes[i].result, expected[i]);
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
    assert_int_equal(read_feed(&rig->reader, (struct position){0}, 10, &feed), OK);
    assert_int_equal(feed.len, 2);
    assert_slice(feed.items[1].key.row, SLICE("c"));
    assert_int_equal(feed.items[1].added_id, 2);

    struct position position = cell_position(&feed.items[0]);
    assert_int_equal(read_feed(&rig->reader, position, 10, &feed), OK);
    assert_int_equal(feed.len, 1);
    position.fingerprint++;
    assert_int_equal(read_feed(&rig->reader, position, 10, &feed), ERR_GONE);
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

TEST(an_index_moves_with_its_checkpoint)
{
    struct rig *rig = *state;
    const struct index_change changes[] = {
        {SLICE("b"), false}, {SLICE("a"), false}, {SLICE("c"), false}, {SLICE("b"), true}};
    struct index_update update = {SLICE("mine"), changes, ARRAY_LEN(changes), {7, UINT32_MAX}};
    assert_int_equal(commit(rig, (struct write){.update = &update}), OK);

    struct cells entries;
    struct position checkpoint;
    assert_int_equal(read_index(&rig->reader, SLICE("mine"), SLICE("a"), 9, &entries), OK);
    assert_int_equal(entries.len, 1);
    assert_slice(entries.items[0].key.row, SLICE("c"));
    assert_int_equal(read_checkpoint(&rig->reader, SLICE("mine"), &checkpoint), OK);
    assert_int_equal(checkpoint.added_id, 7);
    assert_int_equal(checkpoint.fingerprint, UINT32_MAX);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(of_writers_at_one_ref_one_wins_and_its_twin_agrees, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_write_that_loses_leaves_nothing_and_no_gap, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(bodies_of_any_size_come_back_as_given_after_a_restart,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_index_moves_with_its_checkpoint, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_store_of_a_later_format_is_refused_by_name, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
