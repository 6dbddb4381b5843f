/* Keeps the names to join resolved, off the loop. A name that fails keeps its last addresses. */
#pragma once

#include <uv.h>

#include "base/error.h"
#include "base/slice.h"

enum { SEEDS_REFRESH_MS = 3000 };

struct seeds_options {
    struct texts names; /* HOST:PORT. Borrowed. */
    int family;         /* Addresses of any other are left out. */

    /* First when every name has been tried, or after SEEDS_REFRESH_MS. Then after each look-up. */
    void (*found)(void *context, struct texts addresses);
    void *context;
};

enum err seeds_check(struct texts names, struct diag *diag);

/* The names must have passed seeds_check(). */
struct seeds *seeds_open(uv_loop_t *loop, const struct seeds_options *options);

/* No callback follows. It frees itself as the loop runs on. */
void seeds_close(struct seeds *seeds);
