#include "base/metrics.h"

#include "base/mem.h"
#include "base/rng.h"
#include "test.h"

TEST(labels_are_escaped_and_last_for_one_series)
{
    struct metrics out = {0};
    metrics_open(&out, (struct metric_family){METRIC_SECONDS, "lag_seconds", "Help."});
    metrics_label(&out, "follower", SLICE("a\"b\\c\nd"));
    metrics_label_number(&out, "shard", 3);
    metrics_put(&out, 1250);
    metrics_put(&out, 0);
    assert_slice(buf_slice(&out.text),
                 SLICE("# HELP lag_seconds Help.\n# TYPE lag_seconds gauge\n"
                       "lag_seconds{follower=\"a\\\"b\\\\c\\nd\",shard=\"3\"} 1.25\n"
                       "lag_seconds 0.0\n"));
    metrics_fini(&out);
}

static int64_t count_within(const int64_t *durations_us, size_t count, double bound_us)
{
    int64_t within = 0;
    for (size_t i = 0; i < count; i++)
        within += (double)durations_us[i] <= bound_us;
    return within;
}

TEST(buckets_agree_with_a_plain_count)
{
    struct rng rng = {1};
    struct histogram *histogram = NEW(struct histogram);
    int64_t durations_us[2000];
    for (size_t i = 0; i < ARRAY_LEN(durations_us); i++) {
        durations_us[i] = (int64_t)(rng_next(&rng) >> (34 + i % 28));
        histogram_add(histogram, durations_us[i]);
    }
    struct metrics out = {0};
    metrics_open(&out, (struct metric_family){METRIC_LATENCY, "took", "Help."});
    metrics_put_histogram(&out, histogram);

    size_t buckets = 0;
    for (struct slice text = buf_slice(&out.text); text.len > 0;) {
        struct slice line = slice_cut(&text, '\n');
        double bound_s;
        uint64_t count;
        if (!slice_take_prefix(&line, SLICE("took_bucket{le=\"")) ||
            !slice_to_double(slice_cut(&line, '"'), &bound_s))
            continue;
        assert_true(slice_take_prefix(&line, SLICE("} ")) && slice_to_u64(line, &count));
        assert_in_range(count, count_within(durations_us, ARRAY_LEN(durations_us), bound_s * 1e6),
                        count_within(durations_us, ARRAY_LEN(durations_us), bound_s * 1.01e6));
        buckets++;
    }
    assert_true(buckets > 10);
    metrics_fini(&out);
    free(histogram);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_are_escaped_and_last_for_one_series),
        cmocka_unit_test(buckets_agree_with_a_plain_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
