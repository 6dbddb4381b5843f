/* The consumer that both sinks are: it gathers a batch, has it written, and only then commits.
 *
 * So a crash repeats records and loses none. While the far side is down it goes on until the batch
 * is full, and then leaves the rest in Kafka. */
#pragma once

#include "base/arena.h"
#include "export/kafka.h"

struct record {
    struct slice key, value;
    int32_t partition;
    int64_t offset;
};

struct sink {
    const char *name;
    const char *destination; /* Sinks that write to different places must not share a group. */
    int64_t linger_ms;       /* How long a batch that is not full waits for more. */
    bool is_full;            /* The two below keep it. */

    /* Adds the record's cell to the batch, if it wants it. All three are borrowed, and `arena` is
     * scratch. An error makes the record a dead letter. */
    enum err (*take)(struct sink *sink, const struct record *record, const struct cell *cell,
                     struct arena *arena, struct diag *diag);

    /* Writes the batch and empties it. After an error, it is called again for what is left. It is
     * also called once at the start, with no batch. */
    enum err (*flush)(struct sink *sink, struct diag *diag);

    struct consumer *consumer;
};

struct sink_options {
    const struct kafka_options *kafka;
    const char *group; /* NULL means one named after the sink and its destination. */
    const char *listen;
};

/* Returns once a signal has come and the batch is drained, or if it cannot start. */
enum err sink_run(struct sink *sink, const struct sink_options *options, struct diag *diag);

/* For `flush`: makes a dead letter of a record that the far side will never take. */
enum err sink_reject(struct sink *sink, const struct record *record, const char *reason,
                     struct diag *diag);
