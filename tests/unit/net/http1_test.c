#include "rig.h"

#define GET(target) "GET " target " HTTP/1.1\r\n\r\n"

static void reply(struct exchange *exchange, const char *body)
{
    exchange_reply(exchange, &(struct reply){.status = 200, .body = slice_of(body)});
}

static void send_many(struct rig *rig, struct slice request, size_t count)
{
    for (size_t i = 1; i < count; i++)
        buf_put(&rig->client.unsent, request);
    rig_send(rig, request);
}

static void expect_end(struct rig *rig)
{
    RIG_UNTIL(rig, rig->client.has_ended);
    assert_false(rig->client.was_reset);
    assert_string_equal(rig->client.received.data, "");
}

static void replies_keep_the_order_of_requests(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE(GET("/hold") GET("/?second") GET("/stream") GET("/hold")));
    reply(rig_take(rig, 2), "fourth");
    struct exchange *stream = rig_take(rig, 1);
    exchange_write(stream, SLICE("third, and 18 long"));
    rig_run_ms(rig, 5);
    assert_int_equal(rig->client.received.len, 0);

    reply(rig_take(rig, 0), "first");
    rig_expect(rig, "Content-Length: 5\r\n\r\nfirstHTTP/1.1 200 OK\r\n");
    rig_expect(rig, "second");
    rig_expect(rig, "chunked\r\n\r\n12\r\nthird, and 18 long\r\n");
    exchange_end(stream);
    rig_expect(rig, "0\r\n\r\nHTTP/1.1 200 OK\r\n");
    rig_expect(rig, "fourth");
}

static void a_full_pipeline_waits_for_replies(void **state)
{
    struct rig *rig = *state;
    send_many(rig, SLICE(GET("/hold")), HTTP1_PIPELINE_MAX + 5);
    RIG_UNTIL(rig, rig->held.len >= HTTP1_PIPELINE_MAX);
    rig_run_ms(rig, 5);
    assert_int_equal(rig->held.len, HTTP1_PIPELINE_MAX);
    reply(rig_take(rig, 0), "");
    RIG_UNTIL(rig, rig->held.len == HTTP1_PIPELINE_MAX + 1);
}

static void parked_replies_are_bounded(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE(GET("/hold")));
    send_many(rig, SLICE(GET("/big")), 50);
    rig_run_ms(rig, 20);
    assert_in_range(rig->request_count, 1, 2 + HTTP1_PARKED_MAX / RIG_BIG_LEN);
    reply(rig_take(rig, 0), "");
    RIG_UNTIL(rig, rig->client.received.len > (size_t)50 * RIG_BIG_LEN);
}

static void a_client_that_does_not_read_is_not_read(void **state)
{
    struct rig *rig = *state;
    rig->client.is_deaf = true;
    send_many(rig, SLICE(GET("/big")), 1000);
    rig_run_ms(rig, 100);
    assert_in_range(rig->request_count, 1, 500);

    rig->client.is_deaf = false;
    for (int i = 0; i < 1000; i++)
        rig_expect(rig, "200 OK");
}

static void a_busy_connection_lets_the_loop_turn(void **state)
{
    struct rig *rig = *state;
    send_many(rig, SLICE(GET("/slow")), 100);
    RIG_UNTIL(rig, rig->request_count > 0);
    assert_in_range(rig->request_count, 1, 20);
    RIG_UNTIL(rig, rig->request_count == 100);
}

static void continue_comes_in_its_turn(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE(GET("/hold") "POST / HTTP/1.1\r\nExpect: 100-Continue\r\n"
                                     "Content-Length: 4\r\n\r\n"));
    reply(rig_take(rig, 0), "held");
    rig_expect(rig, "heldHTTP/1.1 100 Continue\r\n\r\n");
    rig_send(rig, SLICE("body"));
    rig_expect(rig, "\r\n\r\nbody");
}

static void head_gets_the_length_without_the_body(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("HEAD /?abc HTTP/1.1\r\n\r\nHEAD /stream HTTP/1.1\r\n\r\n"));
    rig_expect(rig, "Content-Length: 3\r\n\r\nHTTP/1.1 200 OK");
    exchange_write(rig->held.items[0], SLICE("unseen"));
    rig_expect(rig, "\r\n\r\n");
    expect_end(rig);
}

static void http_1_0_closes_unless_asked_and_has_no_chunks(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
                        "GET /stream HTTP/1.0\r\n\r\n" GET("/?ignored")));
    struct exchange *stream = rig_take(rig, 0);
    exchange_write(stream, SLICE("plain"));
    exchange_end(stream);
    rig_expect(rig, "Connection: keep-alive");
    rig_expect(rig, "Connection: close");
    rig_expect(rig, "\r\n\r\nplain");
    expect_end(rig);
}

static void headers_are_found_in_any_case(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("GET /header?prefer HTTP/1.1\r\nPREFER:  wait=5 \r\n\r\n"));
    rig_expect(rig, "Content-Length: 6\r\n\r\nwait=5");
}

