/* Two secured streams on loopback. */
#include "base/rng.h"
#include "net/address.h"
#include "net/listener.h"
#include "net/stream.h"
#include "net/tls.h"
#include "test.h"

struct end {
    struct stream stream;
    struct tls *tls; /* NULL speaks plaintext. */
    struct buf heard;
    size_t heard_at_end;
    const char *trouble;
    int status;
    bool is_open, was_connected, is_closed;
};

static struct scene {
    uv_loop_t loop;
    struct listener *listener;
    struct stream_hub *hub;
    struct end client, server;
} scene;

static struct end *const client = &scene.client, *const server = &scene.server;

#define RUN_UNTIL(condition)                                                                       \
    for (uint64_t start_ns = uv_hrtime(); !(condition); uv_run(&scene.loop, UV_RUN_NOWAIT))        \
    assert_true(uv_hrtime() - start_ns < 20e9)

static struct end *end_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct end, stream);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the handler's type. */
static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    buf_put(&end_of(stream)->heard, (struct slice){bytes, len});
    return len;
}

static void on_connected(struct stream *stream)
{
    end_of(stream)->was_connected = true;
}

static void on_ended(struct stream *stream)
{
    end_of(stream)->heard_at_end = end_of(stream)->heard.len;
    stream_finish(stream);
}

static void on_closed(struct stream *stream, int status)
{
    struct end *end = end_of(stream);
    end->status = status;
    end->trouble = stream_trouble(stream);
    end->is_closed = true;
}

static const struct stream_handlers handlers = {
    .received = on_received, .connected = on_connected, .ended = on_ended, .closed = on_closed};

static void secure(struct end *end)
{
    end->is_open = true;
    if (end->tls != NULL)
        stream_secure(&end->stream, end->tls, NULL);
    tls_free(end->tls);
}

static void on_accepted(void *context, int fd)
{
    (void)context;
    stream_accept(&server->stream, scene.hub, &handlers, fd);
    secure(server);
}

/* Returns once the server has accepted, which is before the handshake. */
static void begin(const char *client_secret, const char *server_secret)
{
    scene = (struct scene){0};
    client->tls = client_secret != NULL ? tls_new_shared_secret(slice_of(client_secret)) : NULL;
    server->tls = server_secret != NULL ? tls_new_shared_secret(slice_of(server_secret)) : NULL;
    uv_loop_init(&scene.loop);
    scene.hub = stream_hub_new(&scene.loop);

    struct sockaddr_storage address;
    assert_int_equal(address_parse("127.0.0.1:0", &address, NULL), OK);
    assert_int_equal(listener_bind(&scene.loop, &address, &scene.listener, NULL), OK);
    assert_int_equal(listener_start(scene.listener, on_accepted, NULL, NULL), OK);
    stream_connect(&client->stream, scene.hub, &handlers, &address);
    secure(client);
    RUN_UNTIL(server->is_open);
}

static int tear_down(void **state)
{
    (void)state;
    stream_abort(&client->stream, 0);
    stream_abort(&server->stream, 0);
    listener_close(scene.listener);
    stream_hub_release(scene.hub);
    uv_run(&scene.loop, UV_RUN_DEFAULT);
    buf_fini(&client->heard);
    buf_fini(&server->heard);
    return uv_loop_close(&scene.loop);
}

static void say(struct end *end, struct slice text)
{
    buf_put(stream_output(&end->stream), text);
}

TEST(early_output_waits_for_the_handshake)
{
    begin("one", "one");
    say(client, SLICE("ping"));
    say(server, SLICE("hello"));
    assert_false(client->was_connected);
    assert_int_equal(stream_backlog(&client->stream), 4);
    RUN_UNTIL(server->heard.len == 4 && client->heard.len == 5);
    assert_true(client->was_connected);
    assert_slice(buf_slice(&server->heard), SLICE("ping"));
    assert_slice(buf_slice(&client->heard), SLICE("hello"));
    assert_int_equal(stream_backlog(&client->stream), 0);
}

