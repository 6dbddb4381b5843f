/* Triggers that post what they see: each step of a trip, or each cell of a column. */
#pragma once

#include "feed/courier.h"
#include "feed/trigger.h"

struct webhook {
    struct trigger trigger;
    const char *url;
    struct courier *courier; /* Set before it runs. */
    char name[sizeof "webhook:" + CELL_COLUMN_MAX];
    char stored_name[24];
};

/* Both borrow their text. The webhook must not move afterwards. */
enum err webhook_init_for_trips(struct webhook *webhook, const char *url, size_t window,
                                struct diag *diag);

/* Reads COLUMN=URL. */
enum err webhook_init_for_column(struct webhook *webhook, const char *definition, size_t window,
                                 struct diag *diag);
