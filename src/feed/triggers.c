#include "feed/triggers.h"

#include "feed/remote.h"
#include "feed/trip_index.h"

enum { TRIGGERS_MAX = 64 };

enum err triggers_find(const struct triggers *triggers, struct slice name, size_t *out,
                       struct diag *diag)
{
    for (*out = 0; *out < triggers->all.len; ++*out)
        if (slice_eq(triggers->all.items[*out]->name, name))
            return OK;
    return FAIL(diag, ERR_NOT_FOUND, "no such trigger");
}

const struct cell_index *triggers_index(const struct triggers *triggers, struct slice name)
{
    for (size_t i = 0; i < triggers->index_count; i++)
        if (slice_eq(triggers->indexes[i].trigger.name, name))
            return &triggers->indexes[i];
    return NULL;
}

static enum err add(struct triggers *triggers, const struct trigger *trigger, struct diag *diag)
{
    size_t twin;
    if (triggers_find(triggers, trigger->name, &twin, NULL) == OK)
        return FAIL(diag, ERR_INVALID, "%.*s: that name is taken by another index or trigger",
                    SLICE_ARG(trigger->name));
    if (triggers->all.len == TRIGGERS_MAX)
        return FAIL(diag, ERR_INVALID, "expected at most %d indexes and triggers", TRIGGERS_MAX);
    *VEC_PUSH(&triggers->all) = trigger;
    return OK;
}

static enum err add_webhooks(struct triggers *triggers, struct diag *diag)
{
    const struct trigger_options *options = &triggers->options;
    size_t window = (size_t)options->webhook_window;
    triggers->webhook_count = options->cell_webhooks.len + (options->webhook != NULL);
    triggers->webhooks = mem_zalloc(triggers->webhook_count, sizeof *triggers->webhooks);
    for (size_t i = 0; i < triggers->webhook_count; i++) {
        struct webhook *webhook = &triggers->webhooks[i];
        TRY(i < options->cell_webhooks.len
                ? webhook_init_for_column(webhook, options->cell_webhooks.items[i], window, diag)
                : webhook_init_for_trips(webhook, options->webhook, window, diag));
        TRY(add(triggers, &webhook->trigger, diag));
    }
    if (options->payment_webhook != NULL)
        TRY(remote_check_url(options->payment_webhook, "--payment-webhook", diag));
    if (options->payment_webhook != NULL || triggers->webhook_count > 0)
        TRY(courier_parse_secret(options->secret, &triggers->key, diag));
    return OK;
}

enum err triggers_init(struct triggers *triggers, const struct trigger_options *options,
                       const struct tariff *tariff, struct diag *diag)
{
    *triggers = (struct triggers){
        .options = *options,
        .billing = {billing_trigger, .tariff = tariff, .url = options->payment_webhook},
        .indexes = mem_zalloc(options->indexes.len, sizeof *triggers->indexes),
        .index_count = options->indexes.len,
    };
    TRY(add(triggers, &triggers->billing.trigger, diag));
    TRY(add(triggers, &trip_index, diag));
    for (size_t i = 0; i < triggers->index_count; i++) {
        TRY(cell_index_init(&triggers->indexes[i], slice_of(options->indexes.items[i]), diag));
        TRY(add(triggers, &triggers->indexes[i].trigger, diag));
    }
    return add_webhooks(triggers, diag);
}

void triggers_fini(struct triggers *triggers)
{
    for (size_t i = 0; i < triggers->couriers.len; i++)
        courier_free(triggers->couriers.items[i]);
    free(triggers->couriers.items);
    buf_fini(&triggers->key);
    free(triggers->webhooks);
    free(triggers->indexes);
    free(triggers->all.items);
}

static struct courier *add_courier(struct triggers *triggers, uv_loop_t *loop)
{
    return *VEC_PUSH(&triggers->couriers) = courier_new(loop, buf_slice(&triggers->key));
}

void triggers_connect(struct triggers *triggers, uv_loop_t *loop, struct store *store)
{
    triggers->billing.store = store;
    if (triggers->billing.url != NULL)
        triggers->billing.courier = add_courier(triggers, loop);
    for (size_t i = 0; i < triggers->webhook_count; i++)
        triggers->webhooks[i].courier = add_courier(triggers, loop);
}

void triggers_disconnect(struct triggers *triggers)
{
    for (size_t i = 0; i < triggers->couriers.len; i++)
        courier_close(triggers->couriers.items[i]);
}
