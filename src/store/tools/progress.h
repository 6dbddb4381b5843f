/* Tells whoever runs a tool how far it has got, on standard error. */
#pragma once

#include <stdint.h>

/* Zeroed, it shows the next call. */
struct progress {
    int64_t due_us;
};

/* Logs "`doing` `what`: 12%", at most once a second. */
void progress_show(struct progress *progress, const char *doing, const char *what, uint64_t done,
                   uint64_t total);
