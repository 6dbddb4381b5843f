#include "export/relay.h"

#include "export/relay/bookmark.h"
#include "export/relay/pump.h"

enum { SERVE_MS = 50, RETRY_MS = 500 };

struct relay {
    const struct relay_options *options;
    struct monitor *monitor;
    struct outbox *outbox;
    struct shards shards;
    struct pump *pumps[SHARDS_MAX];
    size_t pump_count;
};

/* A checkpoint that cannot be read is for its pump to report. */
static bool has_checkpoint(const struct relay *relay)
{
    bool is_found = false;
    for (size_t shard = 0; shard < relay->shards.count && !is_found; shard++) {
        struct bookmark bookmark;
        struct diag why;
        bookmark_init(&bookmark, &relay->shards, shard, relay->options->kafka->topic);
        is_found = bookmark_peek(&bookmark, &why) == OK && bookmark.saved.added_id > 0;
        bookmark_fini(&bookmark);
    }
    return is_found;
}

/* Gives OK without a topic only if the process is stopping. */
static enum err await_topic(struct relay *relay, struct diag *diag)
{
    struct alarm *alarm = monitor_alarm(relay->monitor);
    bool has_relayed = has_checkpoint(relay);
    enum err err;
    while ((err = outbox_ensure_topic(relay->outbox, has_relayed, diag)) == ERR_UNAVAILABLE) {
        alarm_raise(alarm, diag->text);
        if (!monitor_sleep(relay->monitor, RETRY_MS))
            return OK;
    }
    alarm_clear(alarm);
    return err;
}

/* Starts the pumps, and takes Kafka's answers for them until all are done. */
static enum err pump_all(struct relay *relay, struct diag *diag)
{
    for (uint32_t shard = 0; shard < relay->shards.count; shard++)
        relay->pumps[relay->pump_count++] = pump_start(&(struct pump_options){
            &relay->shards, shard, relay->options->kafka->topic, relay->outbox, relay->monitor});

    enum err result = OK;
    for (size_t i = 0; i < relay->pump_count; i++) {
        while (!pump_is_done(relay->pumps[i])) {
            result = outbox_serve(relay->outbox, SERVE_MS, diag);
            if (result != OK)
                monitor_stop(relay->monitor);
        }
    }
    return result;
}

static enum err run(struct relay *relay, struct diag *diag)
{
    const struct store_options *store = &relay->options->store;
    TRY(shards_open(store, store->shard_count > 0 ? DB_INDEXES : DB_READER, &relay->shards, diag));
    TRY(await_topic(relay, diag));
    return monitor_is_stopping(relay->monitor) ? OK : pump_all(relay, diag);
}

enum err relay_run(const struct relay_options *options, struct diag *diag)
{
    struct relay relay = {.options = options};
    TRY(monitor_open(options->metrics_listen, &relay.monitor, diag));
    enum err err = outbox_open(options->kafka, relay.monitor, &relay.outbox, diag);
    if (err == OK) {
        err = run(&relay, diag);
        outbox_close(relay.outbox);
    }
    for (size_t i = 0; i < relay.pump_count; i++)
        pump_free(relay.pumps[i]);
    shards_close(&relay.shards);
    monitor_close(relay.monitor);
    return err;
}
