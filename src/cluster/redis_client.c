#include "cluster/redis_client.h"

#include "base/digits.h"
#include "base/mem.h"
#include "base/system.h"
#include "cluster/redis_limits.h"
#include "net/tls.h"

struct peer {
    struct redis_link *link;
    size_t slot_count;
    int64_t used_ms;
};

struct redis_client {
    struct redis_dialler dialler;
    VEC(struct peer *) peers; /* The first is the URL's, and stays. */
    struct peer *owners[REDIS_SLOTS];
    bool is_closing;

    bool is_cluster, doubts_map;
    int64_t mapped_ms; /* When the map was last asked for. */
    size_t remap_turn;

    int64_t heard_ms;
    struct diag refusal;
    int64_t refusal_ends_ms;
};

struct command {
    struct redis_call call;
    struct redis_route route;
    unsigned redirects;
};

/* CRC-16/XMODEM. */
uint16_t redis_slot_of(struct slice tag)
{
    uint32_t crc = 0;
    for (size_t i = 0; i < tag.len; i++) {
        crc ^= (uint32_t)(unsigned char)tag.data[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
    }
    return crc % REDIS_SLOTS;
}

/* Servers and slots */

/* NULL at the limit. */
static struct peer *peer_at(struct redis_client *client, const struct redis_endpoint *endpoint)
{
    for (size_t i = 0; i < client->peers.len; i++) {
        const struct redis_endpoint *known = redis_link_endpoint(client->peers.items[i]->link);
        if (known->port == endpoint->port && strcmp(known->host, endpoint->host) == 0)
            return client->peers.items[i];
    }
    if (client->peers.len == REDIS_LINKS_MAX)
        return NULL;
    struct peer *peer = NEW(struct peer);
    peer->link = redis_link_open(&client->dialler, endpoint);
    *VEC_PUSH(&client->peers) = peer;
    return peer;
}

/* A server that names no host means its own. NULL if the name is unfit. */
static struct peer *peer_named(struct redis_client *client, const struct redis_link *teller,
                               struct slice host, uint64_t port)
{
    struct redis_endpoint endpoint;
    if (host.len == 0)
        host = slice_of(redis_link_endpoint(teller)->host);
    return redis_endpoint_set(&endpoint, host, port) ? peer_at(client, &endpoint) : NULL;
}

static void assign(struct redis_client *client, size_t slot, struct peer *peer)
{
    if (client->owners[slot] != NULL)
        client->owners[slot]->slot_count--;
    client->owners[slot] = peer;
    peer->slot_count++;
}

static bool is_array(const redisReply *reply, size_t least_len)
{
    return reply != NULL && reply->type == REDIS_REPLY_ARRAY && reply->elements >= least_len;
}

/* [host, port, ...] */
static struct peer *read_server(struct redis_client *client, const struct redis_link *teller,
                                const redisReply *server)
{
    if (!is_array(server, 2))
        return NULL;
    struct peer *peer = peer_named(client, teller, redis_text(server->element[0]),
                                   (uint64_t)server->element[1]->integer);
    if (peer != NULL)
        peer->used_ms = client->heard_ms;
    return peer;
}

/* [first slot, last slot, primary, replicas...]. Replicas are dialled too: when the only primary
 * dies, nobody else can say who follows it. */
static void read_range(struct redis_client *client, const struct redis_link *teller,
                       const redisReply *range)
{
    if (!is_array(range, 3))
        return;
    client->is_cluster = true;
    for (size_t i = 3; i < range->elements; i++)
        read_server(client, teller, range->element[i]);
    struct peer *peer = read_server(client, teller, range->element[2]);
    uint64_t last = MIN((uint64_t)range->element[1]->integer, REDIS_SLOTS - 1);
    for (uint64_t slot = (uint64_t)range->element[0]->integer; peer != NULL && slot <= last; slot++)
        assign(client, slot, peer);
}

/* Commands */

static void finish(struct command *command, const redisReply *reply, int64_t now_ms)
{
    struct redis_route route = command->route;
    buf_fini(&command->call.bytes);
    free(command);
    if (route.heard != NULL)
        route.heard(&(struct redis_answer){reply, now_ms, route.context, route.tag});
}

static void send_to(struct redis_client *client, struct peer *peer, struct command *command)
{
    if (!client->is_closing && redis_link_send(peer->link, &command->call))
        peer->used_ms = system_steady_ms();
    else
        finish(command, NULL, 0);
}

/* "MOVED 3999 127.0.0.1:6381", or the same with ASK. Returns whether the command was taken. */
static bool redirect(struct redis_client *client, const struct redis_link *teller,
                     struct command *command, const redisReply *reply)
{
    bool has_moved = redis_is_error(reply, "MOVED ");
    if (!has_moved && !redis_is_error(reply, "ASK "))
        return false;
    const char *host = strrchr(reply->str, ' ') + 1;
    const char *colon = strrchr(host, ':');
    uint64_t port;
    if (++command->redirects > REDIS_REDIRECTS_MAX || colon == NULL ||
        !slice_to_u64(slice_of(colon + 1), &port))
        return false;
    struct peer *peer =
        peer_named(client, teller, (struct slice){host, (size_t)(colon - host)}, port);
    if (peer == NULL)
        return false;

    client->doubts_map |= has_moved;
    if (has_moved)
        assign(client, command->route.slot, peer);
    command->call.is_asking = !has_moved;
    send_to(client, peer, command);
    return true;
}

static void note_refusal(struct redis_client *client, struct redis_link *link,
                         const redisReply *reply)
{
    client->refusal = redis_complaint(reply);
    client->refusal_ends_ms = system_steady_ms() + 2 * (int64_t)REDIS_CHECK_MS;
    client->doubts_map = true;
    if (redis_is_error(reply, "READONLY")) /* Its name may lead to the new primary by now. */
        redis_link_drop(link, client->refusal.text);
}

/* The one command without a listener is CLUSTER SLOTS, which a single server refuses. */
static void on_answered(struct redis_dialler *dialler, struct redis_link *link,
                        struct redis_call *call, const redisReply *reply)
{
    struct redis_client *client = CONTAINER_OF(dialler, struct redis_client, dialler);
    struct command *command = CONTAINER_OF(call, struct command, call);
    if (reply == NULL) {
        finish(command, NULL, 0);
        return;
    }
    client->heard_ms = system_steady_ms();
    int64_t now_ms = client->heard_ms + redis_link_clock(link)->most_offset_ms;
    if (command->route.heard == NULL)
        for (size_t i = 0; is_array(reply, i + 1); i++)
            read_range(client, link, reply->element[i]);
    else if (redirect(client, link, command, reply))
        return;
    else if (redis_is_error(reply, ""))
        note_refusal(client, link, reply);
    finish(command, reply, now_ms);
}

static struct command *new_command(struct redis_route route)
{
    struct command *command = NEW(struct command);
    command->route = route;
    return command;
}

void redis_call(struct redis_client *client, struct redis_route route, const char *format, ...)
{
    struct command *command = new_command(route);
    va_list values;
    va_start(values, format);
    redis_format(&command->call.bytes, format, values);
    va_end(values);
    send_to(client, client->owners[route.slot], command);
}

static char *put_line_end(char *at)
{
    *at++ = '\r';
    *at++ = '\n';
    return at;
}

/* By hand, as it is done five times for a ping, and hiredis would call sprintf() for each. */
static void put_argument(struct buf *out, struct slice argument)
{
    char *at = buf_reserve(out, argument.len + DIGITS_ROOM + sizeof "$\r\n\r\n");
    *at++ = '$';
    at = put_line_end(digits_put(at, argument.len));
    memcpy(at, argument.data, argument.len);
    buf_commit(out, put_line_end(at + argument.len));
}

void redis_arguments_put(struct redis_arguments *arguments, struct slice argument)
{
    put_argument(&arguments->bytes, argument);
    arguments->count++;
}

void redis_call_with(struct redis_client *client, struct redis_route route, const char *verb,
                     const char *key, struct redis_arguments *arguments)
{
    struct command *command = new_command(route);
    struct buf *out = &command->call.bytes;
    buf_printf(out, "*%zu\r\n", 2 + arguments->count);
    put_argument(out, slice_of(verb));
    put_argument(out, slice_of(key));
    buf_put(out, buf_slice(&arguments->bytes));
    buf_fini(&arguments->bytes);
    arguments->count = 0;
    send_to(client, client->owners[route.slot], command);
}

/* Upkeep */

/* Asks each server in turn, since any one may be cut off and behind the times. */
static void remap(struct redis_client *client)
{
    for (size_t i = 0; i < client->peers.len; i++) {
        struct peer *peer = client->peers.items[client->remap_turn++ % client->peers.len];
        if (redis_link_clock(peer->link) != NULL) {
            struct command *command = new_command((struct redis_route){0});
            buf_put(&command->call.bytes, SLICE("*2\r\n$7\r\nCLUSTER\r\n$5\r\nSLOTS\r\n"));
            send_to(client, peer, command);
            client->doubts_map = false;
            client->mapped_ms = system_steady_ms();
            return;
        }
    }
}

static void close_peer(struct redis_client *client, size_t index)
{
    struct peer *peer = client->peers.items[index];
    client->peers.items[index] = client->peers.items[--client->peers.len];
    redis_link_close(peer->link);
    free(peer);
}

void redis_client_tend(struct redis_client *client)
{
    int64_t now_ms = system_steady_ms();
    for (size_t i = client->peers.len; i-- > 0;) {
        struct peer *peer = client->peers.items[i];
        client->doubts_map |= peer->slot_count > 0 && redis_link_trouble(peer->link) != NULL;
        if (i > 0 && peer->slot_count == 0 && now_ms - peer->used_ms > REDIS_IDLE_MS)
            close_peer(client, i);
        else
            redis_link_tend(peer->link);
    }
    int64_t map_age_ms = now_ms - client->mapped_ms;
    if ((client->doubts_map && map_age_ms >= REDIS_REMAP_MS) ||
        (client->is_cluster && map_age_ms >= REDIS_MAP_LIFE_MS))
        remap(client);
}

struct redis_client *redis_client_new(uv_loop_t *loop, struct stream_hub *hub, struct tls *tls,
                                      const struct redis_url *url)
{
    struct redis_client *client = NEW(struct redis_client);
    client->dialler = (struct redis_dialler){loop, hub, tls, *url, on_answered};
    client->doubts_map = true;
    struct peer *first = peer_at(client, &url->endpoint);
    for (size_t slot = 0; slot < REDIS_SLOTS; slot++)
        assign(client, slot, first);
    return client;
}

void redis_client_free(struct redis_client *client)
{
    client->is_closing = true;
    while (client->peers.len > 0)
        close_peer(client, 0);
    free(client->peers.items);
    tls_free(client->dialler.tls);
    free(client);
}

const struct redis_clock *redis_client_clock(const struct redis_client *client, uint16_t slot)
{
    return redis_link_clock(client->owners[slot]->link);
}

size_t redis_client_backlog(const struct redis_client *client)
{
    size_t most = 0;
    for (size_t i = 0; i < client->peers.len; i++)
        most = MAX(most, redis_link_backlog(client->peers.items[i]->link));
    return most;
}

int64_t redis_client_heard_ms(const struct redis_client *client)
{
    return client->heard_ms;
}

const char *redis_client_trouble(const struct redis_client *client)
{
    for (size_t i = 0; i < client->peers.len; i++) {
        const struct peer *peer = client->peers.items[i];
        if (peer->slot_count > 0 && redis_link_trouble(peer->link) != NULL)
            return redis_link_trouble(peer->link);
    }
    return system_steady_ms() < client->refusal_ends_ms ? client->refusal.text : NULL;
}
