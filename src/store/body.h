/* Bodies as stored: the JSON itself, or a zstd frame where that pays. No JSON text starts with the
 * frame's magic number, so the bytes say which. A frame may need the dictionary in body.c. */
#pragma once

#include "base/arena.h"
#include "cell/cell.h"

/* Zeroed, it is ready. One thread only. */
struct body_codec {
    struct ZSTD_CCtx_s *packer;
    struct ZSTD_CDict_s *phrases;
    struct ZSTD_DCtx_s *unpacker;
    struct buf packed;
};

void body_codec_fini(struct body_codec *codec);

/* Valid until the next call. */
struct slice body_pack(struct body_codec *codec, struct slice body);

/* Gives the original bytes in `arena`. False if they are damaged. */
bool body_unpack(struct body_codec *codec, struct slice stored, struct arena *arena,
                 struct slice *out);

/* Whether a stored cell says what `ours` says. It compares the bodies as given, since another zstd
 * may pack the same body differently. */
bool body_is_same_cell(struct body_codec *codec, const struct cell *stored,
                       const struct cell *ours);
