/* hailer cells */
#include "cli/commands.h"
#include "cli/fetch.h"
#include "cli/listing.h"

static const struct field cell_fields[] = {
    {"Row", FIELD_TEXT, "row_key"}, {"Column", FIELD_TEXT, "column_name"},
    {"Ref", FIELD_TEXT, "ref_key"}, {"Written", FIELD_TIME, "created_at_epoch_ms"},
    {"Shard", FIELD_TEXT, "shard"}, {"Added id", FIELD_TEXT, "added_id"},
    {"Body", FIELD_BODY, ""},       {0},
};

static const struct field row_fields[] = {
    {"COLUMN", FIELD_TEXT, "column_name"},
    {"REF", FIELD_TEXT, "ref_key"},
    {"WRITTEN", FIELD_TIME, "created_at_epoch_ms"},
    {"BODY", FIELD_BODY, ""},
    {0},
};

static const struct field feed_fields[] = {
    {"ADDED_ID", FIELD_TEXT, "added_id"},
    {"WRITTEN", FIELD_TIME, "created_at_epoch_ms"},
    {"ROW", FIELD_TEXT, "row_key"},
    {"COLUMN", FIELD_TEXT, "column_name"},
    {"REF", FIELD_TEXT, "ref_key"},
    {"BODY", FIELD_BODY, ""},
    {0},
};

static struct buf target_of(const char *base, const struct settings *settings)
{
    struct buf target = {0};
    buf_printf(&target, "%s", base);
    for (size_t i = 0; i < settings->operands.len; i++)
        fetch_put_segment(&target, settings->operands.items[i]);
    return target;
}

enum err command_cells_get(const struct settings *settings, struct diag *diag)
{
    struct buf target = target_of("/v1/cells", settings);
    struct list_view row = {"cells", "cursor", row_fields, .target = target.data};
    enum err err = settings->operands.len == 1
                       ? listing_print(&row, settings, diag)
                       : listing_print_one(target.data, cell_fields, settings, diag);
    buf_fini(&target);
    return err;
}

enum err command_cells_history(const struct settings *settings, struct diag *diag)
{
    struct buf target = target_of("/v1/cells", settings);
    fetch_put_parameter(&target, "history", "true");
    struct list_view listing = {"cells", "cursor", row_fields, .target = target.data};
    enum err err = listing_print(&listing, settings, diag);
    buf_fini(&target);
    return err;
}

enum err command_cells_feed(const struct settings *settings, struct diag *diag)
{
    struct buf target = target_of("/v1/shards", settings);
    fetch_put_segment(&target, "cells");
    struct list_view listing = {"cells", "after", feed_fields, .target = target.data};
    enum err err = listing_print(&listing, settings, diag);
    buf_fini(&target);
    return err;
}
