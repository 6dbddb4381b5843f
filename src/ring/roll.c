#include "ring/roll.h"

#include <endian.h>
#include <xxhash.h>

static struct slice address_of(const struct map_link *link)
{
    return slice_of(CONTAINER_OF(link, struct peer, link)->record.member.address);
}

static uint64_t hash_of(const struct record *record)
{
    if (!record_is_live(record))
        return 0;
    const struct member *member = &record->member;
    uint64_t numbers[] = {htole64(member->incarnation), htole64(member->life),
                          htole64(member->status * 2 + member->is_damped)};
    return XXH3_64bits_withSeed(member->address, strlen(member->address),
                                XXH3_64bits(numbers, sizeof numbers));
}

static void group_put(struct group *group, size_t place, struct peer *peer)
{
    group->peers.items[place] = peer;
    peer->place = (uint32_t)place;
}

struct peer *group_draw(struct group *group, size_t place, struct rng *rng)
{
    struct peer *drawn =
        group->peers.items[place + rng_below(rng, (uint32_t)(group->peers.len - place))];
    group_put(group, drawn->place, group->peers.items[place]);
    group_put(group, place, drawn);
    return drawn;
}

static struct group *group_of(struct roll *roll, const struct peer *peer)
{
    return record_is_live(&peer->record) ? &roll->live : &roll->gone;
}

/* Enters the peer in every tally and list that depends on its record. */
static void file(struct roll *roll, struct peer *peer)
{
    roll->counts[peer->record.member.status]++;
    roll->sum += hash_of(&peer->record);
    roll->sorted.len = 0;
    peer->suspicion = (struct suspicion){0};
    list_init(&peer->suspicion.link);
    if (peer->record.member.status == MEMBER_SUSPECT)
        list_push(&roll->suspects, &peer->suspicion.link);
    if (peer != roll->self) {
        struct group *group = group_of(roll, peer);
        VEC_RESERVE(&group->peers, 1);
        group_put(group, group->peers.len++, peer);
    }
}

static void unfile(struct roll *roll, struct peer *peer)
{
    roll->counts[peer->record.member.status]--;
    roll->sum -= hash_of(&peer->record);
    roll->sorted.len = 0;
    list_remove(&peer->suspicion.link);
    if (peer != roll->self) {
        struct group *group = group_of(roll, peer);
        group_put(group, peer->place, group->peers.items[--group->peers.len]);
    }
}

static struct peer *peer_new(struct roll *roll, const struct record *record)
{
    struct peer *peer = NEW(struct peer);
    peer->record = *record;
    list_init(&peer->news);
    map_insert(&roll->by_address, &peer->link);
    return peer;
}

static void peer_free(struct map_link *link)
{
    free(CONTAINER_OF(link, struct peer, link));
}

void roll_init(struct roll *roll, const struct record *self, uint64_t seed)
{
    *roll = (struct roll){0};
    map_init(&roll->by_address, address_of, seed);
    list_init(&roll->news);
    list_init(&roll->suspects);
    roll->self = peer_new(roll, self);
    file(roll, roll->self);
}

void roll_fini(struct roll *roll)
{
    map_fini(&roll->by_address, peer_free);
    free(roll->live.peers.items);
    free(roll->gone.peers.items);
    free(roll->sorted.items);
}

struct peer *roll_find(const struct roll *roll, const char *address)
{
    struct map_link *link = map_find(&roll->by_address, slice_of(address));
    return link == NULL ? NULL : CONTAINER_OF(link, struct peer, link);
}

struct peer *roll_add(struct roll *roll, const struct record *record)
{
    if (roll->by_address.count == MEMBERS_MAX) {
        if (roll->gone.peers.len == 0 || !record_is_live(record))
            return NULL;
        roll_forget(roll, roll->gone.peers.items[0]);
    }
    struct peer *peer = peer_new(roll, record);
    file(roll, peer);
    roll->has_changed = true;
    return peer;
}

void roll_set(struct roll *roll, struct peer *peer, const struct record *record)
{
    const struct member *old = &peer->record.member, *new = &record->member;
    roll->has_changed |=
        old->status != new->status || old->life != new->life || old->is_damped != new->is_damped;
    unfile(roll, peer);
    peer->record = *record;
    file(roll, peer);
}

void roll_forget(struct roll *roll, struct peer *peer)
{
    unfile(roll, peer);
    list_remove(&peer->news);
    map_remove(&roll->by_address, &peer->link);
    free(peer);
    roll->has_changed = true;
}

void roll_spread(struct roll *roll, struct peer *peer)
{
    peer->sends = 0;
    list_remove(&peer->news);
    list_push(roll->news.next, &peer->news);
}

void roll_add_news(struct roll *roll, struct datagram *datagram)
{
    unsigned sends_max = 2 * roll_scale(roll) + 2;
    struct list told;
    list_init(&told);
    LIST_EACH (link, &roll->news) {
        struct peer *peer = CONTAINER_OF(link, struct peer, news);
        if (!message_add(datagram, &peer->record))
            break;
        list_remove(link);
        if (++peer->sends < sends_max)
            list_push(&told, link);
    }
    list_splice(&roll->news, &told);
}

static int compare_addresses(const void *a, const void *b)
{
    return strcmp(((const struct member *)a)->address, ((const struct member *)b)->address);
}

static void collect(struct map_link *link, void *context)
{
    struct roll *roll = context;
    *VEC_PUSH(&roll->sorted) = CONTAINER_OF(link, struct peer, link)->record.member;
}

/* Damping takes out a few for the good of the rest. When half of the ring flaps, the fault is not
 * theirs, and the others could not carry the load. */
static void limit_damping(struct member *members, size_t count)
{
    size_t owners = 0, live = 0;
    for (size_t i = 0; i < count; i++) {
        owners += member_owns_areas(&members[i]);
        live += members[i].status <= MEMBER_SUSPECT;
    }
    for (size_t i = 0; i < count; i++)
        members[i].is_damped &= 2 * owners > live;
}

size_t roll_members(struct roll *roll, const struct member **out)
{
    if (roll->sorted.len == 0) {
        map_each(&roll->by_address, collect, roll);
        qsort(roll->sorted.items, roll->sorted.len, sizeof(struct member), compare_addresses);
        limit_damping(roll->sorted.items, roll->sorted.len);
    }
    *out = roll->sorted.items;
    return roll->sorted.len;
}
