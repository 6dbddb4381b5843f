/* Borrowed bytes. A slice is never NUL-terminated, and an empty one may have no address. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const char *data;
    size_t len;
};

/* SLICE("text") in expressions; SLICE_INIT("text") in static tables. */
#define SLICE_INIT(literal) {"" literal, sizeof(literal) - 1}
#define SLICE(literal) ((struct slice)SLICE_INIT(literal))

/* The two arguments that "%.*s" takes. */
#define SLICE_ARG(slice) (int)(slice).len, ((slice).len > 0 ? (slice).data : "")

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

/* For text that may not have been given. */
static inline struct slice slice_or_empty(const char *text)
{
    return slice_of(text != NULL ? text : "");
}

static inline bool slice_eq(struct slice a, struct slice b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

/* Ignores the case of ASCII letters. */
bool slice_eq_nocase(struct slice a, struct slice b);

/* Orders by bytes; a prefix comes first. */
int slice_compare(struct slice a, struct slice b);

/* If `*text` starts with `prefix`, drops it and returns true. */
bool slice_take_prefix(struct slice *text, struct slice prefix);

/* Returns what precedes the first `separator`, or all; `*rest` keeps what follows it. */
struct slice slice_cut(struct slice *rest, char separator);

/* Without the ASCII white space at either end. */
struct slice slice_trim(struct slice text);

bool slice_is_utf8(struct slice text);

/* Whether it is 1 to `len_max` bytes of UTF-8, as ids, keys and categories must be. */
static inline bool slice_is_name(struct slice text, size_t len_max)
{
    return text.len > 0 && text.len <= len_max && slice_is_utf8(text);
}

/* Takes the first character off `*text`, which is not empty. A stray byte comes out as U+FFFD. */
struct slice slice_take_character(struct slice *text);

/* The whole of `text` as a decimal number. False for anything else, infinities included. */
bool slice_to_u64(struct slice text, uint64_t *out);
bool slice_to_double(struct slice text, double *out);

/* Copies the text of each `*slices[i]` into one new block and points the slice there.
 * Returns the block, which the caller frees. */
char *slice_own(struct slice *const *slices, size_t count);

/* Borrowed C strings, as a repeatable setting gives them. */
struct texts {
    const char **items;
    size_t len;
};
