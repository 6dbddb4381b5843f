/* How long the oldest work in a first-in, first-out queue has waited, from two counts alone: what
 * has entered, and what has left. So the work itself carries no time, and costs no look at a clock.
 */
#pragma once

#include <stdint.h>

enum { BACKLOG_MARKS = 256 };

/* Zeroed, it is empty. */
struct backlog {
    struct backlog_mark {
        uint64_t entered;
        int64_t at_ms;
    } marks[BACKLOG_MARKS]; /* A ring. */
    uint32_t first, end;
};

/* Call it every few milliseconds: work counts as having entered at the first call that sees it.
 * Past BACKLOG_MARKS calls' worth of work, the newest counts as older than it is. */
int64_t backlog_delay_ms(struct backlog *backlog, int64_t now_ms, uint64_t entered, uint64_t left);
