/* Real members on loopback. */
#include <stdio.h>
#include <unistd.h>

#include "cluster/gossip.h"
#include "cluster/gossip_seal.h"
#include "net/address.h"
#include "test.h"

#define SECRET "0123456789abcdef0123456789abcdef"
#define OTHER_SECRET "0123456789abcdef0123456789abcdeF"

enum { PATIENCE_MS = 20000 };

struct node {
    char address[ADDRESS_TEXT_SIZE];
    struct gossip *gossip;
    unsigned joins, changes;
    enum err err;
    struct diag detail;
};

static uv_loop_t loop;

#define AWAIT(condition)                                                                           \
    for (uint64_t end_ms = uv_now(&loop) + PATIENCE_MS; !(condition); uv_run(&loop, UV_RUN_ONCE))  \
    assert_true(uv_now(&loop) < end_ms)

static void pick_port(struct node *node)
{
    struct sockaddr_storage address;
    assert_int_equal(address_parse("127.0.0.1:0", &address, NULL), OK);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    ASSERT(fd >= 0);
    socklen_t size = sizeof(struct sockaddr_in);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    close(fd);
    address_format(&address, node->address);
}

static void on_joined(void *context, enum err err, const char *detail)
{
    struct node *node = context;
    node->joins++;
    node->err = err;
    diag_set(&node->detail, "%s", detail);
}

static void on_changed(void *context)
{
    ((struct node *)context)->changes++;
}

static void start(struct node *node, struct texts joins, const char *secret, uint64_t store)
{
    if (node->address[0] == '\0')
        pick_port(node);
    struct gossip_options options = {node->address, joins, slice_of(secret), store, on_joined,
                                     on_changed,    node};
    assert_int_equal(gossip_open(&loop, &options, &node->gossip, NULL), OK);
    gossip_join(node->gossip);
}

static size_t count_of(const struct node *node, enum member_status status)
{
    const struct member *members;
    size_t count = 0;
    for (size_t i = gossip_members(node->gossip, &members); i-- > 0;)
        count += members[i].status == status;
    return count;
}

static int open_loop(void **state)
{
    (void)state;
    return uv_loop_init(&loop);
}

static void unref(uv_handle_t *handle, void *context)
{
    (void)context;
    uv_unref(handle);
}

static int close_loop(void **state)
{
    (void)state;
    uv_walk(&loop, unref, NULL); /* What a failed test left open must not hang the run. */
    uv_run(&loop, UV_RUN_DEFAULT);
    return uv_loop_close(&loop);
}

TEST(members_join_by_name_and_see_a_leave_and_a_death)
{
    struct node a = {0}, b = {0}, c = {0};
    char name[ADDRESS_TEXT_SIZE];
    pick_port(&a);
    /* Only the resolver reads this spelling, and it needs no /etc/hosts. */
    snprintf(name, sizeof name, "127.1%s", strchr(a.address, ':'));
    struct texts joins = {(const char *[]){name}, 1};
    start(&a, joins, SECRET, 1);
    start(&b, joins, SECRET, 1);
    AWAIT(a.joins == 1 && b.joins == 1);
    start(&c, joins, SECRET, 1);
    AWAIT(c.joins == 1);
    assert_int_equal(c.err, OK);
    assert_int_equal(count_of(&c, MEMBER_ALIVE) + count_of(&c, MEMBER_SUSPECT), 3);
    AWAIT(gossip_checksum(b.gossip) == gossip_checksum(c.gossip));

    unsigned changes = c.changes;
    gossip_leave(c.gossip);
    assert_int_equal(c.changes, changes);
    AWAIT(count_of(&a, MEMBER_LEFT) == 1 && c.changes > changes);
    gossip_close(c.gossip);

    gossip_close(b.gossip);
    gossip_doubt(a.gossip, b.address);
    gossip_compare(a.gossip, b.address);
    AWAIT(count_of(&a, MEMBER_FAULTY) == 1);
    assert_int_equal(a.joins, 1);
    gossip_close(a.gossip);
}

