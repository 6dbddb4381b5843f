/* The client writes frames by hand, so that it can split and withhold them as no library would. */
#include <nghttp2/nghttp2.h>

#include "net/grpc.h"
#include "rig.h"

enum { FRAME_HEADER_LEN = 9, FRAME_MAX = 16384, END = NGHTTP2_FLAG_END_STREAM };

#define GRPC "application/grpc"
#define PLAIN "text/plain"

static void put_number(struct buf *out, size_t value, size_t len)
{
    while (len-- > 0)
        buf_put_char(out, (char)(value >> 8 * len));
}

static size_t get_number(const char *bytes, size_t len)
{
    size_t value = 0;
    for (size_t i = 0; i < len; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

static void put_frame(struct rig *rig, size_t id, size_t type, size_t flags, struct slice payload)
{
    put_number(&rig->client.unsent, payload.len << 16 | type << 8 | flags, 5);
    put_number(&rig->client.unsent, id, 4);
    buf_put(&rig->client.unsent, payload);
}

/* An HPACK literal, for names and values under 127 bytes. */
static void put_field(struct buf *block, const char *name, const char *value)
{
    buf_printf(block, "%c%c%s%c%s", 0, (int)strlen(name), name, (int)strlen(value), value);
}

static struct buf header_block(const char *method, const char *path, const char *content_type)
{
    struct buf block = {0};
    put_field(&block, ":method", method);
    put_field(&block, ":scheme", "http");
    put_field(&block, ":authority", "hailer.test");
    put_field(&block, ":path", path);
    put_field(&block, "content-type", content_type);
    return block;
}

static void put_block(struct rig *rig, size_t id, size_t flags, struct buf block)
{
    put_frame(rig, id, NGHTTP2_HEADERS, flags | NGHTTP2_FLAG_END_HEADERS, buf_slice(&block));
    buf_fini(&block);
}

static void put_get(struct rig *rig, size_t id, const char *path)
{
    put_block(rig, id, END, header_block("GET", path, PLAIN));
}

static void put_cancelled_get(struct rig *rig, size_t id)
{
    put_get(rig, id, "/");
    put_frame(rig, id, NGHTTP2_RST_STREAM, 0, SLICE("\0\0\0\x8"));
}

static void put_data(struct rig *rig, size_t id, size_t flags, struct slice data)
{
    for (; data.len > FRAME_MAX; data = (struct slice){data.data + FRAME_MAX, data.len - FRAME_MAX})
        put_frame(rig, id, NGHTTP2_DATA, 0, (struct slice){data.data, FRAME_MAX});
    put_frame(rig, id, NGHTTP2_DATA, flags, data);
}

static void put_call(struct rig *rig, size_t id, const char *path, struct slice body)
{
    put_block(rig, id, 0, header_block("POST", path, GRPC));
    put_data(rig, id, END, body);
}

/* Sends the preface a byte at a time. A header table of size 0 lets each block be read alone. */
static void greet(struct rig *rig, bool opens_windows)
{
    for (size_t i = 0; i < NGHTTP2_CLIENT_MAGIC_LEN; i++)
        rig_send(rig, (struct slice){&NGHTTP2_CLIENT_MAGIC[i], 1});
    put_frame(rig, 0, NGHTTP2_SETTINGS, 0, SLICE("\0\1\0\0\0\0"));
    if (opens_windows) {
        put_frame(rig, 0, NGHTTP2_SETTINGS, 0, SLICE("\0\4\x40\0\0\0"));
        put_frame(rig, 0, NGHTTP2_WINDOW_UPDATE, 0, SLICE("\x40\0\0\0"));
    }
}

static void log_headers(struct buf *log, struct slice block)
{
    nghttp2_hd_inflater *inflater;
    assert_int_equal(nghttp2_hd_inflate_new(&inflater), 0);
    for (int flags = 0; !(flags & NGHTTP2_HD_INFLATE_FINAL);) {
        nghttp2_nv field;
        ssize_t len = nghttp2_hd_inflate_hd2(inflater, &field, &flags, (const uint8_t *)block.data,
                                             block.len, true);
        assert_true(len >= 0);
        block = (struct slice){block.data + len, block.len - (size_t)len};
        if ((flags & NGHTTP2_HD_INFLATE_EMIT) && strcmp((char *)field.name, "date") != 0)
            buf_printf(log, "%s=%s;", (char *)field.name, (char *)field.value);
    }
    nghttp2_hd_inflate_del(inflater);
}

/* Reads frames until stream `id` ends, and tells what came on it. Other streams' are dropped. */
static struct buf read_reply(struct rig *rig, size_t id)
{
    struct buf log = {0}, *in = &rig->client.received;
    for (bool has_ended = false; !has_ended;) {
        RIG_UNTIL(rig, in->len >= FRAME_HEADER_LEN &&
                           in->len >= FRAME_HEADER_LEN + get_number(in->data, 3));
        struct slice payload = {in->data + FRAME_HEADER_LEN, get_number(in->data, 3)};
        char type = in->data[3];
        if (get_number(in->data + 5, 4) == id) {
            if (type == NGHTTP2_HEADERS)
                log_headers(&log, payload);
            else if (type == NGHTTP2_DATA)
                buf_put(&log, payload);
            else if (type == NGHTTP2_RST_STREAM)
                buf_printf(&log, "reset=%zu;", get_number(payload.data, 4));
            has_ended = type == NGHTTP2_RST_STREAM || (in->data[4] & END);
        }
        buf_consume(in, FRAME_HEADER_LEN + payload.len);
    }
    return log;
}

static void expect_reply(struct rig *rig, size_t id, struct slice part)
{
    struct buf log = read_reply(rig, id);
    if (log.len == 0 || memmem(log.data, log.len, part.data, part.len) == NULL)
        fail_msg("no \"%.*s\" in \"%.*s\"", SLICE_ARG(part), SLICE_ARG(buf_slice(&log)));
    buf_fini(&log);
}

static void replies_do_not_wait_for_each_other(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    put_get(rig, 1, "/hold");
    put_get(rig, 3, "/header?host");
    expect_reply(rig, 3, SLICE(":status=200;content-length=11;hailer.test"));
    exchange_refuse(rig_take(rig, 0), 429, "later");
    expect_reply(rig, 1, SLICE(":status=429;content-type=application/problem+json;retry-after=1;"));

    put_block(rig, 5, END, header_block("HEAD", "/?abc", PLAIN));
    struct buf head = read_reply(rig, 5);
    assert_slice(buf_slice(&head), SLICE(":status=200;content-length=3;"));
    buf_fini(&head);
}

static void a_stream_goes_on_until_it_is_ended_or_reset(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    put_get(rig, 1, "/stream");
    put_get(rig, 3, "/stream");
    put_frame(rig, 3, NGHTTP2_RST_STREAM, 0, SLICE("\0\0\0\x8"));
    RIG_UNTIL(rig, rig->gone_count == 1);

    struct exchange *stream = rig_take(rig, 0);
    exchange_write(stream, SLICE("one,"));
    RIG_UNTIL(rig, exchange_backlog(stream) == 0);
    exchange_write(stream, SLICE("two"));
    exchange_end(stream);
    expect_reply(rig, 1, SLICE("text/event-stream;cache-control=no-cache;one,two"));
}

static void a_prefix_may_be_split_over_frames(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    put_block(rig, 1, 0, header_block("POST", "/echo", GRPC));
    put_data(rig, 1, 0, SLICE("\0\0\0"));
    put_data(rig, 1, 0, SLICE("\0\2hi"));
    put_data(rig, 1, END, SLICE(""));
    expect_reply(rig, 1, SLICE(":status=200;content-type=" GRPC ";\0\0\0\0\2higrpc-status=0;"));
}

static void one_connection_carries_large_batches_and_many_calls(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    struct buf batch = {0};
    grpc_frame(&batch, rig_filler(200000));
    put_call(rig, 1, "/echo", buf_slice(&batch));
    expect_reply(rig, 1, buf_slice(&batch));
    buf_fini(&batch);

    for (size_t id = 3; id < 3 + 2 * 20000; id += 2) {
        put_call(rig, id, "/echo", SLICE("\0\0\0\0\0"));
        expect_reply(rig, id, SLICE("\0\0\0\0\0grpc-status=0;"));
    }
}

static void failed_calls_get_their_status(void **state)
{
    struct rig *rig = *state;
    const struct slice cases[][2] = {
        {SLICE("\0\0\0\0\3%\xFF!"), SLICE("grpc-status=14;grpc-message=%25%EF%BF%BD!;")},
        {SLICE("\1\0\0\0\1x"), SLICE("grpc-accept-encoding=identity;grpc-status=12;")},
        {SLICE("\0\0\0\0\0\0\0\0\0\0"), SLICE("grpc-status=12;")},
        {SLICE("\0\0\0\0\2x"), SLICE("grpc-status=13;")},
        {SLICE("\0\x7F\0\0\0"), SLICE("grpc-status=8;")},
    };
    greet(rig, true);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        put_call(rig, 2 * i + 1, "/refuse", cases[i][0]);
        expect_reply(rig, 2 * i + 1, cases[i][1]);
    }
}

static void large_requests_are_refused_and_the_connection_lives(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    put_block(rig, 1, 0, header_block("POST", "/", PLAIN));
    put_data(rig, 1, END, rig_filler(SERVER_BODY_MAX + 1));
    expect_reply(rig, 1, SLICE(":status=413;"));

    struct buf block = header_block("GET", "/", PLAIN);
    for (int i = 0; i < SERVER_HEADERS_MAX; i++)
        put_field(&block, "a", "b");
    put_block(rig, 3, END, block);
    expect_reply(rig, 3, SLICE(":status=431;"));

    put_get(rig, 5, "/?fine");
    expect_reply(rig, 5, SLICE("fine"));
}

static void streams_are_limited(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    for (size_t i = 0; i <= HTTP2_STREAMS_MAX; i++)
        put_get(rig, 2 * i + 1, "/hold");
    expect_reply(rig, 2 * HTTP2_STREAMS_MAX + 1, SLICE("reset=7;"));
    assert_int_equal(rig->held.len, HTTP2_STREAMS_MAX);
    rig_hang_up(rig);
    RIG_UNTIL(rig, rig->gone_count == HTTP2_STREAMS_MAX);
}

static void unfinished_requests_are_bounded(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    size_t id = 1;
    for (size_t sent = 0; sent < HTTP2_BODIES_MAX; sent += SERVER_BODY_MAX, id += 2) {
        put_block(rig, id, 0, header_block("POST", "/", PLAIN));
        put_data(rig, id, 0, rig_filler(SERVER_BODY_MAX));
        RIG_UNTIL(rig, rig->client.unsent.len == 0);
    }
    expect_reply(rig, id - 2, SLICE("bytes of unfinished requests"));
}

static void unread_replies_are_bounded(void **state)
{
    struct rig *rig = *state;
    greet(rig, false);
    for (size_t i = 0; i < 400; i++)
        put_get(rig, 2 * i + 1, "/big");
    put_call(rig, 801, "/echo", SLICE("\0\0\0\0\0"));
    expect_reply(rig, 801, SLICE("bytes of unread replies"));
    assert_in_range(rig->request_count, 1, 2 + HTTP2_REPLIES_MAX / RIG_BIG_LEN);
}

static void a_stream_that_is_not_read_is_reset(void **state)
{
    struct rig *rig = *state;
    greet(rig, false);
    put_get(rig, 1, "/stream");
    struct exchange *stream = rig_take(rig, 0);
    for (size_t i = 0; i < SERVER_STREAM_BACKLOG_MAX / SERVER_BODY_MAX + 2; i++) {
        exchange_write(stream, rig_filler(SERVER_BODY_MAX));
        rig_turn(rig);
    }
    exchange_end(stream);
    expect_reply(rig, 1, SLICE("reset=8;"));
}

static void resets_are_limited(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    size_t id = 1;
    for (int i = 0; i < HTTP2_RESETS_MAX; i++, id += 2)
        put_cancelled_get(rig, id);
    put_get(rig, id, "/?still-served");
    expect_reply(rig, id, SLICE("still-served"));

    for (int i = 0; i < 4 * HTTP2_RESETS_MAX; i++)
        put_cancelled_get(rig, id += 2);
    RIG_UNTIL(rig, rig->client.has_ended);
    assert_in_range(rig->request_count, HTTP2_RESETS_MAX, 4 * HTTP2_RESETS_MAX);
}

static void a_server_short_of_memory_refuses_unfinished_requests(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.held_max = RIG_BIG_LEN});
    greet(rig, true);
    put_block(rig, 1, 0, header_block("POST", "/", PLAIN));
    put_data(rig, 1, 0, rig_filler(RIG_BIG_LEN));
    expect_reply(rig, 1, SLICE("too many unfinished requests"));
    put_get(rig, 3, "/?fine");
    expect_reply(rig, 3, SLICE("fine"));
}

