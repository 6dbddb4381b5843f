/* From the list of members to who owns what. */
#include "base/log.h"
#include "cluster/parts.h"
#include "ring/owners.h"

enum {
    /* Phones are asked to ping at least every 4 s, so by now a lost member's drivers are back. */
    COLD_MAX_MS = 5000,
};

static void on_broke(void *context)
{
    const struct peer *peer = context;
    gossip_doubt(peer->cluster->gossip, peer->member.address);
}

static struct peer *peer_new(struct cluster *cluster, const struct member *member)
{
    struct line_options options = {cluster->hub, cluster->tls, .broke = on_broke};
    if (address_parse(member->address, &options.address, NULL) != OK)
        return NULL;
    struct peer *peer = options.context = NEW(struct peer);
    peer->member = *member;
    peer->id = owner_id(member->address);
    peer->cluster = cluster;
    peer->line = line_new(&options);
    LOG_INFO("ring: %s is a member", member->address);
    return peer;
}

static void peer_free(struct peer *peer)
{
    line_free(peer->line);
    buf_fini(&peer->draft);
    free(peer);
}

static bool is_cold(const struct cluster *cluster)
{
    return cluster_now_ms(cluster) < cluster->warm_ms;
}

static void note_loss(struct cluster *cluster, const struct peer *peer)
{
    LOG_ERROR("ring: %s is lost", peer->member.address);
    cluster->losses++;
    if (!is_cold(cluster)) {
        cluster->former_ids.len = cluster->lost_ids.len = 0;
        for (size_t i = 0; i < cluster->owner_ids.len; i++)
            *VEC_PUSH(&cluster->former_ids) = cluster->owner_ids.items[i];
    }
    if (cluster->lost_ids.len < MEMBERS_MAX)
        *VEC_PUSH(&cluster->lost_ids) = peer->id;
    cluster->warm_ms = cluster_now_ms(cluster) + MIN(cluster->options.driver_ttl_ms, COLD_MAX_MS);
}

/* Whether the process that `peer` stands for may still hold drivers. */
static bool lives_on(struct cluster *cluster, struct peer *peer, const struct member *member)
{
    if (member->life != peer->member.life || member->status == MEMBER_FAULTY)
        return false;
    peer->member = *member;
    if (member->status != MEMBER_LEFT)
        return true;
    if (peer->left_ms == 0)
        peer->left_ms = cluster_now_ms(cluster);
    return !peer->has_said_goodbye && cluster_now_ms(cluster) - peer->left_ms < HAND_OVER_MAX_MS;
}

static void add_owner(struct cluster *cluster, struct peer *peer)
{
    *VEC_PUSH(&cluster->owners) = peer;
    *VEC_PUSH(&cluster->owner_ids) = peer != NULL ? peer->id : cluster_id(cluster);
}

static void list_owners(struct cluster *cluster, bool are_we_one)
{
    cluster->owners.len = cluster->owner_ids.len = 0;
    for (size_t i = 0; i < cluster->peers.len; i++)
        if (member_owns_areas(&cluster->peers.items[i]->member))
            add_owner(cluster, cluster->peers.items[i]);
    if (are_we_one || cluster->owners.len == 0)
        add_owner(cluster, NULL);

    uint64_t sum = 0;
    for (size_t i = 0; i < cluster->owner_ids.len; i++)
        sum += cluster->owner_ids.items[i];
    cluster->view = (uint32_t)(sum >> 32) | 1;
}

/* Takes the peer that stands for `member` out of `old`, where both are in order from `*next` on. */
static struct peer *take_old(struct cluster *cluster, struct peers old, size_t *next,
                             const struct member *member)
{
    while (*next < old.len && strcmp(old.items[*next]->member.address, member->address) < 0)
        ++*next;
    if (*next == old.len || strcmp(old.items[*next]->member.address, member->address) != 0 ||
        !lives_on(cluster, old.items[*next], member))
        return NULL;
    struct peer *peer = old.items[*next];
    old.items[(*next)++] = NULL;
    return peer;
}

