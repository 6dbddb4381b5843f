#include "network.h"

#include <stdio.h>

#define EPOCH_MS INT64_C(1700000000000)

/* The host's number is in the port, so the order of addresses is that of hosts. */
enum { FIRST_PORT = 10000, PORT_DIGITS = 5, CHECK_MS = 50 };

size_t network_host_at(const char *address)
{
    size_t port = 0;
    for (const char *digit = address + strlen(address) - PORT_DIGITS; *digit != '\0'; digit++)
        port = port * 10 + (size_t)(*digit - '0');
    return port - FIRST_PORT;
}

struct network *network_new(size_t count, uint64_t seed)
{
    struct network *network = NEW(struct network);
    *network = (struct network){.rng = {seed}, .count = count, .delay_ms = 2, .seed_count = 1};
    network->hosts = mem_zalloc(count, sizeof *network->hosts);
    for (size_t i = 0; i < count; i++) {
        struct host *host = &network->hosts[i];
        snprintf(host->address, sizeof host->address, "192.0.2.1:%zu", FIRST_PORT + i);
        host->tick.host = host;
    }
    return network;
}

void network_free(struct network *network)
{
    for (size_t i = 0; i < network->count; i++)
        network_kill(network, i);
    for (struct timer *timer; (timer = timers_pop(&network->events, TIME_NEVER)) != NULL;)
        free(CONTAINER_OF(timer, struct event, timer));
    timers_fini(&network->events);
    swim_actions_fini(&network->actions);
    free(network->hosts);
    free(network);
}

void network_kill(struct network *network, size_t host)
{
    struct host *self = &network->hosts[host];
    if (self->swim != NULL)
        swim_free(self->swim);
    self->swim = NULL;
    self->outcome = SWIM_PENDING;
    self->paused_until = 0;
    timers_set(&network->events, &self->tick.timer, TIME_NEVER);
}

void network_start(struct network *network, size_t host)
{
    struct host *self = &network->hosts[host];
    network_kill(network, host);
    self->swim =
        swim_new(&(struct swim_options){self->address, self->store, rng_next(&network->rng)});
    const char *seeds[SWIM_SEEDS_MAX];
    for (size_t i = 0; i < network->seed_count; i++)
        seeds[i] = network->hosts[i].address;
    network_tell(network, host,
                 (struct swim_input){SWIM_SEEDS, .seeds = {seeds, network->seed_count}});
    network_tell(
        network, host,
        (struct swim_input){SWIM_JOIN, .epoch_ms = EPOCH_MS + network->now_ms + self->skew_ms});
    timers_set(&network->events, &self->tick.timer,
               network->now_ms + rng_below(&network->rng, SWIM_TICK_MS));
}

void network_start_all(struct network *network)
{
    for (size_t i = 0; i < network->count; i++)
        network_start(network, i);
}

static bool happens(struct network *network, uint32_t percent)
{
    return percent > 0 && rng_below(&network->rng, 100) < percent;
}

static void post(struct network *network, size_t from, const struct datagram *datagram)
{
    size_t to = network_host_at(datagram->to);
    struct host *host = &network->hosts[to];
    network->datagrams++;
    network->bytes += datagram->len + WIRE_OVERHEAD;
    if (datagram->len + WIRE_OVERHEAD > WIRE_MAX || host->side != network->hosts[from].side ||
        host->is_deaf || happens(network, network->loss_percent) ||
        (network->passes != NULL && !network->passes(network, from, to, datagram)))
        return;
    size_t size = offsetof(struct datagram, bytes) + datagram->len;
    do {
        struct event *event = mem_alloc(sizeof *event + size);
        *event = (struct event){.host = host, .datagram = memcpy(event + 1, datagram, size)};
        timers_set(&network->events, &event->timer,
                   network->now_ms + 1 + rng_below(&network->rng, network->delay_ms));
    } while (happens(network, network->copy_percent));
}

void network_tell(struct network *network, size_t host, struct swim_input input)
{
    struct host *self = &network->hosts[host];
    const struct swim_actions *actions = &network->actions;
    swim_step(self->swim, network->now_ms, &input, &network->actions);
    for (size_t i = 0; i < actions->sends.len; i++)
        post(network, host, &actions->sends.items[i]);
    if (actions->outcome != SWIM_PENDING)
        self->outcome = actions->outcome;
    if (network->changed != NULL && (actions->has_changed || actions->outcome != SWIM_PENDING))
        network->changed(network, host);
}

static void handle(struct network *network, struct event *event)
{
    struct host *self = event->host;
    size_t host = (size_t)(self - network->hosts);
    const struct datagram *datagram = event->datagram;
    if (network->now_ms < self->paused_until) {
        /* On waking, a real loop runs its timers before it reads. */
        timers_set(&network->events, &event->timer, self->paused_until + (datagram != NULL));
    } else if (datagram == NULL) {
        network_tell(network, host, (struct swim_input){.kind = SWIM_TICK});
        timers_set(&network->events, &event->timer, swim_due_ms(self->swim));
    } else {
        struct slice bytes = {datagram->bytes, datagram->len};
        if (self->swim != NULL)
            network_tell(network, host, (struct swim_input){SWIM_DATAGRAM, .datagram = bytes});
        free(event);
    }
}

void network_run(struct network *network, int64_t ms)
{
    int64_t end_ms = network->now_ms + ms;
    for (int64_t due_ms; (due_ms = timers_next_ms(&network->events)) <= end_ms;) {
        network->now_ms = MAX(network->now_ms, due_ms);
        handle(network, CONTAINER_OF(timers_pop(&network->events, due_ms), struct event, timer));
    }
    network->now_ms = end_ms;
}

static bool holds_the_truth(struct network *network, struct swim *swim, size_t up)
{
    const struct member *members;
    size_t count = swim_members(swim, &members);
    for (size_t i = 0; i < count; i++) {
        bool is_up = network->hosts[network_host_at(members[i].address)].swim != NULL;
        if (is_up ? members[i].status != MEMBER_ALIVE : members[i].status <= MEMBER_SUSPECT)
            return false;
        up -= is_up;
    }
    return up == 0;
}

bool network_agrees(struct network *network)
{
    struct swim *first = NULL;
    size_t up = 0;
    for (size_t i = 0; i < network->count; i++) {
        const struct host *host = &network->hosts[i];
        if (host->swim == NULL)
            continue;
        if (up++ == 0)
            first = host->swim;
        if (host->outcome == SWIM_PENDING || swim_checksum(host->swim) != swim_checksum(first))
            return false;
    }
    for (size_t i = 0; i < network->count; i++)
        if (network->hosts[i].swim != NULL && !holds_the_truth(network, network->hosts[i].swim, up))
            return false;
    return true;
}

int64_t network_settle(struct network *network, int64_t limit_ms)
{
    for (int64_t ms = 0; ms <= limit_ms; ms += CHECK_MS) {
        if (network_agrees(network))
            return ms;
        network_run(network, CHECK_MS);
    }
    return -1;
}

const struct member *network_member(struct network *network, size_t host, size_t other)
{
    const struct member *members;
    size_t count = swim_members(network->hosts[host].swim, &members);
    for (size_t i = 0; i < count; i++)
        if (network_host_at(members[i].address) == other)
            return &members[i];
    return NULL;
}
