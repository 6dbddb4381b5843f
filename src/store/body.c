#include "store/body.h"

#include <zstd.h>

enum {
    /* Below this, a frame's own nine bytes take most of what it saves. */
    TINY_BODY = 48,
    /* Below this, a body repeats too little of itself, and only the dictionary can pay. */
    SHORT_BODY = 640,
    OPENING_LEN = 10,
    /* Entropy coding has a fixed cost of some microseconds a frame, which only a long body repays.
     * Others get matches alone. */
    LONG_BODY = 2048,
    MATCHES_LEVEL = -1,
    LONG_LEVEL = 1,
};

/* The phrases of dispatch's own cells, which take the average one from 235 bytes to 97. Stored
 * frames point into this text, so every byte of it is part of the store's format. */
/* clang-format off */
static const char dictionary[] =
    "{\"polyline6\":\"\",\"from\":1,\"times\":\""
    "{\"trip_uuid\":\"trip_01\",\"request_hash\":\"\",\"ref_key\":2}"
    "{\"rider_uuid\":\"\",\"pickup_location\":{\"latitude\":,\"longitude\":,\"h3_index\":\"88"
    "fffff\"},\"dropoff_location\":{\"latitude\":fffff\",\"street_address\":\""
    "\"},\"vehicle_category\":\"UBER_X\",\"surge_multiplier\":1.0,"
    "\"max_acceptable_eta_seconds\":600,\"created_at_epoch_ms\":1"
    ",\"fare\":{\"currency\":\"USD\",\"total_minor\":,\"base_minor\":250,\"distance_minor\":"
    ",\"time_minor\":,\"surge_minor\":0,\"extras_minor\":0,\"distance_meters\":"
    ",\"duration_seconds\":,\"source\":\"route\"}}"
    "{\"state\":\"REQUESTED\",\"reason\":\"booked\",\"actor\":\"rider\",\"rider_uuid\":\""
    "{\"state\":\"OFFERED\",\"reason\":\"offered\",\"actor\":\"dispatch\",\"rider_uuid\":\""
    "{\"state\":\"ACCEPTED\",\"reason\":\"accepted\",\"actor\":\"driver\",\"rider_uuid\":\""
    "{\"state\":\"ARRIVING\",\"reason\":\"arrived\",\"actor\":\"driver\",\"rider_uuid\":\""
    "{\"state\":\"IN_TRANSIT\",\"reason\":\"started\",\"actor\":\"driver\",\"rider_uuid\":\""
    "{\"state\":\"COMPLETED\",\"reason\":\"completed\",\"actor\":\"driver\",\"rider_uuid\":\""
    "{\"state\":\"BILLED\",\"reason\":\"billed\",\"actor\":\"dispatch\",\"rider_uuid\":\""
    "\",\"driver_uuid\":\"\",\"offers\":1,\"claim\":1,\"at\":1,\"searching_since\":1"
    ",\"expires_at\":1,\"pickup_at\":1,\"accepted_at\":1,\"started_at\":1";
/* clang-format on */

void body_codec_fini(struct body_codec *codec)
{
    ZSTD_freeCCtx(codec->packer);
    ZSTD_freeCDict(codec->phrases);
    ZSTD_freeDCtx(codec->unpacker);
    buf_fini(&codec->packed);
}

static bool is_worth_packing(struct slice body)
{
    return body.len >= SHORT_BODY ||
           (body.len >= TINY_BODY && memmem(dictionary, sizeof dictionary, body.data, OPENING_LEN));
}

struct slice body_pack(struct body_codec *codec, struct slice body)
{
    if (!is_worth_packing(body))
        return body;
    if (codec->packer == NULL) {
        codec->packer = ZSTD_createCCtx();
        codec->phrases = ZSTD_createCDict(dictionary, sizeof dictionary - 1, MATCHES_LEVEL);
    }
    ASSERT(codec->packer != NULL && codec->phrases != NULL);

    /* zstd gives up when the frame outgrows its room, so the room states what must be saved. */
    size_t room = body.len - body.len / 8;
    char *packed = buf_reserve(&codec->packed, room);
    size_t len =
        body.len < LONG_BODY
            ? ZSTD_compress_usingCDict(codec->packer, packed, room, body.data, body.len,
                                       codec->phrases)
            : ZSTD_compressCCtx(codec->packer, packed, room, body.data, body.len, LONG_LEVEL);
    return ZSTD_isError(len) ? body : (struct slice){packed, len};
}

bool body_unpack(struct body_codec *codec, struct slice stored, struct arena *arena,
                 struct slice *out)
{
    struct slice rest = stored;
    if (!slice_take_prefix(&rest, SLICE("\x28\xB5\x2F\xFD"))) {
        *out = arena_copy(arena, stored);
        return true;
    }
    if (codec->unpacker == NULL)
        codec->unpacker = ZSTD_createDCtx();
    ASSERT(codec->unpacker != NULL);

    unsigned long long len = ZSTD_getFrameContentSize(stored.data, stored.len);
    if (len > CELL_BODY_MAX)
        return false;
    char *body = arena_alloc(arena, len);
    *out = (struct slice){body, len};
    return ZSTD_decompress_usingDict(codec->unpacker, body, len, stored.data, stored.len,
                                     dictionary, sizeof dictionary - 1) == len;
}

bool body_is_same_cell(struct body_codec *codec, const struct cell *stored, const struct cell *ours)
{
    struct arena arena = {0};
    struct slice body;
    bool is_same = stored->is_deleted == ours->is_deleted &&
                   body_unpack(codec, stored->body, &arena, &body) && slice_eq(body, ours->body);
    arena_fini(&arena);
    return is_same;
}
