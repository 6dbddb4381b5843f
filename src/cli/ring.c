/* hailer ring */
#include <stdio.h>

#include "base/json_read.h"
#include "cli/commands.h"
#include "cli/fetch.h"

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

static struct slice text_of(yyjson_val *object, const char *name)
{
    return json_slice(yyjson_obj_get(object, name));
}

static void print_table(yyjson_val *ring)
{
    struct slice self = text_of(ring, "self");
    if (self.len == 0) {
        puts("This server is in no ring, and owns every area.");
        return;
    }
    printf("%-24s %-8s %s\n", "MEMBER", "STATUS", "OWNS AREAS");
    yyjson_arr_iter members = yyjson_arr_iter_with(yyjson_obj_get(ring, "members"));
    for (yyjson_val *member; (member = yyjson_arr_iter_next(&members)) != NULL;)
        printf("%-24.*s %-8.*s %s\n", SLICE_ARG(text_of(member, "address")),
               SLICE_ARG(text_of(member, "status")),
               yyjson_get_bool(yyjson_obj_get(member, "owns_areas")) ? "yes" : "no");
    printf("\nAs seen by %.*s, with checksum %llu.\n", SLICE_ARG(self),
           (unsigned long long)yyjson_get_uint(yyjson_obj_get(ring, "checksum")));
    if (text_of(ring, "owner").len > 0)
        printf("The point is in area %.*s, which %.*s owns.\n", SLICE_ARG(text_of(ring, "area")),
               SLICE_ARG(text_of(ring, "owner")));
}

enum err command_ring(const struct settings *settings, struct diag *diag)
{
    struct buf path = {0};
    struct arena arena = {0};
    struct slice body;
    yyjson_val *ring;
    enum err err = put_path(&path, settings->at, diag);
    if (err == OK)
        err = fetch_json(settings->load.url, path.data, &arena, &body, &ring, diag);
    if (err == OK && settings->load.json)
        printf("%.*s\n", SLICE_ARG(body));
    else if (err == OK)
        print_table(ring);
    arena_fini(&arena);
    buf_fini(&path);
    return err;
}