static void a_reply_counts_whole_until_its_last_byte_is_read(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.held_max = (size_t)5 * RIG_BIG_LEN});
    greet(rig, true);
    struct buf window = {0};
    put_number(&window, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 2);
    put_number(&window, RIG_BIG_LEN - 1, 4);
    put_frame(rig, 0, NGHTTP2_SETTINGS, 0, buf_slice(&window));
    buf_fini(&window);
    for (size_t i = 0; i < 6; i++)
        put_get(rig, 2 * i + 1, "/big");
    RIG_UNTIL(rig, rig->client.has_ended);
}

static void time_outs_spare_a_held_reply(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.request_timeout_ms = 100, .idle_timeout_ms = 200});
    greet(rig, true);
    put_get(rig, 1, "/hold");
    put_block(rig, 3, 0, header_block("POST", "/", PLAIN));
    expect_reply(rig, 3, SLICE(":status=408;"));
    rig_run_ms(rig, 250);
    exchange_reply(rig_take(rig, 0), &(struct reply){.status = 204});
    expect_reply(rig, 1, SLICE(":status=204;"));
    RIG_UNTIL(rig, rig->client.has_ended);
}

static void a_protocol_error_ends_the_connection(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    put_data(rig, 0, 0, SLICE("on no stream"));
    RIG_UNTIL(rig, rig->client.has_ended);
    assert_false(rig->client.was_reset);
}

