#include "export/archive.h"

#include <inttypes.h>
#include <time.h>
#include <xxhash.h>
#include <zstd.h>

#define SUFFIX ".jsonl.zst"

void archive_put_name(struct buf *out, int64_t first_at_ms, struct slice lines)
{
    char stamp[sizeof "day=2027-01-31/183000"];
    struct tm time;
    strftime(stamp, sizeof stamp, "day=%Y-%m-%d/%H%M%S",
             gmtime_r(&(time_t){first_at_ms / 1000}, &time));
    XXH128_hash_t hash = XXH3_128bits(lines.data, lines.len);
    buf_printf(out, "%s%03d-%016" PRIx64 "%016" PRIx64 SUFFIX, stamp, (int)(first_at_ms % 1000),
               hash.high64, hash.low64);
}

bool archive_is_name(struct slice name)
{
    struct slice suffix = SLICE(SUFFIX);
    return slice_take_prefix(&name, SLICE("day=")) && name.len > suffix.len &&
           slice_eq((struct slice){name.data + name.len - suffix.len, suffix.len}, suffix);
}

void archive_pack(struct buf *out, struct slice lines)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ASSERT(context != NULL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    size_t room = ZSTD_compressBound(lines.len);
    out->len = 0;
    size_t len = ZSTD_compress2(context, buf_reserve(out, room), room, lines.data, lines.len);
    ASSERT(!ZSTD_isError(len));
    out->len = len;
    ZSTD_freeCCtx(context);
}

/* As a stream, since a frame need not say how much it holds. */
static enum err inflate(ZSTD_DCtx *context, struct buf *out, struct slice object, struct diag *diag)
{
    ZSTD_inBuffer input = {object.data, object.len, 0};
    for (size_t wanted = 1; wanted > 0 || input.pos < input.size;) {
        size_t room = ZSTD_DStreamOutSize();
        ZSTD_outBuffer output = {buf_reserve(out, room), room, 0};
        wanted = ZSTD_decompressStream(context, &output, &input);
        out->len += output.pos;
        if (ZSTD_isError(wanted))
            return FAIL(diag, ERR_CORRUPT, "zstd: %s", ZSTD_getErrorName(wanted));
        if (wanted > 0 && input.pos == input.size && output.pos < room)
            return FAIL(diag, ERR_CORRUPT, "it is cut short");
        if (out->len > ARCHIVE_LINES_MAX)
            return FAIL(diag, ERR_TOO_LARGE, "it holds more than %d MB", ARCHIVE_LINES_MAX >> 20);
    }
    return OK;
}

enum err archive_unpack(struct buf *out, struct slice object, struct diag *diag)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ASSERT(context != NULL);
    out->len = 0;
    enum err err = inflate(context, out, object, diag);
    ZSTD_freeDCtx(context);
    return err;
}
