#include "export/relay/outbox.h"

#include <inttypes.h>
#include <uv.h>

#include "base/arena.h"
#include "base/digits.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/system.h"
#include "export/dead_letters.h"

enum {
    PARCEL_BYTES_MAX = 2 << 20,
    RECORD_OVERHEAD = 256, /* About what librdkafka keeps beside each. */
};

static const struct kafka_property properties[] = {
    {"enable.idempotence", "true", true},
    {"acks", "-1", true},
    {"delivery.report.only.error", "false", true},
    {"message.timeout.ms", "0", false},                  /* For as long as Kafka is down. */
    {"queue.buffering.max.messages", "10000000", false}, /* Our own limit comes first. */
    {"partitioner", "murmur2_random", false},            /* Java's, so that others can match it. */
    {"compression.type", "lz4", false},
    {0},
};

struct outbox {
    const struct kafka_options *options;
    rd_kafka_t *producer;
    rd_kafka_topic_t *topic;
    size_t batch_bytes;
    struct dead_letters *dead_letters;
    metric *cells, *bytes, *dead, *refusals, *held;

    uv_mutex_t lock;
    uv_cond_t has_room;
};

struct parcel {
    struct list link;
    struct track *track;
    bool is_void; /* Its track has restarted. */
    struct position last;
    int64_t sent_us, created_at_ms;
    struct arena values; /* librdkafka borrows them. */
    size_t weight;
    atomic_size_t unsettled; /* Its records, and one more until it is sealed. */
    _Atomic rd_kafka_resp_err_t refusal;
};

static struct parcel *first_parcel(const struct track *track)
{
    return list_is_empty(&track->parcels) ? NULL
                                          : CONTAINER_OF(track->parcels.next, struct parcel, link);
}

static void drop_first(struct track *track)
{
    struct parcel *parcel = CONTAINER_OF(list_shift(&track->parcels), struct parcel, link);
    arena_fini(&parcel->values);
    free(parcel);
}

/* Drops the settled parcels at the front, and moves the receipt over them. */
static void sweep(struct track *track)
{
    struct outbox *outbox = track->outbox;
    struct receipt *receipt = &track->receipt;
    uv_mutex_lock(&outbox->lock);
    for (struct parcel *parcel; (parcel = first_parcel(track)) != NULL && parcel->unsettled == 0;) {
        if (!parcel->is_void && !receipt->refusal)
            receipt->refusal = parcel->refusal;
        if (!parcel->is_void && !receipt->refusal)
            receipt->confirmed = parcel->last;
        *outbox->held -= (int64_t)parcel->weight;
        drop_first(track);
    }
    uv_cond_broadcast(&outbox->has_room);
    uv_mutex_unlock(&outbox->lock);
}

static void settle(struct parcel *parcel, rd_kafka_resp_err_t refusal)
{
    struct track *track = parcel->track;
    if (refusal)
        parcel->refusal = refusal;
    if (--parcel->unsettled == 0)
        sweep(track);
}

static bool bury(struct outbox *outbox, const struct dead_letter *letter)
{
    struct diag why;
    bool is_buried = dead_letters_send(outbox->dead_letters, letter, &why) == OK;
    if (!is_buried)
        LOG_ERROR("%s must wait to become a dead letter: %s", letter->origin, why.text);
    *outbox->dead += is_buried;
    return is_buried;
}

/* Kafka refuses whole batches, so only a record too large to share one is surely at fault. */
static void settle_record(struct parcel *parcel, struct slice key, struct slice value,
                          rd_kafka_resp_err_t code)
{
    struct outbox *outbox = parcel->track->outbox;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        *outbox->cells += 1;
        *outbox->bytes += (int64_t)value.len;
    } else if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE && value.len > outbox->batch_bytes) {
        struct diag origin;
        diag_set(&origin, "relay, a cell of shard %" PRIu32, parcel->track->shard);
        if (bury(outbox, &(struct dead_letter){key, value, rd_kafka_err2str(code), origin.text}))
            code = RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    *outbox->refusals += code != RD_KAFKA_RESP_ERR_NO_ERROR;
    settle(parcel, code);
}

