/* Relays one shard. One thread takes the lease, and saves the checkpoint as Kafka confirms. While
 * it has the lease, a second sends what the source gives, so that no cell waits for a save. After
 * any failure of either, both start again from the checkpoint. */
#pragma once

#include "export/relay/outbox.h"
#include "store/shards.h"

struct pump_options {
    const struct shards *shards;
    uint32_t shard;
    const char *topic;
    struct outbox *outbox;
    struct monitor *monitor;
};

struct pump *pump_start(const struct pump_options *options);

/* Once the monitor is stopping, a pump waits a while for Kafka, saves its place, and is done. */
bool pump_is_done(const struct pump *pump);

/* Once it is done, and the outbox is closed. */
void pump_free(struct pump *pump);