TEST(another_store_is_refused_and_another_secret_is_logged_once)
{
    struct node ring = {0}, stranger = {0}, intruder = {0};
    struct texts joins = {(const char *[]){ring.address}, 1};
    start(&ring, (struct texts){0}, SECRET, 1);

    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    ASSERT(log != NULL && saved >= 0);
    dup2(fileno(log), STDERR_FILENO);
    start(&intruder, joins, OTHER_SECRET, 1);
    AWAIT(ring.joins == 1 && intruder.joins == 1);
    dup2(saved, STDERR_FILENO);
    close(saved);
    char text[4096] = "";
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    fclose(log);
    const char *line = strstr(text, "sender has another ring secret");
    ASSERT(line != NULL);
    assert_null(strstr(line + 1, "sender has another ring secret"));
    assert_non_null(strstr(text, intruder.address));
    assert_int_equal(count_of(&intruder, MEMBER_ALIVE), 1);

    start(&stranger, joins, SECRET, 2);
    AWAIT(stranger.joins == 1);
    assert_int_equal(stranger.err, ERR_REFUSED);
    assert_non_null(strstr(stranger.detail.text, "another store"));
    assert_non_null(strstr(stranger.detail.text, ring.address));
    assert_int_equal(count_of(&ring, MEMBER_ALIVE), 1);
    gossip_close(ring.gossip);
    gossip_close(stranger.gossip);
    gossip_close(intruder.gossip);
}

TEST(bad_options_are_named)
{
    struct node taken = {0};
    start(&taken, (struct texts){0}, "", 1);
    const struct {
        const char *address, *secret, *join, *why;
    } cases[] = {
        {taken.address, "", "a:1", "already in use"},
        {"0.0.0.0:7000", SECRET, "a:1", "the IP at which"},
        {"[::]:7000", SECRET, "a:1", "the IP at which"},
        {"localhost:7000", SECRET, "a:1", "the IP at which"},
        {"127.0.0.1:0", SECRET, "a:1", "1..65535"},
        {"192.0.2.1:7000", "", "a:1", "needs a secret"},
        {taken.address, "short", "a:1", "at least 32"},
        {taken.address, "", "no-port", "HOST:PORT"},
        {taken.address, "", "::1:7000", "HOST:PORT"},
        {taken.address, "", "[::1]7000", "HOST:PORT"},
        {taken.address, "", ":7000", "HOST:PORT"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct gossip_options options = {cases[i].address,
                                         {(const char *[]){cases[i].join}, 1},
                                         .secret = slice_of(cases[i].secret)};
        struct gossip *gossip;
        struct diag diag;
        assert_int_not_equal(gossip_open(&loop, &options, &gossip, &diag), OK);
        if (strstr(diag.text, cases[i].why) == NULL)
            fail_msg("\"%s\" lacks \"%s\"", diag.text, cases[i].why);
    }
    gossip_close(taken.gossip);
}

TEST(closing_during_a_look_up_is_safe)
{
    struct node node = {0};
    const char *joins[16];
    for (size_t i = 0; i < ARRAY_LEN(joins); i++)
        joins[i] = node.address;
    start(&node, (struct texts){joins, ARRAY_LEN(joins)}, "", 1);
    uv_run(&loop, UV_RUN_NOWAIT);
    gossip_close(node.gossip);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(node.joins, 0);
}

TEST(a_seal_hides_its_text_and_shows_any_change)
{
    struct seal ours, theirs;
    seal_init(&ours, SLICE(SECRET));
    seal_init(&theirs, SLICE(OTHER_SECRET));
    struct slice text = SLICE("one node of the ring, as another knows it"), plain;
    char bytes[128], room[128];
    struct slice sealed = seal_wrap(&ours, text, bytes);
    assert_null(memmem(sealed.data, sealed.len, "ring", 4));
    assert_false(seal_unwrap(&theirs, sealed, room, &plain));
    for (size_t i = 0; i < sealed.len; i++) {
        assert_false(seal_unwrap(&ours, (struct slice){bytes, i}, room, &plain));
        bytes[i] ^= 1;
        assert_false(seal_unwrap(&ours, sealed, room, &plain));
        bytes[i] ^= 1;
        assert_true(seal_unwrap(&ours, sealed, room, &plain));
        assert_slice(plain, text);
    }
    seal_fini(&ours);
    seal_fini(&theirs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_join_by_name_and_see_a_leave_and_a_death),
        cmocka_unit_test(another_store_is_refused_and_another_secret_is_logged_once),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(closing_during_a_look_up_is_safe),
        cmocka_unit_test(a_seal_hides_its_text_and_shows_any_change),
    };
    return cmocka_run_group_tests(tests, open_loop, close_loop);
}
