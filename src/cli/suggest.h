/* Finds, among the right names, the one that a mistyped name was meant to be. */
#pragma once

#include "base/slice.h"

/* Set `typed`, and zero the rest. */
struct suggestion {
    struct slice typed;
    const void *meant; /* NULL until something is near enough. */
    size_t cost;
};

/* Remembers `meaning` if `name` is the nearest so far. Case does not count, and '_' is '-'. */
void suggest(struct suggestion *suggestion, const char *name, const void *meaning);

/* The fewest insertions, deletions, changes and swaps of neighbours between two short names. */
enum { SUGGEST_NAME_MAX = 64 };
size_t suggest_distance(struct slice a, struct slice b);
