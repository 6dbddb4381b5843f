#include "export/relay/pump.h"

#include <inttypes.h>
#include <pthread.h>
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
    DRAIN_POLL_MS = 20,
};

enum measure {
    IS_ACTIVE,
    IS_ON_BINLOG,
    CHECKPOINT,
    LAG_CELLS,
    LAG_MS,
    FROM_BINLOG,
    ERRORS,
    MEASURES
};

static const struct metric_family families[MEASURES] = {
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
    metric *metrics[MEASURES];
    struct alarm *store_alarm, *kafka_alarm, *list_alarm;
    struct track track;

    struct bookmark bookmark;
    struct pager pager;
    int64_t saved_ms;
};

/* The second thread. */
struct sender {
    struct pump *pump;
    pthread_t thread;
    atomic_bool is_over; /* Either thread may say so. */
    enum err result;
    struct diag diag;

    struct source source;
    struct body_codec codec;
    struct arena body;
};

static bool send_cell(void *context, const struct cell *stored)
{
    struct sender *sender = context;
    struct track *track = &sender->pump->track;
    struct cell cell = *stored;
    cell.shard = track->shard;
    arena_clear(&sender->body);
    if (!body_unpack(&sender->codec, stored->body, &sender->body, &cell.body))
        return track_bury(track, stored);
    return track_send(track, &cell);
}

static enum err send_parcel(struct sender *sender)
{
    struct pump *pump = sender->pump;
    struct source *source = &sender->source;
    *pump->metrics[IS_ON_BINLOG] = source->binlog != NULL;
    if (!outbox_await_room(pump->options.outbox, SAVE_MS)) {
        source_drop_binlog(source);
        return OK;
    }
    uint64_t before = source->from_binlog;
    enum err err = source_read(source, send_cell, sender, &sender->diag);
    *pump->metrics[FROM_BINLOG] += (int64_t)(source->from_binlog - before);
    track_seal(&pump->track, source->at);
    return err;
}

static void *send_all(void *argument)
{
    struct sender *sender = argument;
    sender->result = send_parcel(sender);
    if (sender->result == OK)
        alarm_clear(sender->pump->store_alarm);
    while (sender->result == OK && !sender->is_over)
        sender->result = send_parcel(sender);
    sender->is_over = true;
    return NULL;
}

/* A shard that has joined since we started would otherwise go unpublished, and unnoticed. */
static enum err survey(struct pump *pump, uint64_t confirmed_id, struct diag *diag)
{
    const struct shards *shards = pump->options.shards;
    struct shard_link link = shards->links[pump->options.shard];
    TRY(shard_refresh(&link, diag));
    if (link.membership.shard_count > shards->count)
        alarm_raise(pump->list_alarm, "the store has a new shard: restart with one more --shard");

    struct position head;
    pump->pager.diag = diag;
    enum err err = pager_head(&pump->pager, &link, &head);
    *pump->metrics[LAG_CELLS] = (int64_t)(MAX(head.added_id, confirmed_id) - confirmed_id);
    return err == ERR_CORRUPT ? OK : err; /* A damaged body is for the sender to deal with. */
}

static void judge_kafka(struct pump *pump, const struct receipt *receipt)
{
    bool is_waiting = receipt->sent_us != 0;
    *pump->metrics[LAG_MS] = is_waiting ? MAX(system_epoch_ms() - receipt->created_at_ms, 0) : 0;
    if (is_waiting && system_steady_ms() - receipt->sent_us / 1000 > STALL_MS) {
        struct diag why;
        diag_set(&why, "shard %u: Kafka has confirmed nothing for %d s", pump->options.shard,
                 STALL_MS / 1000);
        alarm_raise(pump->kafka_alarm, why.text);
    } else if (receipt->confirmed.added_id > pump->bookmark.saved.added_id) {
        alarm_clear(pump->kafka_alarm);
    }
}

