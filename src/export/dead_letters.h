/* The topic for records that cannot be used, so that they stop nothing. */
#pragma once

#include "export/kafka.h"

/* The key and value go out as they are, and the rest as headers. */
struct dead_letter {
    struct slice key, value;
    const char *reason;
    const char *origin; /* Who found it, and where: "sink s3, hailer.cells[3]@17". */
};

/* Borrows the options. It connects, and creates its topic, only for the first letter. */
struct dead_letters *dead_letters_new(const struct kafka_options *options);
void dead_letters_free(struct dead_letters *letters);

/* Any thread. Blocks until Kafka has the letter, and then logs it; or fails within some seconds. */
enum err dead_letters_send(struct dead_letters *letters, const struct dead_letter *letter,
                           struct diag *diag);
