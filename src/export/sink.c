#include "export/sink.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/system.h"
#include "base/timers.h"
#include "export/cell_line.h"
#include "export/dead_letters.h"
#include "export/monitor.h"

enum {
    POLL_MS = 50,
    FIRST_LINGER_MS = 1000, /* So that a wrong password shows now, and not in a minute. */
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 5000,
    BEAT_MS = 1000,
    QUERY_TIMEOUT_MS = 2000,
};

enum figure { RECORDS, COMMITTED, BATCHES, ERRORS, DEAD_LETTERS, LAG, LAG_TIME, FIGURES };

static const struct metric_family families[FIGURES] = {
    [RECORDS] = {METRIC_COUNTER, "hailer_sink_records_total", "Records read from Kafka."},
    [COMMITTED] = {METRIC_COUNTER, "hailer_sink_committed_records_total",
                   "Records dealt with, whose offsets Kafka has."},
    [BATCHES] = {METRIC_COUNTER, "hailer_sink_batches_total", "Batches written and committed."},
    [ERRORS] = {METRIC_COUNTER, "hailer_sink_errors_total", "Failed writes, commits and reads."},
    [DEAD_LETTERS] = {METRIC_COUNTER, "hailer_sink_dead_letters_total",
                      "Records that could not be used."},
    [LAG] = {METRIC_GAUGE, "hailer_sink_lag_records",
             "Records after the committed offsets, in this process's partitions."},
    [LAG_TIME] = {METRIC_SECONDS, "hailer_sink_lag_seconds",
                  "The age of the oldest record that is read but not committed."},
};

struct consumer {
    struct sink *sink;
    const struct kafka_options *options;
    rd_kafka_t *kafka;
    struct dead_letters *dead_letters;
    struct monitor *monitor;
    struct alarm *writing, *reading;
    metric *figures[FIGURES];
    struct arena arena;

    int64_t taken;     /* Since the last commit. */
    int64_t oldest_ms; /* Of those, by Kafka's timestamps. */
    int64_t due_ms, pause_ms, beat_ms;
    bool is_torn; /* A record is in neither the batch nor the dead letters. */
};

static void complain(struct consumer *consumer, struct alarm *alarm, const char *reason)
{
    ++*consumer->figures[ERRORS];
    alarm_raise(alarm, reason);
}

enum err sink_reject(struct sink *sink, const struct record *record, const char *reason,
                     struct diag *diag)
{
    struct consumer *consumer = sink->consumer;
    struct diag origin;
    diag_set(&origin, "sink %s, %s[%" PRId32 "]@%" PRId64, sink->name, consumer->options->topic,
             record->partition, record->offset);
    TRY(dead_letters_send(consumer->dead_letters,
                          &(struct dead_letter){record->key, record->value, reason, origin.text},
                          diag));
    ++*consumer->figures[DEAD_LETTERS];
    return OK;
}

static void take(struct consumer *consumer, const struct record *record)
{
    struct sink *sink = consumer->sink;
    struct cell cell;
    struct diag why, trouble;
    arena_clear(&consumer->arena);
    if (cell_line_parse(record->value, &consumer->arena, &cell, &why) == OK &&
        sink->take(sink, record, &cell, &consumer->arena, &why) == OK)
        return;
    while (!consumer->is_torn && sink_reject(sink, record, why.text, &trouble) != OK) {
        complain(consumer, consumer->writing, trouble.text);
        consumer->is_torn = !monitor_sleep(consumer->monitor, BEAT_MS);
    }
}

static void on_message(struct consumer *consumer, const rd_kafka_message_t *message)
{
    if (consumer->due_ms == TIME_NEVER) {
        int64_t most_ms = *consumer->figures[BATCHES] == 0 ? FIRST_LINGER_MS : TIME_NEVER;
        consumer->due_ms = system_steady_ms() + MIN(consumer->sink->linger_ms, most_ms);
    }
    int64_t at_ms = rd_kafka_message_timestamp(message, NULL);
    consumer->oldest_ms = MIN(consumer->oldest_ms, at_ms > 0 ? at_ms : TIME_NEVER);
    consumer->taken++;
    ++*consumer->figures[RECORDS];
    take(consumer, &(struct record){{message->key, message->key_len},
                                    {message->payload, message->len},
                                    message->partition,
                                    message->offset});
    if (consumer->sink->is_full && consumer->pause_ms == 0)
        consumer->due_ms = 0;
}

static void poll_kafka(struct consumer *consumer)
{
    rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer->kafka, POLL_MS);
    if (message == NULL)
        return;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
        on_message(consumer, message);
    else
        complain(consumer, consumer->reading, rd_kafka_message_errstr(message));
    rd_kafka_message_destroy(message);
}

/* librdkafka has noted the offset of each record that it gave us, and has forgotten those of
 * partitions that have gone to another process. */
static enum err write_and_commit(struct consumer *consumer, struct diag *diag)
{
    TRY(consumer->sink->flush(consumer->sink, diag));
    if (consumer->taken == 0)
        return OK;
    rd_kafka_resp_err_t code = rd_kafka_commit(consumer->kafka, NULL, false);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR__NO_OFFSET)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot commit offsets: %s", rd_kafka_err2str(code));
    *consumer->figures[COMMITTED] += consumer->taken;
    ++*consumer->figures[BATCHES];
    consumer->taken = 0;
    consumer->oldest_ms = TIME_NEVER;
    return OK;
}

