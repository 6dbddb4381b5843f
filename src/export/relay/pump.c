#include "export/relay/pump.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <uv.h>

#include "base/log.h"
#include "base/system.h"
#include "export/relay/bookmark.h"
#include "export/relay/source.h"

enum {
    SAVE_MS = 250, /* So a crash repeats about this much. */
    RENEW_MS = BOOKMARK_LEASE_MS / 3,
    STANDBY_MS = 250,  /* Between tries for the lease, and after a failure of the store. */
    REFUSED_MS = 2000, /* After a refusal by Kafka, since each try repeats what it did take. */
    STALL_MS = 5000,   /* Without a confirmation, before we call it trouble. */
    DRAIN_MS = 5000,
    DRAIN_POLL_MS = 5,
};

enum gauge { IS_ACTIVE, IS_ON_BINLOG, CHECKPOINT, LAG_CELLS, LAG_MS, FROM_BINLOG, ERRORS, GAUGES };

static const struct metric_family families[GAUGES] = {
    [IS_ACTIVE] = {METRIC_GAUGE, "hailer_relay_active", "1 with the lease, 0 when standing by."},
    [IS_ON_BINLOG] = {METRIC_GAUGE, "hailer_relay_binlog", "1 on the binlog, 0 on the table."},
    [CHECKPOINT] = {METRIC_GAUGE, "hailer_relay_checkpoint", "The added_id last saved."},
    [LAG_CELLS] = {METRIC_GAUGE, "hailer_relay_lag_cells", "Cells that Kafka has yet to confirm."},
    [LAG_MS] = {METRIC_SECONDS, "hailer_relay_lag_seconds", "The age of the oldest of those."},
    [FROM_BINLOG] = {METRIC_COUNTER, "hailer_relay_binlog_cells_total",
                     "Cells read from the binlog, and not from the table."},
    [ERRORS] = {METRIC_COUNTER, "hailer_relay_errors_total", "Restarts from the checkpoint."},
};

struct pump {
    struct pump_options options;
    pthread_t thread;
    atomic_bool is_done;
    metric *metrics[GAUGES];
    struct alarm *store_alarm, *kafka_alarm, *list_alarm;

    struct bookmark bookmark;
    struct source source;
    struct track track;
    struct body_codec codec;
    struct arena body;
    int64_t tended_ms, saved_ms;
    bool is_failing;
};

static int64_t now_ms(void)
{
    return system_steady_us() / 1000;
}

static bool send_cell(void *context, const struct cell *stored)
{
    struct pump *pump = context;
    struct cell cell = *stored;
    cell.shard = pump->options.shard;
    arena_clear(&pump->body);
    if (!body_unpack(&pump->codec, stored->body, &pump->body, &cell.body))
        return track_bury(&pump->track, stored);
    return track_send(&pump->track, &cell);
}

static void show_progress(struct pump *pump, const struct receipt *receipt)
{
    uint64_t confirmed = receipt->confirmed.added_id;
    *pump->metrics[IS_ON_BINLOG] = pump->source.binlog != NULL;
    *pump->metrics[FROM_BINLOG] = (int64_t)pump->source.from_binlog;
    *pump->metrics[LAG_CELLS] = (int64_t)(MAX(pump->source.head, confirmed) - confirmed);
    *pump->metrics[LAG_MS] =
        receipt->sent_us != 0 ? MAX(system_epoch_ms() - receipt->created_at_ms, 0) : 0;

    struct diag why;
    if (receipt->sent_us != 0 && now_ms() - receipt->sent_us / 1000 > STALL_MS) {
        diag_set(&why, "shard %u: Kafka has confirmed nothing for %d s", pump->options.shard,
                 STALL_MS / 1000);
        alarm_raise(pump->kafka_alarm, why.text);
    } else if (confirmed > pump->bookmark.saved.added_id) {
        alarm_clear(pump->kafka_alarm);
    }
}

static enum err save(struct pump *pump, struct position at, uint32_t lease_ms, struct diag *diag)
{
    pump->saved_ms = now_ms();
    TRY(bookmark_save(&pump->bookmark, at, lease_ms, diag));
    *pump->metrics[CHECKPOINT] = (int64_t)at.added_id;
    return OK;
}

/* A shard that has joined since we started would otherwise go unpublished, and unnoticed. */
static enum err check_shard_list(struct pump *pump, struct diag *diag)
{
    const struct shards *shards = pump->options.shards;
    struct shard_link link = shards->links[pump->options.shard];
    TRY(shard_refresh(&link, diag));
    if (link.membership.shard_count > shards->count)
        alarm_raise(pump->list_alarm, "the store has a new shard: restart with one more --shard");
    return OK;
}

