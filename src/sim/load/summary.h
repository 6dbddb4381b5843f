/* Words a run's tally: as it goes, and at its end. */
#pragma once

#include "base/buf.h"
#include "sim/load/tally.h"

/* The counts and the generator's own CPU time at one instant. */
struct snapshot {
    int64_t at_us, cpu_us;
    int64_t counts[COUNT_KINDS];
};

struct snapshot snapshot_take(const struct tally *tally, int64_t now_us);

/* Rates are what was achieved between two snapshots. */
struct window {
    struct snapshot from, to;
};

/* One line, without its end. */
void summary_progress(const struct tally *tally, const struct window *window, struct buf *out);

/* Whole lines. */
void summary_text(const struct tally *tally, const struct window *window, int64_t elapsed_us,
                  struct buf *out);

/* Members of an object that the caller has opened. */
void summary_json(const struct tally *tally, const struct window *window, int64_t elapsed_us,
                  struct buf *out);
