/* Percent-encoding, and the parts of a request target. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

/* False on a bad escape. `*out` is `text` itself when nothing is escaped, and otherwise lives in
 * `arena`. It may hold any bytes, NUL and invalid UTF-8 included. */
bool url_decode(struct slice text, bool plus_is_space, struct arena *arena, struct slice *out);

/* Escapes all but letters, digits and "-._~", so the result fits any part of a URL. */
void url_encode(struct buf *out, struct slice text);

/* Takes the next name=value off `*query`, both still encoded. False when none is left. A name
 * without '=' has an empty value. */
bool url_query_next(struct slice *query, struct slice *name, struct slice *value);

/* Splits "/path?query", or the "http://host/path?query" that is sent to proxies. */
void url_split_target(struct slice target, struct slice *path, struct slice *query);