/* librdkafka takes a batch to be stored if a later one is. But a broker that does not yet know a
 * producer lets it start anywhere, so its second batch can pass a first that was turned away
 * (KAFKA-15591). We believe only an offset that the broker has given. */
static rd_kafka_resp_err_t fate_of(const rd_kafka_message_t *message)
{
    if (!message->err && message->offset == RD_KAFKA_OFFSET_INVALID)
        return RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER;
    return message->err;
}

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *context)
{
    (void)producer;
    (void)context;
    settle_record(message->_private, (struct slice){message->key, message->key_len},
                  (struct slice){message->payload, message->len}, fate_of(message));
}

/* Counts one more record into the open parcel. */
static struct parcel *enlist(struct track *track, const struct cell *cell, size_t bytes)
{
    if (track->open == NULL) {
        track->open = NEW(struct parcel);
        *track->open = (struct parcel){.track = track,
                                       .sent_us = system_steady_us(),
                                       .created_at_ms = cell->created_at_ms,
                                       .unsettled = 1};
        uv_mutex_lock(&track->outbox->lock);
        list_push(&track->parcels, &track->open->link);
        uv_mutex_unlock(&track->outbox->lock);
    }
    track->open->unsettled++;
    track->open->weight += bytes + RECORD_OVERHEAD;
    return track->open;
}

bool track_send(struct track *track, const struct cell *cell)
{
    struct buf *text = &track->text;
    struct slice key = cell->key.row;
    text->len = 0;
    cell_put_json(text, cell);
    struct parcel *parcel = enlist(track, cell, text->len);
    struct slice value = arena_copy(&parcel->values, buf_slice(text));
    if (rd_kafka_produce(track->outbox->topic, RD_KAFKA_PARTITION_UA, 0, (void *)value.data,
                         value.len, key.data, key.len, parcel) != 0)
        settle_record(parcel, key, value, rd_kafka_last_error());
    return parcel->weight < PARCEL_BYTES_MAX;
}

bool track_bury(struct track *track, const struct cell *cell)
{
    struct diag origin;
    diag_set(&origin, "relay, cell %" PRIu64 " of shard %" PRIu32, cell->added_id, track->shard);
    struct dead_letter letter = {cell->key.row, cell->body, "its stored body is damaged",
                                 origin.text};
    settle(enlist(track, cell, 0),
           bury(track->outbox, &letter) ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR__FAIL);
    return false; /* It took a while, and the caller may have been told to stop. */
}

void track_seal(struct track *track, struct position last)
{
    struct parcel *parcel = track->open;
    if (parcel == NULL)
        return;
    track->open = NULL;
    parcel->last = last;
    *track->outbox->held += (int64_t)parcel->weight;
    settle(parcel, RD_KAFKA_RESP_ERR_NO_ERROR);
}

struct receipt track_receipt(struct track *track)
{
    uv_mutex_lock(&track->outbox->lock);
    struct receipt receipt = track->receipt;
    const struct parcel *first = first_parcel(track);
    if (first != NULL) {
        receipt.sent_us = first->sent_us;
        receipt.created_at_ms = first->created_at_ms;
    }
    uv_mutex_unlock(&track->outbox->lock);
    return receipt;
}

void track_restart(struct track *track, struct position at)
{
    uv_mutex_lock(&track->outbox->lock);
    LIST_EACH (link, &track->parcels)
        CONTAINER_OF(link, struct parcel, link)->is_void = true;
    track->receipt = (struct receipt){.confirmed = at};
    uv_mutex_unlock(&track->outbox->lock);
}

void track_init(struct track *track, struct outbox *outbox, uint32_t shard)
{
    *track = (struct track){.outbox = outbox, .shard = shard};
    list_init(&track->parcels);
}

void track_fini(struct track *track)
{
    while (!list_is_empty(&track->parcels))
        drop_first(track);
    buf_fini(&track->text);
}

