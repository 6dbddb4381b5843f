#include "cluster/gossip.h"

#include "base/log.h"
#include "base/system.h"
#include "cluster/gossip_address.h"
#include "cluster/gossip_seal.h"
#include "cluster/gossip_seeds.h"
#include "net/address.h"
#include "ring/swim.h"

enum {
    DATAGRAM_MAX = MESSAGE_MAX + SEAL_OVERHEAD,
    /* Asked of the kernel each way, so that a large view fits in one burst. */
    SOCKET_BUFFER_BYTES = 1 << 20,
    COMPLAINT_INTERVAL_MS = 10000,
};

struct gossip {
    struct gossip_options options;
    int family;
    uv_udp_t socket;
    uv_timer_t timer;
    struct seal seal;
    struct seeds *seeds;
    struct swim *swim;
    struct swim_actions actions;
    bool has_begun;
    bool is_only_seed;
    bool has_changed; /* Since we last called back. */
    int64_t complain_ms;
    char inbox[DATAGRAM_MAX];
};

static bool is_closing(const struct gossip *gossip)
{
    return uv_is_closing((const uv_handle_t *)&gossip->socket);
}

static bool may_complain(struct gossip *gossip)
{
    if (system_steady_ms() < gossip->complain_ms)
        return false;
    gossip->complain_ms = system_steady_ms() + COMPLAINT_INTERVAL_MS;
    return true;
}

/* What the kernel cannot take now is lost, like any other datagram. */
static void transmit(struct gossip *gossip, const struct datagram *datagram)
{
    struct sockaddr_storage to;
    if (gossip_address_parse(datagram->to, &to, NULL) != OK)
        return;
    char room[DATAGRAM_MAX];
    struct slice sealed =
        seal_wrap(&gossip->seal, (struct slice){datagram->bytes, datagram->len}, room);
    uv_buf_t buffer = uv_buf_init(room, (unsigned)sealed.len);
    uv_udp_try_send(&gossip->socket, &buffer, 1, (struct sockaddr *)&to);
}

static void step(struct gossip *gossip, struct swim_input input)
{
    swim_step(gossip->swim, system_steady_ms(), &input, &gossip->actions);
    for (size_t i = 0; i < gossip->actions.sends.len; i++)
        transmit(gossip, &gossip->actions.sends.items[i]);
    gossip->has_changed |= gossip->actions.has_changed;
}

/* Follows each step that the loop itself has started. The callbacks may step again, or close. */
static void call_back(struct gossip *gossip)
{
    const struct gossip_options *options = &gossip->options;
    enum swim_outcome outcome = gossip->actions.outcome;
    bool has_changed = gossip->has_changed;
    gossip->has_changed = false;
    if (outcome == SWIM_ALONE && options->joins.len > 0)
        LOG_WARN("ring: nobody has answered, so this node starts alone and keeps trying; a node "
                 "with another ring secret would not answer");
    if (outcome == SWIM_REFUSED) {
        struct diag why = gossip->actions.complaint;
        options->joined(options->context, ERR_REFUSED, why.text);
    } else if (outcome != SWIM_PENDING) {
        options->joined(options->context, OK, "");
    }
    if (has_changed && !is_closing(gossip))
        options->changed(options->context);
}

static void on_timer(uv_timer_t *timer)
{
    struct gossip *gossip = timer->data;
    step(gossip, (struct swim_input){.kind = SWIM_TICK});
    int64_t due_ms = swim_due_ms(gossip->swim);
    if (due_ms != TIME_NEVER)
        uv_timer_start(timer, on_timer, (uint64_t)MAX(due_ms - system_steady_ms(), 1), 0);
    call_back(gossip);
}

static void on_alloc(uv_handle_t *socket, size_t wanted, uv_buf_t *buffer)
{
    (void)wanted;
    struct gossip *gossip = socket->data;
    *buffer = uv_buf_init(gossip->inbox, sizeof gossip->inbox);
}

