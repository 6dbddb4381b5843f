/* Memory for things that share one lifetime, released in one call. */
#pragma once

#include "base/slice.h"

/* Zeroed, it is empty. */
struct arena {
    struct arena_block *block;
    size_t used;
};

/* Unset bytes, aligned for any of our types. They stay put until the arena is cleared. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

struct slice arena_copy(struct arena *arena, struct slice bytes);

/* A copy with a NUL after it. */
const char *arena_string(struct arena *arena, struct slice text);

/* Forgets everything, but keeps the newest block for the next use. */
void arena_clear(struct arena *arena);

void arena_fini(struct arena *arena);
