#include "net/http1_parser.h"

#include "base/rng.h"
#include "rig.h"

static const char pipeline[] =
    "GET /a?b=c HTTP/1.1\r\nHost: h\r\nEmpty:\r\nX:  y z\r\n\r\n"
    "POST /len HTTP/1.1\r\nContent-Length: 5\r\nExpect: 100-continue\r\n\r\nhello"
    "\r\nPUT /chunks HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    "2;x=y\r\nab\r\n3\r\ncde\r\n0\r\nTrailer: t\r\n\r\n"
    "POST /h2c HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 2\r\n\r\nhi"
    "HEAD http://h/old HTTP/1.0\r\n\r\n";

static void record(struct buf *log, const struct http1_message *message)
{
    const struct request *request = &message->request;
    buf_printf(log, "%.*s %.*s ?%.*s", SLICE_ARG(request->method), SLICE_ARG(request->path),
               SLICE_ARG(request->query));
    for (size_t i = 0; i < request->header_count; i++)
        buf_printf(log, " %.*s=%.*s", SLICE_ARG(request->headers[i].name),
                   SLICE_ARG(request->headers[i].value));
    buf_printf(log, " [%.*s]%s%s\n", SLICE_ARG(request->body), message->is_head ? " head" : "",
               message->keeps_alive ? "" : " last");
}

/* Parses `wire` in pieces of up to `piece_max`, moving the bytes each time, and logs the result. */
static struct buf parse_in_pieces(struct slice wire, uint32_t piece_max, struct rng *rng)
{
    struct http1_parser parser;
    struct http1_message message;
    struct buf log = {0}, held = {0};
    http1_parser_init(&parser);
    enum http1_progress progress = HTTP1_PARTIAL;
    for (size_t at = 0; at < wire.len && progress != HTTP1_REFUSED;) {
        size_t piece = 1 + rng_below(rng, piece_max);
        piece = MIN(piece, wire.len - at);
        struct buf moved = {0};
        buf_put(&moved, buf_slice(&held));
        buf_put(&moved, (struct slice){wire.data + at, piece});
        buf_fini(&held);
        held = moved;
        at += piece;
        while ((progress = http1_parse(&parser, held.data, held.len, &message)) == HTTP1_WHOLE) {
            record(&log, &message);
            buf_consume(&held, message.len);
        }
        if (progress == HTTP1_REFUSED)
            buf_printf(&log, "%d", message.status);
    }
    buf_fini(&held);
    return log;
}

TEST(any_split_gives_the_same_requests)
{
    for (uint32_t seed = 1; seed < 1000; seed++) {
        struct buf log = parse_in_pieces(slice_of(pipeline), seed, &(struct rng){seed});
        assert_string_equal(log.data,
                            "GET /a ?b=c Host=h Empty= X=y z []\n"
                            "POST /len ? Content-Length=5 Expect=100-continue [hello]\n"
                            "PUT /chunks ? Transfer-Encoding=chunked [abcde]\n"
                            "POST /h2c ? Connection=Upgrade Upgrade=h2c Content-Length=2 [hi]\n"
                            "GET /old ? [] head last\n");
        buf_fini(&log);
    }
}

TEST(damaged_input_parses_the_same_in_any_split)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        struct rng rng = {seed};
        char damaged[sizeof pipeline];
        memcpy(damaged, pipeline, sizeof pipeline);
        struct slice wire = {damaged, sizeof damaged - 1};
        damaged[rng_below(&rng, (uint32_t)wire.len)] = (char)rng_next(&rng);

        struct buf one = parse_in_pieces(wire, 8, &rng), other = parse_in_pieces(wire, 999, &rng);
        if (!slice_eq(buf_slice(&one), buf_slice(&other)))
            fail_msg("seed %d", (int)seed);
        buf_fini(&one);
        buf_fini(&other);
    }
}

/* Expects `status` for `start` followed by `count` times `unit`. */
static void expect_refusal(const char *status, const char *start, struct slice unit, size_t count)
{
    struct buf wire = {0};
    buf_put(&wire, slice_of(start));
    for (size_t i = 0; i < count; i++)
        buf_put(&wire, unit);
    struct buf log = parse_in_pieces(buf_slice(&wire), 1 << 20, &(struct rng){count});
    assert_slice(buf_slice(&log), slice_of(status));
    buf_fini(&log);
    buf_fini(&wire);
}

TEST(refuses_what_is_malformed_or_too_large)
{
    const char *chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    expect_refusal("400", "nonsense", SLICE("\r\n"), 2);
    expect_refusal("400", "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
                   SLICE("\r\n"), 2);
    expect_refusal("505", "GET / HTTP/2.0", SLICE("\r\n"), 2);
    expect_refusal("431", "GET /", SLICE("x"), SERVER_HEAD_MAX);
    expect_refusal("431", "GET / HTTP/1.1\r\n", SLICE("a: b\r\n"), SERVER_HEADERS_MAX + 1);
    expect_refusal("413", "POST / HTTP/1.1\r\nContent-Length: 4194305", SLICE("\r\n"), 2);
    expect_refusal("413", chunked, SLICE("10\r\n0123456789abcdef\r\n"), SERVER_BODY_MAX / 16 + 1);
    expect_refusal("413", chunked, SLICE("1\r\nx\r\n"), HTTP1_WIRE_MAX / 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same_requests),
        cmocka_unit_test(damaged_input_parses_the_same_in_any_split),
        cmocka_unit_test(refuses_what_is_malformed_or_too_large),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
