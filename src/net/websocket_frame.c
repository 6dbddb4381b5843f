#include "net/websocket_frame.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

/* A frame starts with FIN, three reserved bits and the opcode; then MASKED and a 7-bit length.
 * The two highest lengths say that the true one follows, in 2 or in 8 bytes. */
enum { FIN = 0x80, RESERVED = 0x70, OPCODE = 0x0F, MASKED = 0x80, LENGTH = 0x7F };
enum { LENGTH_IN_2 = 126, LENGTH_IN_8 = 127, CONTROL_MAX = 125, CODE_LEN = 2, MASK_LEN = 4 };
enum { KEY_BYTES = 16, KEY_LEN = 24, ACCEPT_LEN = 28 };

struct frame {
    bool is_final, is_masked, has_reserved_bits;
    enum websocket_opcode opcode;
    size_t header_len;
    uint64_t payload_len;
};

static uint64_t get_big_endian(const char *bytes, size_t len)
{
    uint64_t value = 0;
    for (size_t i = 0; i < len; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

static void put_big_endian(struct buf *out, uint64_t value, size_t len)
{
    while (len-- > 0)
        buf_put_char(out, (char)(value >> 8 * len));
}

/* The mask lies just before the payload, and applying it twice undoes it. */
static void apply_mask(char *payload, size_t len)
{
    char mask[MASK_LEN];
    memcpy(mask, payload - MASK_LEN, MASK_LEN);
    for (size_t i = 0; i < len; i++)
        payload[i] ^= mask[i % MASK_LEN];
}

static size_t extra_len(size_t short_len)
{
    if (short_len < LENGTH_IN_2)
        return 0;
    return short_len == LENGTH_IN_2 ? 2 : 8;
}

/* False until the whole header is there. */
static bool read_header(const char *bytes, size_t len, struct frame *frame)
{
    if (len < 2)
        return false;
    size_t short_len = bytes[1] & LENGTH;
    size_t extra = extra_len(short_len);
    frame->is_final = bytes[0] & FIN;
    frame->has_reserved_bits = bytes[0] & RESERVED;
    frame->opcode = bytes[0] & OPCODE;
    frame->is_masked = bytes[1] & MASKED;
    frame->header_len = 2 + extra + (frame->is_masked ? MASK_LEN : 0);
    if (len < frame->header_len)
        return false;
    frame->payload_len = extra > 0 ? get_big_endian(bytes + 2, extra) : short_len;
    return true;
}

/* What is wrong with a frame that has this header, or NULL. */
static const char *header_fault(const struct websocket_reader *reader, const struct frame *frame)
{
    if (frame->has_reserved_bits)
        return "reserved bits are set";
    if (frame->is_masked != reader->expects_mask)
        return "clients must mask their frames, and servers must not";

    switch (frame->opcode) {
    case WEBSOCKET_CONTINUATION:
        return reader->gathering ? NULL : "there is no message to continue";
    case WEBSOCKET_TEXT:
    case WEBSOCKET_BINARY:
        return reader->gathering ? "the last message is unfinished" : NULL;
    case WEBSOCKET_CLOSE:
    case WEBSOCKET_PING:
    case WEBSOCKET_PONG:
        return frame->is_final && frame->payload_len <= CONTROL_MAX
                   ? NULL
                   : "a control frame must be whole and at most 125 bytes";
    }
    return "unknown opcode";
}

static void set_fault(struct websocket_event *event, enum websocket_code code, const char *reason)
{
    event->opcode = WEBSOCKET_CLOSE;
    event->code = code;
    event->payload = slice_of(reason);
}

static bool may_be_sent(uint64_t code)
{
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
           (code >= 3000 && code <= 4999);
}

static void read_close(struct slice payload, struct websocket_event *event)
{
    event->opcode = WEBSOCKET_CLOSE;
    event->code = WEBSOCKET_NO_CODE;
    if (payload.len == 0)
        return;

    uint64_t code = payload.len >= CODE_LEN ? get_big_endian(payload.data, CODE_LEN) : 0;
    if (!may_be_sent(code)) {
        set_fault(event, WEBSOCKET_PROTOCOL_ERROR, "invalid close code");
        return;
    }
    event->code = (uint16_t)code;
    event->payload = (struct slice){payload.data + CODE_LEN, payload.len - CODE_LEN};
    if (!slice_is_utf8(event->payload))
        set_fault(event, WEBSOCKET_INVALID_TEXT, "the reason for closing must be UTF-8");
}

static void read_data(struct websocket_reader *reader, const struct frame *frame,
                      struct slice payload, struct websocket_event *event)
{
    enum websocket_opcode opcode = reader->gathering ? reader->gathering : frame->opcode;
    if (!frame->is_final) {
        reader->gathering = opcode;
        buf_put(&reader->fragments, payload);
        return;
    }
    if (reader->gathering) {
        buf_put(&reader->fragments, payload);
        payload = buf_slice(&reader->fragments);
        event->storage = reader->fragments;
        reader->fragments = (struct buf){0};
        reader->gathering = WEBSOCKET_CONTINUATION;
    }
    event->opcode = opcode;
    event->payload = payload;
    if (opcode == WEBSOCKET_TEXT && !slice_is_utf8(payload))
        set_fault(event, WEBSOCKET_INVALID_TEXT, "text must be UTF-8");
}

size_t websocket_read(struct websocket_reader *reader, char *bytes, size_t len,
                      struct websocket_event *event)
{
    *event = (struct websocket_event){0};
    struct frame frame;
    if (!read_header(bytes, len, &frame))
        return 0;

    const char *fault = header_fault(reader, &frame);
    if (fault != NULL) {
        set_fault(event, WEBSOCKET_PROTOCOL_ERROR, fault);
        return len;
    }
    bool is_data = frame.opcode < WEBSOCKET_CLOSE;
    if (is_data && frame.payload_len > reader->message_max - reader->fragments.len) {
        set_fault(event, WEBSOCKET_TOO_BIG, "the message is too long");
        return len;
    }
    if (frame.payload_len > len - frame.header_len)
        return 0;

    struct slice payload = {bytes + frame.header_len, frame.payload_len};
    if (frame.is_masked)
        apply_mask(bytes + frame.header_len, payload.len);
    if (is_data)
        read_data(reader, &frame, payload, event);
    else if (frame.opcode == WEBSOCKET_CLOSE)
        read_close(payload, event);
    else
        *event = (struct websocket_event){.opcode = frame.opcode, .payload = payload};
    return frame.header_len + payload.len;
}

void websocket_reader_fini(struct websocket_reader *reader)
{
    buf_fini(&reader->fragments);
}

void websocket_put_frame(struct buf *out, enum websocket_opcode opcode, struct slice payload,
                         const uint32_t *mask)
{
    size_t short_len = payload.len > UINT16_MAX ? LENGTH_IN_8 : MIN(payload.len, LENGTH_IN_2);
    buf_put_char(out, (char)(FIN | opcode));
    buf_put_char(out, (char)((mask != NULL ? MASKED : 0) | short_len));
    put_big_endian(out, payload.len, extra_len(short_len));
    if (mask != NULL)
        put_big_endian(out, *mask, MASK_LEN);
    buf_put(out, payload);
    if (mask != NULL)
        apply_mask(out->data + out->len - payload.len, payload.len);
}

void websocket_put_close(struct buf *out, uint16_t code, struct slice reason, const uint32_t *mask)
{
    struct buf payload = {0};
    if (code != WEBSOCKET_NO_CODE) {
        reason.len = MIN(reason.len, CONTROL_MAX - CODE_LEN);
        while (!slice_is_utf8(reason))
            reason.len--;
        put_big_endian(&payload, code, CODE_LEN);
        buf_put(&payload, reason);
    }
    websocket_put_frame(out, WEBSOCKET_CLOSE, buf_slice(&payload), mask);
    buf_fini(&payload);
}

bool websocket_key_is_valid(struct slice key)
{
    /* OpenSSL decodes each of the two padding characters as one more byte. */
    unsigned char decoded[KEY_BYTES + 2];
    return key.len == KEY_LEN && memchr(key.data, '=', KEY_LEN) == &key.data[KEY_LEN - 2] &&
           key.data[KEY_LEN - 1] == '=' &&
           EVP_DecodeBlock(decoded, (const unsigned char *)key.data, KEY_LEN) == sizeof decoded;
}

void websocket_put_accept(struct buf *out, struct slice key)
{
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    unsigned char text[KEY_LEN + sizeof suffix];
    ASSERT(key.len == KEY_LEN);
    memcpy(mempcpy(text, key.data, KEY_LEN), suffix, sizeof suffix);

    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1(text, sizeof text - 1, digest);
    EVP_EncodeBlock((unsigned char *)buf_reserve(out, ACCEPT_LEN + 1), digest, sizeof digest);
    out->len += ACCEPT_LEN;
}