void view_refresh(struct cluster *cluster)
{
    const struct member *members;
    size_t count = gossip_members(cluster->gossip, &members);
    struct peers old = cluster_peers(cluster);
    memset(&cluster->peers, 0, sizeof cluster->peers);
    bool are_we_one = false;
    for (size_t i = 0, next = 0; i < count; i++) {
        if (strcmp(members[i].address, cluster->address) == 0) {
            are_we_one = member_owns_areas(&members[i]);
            continue;
        }
        struct peer *peer = take_old(cluster, old, &next, &members[i]);
        if (peer == NULL && members[i].status <= MEMBER_SUSPECT)
            peer = peer_new(cluster, &members[i]);
        if (peer != NULL)
            *VEC_PUSH(&cluster->peers) = peer;
    }

    bool has_loss = false;
    for (size_t i = 0; i < old.len; i++) {
        cluster->departures += old.items[i] != NULL;
        if (old.items[i] != NULL && !old.items[i]->has_said_goodbye) {
            note_loss(cluster, old.items[i]);
            has_loss = true;
        }
    }
    uint32_t old_view = cluster->view;
    list_owners(cluster, are_we_one);
    bool has_changed = has_loss || cluster->view != old_view;
    if (has_changed) {
        free(cluster->owner_places);
        cluster->owner_places = mem_zalloc(AREA_COUNT, sizeof *cluster->owner_places);
        /* A second more, for the pings that others route by the old view until they hear. */
        cluster->settled_ms = cluster_now_ms(cluster) + cluster->options.driver_ttl_ms + 1000;
    }

    /* Last, since the calls that this ends may make new ones. */
    for (size_t i = 0; i < old.len; i++)
        if (old.items[i] != NULL)
            peer_free(old.items[i]);
    free((void *)old.items);
    if (has_changed && old_view != 0)
        cluster->options.changed(cluster->options.context, has_loss);
}

void view_dismiss(struct cluster *cluster, uint64_t life)
{
    for (size_t i = 0; i < cluster->peers.len; i++) {
        struct peer *peer = cluster->peers.items[i];
        if (peer->member.life == life) {
            LOG_INFO("ring: %s has left", peer->member.address);
            peer->has_said_goodbye = true;
        }
    }
    view_refresh(cluster);
}

void view_fini(struct cluster *cluster)
{
    struct peers old = cluster_peers(cluster);
    memset(&cluster->peers, 0, sizeof cluster->peers);
    list_owners(cluster, true);
    memset(cluster->owner_places, 0, AREA_COUNT * sizeof *cluster->owner_places);
    for (size_t i = 0; i < old.len; i++)
        peer_free(old.items[i]);
    free((void *)old.items);
    errands_wake(cluster);

    free((void *)cluster->owners.items);
    free(cluster->owner_ids.items);
    free(cluster->owner_places);
    free(cluster->former_ids.items);
    free(cluster->lost_ids.items);
}

struct peers cluster_peers(const struct cluster *cluster)
{
    return (struct peers){cluster->peers.items, cluster->peers.len};
}

struct peer *cluster_owner(struct cluster *cluster, struct area area)
{
    uint16_t *place = &cluster->owner_places[area.index];
    if (*place == 0)
        *place =
            (uint16_t)(1 + owner_of(cluster->owner_ids.items, cluster->owners.len, area.index));
    return cluster->owners.items[*place - 1];
}

bool cluster_is_settled(const struct cluster *cluster)
{
    return cluster_now_ms(cluster) >= cluster->settled_ms;
}

bool cluster_is_cold(const struct cluster *cluster, struct point center, double radius_m)
{
    if (!is_cold(cluster))
        return false;
    struct area_cover cover = area_cover_of(center, radius_m);
    const uint64_t *ids = cluster->former_ids.items;
    for (uint32_t nth = 0; nth < cover.rows * cover.columns; nth++) {
        uint64_t id = ids[owner_of(ids, cluster->former_ids.len, area_cover_at(&cover, nth).index)];
        for (size_t i = 0; i < cluster->lost_ids.len; i++)
            if (cluster->lost_ids.items[i] == id)
                return true;
    }
    return false;
}

void cluster_warm(struct cluster *cluster)
{
    cluster->warm_ms = 0;
}
