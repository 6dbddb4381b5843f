/* What the parts of one load run share: its server, its clock, its names and its tally. */
#pragma once

#include "base/system.h"
#include "net/client_endpoint.h"
#include "net/stream.h"
#include "sim/load.h"
#include "sim/load/tally.h"

enum { RUN_TAG_LEN = 3, RUN_RETRY_US = 500000 };

struct run {
    const struct load_options *options;
    struct endpoint endpoint;
    struct stream_hub *hub;
    int64_t start_steady_us, start_epoch_ms;
    int64_t busy_until_us; /* Trips are known to make progress until then. */
    char tag[RUN_TAG_LEN];
    char nonce[17]; /* Random text, too long for two runs ever to share. */
    struct tally tally;
};

/* `run` is zeroed. Starts its clock. */
void run_init(struct run *run, const struct load_options *options, const struct endpoint *endpoint,
              struct stream_hub *hub);

/* Makes the present time 0. */
void run_start_clock(struct run *run);

/* A laptop's sleep stops the steady clock. Without this, every later fix would be too old. */
void run_follow_wall_clock(struct run *run);

static inline int64_t run_now_us(const struct run *run)
{
    return system_steady_us() - run->start_steady_us;
}

/* How long a stretch of the city's time takes in this run. */
static inline int64_t run_sped_up_us(const struct run *run, int64_t city_ms)
{
    return (int64_t)((double)city_ms * 1000 / run->options->speedup);
}

static inline void run_note_progress(struct run *run, int64_t until_us)
{
    run->busy_until_us = MAX(run->busy_until_us, until_us);
}

static inline void run_time(struct run *run, enum latency latency, int64_t due_us)
{
    histogram_add(&run->tally.latencies[latency], run_now_us(run) - due_us);
}

/* Drivers and riders are called TAG-NUMBER. The tag is random, whatever the seed, so that runs can
 * share a server; and short, so that ids cost the server what real ones do. */
void run_put_id(const struct run *run, struct buf *out, uint64_t number);

/* False for an id that is not of this run. */
bool run_read_id(const struct run *run, struct slice id, uint64_t *number);