/* Sees to the checkpoint, the lease and the metrics, when that is due. */
static enum err tend(struct pump *pump, struct diag *diag)
{
    if (now_ms() - pump->tended_ms < SAVE_MS)
        return OK;
    pump->tended_ms = now_ms();
    TRY(check_shard_list(pump, diag));
    if (pump->source.binlog == NULL)
        TRY(source_find_head(&pump->source, diag));
    struct receipt receipt = track_receipt(&pump->track);
    show_progress(pump, &receipt);
    if (receipt.confirmed.added_id != pump->bookmark.saved.added_id ||
        pump->tended_ms - pump->saved_ms >= RENEW_MS)
        TRY(save(pump, receipt.confirmed, BOOKMARK_LEASE_MS, diag));
    if (receipt.refusal)
        return FAIL(diag, ERR_REFUSED, "shard %u: Kafka refuses cells: %s", pump->options.shard,
                    rd_kafka_err2str(receipt.refusal));
    return OK;
}

static enum err advance(struct pump *pump, struct diag *diag)
{
    if (!outbox_await_room(pump->options.outbox, SAVE_MS)) {
        source_seek(&pump->source, pump->source.at); /* Or the server would wait on us. */
        return OK;
    }
    enum err err = source_read(&pump->source, send_cell, pump, diag);
    track_seal(&pump->track, pump->source.at);
    if (err == OK && pump->is_failing) {
        alarm_clear(pump->store_alarm);
        pump->is_failing = false;
    }
    return err;
}

static enum err drain(struct pump *pump, struct diag *diag)
{
    for (int64_t until_ms = now_ms() + DRAIN_MS;
         track_receipt(&pump->track).sent_us != 0 && now_ms() < until_ms; uv_sleep(DRAIN_POLL_MS))
        TRY(tend(pump, diag));
    TRY(save(pump, track_receipt(&pump->track).confirmed, 0, diag));
    LOG_INFO("shard %u: stopped after cell %" PRIu64, pump->options.shard,
             pump->bookmark.saved.added_id);
    return OK;
}

/* One spell with the lease. */
static enum err relay(struct pump *pump, struct diag *diag)
{
    TRY(bookmark_take(&pump->bookmark, diag));
    struct position from = pump->bookmark.saved;
    if (!*pump->metrics[IS_ACTIVE])
        LOG_INFO("shard %u: relaying from cell %" PRIu64, pump->options.shard, from.added_id + 1);
    *pump->metrics[IS_ACTIVE] = true;
    *pump->metrics[CHECKPOINT] = (int64_t)from.added_id;
    pump->saved_ms = now_ms();
    source_seek(&pump->source, from);
    track_restart(&pump->track, from);
    while (!monitor_is_stopping(pump->options.monitor)) {
        TRY(advance(pump, diag));
        TRY(tend(pump, diag));
    }
    return drain(pump, diag);
}

static void stand_by(struct pump *pump, bool is_news)
{
    if (is_news || *pump->metrics[IS_ACTIVE])
        LOG_INFO("shard %u: standing by, since another relay has it", pump->options.shard);
    *pump->metrics[IS_ACTIVE] = *pump->metrics[LAG_CELLS] = *pump->metrics[LAG_MS] = 0;
    alarm_clear(pump->store_alarm);
    alarm_clear(pump->kafka_alarm);
}

static void *run(void *argument)
{
    struct pump *pump = argument;
    struct diag why;
    enum err err;
    for (bool is_first = true; (err = relay(pump, &why)) != OK; is_first = false) {
        source_seek(&pump->source, pump->bookmark.saved);
        *pump->metrics[IS_ON_BINLOG] = false;
        if (err == ERR_CONFLICT) {
            stand_by(pump, is_first);
        } else {
            *pump->metrics[ERRORS] += 1;
            alarm_raise(err == ERR_REFUSED ? pump->kafka_alarm : pump->store_alarm, why.text);
            pump->is_failing = true;
        }
        if (!monitor_sleep(pump->options.monitor, err == ERR_REFUSED ? REFUSED_MS : STANDBY_MS))
            break;
    }
    source_seek(&pump->source, pump->bookmark.saved);
    pump->is_done = true;
    return NULL;
}

struct pump *pump_start(const struct pump_options *options)
{
    struct pump *pump = NEW(struct pump);
    pump->options = *options;
    char labels[32];
    snprintf(labels, sizeof labels, "shard=\"%u\"", options->shard);
    for (size_t i = 0; i < GAUGES; i++)
        pump->metrics[i] = monitor_metric(options->monitor, families[i], labels);
    pump->store_alarm = monitor_alarm(options->monitor);
    pump->kafka_alarm = monitor_alarm(options->monitor);
    pump->list_alarm = monitor_alarm(options->monitor);
    bookmark_init(&pump->bookmark, options->shards, options->shard, options->topic);
    source_init(&pump->source, options->shards, options->shard);
    track_init(&pump->track, options->outbox, options->shard);

    int failed = pthread_create(&pump->thread, NULL, run, pump);
    ASSERT(!failed);
    pthread_setname_np(pump->thread, "hailer-relay");
    return pump;
}

bool pump_is_done(const struct pump *pump)
{
    return pump->is_done;
}

void pump_free(struct pump *pump)
{
    pthread_join(pump->thread, NULL);
    track_fini(&pump->track);
    source_fini(&pump->source);
    bookmark_fini(&pump->bookmark);
    body_codec_fini(&pump->codec);
    arena_fini(&pump->body);
    free(pump);
}
