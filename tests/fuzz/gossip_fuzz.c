/* Gossip, heard by a member that has just joined. Each part is a datagram, or else a pause. */
#include "cluster/gossip_seal.h"
#include "fuzz.h"
#include "ring/swim.h"

enum { STORE = 7, PAUSE_TICKS = 20 };

static struct swim *swim;
static struct swim_actions actions;
static int64_t now_ms;

/* Whatever a member has heard, others can read what it says. */
static void step(struct swim_input input)
{
    swim_step(swim, now_ms, &input, &actions);
    for (size_t i = 0; i < actions.sends.len; i++) {
        const struct datagram *sent = &actions.sends.items[i];
        struct message message;
        ASSERT(message_parse((struct slice){sent->bytes, sent->len}, &message, NULL) == OK);
    }
}

static void check_round_trip(struct slice bytes)
{
    struct message message;
    struct datagram again;
    if (message_parse(bytes, &message, NULL) != OK)
        return;
    message_begin(&again, &message.header);
    for (size_t i = 0; i < message.count; i++)
        ASSERT(message_add(&again, &message.records[i]));
    ASSERT(slice_eq((struct slice){again.bytes, again.len}, bytes));
}

static void hear(struct slice part)
{
    check_round_trip(part);
    step((struct swim_input){SWIM_DATAGRAM, .datagram = part});
    for (int ticks = part.len > 0 ? 1 : PAUSE_TICKS; ticks > 0; ticks--) {
        now_ms += SWIM_TICK_MS;
        step((struct swim_input){.kind = SWIM_TICK});
    }
}

static void check_seal(struct slice forged)
{
    static struct seal seal;
    if (seal.context == NULL)
        seal_init(&seal, SLICE("a secret that the fuzzer does not know"));
    char room[MESSAGE_MAX];
    struct slice plain;
    ASSERT(!seal_unwrap(&seal, forged, room, &plain));
}

FUZZ(input)
{
    if (input.len <= 2 * SEAL_OVERHEAD)
        check_seal(input);
    swim = swim_new(&(struct swim_options){"127.0.0.1:1", STORE, .seed = 1});
    now_ms = 0;
    step((struct swim_input){SWIM_SEEDS, .seeds = {(const char *[]){"127.0.0.1:2"}, 1}});
    step((struct swim_input){SWIM_JOIN, .epoch_ms = 1800000000000});
    for_each_part(input, hear);
    step((struct swim_input){.kind = SWIM_LEAVE});
    swim_free(swim);
}