static void a_half_closed_client_gets_its_reply(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE(GET("/hold")));
    shutdown(rig->client.fd, SHUT_WR);
    rig_run_ms(rig, 5);
    reply(rig_take(rig, 0), "late");
    rig_expect(rig, "late");
    expect_end(rig);
    assert_int_equal(rig->gone_count, 0);
}

static void a_stream_hears_that_its_client_left(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE(GET("/stream")));
    rig_expect(rig, "\r\n\r\n");
    rig_hang_up(rig);
    RIG_UNTIL(rig, rig->gone_count == 1);
    assert_true(exchange_is_gone(rig->held.items[0]));
    exchange_write(rig->held.items[0], SLICE("harmless"));
}

static void a_stream_that_is_not_read_is_cut(void **state)
{
    struct rig *rig = *state;
    rig->client.is_deaf = true;
    rig_send(rig, SLICE(GET("/stream")));
    struct exchange *stream = rig_take(rig, 0);
    for (int i = 0; i < 100 && rig->gone_count == 0; i++) {
        exchange_write(stream, rig_filler(1 << 20));
        assert_true(exchange_backlog(stream) < SERVER_STREAM_BACKLOG_MAX + (2 << 20));
        rig_turn(rig);
    }
    assert_int_equal(rig->gone_count, 1);
    exchange_end(stream);
}

static void the_largest_body_passes_and_a_413_is_not_lost(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("POST / HTTP/1.1\r\nContent-Length: 4194304\r\n\r\n"));
    rig_send(rig, rig_filler(SERVER_BODY_MAX));
    rig_expect(rig, "Content-Length: 4194304\r\n\r\n");
    RIG_UNTIL(rig, rig->client.received.len == SERVER_BODY_MAX);

    rig->client.is_deaf = true;
    rig_send(rig, SLICE("POST / HTTP/1.1\r\nContent-Length: 8000000\r\n\r\n"));
    rig_send(rig, rig_filler(8000000));
    RIG_UNTIL(rig, rig->client.unsent.len == 0);
    rig->client.is_deaf = false;
    rig_expect(rig, "HTTP/1.1 413 Content Too Large");
    rig_expect(rig, "at most 4194304 bytes\"}");
    expect_end(rig);
}

static void a_refusal_is_valid_json_whatever_it_quotes(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("POST /refuse HTTP/1.1\r\nContent-Length: 6\r\n\r\n\"é\xFF\n\xC3"));
    rig_expect(rig, "Content-Type: application/problem+json\r\nRetry-After: 1\r\n");
    rig_expect(rig, "{\"type\":\"about:blank\",\"title\":\"Service Unavailable\",\"status\":503,"
                    "\"detail\":\"\\\"é\uFFFD\\u000a\uFFFD\"}");
}

static void a_malformed_request_is_refused_after_earlier_replies(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE(GET("/hold") "what?\r\n"));
    reply(rig_take(rig, 0), "held");
    rig_expect(rig, "heldHTTP/1.1 400 Bad Request");
    rig_expect(rig, "}");
    expect_end(rig);
}

static void a_slow_request_times_out_however_it_trickles(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.request_timeout_ms = 30});
    rig_send(rig, SLICE("GET /"));
    for (int i = 0; i < 1000 && rig->client.received.len == 0; i++) {
        rig_send(rig, SLICE("x"));
        rig_run_ms(rig, 1);
    }
    assert_non_null(strstr(rig->client.received.data, "408 Request Timeout"));
}

static void idleness_spares_held_replies_and_streams(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.request_timeout_ms = 100, .idle_timeout_ms = 100});
    rig_send(rig, SLICE(GET("/hold") GET("/stream")));
    rig_run_ms(rig, 150);
    reply(rig_take(rig, 0), "held");
    rig_run_ms(rig, 150);
    exchange_end(rig_take(rig, 1));
    rig_expect(rig, "held");
    rig_expect(rig, "\r\n\r\n0\r\n\r\n");
    expect_end(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(replies_keep_the_order_of_requests),
        RIG_TEST(a_full_pipeline_waits_for_replies),
        RIG_TEST(parked_replies_are_bounded),
        RIG_TEST(a_client_that_does_not_read_is_not_read),
        RIG_TEST(a_busy_connection_lets_the_loop_turn),
        RIG_TEST(continue_comes_in_its_turn),
        RIG_TEST(head_gets_the_length_without_the_body),
        RIG_TEST(http_1_0_closes_unless_asked_and_has_no_chunks),
        RIG_TEST(headers_are_found_in_any_case),
        RIG_TEST(a_half_closed_client_gets_its_reply),
        RIG_TEST(a_stream_hears_that_its_client_left),
        RIG_TEST(a_stream_that_is_not_read_is_cut),
        RIG_TEST(the_largest_body_passes_and_a_413_is_not_lost),
        RIG_TEST(a_refusal_is_valid_json_whatever_it_quotes),
        RIG_TEST(a_malformed_request_is_refused_after_earlier_replies),
        RIG_TEST(a_slow_request_times_out_however_it_trickles),
        RIG_TEST(idleness_spares_held_replies_and_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
