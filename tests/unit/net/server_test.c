#include <sys/resource.h>
#include <unistd.h>

#include "net/connection.h"
#include "rig.h"

static void a_taken_port_is_reported(void **state)
{
    struct rig *rig = *state;
    struct server_options options = {.listen = server_address(rig->server)};
    struct server *second;
    struct diag diag;
    assert_int_equal(server_open(&rig->loop, &options, &second, &diag), ERR_UNAVAILABLE);
    assert_non_null(strstr(diag.text, "address already in use"));
}

static void closing_writes_given_replies_and_abandons_the_rest(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("GET /hold HTTP/1.1\r\n\r\nGET /hold HTTP/1.1\r\n\r\n"));
    struct exchange *first = rig_take(rig, 0), *second = rig_take(rig, 1);
    exchange_reply(first, &(struct reply){.status = 201});
    rig_stop(rig);
    assert_int_equal(rig->gone_count, 1);
    exchange_refuse(second, 503, "too late");
    rig_expect(rig, "201 Created");
    RIG_UNTIL(rig, rig->client.has_ended);
}

static void reply_from_prepare(uv_prepare_t *prepare)
{
    exchange_reply(prepare->data, &(struct reply){.status = 204});
    uv_close((uv_handle_t *)prepare, NULL);
}

/* A prepare handle is the last thing to run before the loop blocks. */
static void output_keeps_the_loop_from_blocking(void **state)
{
    struct rig *rig = *state;
    rig_send(rig, SLICE("GET /hold HTTP/1.1\r\n\r\n"));
    uv_prepare_t prepare = {.data = rig_take(rig, 0)};
    uv_prepare_init(&rig->loop, &prepare);
    uv_prepare_start(&prepare, reply_from_prepare);
    rig_turn(rig);
    assert_int_equal(uv_backend_timeout(&rig->loop), 0);
    rig_expect(rig, "204 No Content");
    assert_int_not_equal(uv_backend_timeout(&rig->loop), 0);
}

static void a_silent_connection_is_closed(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.idle_timeout_ms = 10});
    RIG_UNTIL(rig, rig->client.has_ended);
    assert_int_equal(rig->client.received.len, 0);
}

static void one_connection_too_many_gets_503(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.connections_max = 1});
    int first = dup(rig->client.fd);
    rig_connect(rig);
    rig_expect(rig, "503 Service Unavailable");
    close(first);
}

static void service_resumes_after_descriptors_ran_out(void **state)
{
    struct rig *rig = *state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    int lowest_free = dup(rig->client.fd);
    close(lowest_free);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest_free, usual.rlim_max}), 0);
    rig_send(rig, SLICE("GET / HTTP/1.1\r\n\r\n"));
    RIG_UNTIL(rig, uv_backend_timeout(&rig->loop) > 0); /* It rests, on a timer. */
    assert_int_equal(rig->request_count, 0);

    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    rig_expect(rig, "200 OK");
}

static size_t held_by(const struct rig *rig)
{
    return rig->server->held;
}

/* Leaves the rig's client to one side, and gives the rig a new one. */
static struct rig_client set_aside(struct rig *rig)
{
    struct rig_client client = rig->client;
    rig->client = (struct rig_client){.fd = -1};
    rig_connect(rig);
    return client;
}

static void take_up(struct rig *rig, struct rig_client client)
{
    rig_hang_up(rig);
    rig->client = client;
}

static void upload_all_but_a_byte(struct rig *rig, size_t len)
{
    buf_printf(&rig->client.unsent, "POST /hold HTTP/1.1\r\nContent-Length: %zu\r\n\r\n", len);
    rig_send(rig, rig_filler(len - 1));
}

static void the_oldest_unfinished_request_makes_way(void **state)
{
    enum { LEN = 100000 };
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.held_max = 2 * LEN - 2});
    rig_send(rig, SLICE("GET /?still"));
    RIG_UNTIL(rig, held_by(rig) > 0);
    rig_send(rig, SLICE("-here HTTP/1.1\r\n\r\n"));
    rig_expect(rig, "still-here");
    assert_int_equal(held_by(rig), 0);
    struct rig_client idle = set_aside(rig);

    upload_all_but_a_byte(rig, LEN);
    RIG_UNTIL(rig, held_by(rig) >= LEN);
    struct rig_client stalled = set_aside(rig);
    upload_all_but_a_byte(rig, LEN);
    RIG_UNTIL(rig, rig->client.unsent.len == 0);
    struct rig_client newer = set_aside(rig);

    take_up(rig, stalled);
    rig_expect(rig, "503 Service Unavailable");
    rig_expect(rig, "too many unfinished requests");
    take_up(rig, newer);
    rig_send(rig, SLICE("x"));
    RIG_UNTIL(rig, rig->held.len == 1 && held_by(rig) == 0);
    take_up(rig, idle);
    rig_send(rig, SLICE("GET / HTTP/1.1\r\n\r\n"));
    rig_expect(rig, "200 OK");
}

static void unread_replies_count_too(void **state)
{
    struct rig *rig = *state;
    rig_restart(rig, (struct server_options){.held_max = RIG_BIG_LEN / 2});
    rig->client.is_deaf = true;
    for (int i = 0; i < 1000; i++)
        buf_put(&rig->client.unsent, SLICE("GET /big HTTP/1.1\r\n\r\n"));
    RIG_UNTIL(rig, rig->request_count > 0 && rig->server->connection_count == 0);
    assert_int_equal(held_by(rig), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_taken_port_is_reported),
        RIG_TEST(closing_writes_given_replies_and_abandons_the_rest),
        RIG_TEST(output_keeps_the_loop_from_blocking),
        RIG_TEST(a_silent_connection_is_closed),
        RIG_TEST(one_connection_too_many_gets_503),
        RIG_TEST(service_resumes_after_descriptors_ran_out),
        RIG_TEST(the_oldest_unfinished_request_makes_way),
        RIG_TEST(unread_replies_count_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
