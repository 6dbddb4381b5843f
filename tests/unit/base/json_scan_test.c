#include "base/json_scan.h"

#include "base/json_read.h"
#include "base/mem.h"
#include "base/rng.h"
#include "test.h"

/* Scans a copy of just that size, so that a sanitizer sees any step past the end. */
static bool is_json(struct slice text)
{
    char *copy = slice_own((struct slice *[]){&text}, 1);
    struct json_scan scan = json_scan_begin(text);
    struct slice value = json_scan_value(&scan);
    bool is_valid = json_scan_end(&scan, NULL) == OK;
    if (is_valid)
        assert_slice(value, slice_trim(text));
    free(copy);
    return is_valid;
}

TEST(it_takes_what_parsers_cannot_convert)
{
    assert_true(is_json(SLICE("[1e999, -0, 123456789012345678901234567890, \"\\ud800\"]")));

    struct buf deep = {0};
    for (size_t i = 0; i < 1000000; i++)
        buf_put_char(&deep, i < 500000 ? '[' : ']');
    assert_true(is_json(buf_slice(&deep)));
    deep.len--;
    assert_false(is_json(buf_slice(&deep)));
    buf_fini(&deep);
}

TEST(it_agrees_with_a_parser_on_damaged_text)
{
    static const char whole[] =
        " {\"a\":[1,-0.5e+3,true,false,null,[],{ },[ [ 0 ] ]] , \"long enough for words\" :\n"
        "\"caf\u00E9 \U0001F695 \\\"\\\\\\/\\b\\u00e9\",\"\":{\"b\":\"\"}}\t";
    static const char bytes[] = "{}[]\",:\\ \n\t01-+.eEu/tn\x7F\x80\xC3\xED\xFF\x01";
    struct rng rng = {1};
    size_t valid = 0;
    for (size_t i = 0; i < 200000; i++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof whole);
        for (uint32_t edits = rng_below(&rng, 3); edits > 0; edits--)
            text[rng_below(&rng, sizeof whole - 1)] = bytes[rng_below(&rng, sizeof bytes)];
        struct slice part = {text, sizeof whole - 1};
        if (rng_below(&rng, 2)) {
            size_t start = rng_below(&rng, part.len);
            part = (struct slice){text + start, rng_below(&rng, part.len - start)};
        }
        yyjson_doc *doc = yyjson_read(part.data, part.len, YYJSON_READ_NUMBER_AS_RAW);
        if (is_json(part) != (doc != NULL))
            fail_msg("the parser thinks otherwise of: %.*s", SLICE_ARG(part));
        valid += doc != NULL;
        yyjson_doc_free(doc);
    }
    assert_in_range(valid, 20000, 180000);
}

TEST(members_and_items_are_found_as_written)
{
    struct json_scan scan = json_scan_begin(SLICE("{ \"\\u0061\" : [ 1.50 , {\"b\": \"]\"} ] }"));
    struct arena arena = {0};
    struct slice name = {0};
    assert_false(json_scan_enter(&scan, '['));
    assert_true(json_scan_enter(&scan, '{') && json_scan_member(&scan, &name));
    assert_true(json_unquote(name, &arena, &name));
    assert_slice(name, SLICE("a"));
    assert_true(json_scan_enter(&scan, '[') && json_scan_item(&scan));
    assert_slice(json_scan_value(&scan), SLICE("1.50"));
    assert_true(json_scan_item(&scan));
    assert_slice(json_scan_value(&scan), SLICE("{\"b\": \"]\"}"));
    assert_false(json_scan_item(&scan) || json_scan_member(&scan, &name));
    assert_int_equal(json_scan_end(&scan, NULL), OK);
    arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_what_parsers_cannot_convert),
        cmocka_unit_test(it_agrees_with_a_parser_on_damaged_text),
        cmocka_unit_test(members_and_items_are_found_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
