#include "store/body.h"

#include <zstd.h>

/* Below this, zstd spends microseconds to save a few dozen bytes. */
enum { WORTH_PACKING = 640, LEVEL = 1 };

void body_codec_fini(struct body_codec *codec)
{
    ZSTD_freeCCtx(codec->packer);
    ZSTD_freeDCtx(codec->unpacker);
    buf_fini(&codec->packed);
}

struct slice body_pack(struct body_codec *codec, struct slice body)
{
    if (body.len < WORTH_PACKING)
        return body;
    if (codec->packer == NULL)
        codec->packer = ZSTD_createCCtx();
    ASSERT(codec->packer != NULL);

    /* zstd gives up when the frame outgrows its room, so the room states what must be saved. */
    size_t room = body.len - body.len / 8;
    char *packed = buf_reserve(&codec->packed, room);
    size_t len = ZSTD_compressCCtx(codec->packer, packed, room, body.data, body.len, LEVEL);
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
    return ZSTD_decompressDCtx(codec->unpacker, body, len, stored.data, stored.len) == len;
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
