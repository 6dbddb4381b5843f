/* The one producer that all shards share, and the account of what Kafka has yet to confirm.
 *
 * Cells go out in parcels. Partitions confirm in any order, so a shard has got only as far as the
 * end of the last parcel that is confirmed whole, with all before it. */
#pragma once

#include "base/list.h"
#include "export/kafka.h"
#include "export/monitor.h"

/* With this much unconfirmed, no shard is read. */
enum { OUTBOX_BYTES_MAX = 16 << 20 };

struct outbox;
enum err outbox_open(const struct kafka_options *options, struct monitor *monitor,
                     struct outbox **out, struct diag *diag);

/* Abandons what is unconfirmed. Close it before its tracks go. */
void outbox_close(struct outbox *outbox);

/* As kafka_ensure_topic(). Send nothing before this has succeeded. If a checkpoint says that the
 * topic has had cells, and it has not, it is another of the same name: ERR_CONFLICT. */
enum err outbox_ensure_topic(struct outbox *outbox, bool has_relayed, struct diag *diag);

/* Takes Kafka's answers. One thread must keep calling it. Fails if the producer is beyond use. */
enum err outbox_serve(struct outbox *outbox, int timeout_ms, struct diag *diag);

/* Waits that long at most for there to be room, and says whether there is. */
bool outbox_await_room(struct outbox *outbox, int timeout_ms);

struct receipt {
    struct position confirmed;
    rd_kafka_resp_err_t refusal; /* If set, `confirmed` will not move again until a restart. */

    /* Of the first parcel that is not confirmed; 0 if there is none. */
    int64_t sent_us, created_at_ms;
};

/* One shard's way through the outbox. One thread sends; any may ask for the receipt. */
struct track {
    struct outbox *outbox;
    uint32_t shard;
    struct parcel *open;
    struct buf text;

    /* Under the outbox's lock. */
    struct list parcels;
    struct receipt receipt;
};

void track_init(struct track *track, struct outbox *outbox, uint32_t shard);
void track_fini(struct track *track);

/* Starts afresh from `at`. What is still under way no longer counts. */
void track_restart(struct track *track, struct position at);

/* Each adds to the open parcel, and returns whether that has room for more. The second is for a
 * cell whose body is damaged, and blocks until it is a dead letter. */
bool track_send(struct track *track, const struct cell *cell);
bool track_bury(struct track *track, const struct cell *cell);

/* Ends the open parcel, if any. */
void track_seal(struct track *track, struct position last);

struct receipt track_receipt(struct track *track);
