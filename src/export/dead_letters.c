#include "export/dead_letters.h"

#include <pthread.h>

#include "base/log.h"
#include "base/mem.h"

struct dead_letters {
    const struct kafka_options *options;
    struct buf topic;
    pthread_mutex_t lock; /* One letter at a time. */
    rd_kafka_t *producer;
    bool has_topic;
    rd_kafka_resp_err_t outcome;
};

static const struct kafka_property properties[] = {
    {"acks", "-1", true},
    {"linger.ms", "0", false},
    {"message.timeout.ms", "5000", false},
    {0},
};

struct dead_letters *dead_letters_new(const struct kafka_options *options)
{
    struct dead_letters *letters = NEW(struct dead_letters);
    letters->options = options;
    if (options->dead_letter_topic != NULL)
        buf_printf(&letters->topic, "%s", options->dead_letter_topic);
    else
        buf_printf(&letters->topic, "%s.dead", options->topic);
    pthread_mutex_init(&letters->lock, NULL);
    return letters;
}

void dead_letters_free(struct dead_letters *letters)
{
    if (letters->producer != NULL)
        rd_kafka_destroy(letters->producer);
    pthread_mutex_destroy(&letters->lock);
    buf_fini(&letters->topic);
    free(letters);
}

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *context)
{
    (void)producer;
    ((struct dead_letters *)context)->outcome = message->err;
}

static enum err prepare(struct dead_letters *letters, struct diag *diag)
{
    if (letters->producer == NULL) {
        rd_kafka_conf_t *conf;
        TRY(kafka_configure(letters->options, properties, &conf, diag));
        rd_kafka_conf_set_opaque(conf, letters);
        rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
        TRY(kafka_open(RD_KAFKA_PRODUCER, conf, &letters->producer, diag));
    }
    if (!letters->has_topic)
        TRY(kafka_ensure_topic(letters->producer, letters->topic.data, 1, diag));
    letters->has_topic = true;
    return OK;
}

/* A value that Kafka will not take here either is left out: the origin says where to find it. */
static enum err deliver(struct dead_letters *letters, const struct dead_letter *letter,
                        struct slice value, struct diag *diag)
{
    letters->outcome = rd_kafka_producev(
        letters->producer, RD_KAFKA_V_TOPIC(letters->topic.data),
        RD_KAFKA_V_KEY(letter->key.data, letter->key.len),
        RD_KAFKA_V_VALUE((void *)value.data, value.len), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_HEADER("reason", letter->reason, -1),
        RD_KAFKA_V_HEADER("origin", letter->origin, -1), RD_KAFKA_V_END);
    rd_kafka_flush(letters->producer, -1);
    if (letters->outcome == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE && value.len > 0)
        return deliver(letters, letter, (struct slice){0}, diag);
    if (letters->outcome != RD_KAFKA_RESP_ERR_NO_ERROR)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot write to the topic %s: %s", letters->topic.data,
                    rd_kafka_err2str(letters->outcome));
    LOG_ERROR("%s is a dead letter in %s: %s", letter->origin, letters->topic.data, letter->reason);
    return OK;
}

enum err dead_letters_send(struct dead_letters *letters, const struct dead_letter *letter,
                           struct diag *diag)
{
    pthread_mutex_lock(&letters->lock);
    enum err err = prepare(letters, diag);
    if (err == OK)
        err = deliver(letters, letter, letter->value, diag);
    pthread_mutex_unlock(&letters->lock);
    return err;
}
