/* The triggers that the settings ask for. */
#pragma once

#include "feed/billing.h"
#include "feed/cell_index.h"
#include "feed/webhook.h"

/* Borrowed. Text that is not given is NULL. */
struct trigger_options {
    const char *webhook, *payment_webhook, *secret;
    struct texts cell_webhooks, indexes;
    int64_t webhook_window;
    int64_t patience_ms;
};

struct triggers {
    struct trigger_options options;
    struct buf key; /* Empty if nothing is posted. */
    struct billing billing;
    struct webhook *webhooks;
    struct cell_index *indexes;
    size_t webhook_count, index_count;
    VEC(const struct trigger *) all;
    VEC(struct courier *) couriers;
};

/* Call triggers_fini() whatever this returns. They must not move afterwards. */
enum err triggers_init(struct triggers *triggers, const struct trigger_options *options,
                       const struct tariff *tariff, struct diag *diag);
void triggers_fini(struct triggers *triggers);

/* Gives them what they work with. Each that posts has a courier of its own, so that one endpoint
 * that hangs takes no other's connections. */
void triggers_connect(struct triggers *triggers, uv_loop_t *loop, struct store *store);

/* Ends their posts. The loop must run on before triggers_fini(). */
void triggers_disconnect(struct triggers *triggers);

/* The trigger's place in `all`. */
enum err triggers_find(const struct triggers *triggers, struct slice name, size_t *out,
                       struct diag *diag);

/* NULL if there is none. */
const struct cell_index *triggers_index(const struct triggers *triggers, struct slice name);
