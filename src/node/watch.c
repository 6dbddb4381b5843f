#include "node/watch.h"

#include "base/mem.h"

struct topic {
    struct map_link link;
    struct list watches;  /* Never empty. */
    uint32_t eclipsed_in; /* An era, or 0. */
    uint32_t key_len;
    char key[];
};

static struct slice topic_key(const struct map_link *link)
{
    const struct topic *topic = CONTAINER_OF(link, const struct topic, link);
    return (struct slice){topic->key, topic->key_len};
}

static struct topic *find(const struct watches *watches, struct slice key)
{
    struct map_link *link = watches->topics.count > 0 ? map_find(&watches->topics, key) : NULL;
    return link != NULL ? CONTAINER_OF(link, struct topic, link) : NULL;
}

void watches_init(struct watches *watches, uint64_t seed)
{
    map_init(&watches->topics, topic_key, seed);
    watches->era = 1;
}

void watches_fini(struct watches *watches)
{
    ASSERT(watches->topics.count == 0);
    map_fini(&watches->topics, NULL);
}

void watches_tell(struct watches *watches, struct slice key, const struct trip *trip)
{
    struct topic *topic = find(watches, key);
    if (topic == NULL)
        return;
    /* The last watch may take the topic with it, so nothing is read after it is told. */
    struct list *link = topic->watches.next;
    for (bool is_last = false; !is_last;) {
        struct watch *watch = CONTAINER_OF(link, struct watch, link);
        is_last = link->next == &topic->watches;
        link = link->next;
        watch->changed(watch, trip);
    }
}

void watch_start(struct watches *watches, struct watch *watch, struct slice key)
{
    struct topic *topic = find(watches, key);
    if (topic == NULL) {
        topic = mem_alloc(sizeof *topic + key.len);
        topic->key_len = (uint32_t)key.len;
        memcpy(topic->key, key.data, key.len);
        list_init(&topic->watches);
        map_insert(&watches->topics, &topic->link);
    }
    topic->eclipsed_in = 0;
    watch->topic = topic;
    list_push(&topic->watches, &watch->link);
}

void watch_stop(struct watches *watches, struct watch *watch)
{
    struct topic *topic = watch->topic;
    if (topic == NULL)
        return;
    watch->topic = NULL;
    list_remove(&watch->link);
    if (list_is_empty(&topic->watches)) {
        map_remove(&watches->topics, &topic->link);
        free(topic);
    }
}

struct slice watch_key(const struct watch *watch)
{
    return topic_key(&watch->topic->link);
}

bool watch_is_newest(const struct watches *watches, const struct watch *watch)
{
    return watch->link.next == &watch->topic->watches && watch->topic->eclipsed_in != watches->era;
}

struct watch *watches_newest(const struct watches *watches, struct slice key)
{
    const struct topic *topic = find(watches, key);
    return topic != NULL && topic->eclipsed_in != watches->era
               ? CONTAINER_OF(topic->watches.prev, struct watch, link)
               : NULL;
}

void watches_eclipse(struct watches *watches, struct slice key, int64_t started_us, bool is_open)
{
    struct topic *topic = find(watches, key);
    if (topic != NULL &&
        started_us > CONTAINER_OF(topic->watches.prev, struct watch, link)->started_us)
        topic->eclipsed_in = is_open ? watches->era : 0;
}

void watches_end_eclipses(struct watches *watches)
{
    watches->era++;
}