TEST(a_server_may_finish_before_the_handshake)
{
    begin("one", "one");
    say(server, SLICE("busy"));
    stream_finish(&server->stream);
    RUN_UNTIL(client->is_closed && server->is_closed);
    assert_slice(buf_slice(&client->heard), SLICE("busy"));
    assert_int_equal(client->status, 0);
    assert_int_equal(server->status, 0);
}

TEST(the_end_waits_behind_paused_input)
{
    begin("one", "one");
    stream_pause(&server->stream);
    RUN_UNTIL(client->was_connected);
    say(client, SLICE("last words"));
    stream_finish(&client->stream);
    RUN_UNTIL(server->stream.is_stalled);
    assert_int_equal(server->stream.phase, STREAM_OPEN);
    stream_resume(&server->stream);
    RUN_UNTIL(client->is_closed && server->is_closed);
    assert_int_equal(server->heard_at_end, strlen("last words"));
}

TEST(a_slow_reader_shows_in_the_backlog_and_loses_nothing)
{
    begin("one", "one");
    stream_pause(&server->stream);
    RUN_UNTIL(client->was_connected);
    struct rng rng = {1};
    struct buf said = {0};
    while (stream_backlog(&client->stream) < 1 << 20) {
        size_t start = said.len;
        for (uint64_t words = rng_next(&rng) % 20000; words > 0; words--)
            buf_put_hex(&said, rng_next(&rng));
        say(client, (struct slice){said.data + start, said.len - start});
        uv_run(&scene.loop, UV_RUN_NOWAIT);
        assert_true(said.len < 256 << 20);
    }
    stream_finish(&client->stream);
    stream_resume(&server->stream);
    RUN_UNTIL(server->is_closed);
    assert_true(slice_eq(buf_slice(&server->heard), buf_slice(&said)));
    buf_fini(&said);
}

TEST(a_wrong_secret_closes_both_ends_unheard)
{
    begin("one", "two");
    say(client, SLICE("ping"));
    say(server, SLICE("hello"));
    RUN_UNTIL(client->is_closed && server->is_closed);
    assert_int_equal(client->status, UV_EPROTO);
    assert_int_equal(server->status, UV_EPROTO);
    assert_string_equal(server->trouble, "binder does not verify");
    assert_false(client->was_connected);
    assert_int_equal(client->heard.len + server->heard.len, 0);
}

TEST(a_plaintext_client_is_not_heard)
{
    begin(NULL, "one");
    say(client, SLICE("GET / HTTP/1.1\r\n\r\n"));
    RUN_UNTIL(server->is_closed);
    assert_int_equal(server->status, UV_EPROTO);
    assert_int_equal(server->heard.len, 0);
}

TEST(hanging_up_fails_the_handshake)
{
    begin("one", NULL);
    stream_finish(&server->stream);
    RUN_UNTIL(client->is_closed);
    assert_int_equal(client->status, UV_EPROTO);
}

TEST(the_deadline_covers_the_handshake)
{
    begin("one", NULL);
    stream_set_deadline(&client->stream, stream_now_ms(&client->stream) + 10);
    RUN_UNTIL(client->is_closed);
    assert_int_equal(client->status, UV_ETIMEDOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(early_output_waits_for_the_handshake, tear_down),
        cmocka_unit_test_teardown(a_server_may_finish_before_the_handshake, tear_down),
        cmocka_unit_test_teardown(the_end_waits_behind_paused_input, tear_down),
        cmocka_unit_test_teardown(a_slow_reader_shows_in_the_backlog_and_loses_nothing, tear_down),
        cmocka_unit_test_teardown(a_wrong_secret_closes_both_ends_unheard, tear_down),
        cmocka_unit_test_teardown(a_plaintext_client_is_not_heard, tear_down),
        cmocka_unit_test_teardown(hanging_up_fails_the_handshake, tear_down),
        cmocka_unit_test_teardown(the_deadline_covers_the_handshake, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
