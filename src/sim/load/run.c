#include "sim/load/run.h"

#include <inttypes.h>
#include <stdio.h>

void run_init(struct run *run, const struct load_options *options, const struct endpoint *endpoint,
              struct stream_hub *hub)
{
    static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    run->options = options;
    run->endpoint = *endpoint;
    run->hub = hub;
    for (size_t i = 0; i < RUN_TAG_LEN; i++)
        run->tag[i] = letters[system_random() % (sizeof letters - 1)];
    snprintf(run->nonce, sizeof run->nonce, "%016" PRIx64, system_random());
    run_start_clock(run);
}

void run_start_clock(struct run *run)
{
    run->start_steady_us = system_steady_us();
    run->start_epoch_ms = system_epoch_ms();
}

void run_follow_wall_clock(struct run *run)
{
    int64_t epoch_ms = system_epoch_ms();
    run->start_epoch_ms = MAX(run->start_epoch_ms, epoch_ms - run_now_us(run) / 1000);
}

void run_put_id(const struct run *run, struct buf *out, uint64_t number)
{
    buf_put(out, (struct slice){run->tag, RUN_TAG_LEN});
    buf_put_char(out, '-');
    buf_put_int(out, (int64_t)number);
}

bool run_read_id(const struct run *run, struct slice id, uint64_t *number)
{
    return slice_take_prefix(&id, (struct slice){run->tag, RUN_TAG_LEN}) &&
           slice_take_prefix(&id, SLICE("-")) && slice_to_u64(id, number);
}
