/* hailer ring */
#include <stdio.h>

#include "base/json_scan.h"
#include "cli/commands.h"
#include "cli/fetch.h"
#include "cli/listing.h"
#include "cli/table.h"

static enum err put_path(struct buf *out, const char *at, struct diag *diag)
{
    buf_printf(out, "/v1/ring");
    if (at == NULL)
        return OK;
    struct slice rest = slice_of(at);
    double lat_deg;
    double lng_deg;
    struct point point;
    if (!slice_to_double(slice_trim(slice_cut(&rest, ',')), &lat_deg) ||
        !slice_to_double(slice_trim(rest), &lng_deg))
        return FAIL(diag, ERR_INVALID, "--at %s: expected LAT,LNG, as in 40.758,-73.985", at);
    TRY(point_from_degrees(lat_deg, lng_deg, &point, diag));
    buf_printf(out, "?latitude=%.7f&longitude=%.7f", lat_deg, lng_deg);
    return OK;
}

static void print_members(struct slice members)
{
    static const struct field fields[] = {
        {"MEMBER", FIELD_TEXT, "address"},
        {"STATUS", FIELD_TEXT, "status"},
        {"OWNS_AREAS", FIELD_TEXT, "owns_areas"},
        {0},
    };
    struct table table = {.fields = fields};
    struct json_scan scan = json_scan_begin(members);
    for (bool is_list = json_scan_enter(&scan, '['); is_list && json_scan_item(&scan);)
        table_add(&table, json_scan_value(&scan));
    (void)json_scan_end(&scan, NULL);
    table_finish(&table);
}

static void print_value(const char *before, struct slice ring, const char *path)
{
    struct buf text = {0};
    field_put(&text, &(struct field){.path = path}, ring);
    printf("%s%.*s", before, SLICE_ARG(text));
    buf_fini(&text);
}

static void print_ring(struct slice ring)
{
    if (field_find(ring, "self").len == 0) {
        puts("This server is in no ring, and owns every area.");
        return;
    }
    print_members(field_find(ring, "members"));
    print_value("\nAs seen by ", ring, "self");
    print_value(", with checksum ", ring, "checksum");
    puts(".");
    if (field_find(ring, "owner").len > 0) {
        print_value("The point is in area ", ring, "area");
        print_value(", which ", ring, "owner");
        puts(" owns.");
    }
}

enum err command_ring(const struct settings *settings, struct diag *diag)
{
    struct buf path = {0}, ring = {0};
    enum err err = put_path(&path, settings->at, diag);
    if (err == OK)
        err = fetch_json(settings, path.data, &ring, diag);
    if (err == OK)
        (settings->load.json ? listing_print_json : print_ring)(buf_slice(&ring));
    buf_fini(&ring);
    buf_fini(&path);
    return err;
}