static void complain(struct gossip *gossip, const struct sockaddr *from, const char *why)
{
    if (!may_complain(gossip))
        return;
    struct sockaddr_storage address = {0};
    memcpy(&address, from,
           from->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
    char text[ADDRESS_TEXT_SIZE];
    address_format(&address, text);
    LOG_WARN("ring: ignored a datagram from %s: %s", text, why);
}

static void on_datagram(uv_udp_t *socket, ssize_t len, const uv_buf_t *buffer,
                        const struct sockaddr *from, unsigned flags)
{
    (void)flags; /* One that was cut short does not open. */
    struct gossip *gossip = socket->data;
    if (len < 0 || from == NULL)
        return;
    char room[MESSAGE_MAX];
    struct slice plain;
    if (!seal_unwrap(&gossip->seal, (struct slice){buffer->base, (size_t)len}, room, &plain)) {
        complain(gossip, from, "its sender has another ring secret, or is not a Hailer node");
        return;
    }
    step(gossip, (struct swim_input){SWIM_DATAGRAM, .datagram = plain});
    if (gossip->actions.complaint.text[0] != '\0')
        complain(gossip, from, gossip->actions.complaint.text);
    call_back(gossip);
}

static void on_seeds(void *context, struct texts addresses)
{
    struct gossip *gossip = context;
    gossip->is_only_seed = addresses.len > 0;
    for (size_t i = 0; i < addresses.len; i++)
        gossip->is_only_seed &= strcmp(addresses.items[i], gossip->options.address) == 0;
    step(gossip, (struct swim_input){SWIM_SEEDS, .seeds = addresses});
    if (gossip->has_begun)
        return;
    gossip->has_begun = true;
    step(gossip, (struct swim_input){SWIM_JOIN, .epoch_ms = system_epoch_ms()});
    uv_timer_start(&gossip->timer, on_timer, 0, 0);
}

static enum err check(const struct gossip_options *options, struct sockaddr_storage *address,
                      struct diag *diag)
{
    TRY(gossip_address_parse(options->address, address, diag));
    if (strlen(options->address) >= MEMBER_ADDRESS_SIZE)
        return FAIL(diag, ERR_INVALID, "ring address %s: expected at most %d characters",
                    options->address, MEMBER_ADDRESS_SIZE - 1);
    if (options->secret.len == 0 && !address_is_loopback(address))
        return FAIL(diag, ERR_INVALID, "ring address %s: beyond loopback, a ring needs a secret",
                    options->address);
    if (options->secret.len > 0 && options->secret.len < RING_SECRET_MIN)
        return FAIL(diag, ERR_INVALID, "ring secret: expected at least %d bytes", RING_SECRET_MIN);
    return seeds_check(options->joins, diag);
}

enum err gossip_open(uv_loop_t *loop, const struct gossip_options *options, struct gossip **out,
                     struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(check(options, &address, diag));

    struct gossip *gossip = NEW(struct gossip);
    gossip->options = *options;
    gossip->family = address.ss_family;
    gossip->swim =
        swim_new(&(struct swim_options){options->address, options->store, system_random()});
    seal_init(&gossip->seal, options->secret);
    uv_udp_init(loop, &gossip->socket);
    uv_timer_init(loop, &gossip->timer);
    gossip->socket.data = gossip->timer.data = gossip;

    int status = uv_udp_bind(&gossip->socket, (struct sockaddr *)&address, 0);
    if (status != 0) {
        gossip_close(gossip);
        return FAIL(diag, ERR_UNAVAILABLE, "cannot listen on UDP %s: %s", options->address,
                    uv_strerror(status));
    }
    uv_recv_buffer_size((uv_handle_t *)&gossip->socket, &(int){SOCKET_BUFFER_BYTES});
    uv_send_buffer_size((uv_handle_t *)&gossip->socket, &(int){SOCKET_BUFFER_BYTES});
    uv_udp_recv_start(&gossip->socket, on_alloc, on_datagram);
    *out = gossip;
    return OK;
}

void gossip_join(struct gossip *gossip)
{
    ASSERT(gossip->seeds == NULL);
    struct seeds_options options = {gossip->options.joins, gossip->family, on_seeds, gossip};
    gossip->seeds = seeds_open(gossip->timer.loop, &options);
}

size_t gossip_members(struct gossip *gossip, const struct member **out)
{
    return swim_members(gossip->swim, out);
}

uint32_t gossip_checksum(const struct gossip *gossip)
{
    return swim_checksum(gossip->swim);
}

bool gossip_expects_others(const struct gossip *gossip)
{
    return gossip->options.joins.len > 0 && !gossip->is_only_seed;
}

void gossip_compare(struct gossip *gossip, const char *address)
{
    step(gossip, (struct swim_input){SWIM_COMPARE, .address = address});
}

void gossip_doubt(struct gossip *gossip, const char *address)
{
    step(gossip, (struct swim_input){SWIM_DOUBT, .address = address});
}

void gossip_leave(struct gossip *gossip)
{
    step(gossip, (struct swim_input){.kind = SWIM_LEAVE});
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct gossip *gossip = timer->data;
    swim_free(gossip->swim);
    swim_actions_fini(&gossip->actions);
    seal_fini(&gossip->seal);
    free(gossip);
}

static void on_socket_closed(uv_handle_t *socket)
{
    struct gossip *gossip = socket->data;
    uv_close((uv_handle_t *)&gossip->timer, on_timer_closed);
}

void gossip_close(struct gossip *gossip)
{
    if (gossip->seeds != NULL)
        seeds_close(gossip->seeds);
    uv_timer_stop(&gossip->timer);
    uv_close((uv_handle_t *)&gossip->socket, on_socket_closed);
}
