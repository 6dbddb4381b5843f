#include "store/mysql/plan.h"

#include "test.h"

enum { FIRST_ID = 10, NOW_MS = 5000 };

static struct cell cell(const char *row, const char *column, const char *body)
{
    return (struct cell){{slice_of(row), slice_of(column), 1}, .body = slice_of(body)};
}

/* Plans once in vain, as a commit does, and again once it knows of `stored`. */
static size_t carry_out(struct write *writes, size_t count, const struct cell *stored)
{
    struct list list;
    list_init(&list);
    for (size_t i = 0; i < count; i++)
        list_push(&list, &writes[i].link);
    struct plan plan;
    struct body_codec codec = {0};
    plan_init(&plan, &list);
    plan_decide(&plan);
    if (stored != NULL)
        plan_note_stored(&plan, &codec, stored);
    plan_decide(&plan);
    plan_settle(&plan, FIRST_ID, NOW_MS);
    size_t inserted = plan.fresh.len;
    plan_fini(&plan);
    body_codec_fini(&codec);
    return inserted;
}

TEST(the_first_in_a_batch_wins)
{
    struct cell cells[] = {cell("ab", "c", "1"), cell("ab", "c", "2"), cell("ab", "c", "1"),
                           cell("a", "bc", "3")};
    struct write writes[ARRAY_LEN(cells)];
    for (size_t i = 0; i < ARRAY_LEN(cells); i++)
        writes[i] = (struct write){.cells = &cells[i], .count = 1};
    assert_int_equal(carry_out(writes, ARRAY_LEN(writes), NULL), 2);
    assert_true(writes[0].result == OK && !writes[0].is_repeat);
    assert_int_equal(writes[1].result, ERR_CONFLICT);
    assert_true(writes[2].result == OK && writes[2].is_repeat);
    assert_int_equal(cells[2].added_id, FIRST_ID);
    assert_int_equal(cells[3].added_id, FIRST_ID + 1);
}

TEST(a_lost_write_frees_its_other_keys)
{
    struct cell stored = cell("taken", "c", "0");
    struct cell lost[] = {cell("free", "c", "1"), cell("taken", "c", "1")};
    struct cell later = cell("free", "c", "2");
    struct write writes[] = {{.cells = lost, .count = 2}, {.cells = &later, .count = 1}};
    assert_int_equal(carry_out(writes, ARRAY_LEN(writes), &stored), 1);
    assert_int_equal(writes[0].result, ERR_CONFLICT);
    assert_int_equal(writes[1].result, OK);
    assert_int_equal(later.added_id, FIRST_ID);
}

TEST(stored_cells_and_copies_keep_their_times)
{
    struct cell cells[] = {cell("old", "c", "0"), cell("new", "c", "0"), cell("copy", "c", "0")};
    struct cell stored = cells[0];
    stored.added_id = 3;
    stored.created_at_ms = 30;
    cells[2].is_copy = true;
    cells[2].created_at_ms = 40;
    struct write write = {.cells = cells, .count = ARRAY_LEN(cells)};
    assert_int_equal(carry_out(&write, 1, &stored), 2);
    assert_true(write.result == OK && !write.is_repeat);
    assert_true(cells[0].added_id == 3 && cells[0].created_at_ms == 30);
    assert_true(cells[1].added_id == FIRST_ID && cells[1].created_at_ms == NOW_MS);
    assert_true(cells[2].added_id == FIRST_ID + 1 && cells[2].created_at_ms == 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_in_a_batch_wins),
        cmocka_unit_test(a_lost_write_frees_its_other_keys),
        cmocka_unit_test(stored_cells_and_copies_keep_their_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
