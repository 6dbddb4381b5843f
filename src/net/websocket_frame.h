/* The WebSocket wire format (RFC 6455), for either side. No extensions, and no I/O. */
#pragma once

#include "base/buf.h"

enum websocket_opcode {
    WEBSOCKET_CONTINUATION = 0,
    WEBSOCKET_TEXT = 1,
    WEBSOCKET_BINARY = 2,
    WEBSOCKET_CLOSE = 8,
    WEBSOCKET_PING = 9,
    WEBSOCKET_PONG = 10,
};

enum websocket_code {
    WEBSOCKET_NORMAL = 1000,
    WEBSOCKET_GOING_AWAY = 1001,
    WEBSOCKET_PROTOCOL_ERROR = 1002,
    WEBSOCKET_UNSUPPORTED_DATA = 1003,
    WEBSOCKET_NO_CODE = 1005, /* Stands for a close frame with no payload. */
    WEBSOCKET_INVALID_TEXT = 1007,
    WEBSOCKET_POLICY_VIOLATION = 1008,
    WEBSOCKET_TOO_BIG = 1009,
    WEBSOCKET_TRY_LATER = 1013,
};

/* Set the first two members and zero the rest. */
struct websocket_reader {
    uint32_t message_max;
    bool expects_mask;               /* Clients mask what they send, and servers must not. */
    enum websocket_opcode gathering; /* TEXT or BINARY while fragments are under way. */
    struct buf fragments;
};

struct websocket_event {
    /* CONTINUATION means that there is nothing to act on yet. A peer that breaks the protocol
     * yields CLOSE too. Either way, answer with websocket_put_close(code, payload) and read no
     * further. */
    enum websocket_opcode opcode;
    uint16_t code;
    struct slice payload; /* A whole message, a ping's data, or the reason for closing. */
    struct buf storage;   /* Holds a message that came in fragments. The caller frees it. */
};

/* Reads one frame, unmasking it in place, and returns how many bytes it took: 0 until the frame
 * is whole. Always sets `*event`. */
size_t websocket_read(struct websocket_reader *reader, char *bytes, size_t len,
                      struct websocket_event *event);

void websocket_reader_fini(struct websocket_reader *reader);

/* Writes one unfragmented frame. A client gives a fresh random `mask`; a server gives NULL. */
void websocket_put_frame(struct buf *out, enum websocket_opcode opcode, struct slice payload,
                         const uint32_t *mask);

/* A long `reason` is cut at a whole character. */
void websocket_put_close(struct buf *out, uint16_t code, struct slice reason, const uint32_t *mask);

/* Whether `key` can be a Sec-WebSocket-Key: 16 bytes in base64. */
bool websocket_key_is_valid(struct slice key);

/* Writes the Sec-WebSocket-Accept value that answers a valid `key`. */
void websocket_put_accept(struct buf *out, struct slice key);
