/* Deadlines in a heap, on whatever clock the owner keeps. */
#pragma once

#include <stdint.h>

#include "base/mem.h"

#define TIME_NEVER INT64_MAX

/* Embedded in what it wakes. Zeroed, it is not set. */
struct timer {
    uint32_t place; /* Its index in the heap, plus one. */
};

struct timer_entry {
    int64_t due_ms;
    struct timer *timer;
};

/* Zeroed, it is empty. */
struct timers {
    VEC(struct timer_entry) heap;
};

void timers_fini(struct timers *timers);

/* Sets or moves `timer`. TIME_NEVER unsets it. */
void timers_set(struct timers *timers, struct timer *timer, int64_t due_ms);

/* The earliest deadline, or TIME_NEVER. */
int64_t timers_next_ms(const struct timers *timers);

/* Unsets and returns the earliest timer that is due, or NULL. */
struct timer *timers_pop(struct timers *timers, int64_t now_ms);
