/* A cluster's life, and the questions that it answers itself. */
#include "cluster/parts.h"
#include "net/tls.h"
#include "ring/owners.h"

enum { BEAT_MS = 20, BEATS_PER_REFRESH = 50 };

static void on_asked(void *context, struct question question, struct slice body)
{
    struct cluster *cluster = context;
    uint64_t life;
    if (question.frame.view != 0 && question.frame.view != cluster->view) {
        question_answer(question, VIEWS_DIFFER, (struct slice){0});
    } else if (question.frame.kind >= ASK_FIRST_FREE) {
        cluster->options.asked(cluster->options.context, question, body);
    } else {
        if (question.frame.kind == ASK_GOODBYE && WIRE_TAKE(&body, &life))
            view_dismiss(cluster, life);
        question_answer(question, ANSWERED, (struct slice){0});
    }
}

static void on_changed(void *cluster)
{
    view_refresh(cluster);
}

static void on_joined(void *context, enum err err, const char *detail)
{
    struct cluster *cluster = context;
    view_refresh(cluster);
    cluster->options.joined(cluster->options.context, err, detail);
}

static void on_beat(uv_timer_t *beat)
{
    struct cluster *cluster = beat->data;
    if (++cluster->beats % BEATS_PER_REFRESH == 0) {
        view_refresh(cluster); /* A member may have died while it was leaving. */
        for (size_t i = 0; i < cluster->peers.len; i++)
            line_mend(cluster->peers.items[i]->line);
    }
    errands_wake(cluster);
}

static enum err check_options(const struct ring_options *ring, struct sockaddr_storage *address,
                              struct diag *diag)
{
    TRY(address_parse(ring->listen, address, diag));
    if (address_is_wildcard(address))
        return FAIL(
            diag, ERR_INVALID,
            "--ring-listen %s: expected the address at which the other nodes reach this one",
            ring->listen);
    if (ring->secret == NULL && !address_is_loopback(address))
        return FAIL(diag, ERR_INVALID,
                    "--ring-listen %s: expected a loopback address, since there is no ring secret. "
                    "Make one with `openssl rand -hex 32`, and give it to every node as "
                    "HAILER_RING_SECRET",
                    ring->listen);
    if (ring->secret != NULL && strlen(ring->secret) < RING_SECRET_MIN)
        return FAIL(diag, ERR_INVALID,
                    "--ring-secret: expected at least %d bytes, as from `openssl rand -hex 32`",
                    RING_SECRET_MIN);
    return OK;
}

/* The store is part of the key, so that no node of another store is ever asked or answered. */
static struct tls *new_tls(struct slice secret, uint64_t store)
{
    struct buf key = {0};
    WIRE_PUT(&key, store);
    buf_put(&key, secret);
    struct tls *tls = tls_new_shared_secret(buf_slice(&key));
    buf_fini(&key);
    return tls;
}

enum err cluster_open(uv_loop_t *loop, struct stream_hub *hub,
                      const struct cluster_options *options, struct cluster **out,
                      struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(check_options(&options->ring, &address, diag));
    struct slice secret = slice_or_empty(options->ring.secret);

    struct cluster *cluster = NEW(struct cluster);
    cluster->options = *options;
    cluster->loop = loop;
    cluster->hub = hub;
    cluster->tls = new_tls(secret, options->store);
    list_init(&cluster->resting);
    enum err err =
        desk_open(loop, &address, &(struct desk_options){hub, cluster->tls, on_asked, cluster},
                  &cluster->desk, diag);
    if (err != OK)
        goto free_cluster;

    address_format(&address, cluster->address);
    struct gossip_options gossip = {cluster->address, options->ring.joins, secret, options->store,
                                    on_joined,        on_changed,          cluster};
    err = gossip_open(loop, &gossip, &cluster->gossip, diag);
    if (err != OK)
        goto close_desk;

    view_refresh(cluster);
    uv_timer_init(loop, &cluster->beat);
    cluster->beat.data = cluster;
    uv_timer_start(&cluster->beat, on_beat, BEAT_MS, BEAT_MS);
    *out = cluster;
    return OK;

close_desk:
    desk_close(cluster->desk);
free_cluster:
    tls_free(cluster->tls);
    free(cluster);
    return err;
}

enum err cluster_join(struct cluster *cluster, struct diag *diag)
{
    TRY(desk_listen(cluster->desk, diag));
    gossip_join(cluster->gossip);
    return OK;
}

void cluster_leave(struct cluster *cluster)
{
    gossip_leave(cluster->gossip);
    view_refresh(cluster);
}

void cluster_say_goodbye(struct cluster *cluster)
{
    const struct member *members;
    for (size_t i = gossip_members(cluster->gossip, &members); i-- > 0;)
        if (strcmp(members[i].address, cluster->address) == 0)
            cluster_tell_all(
                cluster, ASK_GOODBYE,
                (struct slice){(const char *)&members[i].life, sizeof members[i].life});
}

static void free_cluster(uv_handle_t *beat)
{
    free(beat->data);
}

void cluster_close(struct cluster *cluster)
{
    cluster->is_closed = true;
    view_fini(cluster);
    desk_close(cluster->desk);
    gossip_close(cluster->gossip);
    tls_free(cluster->tls);
    uv_close((uv_handle_t *)&cluster->beat, free_cluster);
}

const char *cluster_address(const struct cluster *cluster)
{
    return cluster->address;
}

uint64_t cluster_id(const struct cluster *cluster)
{
    return owner_id(cluster->address);
}

size_t cluster_members(struct cluster *cluster, const struct member **out, uint32_t *checksum)
{
    *checksum = gossip_checksum(cluster->gossip);
    return gossip_members(cluster->gossip, out);
}

void cluster_tell(struct peer *peer, uint32_t kind, struct slice body)
{
    line_send(peer->line, (struct frame){.kind = kind}, body, NULL);
}

void cluster_tell_all(struct cluster *cluster, uint32_t kind, struct slice body)
{
    for (size_t i = 0; i < cluster->peers.len; i++)
        cluster_tell(cluster->peers.items[i], kind, body);
}
