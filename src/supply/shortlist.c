/* Candidates pile up unsorted, and are cut back to the best whenever there are twice too many.
 * That costs a constant for each, where a heap would cost a logarithm of mispredicted branches. */
#include "supply/shortlist.h"

#include <arpa/inet.h>

/* Up to this many are sorted faster by insertion than by partitions. */
enum { FEW = 12 };

void shortlist_fini(struct shortlist *list)
{
    free(list->kept.items);
    free(list->sorted.items);
    free(list->buckets.items);
}

void shortlist_start(struct shortlist *list, size_t wanted, double radius_m)
{
    list->kept.len = 0;
    list->wanted = wanted;
    list->bar = (struct candidate){.distance_m = radius_m};
}

static uint32_t id_word(const struct driver *driver, size_t at)
{
    uint32_t word;
    memcpy(&word, driver->id + at, sizeof word);
    return ntohl(word);
}

/* The order of slice_compare(), a word at a time, for a depot full of drivers at one point. */
static bool id_precedes(const struct driver *a, const struct driver *b)
{
    for (size_t at = 0; at < MIN(a->id_len, b->id_len); at += sizeof(uint32_t))
        if (id_word(a, at) != id_word(b, at))
            return id_word(a, at) < id_word(b, at);
    return a->id_len < b->id_len;
}

static inline bool precedes(struct candidate a, struct candidate b)
{
    if (__builtin_expect(a.distance_m == b.distance_m, 0))
        return b.driver == NULL || id_precedes(a.driver, b.driver);
    return a.distance_m < b.distance_m;
}

/* Splits the items around one picked at random, and returns where that one ends up. It swaps
 * whether or not it needs to, which is cheaper than a branch that cannot be predicted. */
static size_t partition(struct candidate *items, size_t count, struct rng *rng)
{
    size_t picked = rng_below(rng, (uint32_t)count), split = 0;
    struct candidate pivot = items[picked];
    items[picked] = items[count - 1];
    for (size_t i = 0; i < count - 1; i++) {
        struct candidate item = items[i];
        items[i] = items[split];
        items[split] = item;
        split += precedes(item, pivot);
    }
    items[count - 1] = items[split];
    items[split] = pivot;
    return split;
}

/* Keeps only the wanted number, and makes the worst of them the bar. */
static void cut(struct shortlist *list)
{
    struct candidate *items = list->kept.items;
    size_t low = 0, high = list->kept.len, last = list->wanted - 1;
    while (high - low > 1) {
        size_t split = low + partition(items + low, high - low, &list->rng);
        if (split <= last)
            low = MIN(split + 1, last);
        if (split >= last)
            high = MAX(split, last + 1);
    }
    list->kept.len = list->wanted;
    list->bar = items[last];
}

void shortlist_offer(struct shortlist *list, const struct candidate *candidates, size_t count)
{
    VEC_RESERVE(&list->kept, count);
    size_t len = list->kept.len;
    for (size_t i = 0; i < count; i++) {
        list->kept.items[len] = candidates[i];
        len += precedes(candidates[i], list->bar);
    }
    list->kept.len = len;
    if (len / 2 > list->wanted + FEW)
        cut(list);
}

/* Quicksort that leaves runs of FEW unsorted. Recursing on the smaller side bounds the depth. */
static void sort_roughly(struct candidate *items, size_t count, struct rng *rng)
{
    while (count > FEW) {
        size_t below = partition(items, count, rng), above = count - below - 1;
        if (below < above) {
            sort_roughly(items, below, rng);
            items += below + 1;
        } else {
            sort_roughly(items + below + 1, above, rng);
        }
        count = MAX(below, above);
    }
}

static void sort_by_insertion(struct candidate *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct candidate item = items[i];
        size_t at = i;
        for (; at > 0 && precedes(item, items[at - 1]); at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static uint32_t ring_of(struct candidate candidate, double rings_per_m2)
{
    return (uint32_t)(candidate.distance_m * candidate.distance_m * rings_per_m2);
}

/* A counting sort into rings of equal area. Drivers spread evenly fall one or none to a ring,
 * and so come out all but sorted. Returns the most that fell into one. */
static uint32_t sort_into_rings(struct shortlist *list)
{
    const struct candidate *kept = list->kept.items;
    size_t count = list->kept.len, rings = 4 * count + 1;
    double outer_m = list->bar.distance_m + 1; /* Above every distance, and never zero. */
    double rings_per_m2 = (double)rings / (outer_m * outer_m);

    VEC_RESERVE(&list->sorted, count);
    VEC_RESERVE(&list->buckets, rings);
    uint32_t *starts = memset(list->buckets.items, 0, rings * sizeof(uint32_t));
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = ++starts[ring_of(kept[i], rings_per_m2)];
        most = MAX(most, size);
    }
    for (uint32_t ring = 0, end = 0; ring < rings; ring++)
        starts[ring] = end += starts[ring];
    for (size_t i = 0; i < count; i++)
        list->sorted.items[--starts[ring_of(kept[i], rings_per_m2)]] = kept[i];
    return most;
}

const struct candidate *shortlist_finish(struct shortlist *list, size_t *count)
{
    if (list->kept.len > list->wanted + 2 * (size_t)FEW)
        cut(list);
    if (sort_into_rings(list) > FEW)
        sort_roughly(list->sorted.items, list->kept.len, &list->rng);
    sort_by_insertion(list->sorted.items, list->kept.len);
    *count = MIN(list->kept.len, list->wanted);
    return list->sorted.items;
}
