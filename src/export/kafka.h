/* What the relay and the sinks share of Kafka: its settings, and its topics. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/error.h"
#include "cell/cell.h"

/* The largest cell as JSON, with its key, and a dead letter's headers. */
enum { KAFKA_RECORD_MAX = CELL_BODY_MAX + (64 << 10) };

struct kafka_options {
    const char *brokers;
    const char *topic;
    int64_t partitions;            /* Of the topic, if we create it. */
    const char *dead_letter_topic; /* NULL means the topic's name and ".dead". */
    const char *properties_file;   /* Of `name=value` lines, for librdkafka. May be NULL. */
    struct texts properties;       /* The same, and they win over the file. */
    const char *password;          /* sasl.password, or NULL. */
};

/* A property that the user may change, unless it is fixed. Spell a fixed value as librdkafka prints
 * it. A list of them ends with a NULL name. */
struct kafka_property {
    const char *name, *value;
    bool is_fixed;
};

/* Checks the options, and applies `ours` and then the user's. ERR_INVALID names what is wrong, but
 * never a value. Add callbacks to `*out`, and hand it to kafka_open(). */
enum err kafka_configure(const struct kafka_options *options, const struct kafka_property *ours,
                         rd_kafka_conf_t **out, struct diag *diag);

/* Takes `conf`, whatever the result. */
enum err kafka_open(rd_kafka_type_t type, rd_kafka_conf_t *conf, rd_kafka_t **out,
                    struct diag *diag);

/* Creates the topic with room for KAFKA_RECORD_MAX, or else checks the one that is there. Any kind
 * of client will do. Blocks for some seconds at most; ERR_UNAVAILABLE is worth another try. */
enum err kafka_ensure_topic(rd_kafka_t *client, const char *topic, int64_t partitions,
                            struct diag *diag);

/* Whether the topic has never had a record. One that retention has emptied has had some.
 * ERR_UNAVAILABLE until each partition's leader answers, and so is ready for records. */
enum err kafka_is_unused(rd_kafka_t *client, rd_kafka_topic_t *topic, bool *out, struct diag *diag);
