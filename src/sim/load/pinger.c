#include "sim/load/pinger.h"

#include <endian.h>

#include "net/client_grpc.h"
#include "net/proto.h"

enum {
    BATCH_PINGS_MAX = 1000,
    /* About 100 MB. Past it the server is hopelessly behind, and batches are dropped. */
    UNANSWERED_PINGS_MAX = 2000000,
    ASKED_SECONDS_MAX = 3600,
};

/* The fields of proto/location.proto. */
enum {
    BATCH_LOCATION = TAG(1, BYTES),
    PING_DRIVER = TAG(1, BYTES),
    PING_LATITUDE = TAG(2, FIXED64),
    PING_LONGITUDE = TAG(3, FIXED64),
    PING_BEARING = TAG(4, FIXED32),
    PING_SPEED = TAG(5, FIXED32),
    PING_TIMESTAMP = TAG(9, VARINT),
    REPLY_INTERVAL = TAG(2, VARINT),
    REPLY_REJECTED = TAG(3, BYTES),
    REJECTED_REASON = TAG(2, BYTES),
};

static const char method[] = "/uber.dispatch.v1.LocationIngestionService/BatchDriverLocations";

struct batch {
    struct pinger *pinger;
    int64_t pings, due_us;
};

struct pinger {
    struct run *run;
    struct grpc_client *client;
    struct batch batch;
    struct buf message;
    int64_t unanswered_pings, unanswered_since_us;
    uint64_t asked_seconds, usual_seconds; /* The server's last interval, and its shortest. */
};

struct pinger *pinger_new(struct run *run)
{
    struct pinger *pinger = NEW(struct pinger);
    pinger->run = run;
    pinger->client = grpc_client_new(run->hub, &run->endpoint);
    pinger->batch = (struct batch){.pinger = pinger, .due_us = TIME_NEVER};
    pinger->unanswered_since_us = TIME_NEVER;
    pinger->usual_seconds = UINT64_MAX;
    return pinger;
}

void pinger_free(struct pinger *pinger)
{
    grpc_client_free(pinger->client);
    buf_fini(&pinger->message);
    free(pinger);
}

static char *put_double(char *at, char tag, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *at++ = tag;
    return mempcpy(at, &(uint64_t){htole64(bits)}, sizeof bits);
}

static char *put_float(char *at, char tag, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    *at++ = tag;
    return mempcpy(at, &(uint32_t){htole32(bits)}, sizeof bits);
}

/* A ping is under 128 bytes, so each of its two lengths is one byte, filled in afterwards. */
void pinger_add(struct pinger *pinger, uint32_t driver, struct fix fix, int64_t at_ms,
                int64_t due_us)
{
    struct buf *out = &pinger->message;
    size_t start = out->len;
    buf_put(out, (struct slice){(const char[]){BATCH_LOCATION, 0, PING_DRIVER, 0}, 4});
    run_put_id(pinger->run, out, driver);
    out->data[start + 3] = (char)(out->len - start - 4);

    char *at = buf_reserve(out, 64);
    at = put_double(at, PING_LATITUDE, fix.at.lat_e7 / 1e7);
    at = put_double(at, PING_LONGITUDE, fix.at.lng_e7 / 1e7);
    at = put_float(at, PING_BEARING, fix.bearing_deg);
    at = put_float(at, PING_SPEED, fix.speed_mps);
    buf_commit(out, at);
    proto_put_number(out, PING_TIMESTAMP, (uint64_t)(pinger->run->start_epoch_ms + at_ms));
    out->data[start + 1] = (char)(out->len - start - 2);

    pinger->batch.due_us = MIN(pinger->batch.due_us, due_us);
    if (++pinger->batch.pings == BATCH_PINGS_MAX)
        pinger_flush(pinger);
}

static void count_answered(struct tally *tally, int64_t pings, struct slice reply)
{
    for (struct slice rejected; proto_next(&reply, REPLY_REJECTED, &rejected); pings--) {
        struct slice reason;
        proto_find(rejected, REJECTED_REASON, &reason);
        tally_error(tally, "ping refused", 0, reason);
        tally->counts[COUNT_PINGS_REFUSED]++;
    }
    tally->counts[COUNT_PINGS] += pings;
}

static void note_interval(struct pinger *pinger, struct slice reply)
{
    for (struct proto_field field = {0}; proto_take_field(&reply, &field);) {
        if (field.tag != REPLY_INTERVAL)
            continue;
        pinger->asked_seconds = MIN(field.number, ASKED_SECONDS_MAX);
        pinger->usual_seconds = MIN(pinger->usual_seconds, pinger->asked_seconds);
    }
}

static void count_lost(struct tally *tally, int64_t pings, struct slice why)
{
    tally_error(tally, "ping batch lost", 0, why);
    tally->counts[COUNT_PINGS_LOST] += pings;
}

static void on_reply(void *context, enum grpc_status status, struct slice reply)
{
    struct batch *batch = context;
    struct pinger *pinger = batch->pinger;
    struct run *run = pinger->run;
    pinger->unanswered_pings -= batch->pings;
    if (status == GRPC_OK) {
        pinger->unanswered_since_us = pinger_is_idle(pinger) ? TIME_NEVER : run_now_us(run);
        run_time(run, LATENCY_PING_BATCH, batch->due_us);
        count_answered(&run->tally, batch->pings, reply);
        note_interval(pinger, reply);
    } else {
        count_lost(&run->tally, batch->pings, reply);
    }
    free(batch);
}

void pinger_flush(struct pinger *pinger)
{
    if (pinger->batch.pings == 0)
        return;
    if (pinger->unanswered_pings > UNANSWERED_PINGS_MAX) {
        count_lost(&pinger->run->tally, pinger->batch.pings, SLICE("the server is too far behind"));
    } else {
        struct batch *sent = NEW(struct batch);
        *sent = pinger->batch;
        pinger->unanswered_pings += sent->pings;
        if (pinger->unanswered_since_us == TIME_NEVER)
            pinger->unanswered_since_us = run_now_us(pinger->run);
        grpc_client_call(pinger->client, method, buf_slice(&pinger->message), on_reply, sent);
    }
    pinger->batch = (struct batch){.pinger = pinger, .due_us = TIME_NEVER};
    pinger->message.len = 0;
}

int64_t pinger_interval_us(const struct pinger *pinger)
{
    int64_t asked_ms =
        pinger->asked_seconds > pinger->usual_seconds ? (int64_t)pinger->asked_seconds * 1000 : 0;
    return MAX(pinger->run->options->ping_interval_ms, asked_ms) * 1000;
}

bool pinger_is_idle(const struct pinger *pinger)
{
    return pinger->unanswered_pings == 0;
}

int64_t pinger_unanswered_since_us(const struct pinger *pinger)
{
    return pinger->unanswered_since_us;
}