static void settle(struct consumer *consumer)
{
    struct diag why;
    if (write_and_commit(consumer, &why) == OK) {
        alarm_clear(consumer->writing);
        consumer->pause_ms = 0;
        consumer->due_ms = TIME_NEVER;
    } else {
        complain(consumer, consumer->writing, why.text);
        consumer->pause_ms = MIN(MAX(consumer->pause_ms * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        consumer->due_ms = system_steady_ms() + consumer->pause_ms;
    }
}

/* Each fetch tells where a partition ends. With a full batch there are none, so we ask. */
static int64_t lag_of(const struct consumer *consumer, const rd_kafka_topic_partition_t *committed)
{
    int64_t low = 0, high = 0;
    if (!consumer->sink->is_full ||
        rd_kafka_query_watermark_offsets(consumer->kafka, committed->topic, committed->partition,
                                         &low, &high, QUERY_TIMEOUT_MS) != 0)
        rd_kafka_get_watermark_offsets(consumer->kafka, committed->topic, committed->partition,
                                       &low, &high);
    return MAX(high - MAX(committed->offset, MAX(low, 0)), 0);
}

/* It asks about some partition even when it has none, to learn whether Kafka answers. */
static void measure(struct consumer *consumer)
{
    rd_kafka_topic_partition_list_t *ours;
    if (rd_kafka_assignment(consumer->kafka, &ours) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return;
    int count = ours->cnt;
    if (count == 0)
        rd_kafka_topic_partition_list_add(ours, consumer->options->topic, 0);
    if (rd_kafka_committed(consumer->kafka, ours, QUERY_TIMEOUT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        int64_t lag = 0;
        for (int i = 0; i < count && !monitor_is_stopping(consumer->monitor); i++)
            lag += lag_of(consumer, &ours->elems[i]);
        *consumer->figures[LAG] = lag;
        alarm_clear(consumer->reading);
    } else {
        complain(consumer, consumer->reading, "Kafka does not tell the group's offsets");
    }
    *consumer->figures[LAG_TIME] = MAX(system_epoch_ms() - consumer->oldest_ms, 0);
    rd_kafka_topic_partition_list_destroy(ours);
}

static void consume(struct consumer *consumer)
{
    while (!monitor_is_stopping(consumer->monitor)) {
        if (system_steady_ms() >= consumer->due_ms)
            settle(consumer);
        if (system_steady_ms() >= consumer->beat_ms) {
            measure(consumer);
            consumer->beat_ms = system_steady_ms() + BEAT_MS;
        }
        if (consumer->sink->is_full)
            monitor_sleep(consumer->monitor, POLL_MS);
        else
            poll_kafka(consumer);
    }
    if (consumer->taken > 0 && !consumer->is_torn)
        settle(consumer);
    if (consumer->taken > 0)
        LOG_INFO("leaving %" PRId64 " records to be read again", consumer->taken);
}

static enum err subscribe(struct consumer *consumer, struct diag *diag)
{
    const struct kafka_options *options = consumer->options;
    enum err err;
    while ((err = kafka_ensure_topic(consumer->kafka, options->topic, options->partitions, diag)) ==
           ERR_UNAVAILABLE) {
        complain(consumer, consumer->reading, diag->text);
        if (!monitor_sleep(consumer->monitor, BEAT_MS))
            return OK;
    }
    TRY(err);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, options->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(consumer->kafka, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot subscribe: %s", rd_kafka_err2str(code));
    return OK;
}

static enum err open_kafka(struct consumer *consumer, const char *group, struct diag *diag)
{
    struct diag usual;
    diag_set(&usual, "hailer-%s-%s", consumer->sink->name, consumer->sink->destination);
    if (group != NULL && group[0] == '\0')
        return FAIL(diag, ERR_INVALID, "--group: expected a name");
    const struct kafka_property properties[] = {
        {"group.id", group != NULL ? group : usual.text, true},
        {"enable.auto.commit", "false", true},
        {"enable.auto.offset.store", "true", true},
        {"auto.offset.reset", "smallest", true},
        {"session.timeout.ms", "10000", false}, /* How long a killed sink keeps its partitions. */
        {"queued.max.messages.kbytes", "32768", false},
        {"fetch.max.bytes", "4194304", false},
        {"fetch.wait.max.ms", "100", false},
        {"topic.metadata.refresh.interval.ms", "10000", false}, /* To find a new topic soon. */
        {0},
    };
    rd_kafka_conf_t *conf;
    TRY(kafka_configure(consumer->options, properties, &conf, diag));
    TRY(kafka_open(RD_KAFKA_CONSUMER, conf, &consumer->kafka, diag));
    rd_kafka_poll_set_consumer(consumer->kafka);
    return OK;
}

static enum err run(struct consumer *consumer, struct diag *diag)
{
    for (size_t i = 0; i < FIGURES; i++)
        consumer->figures[i] = monitor_metric(consumer->monitor, families[i], NO_SHARD);
    consumer->writing = monitor_alarm(consumer->monitor);
    consumer->reading = monitor_alarm(consumer->monitor);
    TRY(subscribe(consumer, diag));

    consumer->dead_letters = dead_letters_new(consumer->options);
    consume(consumer);
    dead_letters_free(consumer->dead_letters);
    arena_fini(&consumer->arena);
    return OK;
}

enum err sink_run(struct sink *sink, const struct sink_options *options, struct diag *diag)
{
    struct consumer consumer = {sink, options->kafka, .oldest_ms = TIME_NEVER};
    TRY(open_kafka(&consumer, options->group, diag));
    enum err err = monitor_open(options->listen, &consumer.monitor, diag);
    if (err == OK) {
        sink->consumer = &consumer;
        err = run(&consumer, diag);
        sink->consumer = NULL;
        rd_kafka_consumer_close(consumer.kafka);
        monitor_close(consumer.monitor);
    }
    rd_kafka_destroy(consumer.kafka);
    return err;
}