bool outbox_await_room(struct outbox *outbox, int timeout_ms)
{
    if (*outbox->held < OUTBOX_BYTES_MAX)
        return true;
    int64_t until_us = system_steady_us() + (int64_t)timeout_ms * 1000;
    uv_mutex_lock(&outbox->lock);
    int64_t left_us = 1;
    while (*outbox->held >= OUTBOX_BYTES_MAX && (left_us = until_us - system_steady_us()) > 0)
        uv_cond_timedwait(&outbox->has_room, &outbox->lock, (uint64_t)left_us * 1000);
    uv_mutex_unlock(&outbox->lock);
    return left_us > 0;
}

enum err outbox_serve(struct outbox *outbox, int timeout_ms, struct diag *diag)
{
    rd_kafka_poll(outbox->producer, timeout_ms);
    struct diag why;
    if (rd_kafka_fatal_error(outbox->producer, why.text, sizeof why.text))
        return FAIL(diag, ERR_REFUSED, "the producer has failed for good: %s", why.text);
    return OK;
}

enum err outbox_ensure_topic(struct outbox *outbox, bool has_relayed, struct diag *diag)
{
    const struct kafka_options *options = outbox->options;
    TRY(kafka_ensure_topic(outbox->producer, options->topic, options->partitions, diag));
    if (outbox->topic == NULL)
        outbox->topic = rd_kafka_topic_new(outbox->producer, options->topic, NULL);
    if (outbox->topic == NULL)
        return FAIL(diag, ERR_INVALID, "Kafka properties: %s",
                    rd_kafka_err2str(rd_kafka_last_error()));
    bool is_unused = false;
    TRY(kafka_is_unused(outbox->producer, outbox->topic, &is_unused, diag));
    if (has_relayed && is_unused)
        return FAIL(
            diag, ERR_CONFLICT,
            "the topic is new, but the store has a checkpoint for its name, so cells would be "
            "skipped: choose another --topic, or publish everything again (docs/relay.md)");
    return OK;
}

static void add_metrics(struct outbox *outbox, struct monitor *monitor)
{
    static const struct metric_family families[] = {
        {METRIC_COUNTER, "hailer_relay_cells_total", "Cells that Kafka has confirmed."},
        {METRIC_COUNTER, "hailer_relay_bytes_total", "Their JSON, before compression."},
        {METRIC_COUNTER, "hailer_relay_dead_letters_total", "Cells that could not be published."},
        {METRIC_COUNTER, "hailer_relay_refusals_total", "Cells that Kafka has refused."},
        {METRIC_GAUGE, "hailer_relay_unconfirmed_bytes", "Memory held until Kafka confirms."},
    };
    metric **places[] = {&outbox->cells, &outbox->bytes, &outbox->dead, &outbox->refusals,
                         &outbox->held};
    for (size_t i = 0; i < ARRAY_LEN(families); i++)
        *places[i] = monitor_metric(monitor, families[i], NO_SHARD);
}

enum err outbox_open(const struct kafka_options *options, struct monitor *monitor,
                     struct outbox **out, struct diag *diag)
{
    rd_kafka_conf_t *conf;
    rd_kafka_t *producer;
    char batch_size[DIGITS_ROOM] = "";
    TRY(kafka_configure(options, properties, &conf, diag));
    rd_kafka_conf_get(conf, "batch.size", batch_size, &(size_t){sizeof batch_size});
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    TRY(kafka_open(RD_KAFKA_PRODUCER, conf, &producer, diag));

    struct outbox *outbox = *out = NEW(struct outbox);
    outbox->options = options;
    outbox->producer = producer;
    outbox->batch_bytes = strtoul(batch_size, NULL, 10);
    outbox->dead_letters = dead_letters_new(options);
    add_metrics(outbox, monitor);
    uv_mutex_init(&outbox->lock);
    uv_cond_init(&outbox->has_room);
    return OK;
}

void outbox_close(struct outbox *outbox)
{
    rd_kafka_purge(outbox->producer, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_poll(outbox->producer, 0);
    if (outbox->topic != NULL)
        rd_kafka_topic_destroy(outbox->topic);
    rd_kafka_destroy(outbox->producer);
    dead_letters_free(outbox->dead_letters);
    uv_cond_destroy(&outbox->has_room);
    uv_mutex_destroy(&outbox->lock);
    free(outbox);
}
