/* Reads JSON with yyjson, and words what is wrong with it.
 *
 * The json_get_*() calls take a member's value and, for the message, its name. They leave `*out`
 * alone when the value is absent or null, so the caller sets the default first. */
#pragma once

#include <yyjson.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/json_scan.h"

/* Parses `text`, which must be an object of at most JSON_DEPTH_MAX levels. The values live in
 * `arena`; `text` is not kept. */
enum err json_parse_object(struct slice text, struct arena *arena, yyjson_val **object,
                           struct diag *diag);

/* Any value, or NULL if it is malformed. yyjson's accessors take NULL, and find nothing in it. */
yyjson_val *json_parse(struct slice text, struct arena *arena);

static inline bool json_is_absent(yyjson_val *value)
{
    return value == NULL || yyjson_is_null(value);
}

/* A string's bytes; empty for any other value. */
static inline struct slice json_slice(yyjson_val *value)
{
    return yyjson_is_str(value) ? (struct slice){yyjson_get_str(value), yyjson_get_len(value)}
                                : (struct slice){0};
}

/* The text of a well-formed value, if that is a string of whole characters. `*out` is a part of
 * `value`, or else lives in `arena`. */
bool json_unquote(struct slice value, struct arena *arena, struct slice *out);

/* Sets values[i] to the member called names[i], or to NULL, in one pass over `object`.
 * Returns the name of the first member that is unknown or given twice, or NULL. */
yyjson_val *json_pick(yyjson_val *object, const struct slice *names, yyjson_val **values,
                      size_t count);

/* Like json_pick(), but refuses such a member, and anything but an object. */
enum err json_pick_strictly(yyjson_val *object, const char *name, const struct slice *names,
                            yyjson_val **values, size_t count, struct diag *diag);

enum err json_get_text(yyjson_val *value, const char *name, size_t min_len, size_t max_len,
                       struct slice *out, struct diag *diag);
enum err json_get_double(yyjson_val *value, const char *name, double min, double max, double *out,
                         struct diag *diag);
enum err json_get_int(yyjson_val *value, const char *name, int64_t min, int64_t max, int64_t *out,
                      struct diag *diag);

/* Any value as compact JSON text in `arena`. */
struct slice json_compact(yyjson_val *value, struct arena *arena);

/* A member of the well-formed object `text`, compact but with its numbers spelled as given. */
struct slice json_member_as_given(struct slice text, const char *name, struct arena *arena);