static void a_long_frame_ends_the_connection(void **state)
{
    struct rig *rig = *state;
    greet(rig, true);
    put_block(rig, 1, 0, header_block("POST", "/", PLAIN));
    put_frame(rig, 1, NGHTTP2_DATA, END, rig_filler(FRAME_MAX + 1));
    RIG_UNTIL(rig, rig->client.has_ended);
    assert_int_equal(rig->request_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(replies_do_not_wait_for_each_other),
        RIG_TEST(a_stream_goes_on_until_it_is_ended_or_reset),
        RIG_TEST(a_prefix_may_be_split_over_frames),
        RIG_TEST(one_connection_carries_large_batches_and_many_calls),
        RIG_TEST(failed_calls_get_their_status),
        RIG_TEST(large_requests_are_refused_and_the_connection_lives),
        RIG_TEST(streams_are_limited),
        RIG_TEST(unfinished_requests_are_bounded),
        RIG_TEST(unread_replies_are_bounded),
        RIG_TEST(a_stream_that_is_not_read_is_reset),
        RIG_TEST(resets_are_limited),
        RIG_TEST(a_server_short_of_memory_refuses_unfinished_requests),
        RIG_TEST(a_reply_counts_whole_until_its_last_byte_is_read),
        RIG_TEST(time_outs_spare_a_held_reply),
        RIG_TEST(a_long_frame_ends_the_connection),
        RIG_TEST(a_protocol_error_ends_the_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
