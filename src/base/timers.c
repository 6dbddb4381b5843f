#include "base/timers.h"

/* Four children share a cache line, and halve the depth. */
enum { ARITY = 4 };

static void put(struct timers *timers, size_t index, struct timer_entry entry)
{
    timers->heap.items[index] = entry;
    entry.timer->place = (uint32_t)index + 1;
}

/* Moves the hole at `index` to where `entry` belongs, and fills it. */
static void sift(struct timers *timers, size_t index, struct timer_entry entry)
{
    const struct timer_entry *heap = timers->heap.items;
    size_t len = timers->heap.len;

    while (index > 0 && heap[(index - 1) / ARITY].due_ms > entry.due_ms) {
        put(timers, index, heap[(index - 1) / ARITY]);
        index = (index - 1) / ARITY;
    }
    for (size_t first; (first = index * ARITY + 1) < len;) {
        size_t earliest = first;
        for (size_t child = first + 1; child < first + ARITY && child < len; child++)
            if (heap[child].due_ms < heap[earliest].due_ms)
                earliest = child;
        if (heap[earliest].due_ms >= entry.due_ms)
            break;
        put(timers, index, heap[earliest]);
        index = earliest;
    }
    put(timers, index, entry);
}

void timers_fini(struct timers *timers)
{
    free(timers->heap.items);
}

void timers_set(struct timers *timers, struct timer *timer, int64_t due_ms)
{
    if (due_ms != TIME_NEVER) {
        if (timer->place == 0) {
            VEC_RESERVE(&timers->heap, 1);
            timer->place = (uint32_t)++timers->heap.len;
        }
        sift(timers, timer->place - 1, (struct timer_entry){due_ms, timer});
    } else if (timer->place != 0) {
        struct timer_entry last = timers->heap.items[--timers->heap.len];
        if (last.timer != timer)
            sift(timers, timer->place - 1, last);
        timer->place = 0;
    }
}

int64_t timers_next_ms(const struct timers *timers)
{
    return timers->heap.len > 0 ? timers->heap.items[0].due_ms : TIME_NEVER;
}

struct timer *timers_pop(struct timers *timers, int64_t now_ms)
{
    if (timers->heap.len == 0 || timers->heap.items[0].due_ms > now_ms)
        return NULL;
    struct timer *timer = timers->heap.items[0].timer;
    timers_set(timers, timer, TIME_NEVER);
    return timer;
}
