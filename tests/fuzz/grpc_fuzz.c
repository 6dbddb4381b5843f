/* The body of a gRPC call: its framing, and the protobuf inside. */
#include "api/ping_proto.h"
#include "base/url.h"
#include "fuzz.h"
#include "net/grpc.h"

enum { MESSAGE_MAX = 1024 };

static void check_framing(struct slice body)
{
    struct slice message;
    if (grpc_unframe(body, MESSAGE_MAX, &message) != GRPC_WHOLE)
        return;
    struct buf again = {0};
    grpc_frame(&again, message);
    ASSERT(slice_eq(buf_slice(&again), body));
    buf_fini(&again);
    while (body.len-- > 0)
        ASSERT(grpc_unframe(body, MESSAGE_MAX, &message) == GRPC_PARTIAL);
}

/* In protobuf a field's last value counts, so a message twice over says what it said once. */
static void check_ping(struct slice message)
{
    struct ping ping, again;
    if (!ping_from_proto(message, &ping))
        return;
    ASSERT(lies_within(ping.driver, message) && lies_within(ping.category, message));

    struct buf twice = {0};
    buf_put(&twice, message);
    buf_put(&twice, message);
    ASSERT(ping_from_proto(buf_slice(&twice), &again));
    ASSERT(slice_eq(again.driver, ping.driver) && slice_eq(again.category, ping.category));
    ASSERT(again.status == ping.status && again.at_ms == ping.at_ms);
    buf_fini(&twice);
}

static void check_status_message(struct slice text)
{
    struct buf escaped = {0};
    struct arena arena = {0};
    struct slice again;
    grpc_put_status_message(&escaped, text);
    ASSERT(url_decode(buf_slice(&escaped), false, &arena, &again));
    ASSERT(slice_eq(again, slice_trim(text)));
    arena_fini(&arena);
    buf_fini(&escaped);
}

FUZZ(body)
{
    check_framing(body);
    if (body.len < GRPC_PREFIX_LEN)
        return;
    /* Whatever the prefix says, since few mutations leave it true. */
    struct slice message = {body.data + GRPC_PREFIX_LEN, body.len - GRPC_PREFIX_LEN};
    check_ping(message);
    for (struct slice rest = message, location; proto_next_location(&rest, &location);) {
        ASSERT(lies_within(location, message));
        check_ping(location);
    }
    check_status_message((struct slice){message.data, MIN(message.len, 16)});
}
