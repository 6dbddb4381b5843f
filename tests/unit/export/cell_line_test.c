#include "export/cell_line.h"

#include "base/json_read.h"
#include "base/rng.h"
#include "export/archive.h"
#include "test.h"

static void put_space(struct buf *out, struct rng *rng)
{
    while (rng_below(rng, 4) == 0)
        buf_put_char(out, " \t\r\n"[rng_below(rng, 4)]);
}

static void put_value(struct buf *out, struct rng *rng)
{
    static const char *const scalars[] = {"null",        "-0.10",        "1e999",
                                          "\"\\ud800\"", "\"é\\n\\\"\"", "{\"body\":{}}"};
    put_space(out, rng);
    if (rng_below(rng, 2) == 0) {
        buf_put(out, slice_of(scalars[rng_below(rng, ARRAY_LEN(scalars))]));
    } else {
        buf_put_char(out, '[');
        put_value(out, rng);
        buf_put_char(out, ']');
    }
    put_space(out, rng);
}

static void assert_reads_as(struct slice text, const struct cell *cell, struct arena *arena)
{
    struct cell read;
    assert_int_equal(cell_line_parse(text, arena, &read, NULL), OK);
    assert_slice(read.key.row, cell->key.row);
    assert_slice(read.key.column, cell->key.column);
    assert_slice(read.body, cell->body);
    assert_true(read.key.ref == cell->key.ref && read.is_deleted == cell->is_deleted &&
                read.created_at_ms == cell->created_at_ms && read.shard == cell->shard &&
                read.added_id == cell->added_id);
}

TEST(any_cell_comes_back_byte_for_byte_from_one_readable_line)
{
    struct rng rng = {1};
    struct buf body = {0}, text = {0};
    struct arena arena = {0};
    for (uint32_t i = 0; i < 5000; i++) {
        body.len = text.len = 0;
        put_value(&body, &rng);
        struct cell cell = {{SLICE("a\n\"row\0"), SLICE("é"), rng_next(&rng) >> 1},
                            buf_slice(&body),
                            .is_deleted = i % 2,
                            .shard = i % 256,
                            .added_id = i,
                            .created_at_ms = (int64_t)(rng_next(&rng) >> 20)};
        cell_put_json(&text, &cell);
        assert_reads_as(buf_slice(&text), &cell, &arena);

        text.len = 0;
        cell_line_put(&text, &cell, &arena);
        assert_ptr_equal(memchr(text.data, '\n', text.len), text.data + text.len - 1);
        assert_null(memchr(text.data, '\r', text.len));
        assert_non_null(json_parse(buf_slice(&text), &arena));
        assert_reads_as(buf_slice(&text), &cell, &arena);
        arena_clear(&arena);
    }
    buf_fini(&body);
    buf_fini(&text);
    arena_fini(&arena);
}

#define GOOD                                                                                       \
    "{\"row_key\":\"r\",\"column_name\":\"c\",\"ref_key\":1,\"body\":1,\"is_deleted\":false,"      \
    "\"created_at_epoch_ms\":1,\"shard\":0,\"added_id\":1"

TEST(what_is_wrong_is_named)
{
    static const char *const cases[][2] = {
        {"", "expected a cell"},
        {"[1]", "expected a cell"},
        {"{}", "row_key"},
        {GOOD, "malformed JSON"},
        {GOOD "}x", "malformed JSON"},
        {GOOD ",\"column_name\":\"\"}", "column_name"},
        {GOOD ",\"row_key\":\"\\ud800\"}", "row_key"},
        {GOOD ",\"ref_key\":9223372036854775808}", "ref_key"},
        {GOOD ",\"created_at_epoch_ms\":253402300800000}", "created_at_epoch_ms"},
        {GOOD ",\"shard\":256}", "shard"},
        {GOOD ",\"is_deleted\":0}", "is_deleted"},
        {GOOD ",\"body_text\":\"{\"}", "body_text"},
    };
    struct arena arena = {0};
    struct cell cell;
    struct diag diag;
    assert_int_equal(cell_line_parse(SLICE(GOOD ",\"new\":[]}"), &arena, &cell, NULL), OK);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        assert_int_equal(cell_line_parse(slice_of(cases[i][0]), &arena, &cell, &diag), ERR_INVALID);
        assert_memory_equal(diag.text, cases[i][1], strlen(cases[i][1]));
    }
    arena_fini(&arena);
}

TEST(an_object_cut_anywhere_is_refused)
{
    struct buf lines = {0}, object = {0}, unpacked = {0};
    while (lines.len < 300000)
        buf_put(&lines, SLICE(GOOD "}\n"));
    archive_pack(&object, buf_slice(&lines));
    for (size_t len = 0; len < object.len; len++)
        assert_int_equal(archive_unpack(&unpacked, (struct slice){object.data, len}, NULL),
                         ERR_CORRUPT);
    assert_int_equal(archive_unpack(&unpacked, buf_slice(&object), NULL), OK);
    assert_true(slice_eq(buf_slice(&unpacked), buf_slice(&lines)));
    buf_fini(&lines);
    buf_fini(&object);
    buf_fini(&unpacked);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cell_comes_back_byte_for_byte_from_one_readable_line),
        cmocka_unit_test(what_is_wrong_is_named),
        cmocka_unit_test(an_object_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
