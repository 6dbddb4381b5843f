/* WebSocket frames. The first byte picks the side, and how many bytes arrive at a time. */
#include "fuzz.h"
#include "net/websocket_frame.h"

enum { MESSAGE_MAX = 1024 };

/* Writes the event as a server would send it. */
static void put_event(struct buf *out, const struct websocket_event *event)
{
    ASSERT(event->payload.len <= MESSAGE_MAX);
    ASSERT(event->opcode != WEBSOCKET_TEXT || slice_is_utf8(event->payload));
    if (event->opcode == WEBSOCKET_CLOSE)
        websocket_put_close(out, event->code, event->payload, NULL);
    else if (event->opcode != WEBSOCKET_CONTINUATION)
        websocket_put_frame(out, event->opcode, event->payload, NULL);
}

/* The events that `bytes` hold, written out again. */
static struct buf transcribe(struct slice bytes, bool is_masked, size_t step)
{
    struct websocket_reader reader = {.message_max = MESSAGE_MAX, .expects_mask = is_masked};
    struct websocket_event event = {0};
    struct buf events = {0};
    for (size_t start = 0, end = 0, taken = 0;
         event.opcode != WEBSOCKET_CLOSE && (taken > 0 || end < bytes.len); start += taken) {
        if (taken == 0)
            end = MIN(end + step, bytes.len);
        char *unread = exact_copy((struct slice){bytes.data + start, end - start});
        taken = websocket_read(&reader, unread, end - start, &event);
        ASSERT(taken <= end - start);
        put_event(&events, &event);
        buf_fini(&event.storage);
        free(unread);
    }
    websocket_reader_fini(&reader);
    return events;
}

FUZZ(input)
{
    if (input.len == 0)
        return;
    uint8_t choice = (uint8_t)input.data[0];
    struct slice bytes = {input.data + 1, input.len - 1};
    struct buf at_once = transcribe(bytes, choice & 1, bytes.len);
    struct buf piecemeal = transcribe(bytes, choice & 1, choice / 2 + 1);
    struct buf echoed = transcribe(buf_slice(&at_once), false, at_once.len);
    ASSERT(slice_eq(buf_slice(&piecemeal), buf_slice(&at_once)));
    ASSERT(slice_eq(buf_slice(&echoed), buf_slice(&at_once)));
    buf_fini(&echoed);
    buf_fini(&piecemeal);

    if (websocket_key_is_valid(bytes))
        websocket_put_accept(&at_once, bytes);
    buf_fini(&at_once);
}
