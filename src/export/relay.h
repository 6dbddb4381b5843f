/* Publishes every cell of a store to Kafka, at least once, keyed by its row. */
#pragma once

#include "export/kafka.h"
#include "store/shards.h"

struct relay_options {
    struct store_options store;
    const struct kafka_options *kafka;
    const char *metrics_listen;
};

/* Runs until SIGTERM. Once it has found the store, it outlasts any outage of that or of Kafka. */
enum err relay_run(const struct relay_options *options, struct diag *diag);