static enum err save(struct pump *pump, struct position at, uint32_t lease_ms, struct diag *diag)
{
    pump->saved_ms = system_steady_ms();
    TRY(bookmark_save(&pump->bookmark, at, lease_ms, diag));
    *pump->metrics[CHECKPOINT] = (int64_t)at.added_id;
    return OK;
}

static enum err tend(struct pump *pump, struct diag *diag)
{
    struct receipt receipt = track_receipt(&pump->track);
    TRY(survey(pump, receipt.confirmed.added_id, diag));
    judge_kafka(pump, &receipt);
    if (receipt.confirmed.added_id != pump->bookmark.saved.added_id ||
        system_steady_ms() - pump->saved_ms >= RENEW_MS)
        TRY(save(pump, receipt.confirmed, BOOKMARK_LEASE_MS, diag));
    if (receipt.refusal)
        return FAIL(diag, ERR_REFUSED, "shard %u: Kafka refuses cells: %s", pump->options.shard,
                    rd_kafka_err2str(receipt.refusal));
    return OK;
}

/* Until the process is stopping, or either thread fails. */
static enum err send_and_tend(struct pump *pump, struct diag *diag)
{
    const struct pump_options *options = &pump->options;
    struct sender sender = {.pump = pump};
    TRY(source_open(&sender.source, options->shards, options->shard, pump->bookmark.saved, diag));
    track_restart(&pump->track, pump->bookmark.saved);
    sender.thread = system_start_thread("hailer-send", send_all, &sender);
    enum err err = OK;
    while (err == OK && !sender.is_over && monitor_sleep(options->monitor, SAVE_MS))
        err = tend(pump, diag);

    sender.is_over = true;
    pthread_join(sender.thread, NULL);
    *pump->metrics[IS_ON_BINLOG] = false;
    source_close(&sender.source);
    body_codec_fini(&sender.codec);
    arena_fini(&sender.body);
    return err == OK && sender.result != OK ? FAIL(diag, sender.result, "%s", sender.diag.text)
                                            : err;
}

static enum err drain(struct pump *pump, struct diag *diag)
{
    for (int64_t until_ms = system_steady_ms() + DRAIN_MS;
         track_receipt(&pump->track).sent_us != 0 && system_steady_ms() < until_ms;
         uv_sleep(DRAIN_POLL_MS))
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
    uint64_t after = pump->bookmark.saved.added_id;
    if (!*pump->metrics[IS_ACTIVE])
        LOG_INFO("shard %u: relaying from cell %" PRIu64, pump->options.shard, after + 1);
    *pump->metrics[IS_ACTIVE] = true;
    *pump->metrics[CHECKPOINT] = (int64_t)after;
    pump->saved_ms = system_steady_ms();
    TRY(send_and_tend(pump, diag));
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
        if (err == ERR_CONFLICT) {
            stand_by(pump, is_first);
        } else {
            *pump->metrics[ERRORS] += 1;
            alarm_raise(err == ERR_REFUSED ? pump->kafka_alarm : pump->store_alarm, why.text);
        }
        if (!monitor_sleep(pump->options.monitor, err == ERR_REFUSED ? REFUSED_MS : STANDBY_MS))
            break;
    }
    pump->is_done = true;
    return NULL;
}

struct pump *pump_start(const struct pump_options *options)
{
    struct pump *pump = NEW(struct pump);
    pump->options = *options;
    for (size_t i = 0; i < MEASURES; i++)
        pump->metrics[i] = monitor_metric(options->monitor, families[i], options->shard);
    pump->store_alarm = monitor_alarm(options->monitor);
    pump->kafka_alarm = monitor_alarm(options->monitor);
    pump->list_alarm = monitor_alarm(options->monitor);
    bookmark_init(&pump->bookmark, options->shards, options->shard, options->topic);
    track_init(&pump->track, options->outbox, options->shard);
    pump->thread = system_start_thread("hailer-lease", run, pump);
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
    bookmark_fini(&pump->bookmark);
    pager_fini(&pump->pager);
    free(pump);
}
