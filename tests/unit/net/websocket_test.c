#include "net/websocket_frame.h"
#include "rig.h"

#define UPGRADE "GET / HTTP/1.1\r\nConnection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n"
#define VERSION "Sec-WebSocket-Version: 13\r\n"
#define KEY "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
#define HANDSHAKE UPGRADE VERSION KEY "\r\n"
#define ACCEPTED "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n"

static void send_frame(struct rig *rig, enum websocket_opcode opcode, struct slice payload)
{
    websocket_put_frame(&rig->client.unsent, opcode, payload, &(uint32_t){0x12345678});
    rig_turn(rig);
}

static void shake_hands(struct rig *rig)
{
    rig_send(rig, SLICE(HANDSHAKE));
    rig_expect(rig, ACCEPTED);
}

static void echoes_pongs_and_closes(void **state)
{
    struct rig *rig = *state;
    shake_hands(rig);
    send_frame(rig, WEBSOCKET_TEXT, SLICE("one"));
    send_frame(rig, WEBSOCKET_PING, SLICE("two"));
    send_frame(rig, WEBSOCKET_BINARY, SLICE("six"));
    send_frame(rig, WEBSOCKET_CLOSE, SLICE("\x03\xE8"));
    rig_expect(rig, "\x81\3one\x8A\3two\x81\3six\x88\2\x03\xE8");
    RIG_UNTIL(rig, rig->client.has_ended);
    assert_int_equal(rig->closed_count, 1);
    rig_stop(rig);
    assert_int_equal(rig->closed_count, 1);
}

static void a_handshake_waits_for_earlier_replies_and_keeps_later_frames(void **state)
{
    struct rig *rig = *state;
    buf_put(&rig->client.unsent, SLICE("GET /hold HTTP/1.1\r\n\r\n" HANDSHAKE));
    send_frame(rig, WEBSOCKET_TEXT, SLICE("soon"));
    rig_run_ms(rig, 5);
    assert_null(rig->socket);
    exchange_reply(rig_take(rig, 0), &(struct reply){.status = 204});
    rig_expect(rig, "204 No Content");
    rig_expect(rig, ACCEPTED "\x81\4soon");
}

static void a_flawed_handshake_is_a_plain_request(void **state)
{
    struct rig *rig = *state;
    const char *flawed[] = {
        UPGRADE VERSION "\r\n",
        UPGRADE VERSION "Sec-WebSocket-Key: short\r\n\r\n",
        UPGRADE KEY "Sec-WebSocket-Version: 8\r\n\r\n",
        UPGRADE VERSION KEY "Content-Length: 1\r\n\r\nx",
        "GET / HTTP/1.1\r\nUpgrade: websocket\r\n" VERSION KEY "\r\n",
    };
    for (size_t i = 0; i < ARRAY_LEN(flawed); i++) {
        rig_send(rig, slice_of(flawed[i]));
        rig_expect(rig, "200 OK");
    }
}

static void a_long_message_closes_with_1009(void **state)
{
    struct rig *rig = *state;
    shake_hands(rig);
    send_frame(rig, WEBSOCKET_TEXT, rig_filler(WEBSOCKET_MESSAGE_MAX + 1));
    rig_expect(rig, "\x03\xF1the message is too long");
    assert_int_equal(rig->closed_count, 1);
}

static void a_server_short_of_memory_closes_a_half_sent_message_with_1013(void **state)
{
    enum { HELD_MAX = 1000 };
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.held_max = HELD_MAX});
    shake_hands(rig);
    websocket_put_frame(&rig->client.unsent, WEBSOCKET_TEXT, rig_filler(HELD_MAX), &(uint32_t){0});
    rig->client.unsent.data[0] = WEBSOCKET_TEXT; /* Not the last fragment. */
    rig_expect(rig, "\x03\xF5");
    RIG_UNTIL(rig, rig->closed_count == 1);
}

static void closed_never_runs_inside_a_call(void **state)
{
    struct rig *rig = *state;
    shake_hands(rig);
    websocket_close(rig->socket, 4001, "replaced");
    websocket_send(rig->socket, SLICE("dropped"));
    assert_int_equal(rig->closed_count, 0);
    rig_expect(rig, "\x0F\xA1replaced");
    assert_int_equal(rig->closed_count, 1);
    assert_int_equal(rig->client.received.len, 0);
}

static void a_peer_that_does_not_read_is_disconnected(void **state)
{
    struct rig *rig = *state;
    shake_hands(rig);
    rig->client.is_deaf = true;
    for (int i = 0; i < 1000 && rig->socket != NULL; i++) {
        websocket_send(rig->socket, rig_filler(RIG_BIG_LEN));
        assert_true(websocket_backlog(rig->socket) < WEBSOCKET_BACKLOG_MAX + 2 * RIG_BIG_LEN);
        rig_turn(rig);
    }
    assert_int_equal(rig->closed_count, 1);
}

static void a_quiet_socket_lasts_until_its_peer_leaves(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.request_timeout_ms = 100, .idle_timeout_ms = 100});
    shake_hands(rig);
    rig_run_ms(rig, 150);
    assert_non_null(rig->socket);
    rig_hang_up(rig);
    RIG_UNTIL(rig, rig->closed_count == 1);
}

static void a_stopping_server_says_1001(void **state)
{
    struct rig *rig = *state;
    shake_hands(rig);
    rig_stop(rig);
    assert_int_equal(rig->closed_count, 1);
    rig_expect(rig, "\x03\xE9the server is stopping");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(echoes_pongs_and_closes),
        RIG_TEST(a_handshake_waits_for_earlier_replies_and_keeps_later_frames),
        RIG_TEST(a_flawed_handshake_is_a_plain_request),
        RIG_TEST(a_long_message_closes_with_1009),
        RIG_TEST(a_server_short_of_memory_closes_a_half_sent_message_with_1013),
        RIG_TEST(closed_never_runs_inside_a_call),
        RIG_TEST(a_peer_that_does_not_read_is_disconnected),
        RIG_TEST(a_quiet_socket_lasts_until_its_peer_leaves),
        RIG_TEST(a_stopping_server_says_1001),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
