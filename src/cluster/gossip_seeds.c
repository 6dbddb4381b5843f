#include "cluster/gossip_seeds.h"

#include "base/log.h"
#include "base/mem.h"
#include "cluster/gossip_address.h"
#include "net/address.h"

struct seed {
    char text[ADDRESS_TEXT_SIZE];
};

struct name {
    struct seeds *seeds;
    const char *text;
    uv_getaddrinfo_t lookup;
    bool is_busy, is_failing;
    VEC(struct seed) addresses;
};

struct seeds {
    struct seeds_options options;
    uv_timer_t timer;
    struct name *names;
    size_t holds; /* The timer, and each look-up under way. */
    unsigned rounds;
};

enum err seeds_check(struct texts names, struct diag *diag)
{
    struct host_port parts;
    for (size_t i = 0; i < names.len; i++)
        TRY(gossip_address_split(names.items[i], &parts, diag));
    return OK;
}

static void release(struct seeds *seeds)
{
    if (--seeds->holds > 0)
        return;
    for (size_t i = 0; i < seeds->options.names.len; i++)
        free(seeds->names[i].addresses.items);
    free(seeds->names);
    free(seeds);
}

static void report(struct seeds *seeds)
{
    if (seeds->rounds == 1 && seeds->holds > 1)
        return;
    VEC(const char *) all = {0};
    for (size_t i = 0; i < seeds->options.names.len; i++)
        for (size_t j = 0; j < seeds->names[i].addresses.len; j++)
            *VEC_PUSH(&all) = seeds->names[i].addresses.items[j].text;
    seeds->options.found(seeds->options.context, (struct texts){all.items, all.len});
    free(all.items);
}

static void keep(struct name *name, int status, const struct addrinfo *found)
{
    if (status != 0 && !name->is_failing)
        LOG_ERROR("ring: cannot resolve %s, and will keep trying: %s", name->text,
                  uv_strerror(status));
    name->is_failing = status != 0;
    if (status == 0)
        name->addresses.len = 0;
    for (; found != NULL; found = found->ai_next) {
        struct sockaddr_storage address = {0};
        memcpy(&address, found->ai_addr, found->ai_addrlen);
        address_format(&address, VEC_PUSH(&name->addresses)->text);
    }
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found)
{
    struct name *name = CONTAINER_OF(lookup, struct name, lookup);
    struct seeds *seeds = name->seeds;
    name->is_busy = false;
    if (uv_is_closing((uv_handle_t *)&seeds->timer)) {
        release(seeds);
    } else {
        seeds->holds--;
        keep(name, status, found);
        report(seeds);
    }
    uv_freeaddrinfo(found);
}

static void resolve(struct seeds *seeds, struct name *name)
{
    struct host_port parts;
    enum err err = gossip_address_split(name->text, &parts, NULL);
    ASSERT(err == OK);
    struct addrinfo hints = {
        .ai_family = seeds->options.family, .ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICSERV};
    int status = uv_getaddrinfo(seeds->timer.loop, &name->lookup, on_resolved, parts.host,
                                parts.port_text, &hints);
    name->is_busy = status == 0;
    seeds->holds += name->is_busy;
    if (status != 0)
        keep(name, status, NULL);
}

static void on_timer(uv_timer_t *timer)
{
    struct seeds *seeds = CONTAINER_OF(timer, struct seeds, timer);
    seeds->rounds++;
    for (size_t i = 0; i < seeds->options.names.len; i++)
        if (!seeds->names[i].is_busy)
            resolve(seeds, &seeds->names[i]);
    report(seeds);
}

struct seeds *seeds_open(uv_loop_t *loop, const struct seeds_options *options)
{
    struct seeds *seeds = NEW(struct seeds);
    seeds->options = *options;
    seeds->holds = 1;
    seeds->names = mem_zalloc(options->names.len, sizeof *seeds->names);
    for (size_t i = 0; i < options->names.len; i++)
        seeds->names[i] = (struct name){seeds, .text = options->names.items[i]};
    uv_timer_init(loop, &seeds->timer);
    uv_timer_start(&seeds->timer, on_timer, 0, SEEDS_REFRESH_MS);
    return seeds;
}

static void on_closed(uv_handle_t *timer)
{
    release(CONTAINER_OF(timer, struct seeds, timer));
}

void seeds_close(struct seeds *seeds)
{
    for (size_t i = 0; i < seeds->options.names.len; i++)
        if (seeds->names[i].is_busy)
            uv_cancel((uv_req_t *)&seeds->names[i].lookup);
    uv_close((uv_handle_t *)&seeds->timer, on_closed);
}
