#include "base/json_read.h"

#include <inttypes.h>
#include <math.h>

static void *arena_malloc(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void *arena_realloc(void *arena, void *old, size_t old_size, size_t size)
{
    return memcpy(arena_alloc(arena, size), old, MIN(old_size, size));
}

static void arena_keep(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

static yyjson_alc allocator_of(struct arena *arena)
{
    return (yyjson_alc){arena_malloc, arena_realloc, arena_keep, arena};
}

/* Values lie in one array, each container before its contents. One with few of those, such as each
 * ping of a batch, cannot be too deep, and is passed in one step. */
static bool is_too_deep(yyjson_val *root)
{
    const yyjson_val *ends[JSON_DEPTH_MAX];
    size_t depth = 0;
    yyjson_val *at = root;
    do {
        yyjson_val *next = unsafe_yyjson_get_next(at);
        if (!yyjson_is_ctn(at) || depth + (size_t)(next - at) <= JSON_DEPTH_MAX) {
            at = next;
        } else if (depth == JSON_DEPTH_MAX) {
            return true;
        } else {
            ends[depth++] = next;
            at = unsafe_yyjson_get_first(at);
        }
        while (depth > 0 && at == ends[depth - 1])
            depth--;
    } while (depth > 0);
    return false;
}

enum err json_parse_object(struct slice text, struct arena *arena, yyjson_val **object,
                           struct diag *diag)
{
    if (text.len == 0)
        return FAIL(diag, ERR_INVALID, "the body is empty: expected a JSON object");
    yyjson_alc allocator = allocator_of(arena);
    yyjson_read_err error;
    yyjson_doc *doc = yyjson_read_opts((char *)text.data, text.len, 0, &allocator, &error);
    if (doc == NULL)
        return FAIL(diag, ERR_INVALID, "malformed JSON at byte %zu: %s", error.pos, error.msg);
    *object = yyjson_doc_get_root(doc);
    if (!yyjson_is_obj(*object))
        return FAIL(diag, ERR_INVALID, "expected a JSON object");
    return is_too_deep(*object) ? json_refuse_depth(diag) : OK;
}

bool json_unquote(struct slice value, struct arena *arena, struct slice *out)
{
    if (value.len == 0 || value.data[0] != '"')
        return false;
    *out = (struct slice){value.data + 1, value.len - 2};
    if (memchr(value.data, '\\', value.len) == NULL)
        return true;
    yyjson_alc allocator = allocator_of(arena);
    yyjson_doc *doc = yyjson_read_opts((char *)value.data, value.len, 0, &allocator, NULL);
    *out = json_slice(yyjson_doc_get_root(doc));
    return doc != NULL;
}

yyjson_val *json_parse(struct slice text, struct arena *arena)
{
    yyjson_alc allocator = allocator_of(arena);
    return yyjson_doc_get_root(yyjson_read_opts((char *)text.data, text.len, 0, &allocator, NULL));
}

yyjson_val *json_pick(yyjson_val *object, const struct slice *names, yyjson_val **values,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NULL;

    yyjson_val *stray = NULL;
    yyjson_obj_iter members = yyjson_obj_iter_with(object);
    size_t at = 0; /* Members mostly come in our order, so look on from the last match. */
    for (yyjson_val *key; (key = yyjson_obj_iter_next(&members)) != NULL;) {
        size_t tries = count;
        for (; tries > 0 && !slice_eq(json_slice(key), names[at]); tries--)
            at = at + 1 < count ? at + 1 : 0;
        if (stray == NULL && (tries == 0 || values[at] != NULL))
            stray = key;
        if (tries > 0)
            values[at] = yyjson_obj_iter_get_val(key);
    }
    return stray;
}

enum err json_pick_strictly(yyjson_val *object, const char *name, const struct slice *names,
                            yyjson_val **values, size_t count, struct diag *diag)
{
    yyjson_val *stray = json_pick(object, names, values, count);
    if (!yyjson_is_obj(object))
        return FAIL(diag, ERR_INVALID, "%s: expected an object", name);
    if (stray != NULL)
        return FAIL(diag, ERR_INVALID, "%s: unknown or repeated member \"%s\"", name,
                    yyjson_get_str(stray));
    return OK;
}

enum err json_get_text(yyjson_val *value, const char *name, size_t min_len, size_t max_len,
                       struct slice *out, struct diag *diag)
{
    if (json_is_absent(value))
        return OK;
    struct slice text = json_slice(value);
    if (!yyjson_is_str(value) || text.len < min_len || text.len > max_len)
        return FAIL(diag, ERR_INVALID, "%s: expected text of %zu to %zu bytes", name, min_len,
                    max_len);
    *out = text;
    return OK;
}

enum err json_get_double(yyjson_val *value, const char *name, double min, double max, double *out,
                         struct diag *diag)
{
    if (json_is_absent(value))
        return OK;
    double number = yyjson_get_num(value);
    if (!yyjson_is_num(value) || number < min || number > max)
        return FAIL(diag, ERR_INVALID, "%s: expected a number from %g to %g", name, min, max);
    *out = number;
    return OK;
}

enum err json_get_int(yyjson_val *value, const char *name, int64_t min, int64_t max, int64_t *out,
                      struct diag *diag)
{
    if (json_is_absent(value))
        return OK;
    /* Through a double, since some encoders write 600 as 600.0. It is exact up to 2^53. */
    double number = yyjson_get_num(value);
    if (!yyjson_is_num(value) || fabs(number) > 0x1p53 || number != (double)(int64_t)number ||
        (int64_t)number < min || (int64_t)number > max)
        return FAIL(diag, ERR_INVALID, "%s: expected a whole number from %" PRId64 " to %" PRId64,
                    name, min, max);
    *out = (int64_t)number;
    return OK;
}

struct slice json_compact(yyjson_val *value, struct arena *arena)
{
    yyjson_alc allocator = allocator_of(arena);
    struct slice text;
    text.data = yyjson_val_write_opts(value, 0, &allocator, &text.len, NULL);
    ASSERT(text.data != NULL);
    return text;
}

struct slice json_member_as_given(struct slice text, const char *name, struct arena *arena)
{
    yyjson_alc allocator = allocator_of(arena);
    yyjson_doc *doc =
        yyjson_read_opts((char *)text.data, text.len, YYJSON_READ_NUMBER_AS_RAW, &allocator, NULL);
    return json_compact(yyjson_obj_get(yyjson_doc_get_root(doc), name), arena);
}
