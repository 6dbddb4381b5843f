/* A server on loopback with a small application, and a raw client, all on the test's thread.
 *
 *   /hold    keeps the exchange       /stream  begins a stream and keeps it
 *   /big     RIG_BIG_LEN bytes        /slow    takes a millisecond
 *   /refuse  503, quoting the body    /header  the header that the query names
 *
 * A WebSocket echoes. Any other request gets its body back, or else its query. */
#pragma once

#include "base/mem.h"
#include "net/server.h"
#include "test.h"

enum { RIG_BIG_LEN = 100000 };

struct rig_client {
    int fd;
    struct buf unsent, received; /* `received` always has a NUL after it. */
    bool has_ended, was_reset;   /* By the server. */
    bool is_deaf;                /* Reads nothing while set. */
};

struct rig {
    uv_loop_t loop;
    struct server *server;
    struct rig_client client;
    VEC(struct exchange *) held;
    struct websocket *socket;
    size_t request_count, gone_count, closed_count;
};

/* cmocka's set-up and tear-down. The latter ends what is held and checks that nothing is left. */
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

/* Replaces the server, and the client's connection. */
void rig_restart(struct rig *rig, struct server_options options);
void rig_stop(struct rig *rig);

/* Starts a new connection in place of the last. */
void rig_connect(struct rig *rig);
void rig_hang_up(struct rig *rig);

/* Queues bytes, and takes one turn. */
void rig_send(struct rig *rig, struct slice bytes);

/* The client writes, the loop runs once, and the client reads. */
void rig_turn(struct rig *rig);
void rig_run_ms(struct rig *rig, int64_t ms);

/* Takes a turn, and fails the test if it has been waiting since `start_ns` for too long. */
void rig_wait(struct rig *rig, uint64_t start_ns, const char *condition);
#define RIG_UNTIL(rig, condition)                                                                  \
    for (uint64_t start_ns = uv_hrtime(); !(condition);)                                           \
    rig_wait(rig, start_ns, #condition)

/* Waits for `text`, then drops all that was received up to its end. */
void rig_expect(struct rig *rig, const char *text);

/* Takes a held exchange out of the rig's care. */
struct exchange *rig_take(struct rig *rig, size_t index);

/* `len` bytes of 'x', for up to twice the largest body. */
struct slice rig_filler(size_t len);
