/* /v1/ring: the members as this node knows them, and who owns a point. */
#include "api/handlers.h"
#include "base/json_write.h"

static void put_members(struct buf *out, struct cluster *cluster)
{
    const struct member *members = NULL;
    uint32_t checksum = 0;
    size_t count = cluster != NULL ? cluster_members(cluster, &members, &checksum) : 0;
    buf_put_int(json_key(out, "checksum"), checksum);
    buf_put_char(json_key(out, "members"), '[');
    for (size_t i = 0; i < count; i++) {
        json_item(out);
        buf_put_char(out, '{');
        json_put_string(json_key(out, "address"), slice_of(members[i].address));
        json_put_string(json_key(out, "status"), member_status_name(members[i].status));
        json_put_bool(json_key(out, "owns_areas"), member_owns_areas(&members[i]));
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
}

enum err get_ring(struct call *call)
{
    struct point at;
    bool has_point = call->parameter_count > 0;
    if (has_point)
        TRY(query_point(call, &at));

    struct cluster *cluster = node_cluster(call->api->node);
    struct slice self = cluster != NULL ? slice_of(cluster_address(cluster)) : SLICE("");
    struct buf *out = json_begin(call->api);
    json_put_string_or_null(json_key(out, "self"), self);
    put_members(out, cluster);
    if (has_point) {
        struct area_name name;
        const struct peer *owner = cluster != NULL ? cluster_owner(cluster, area_of(at)) : NULL;
        json_put_string(json_key(out, "area"), area_format(area_of(at), &name));
        json_put_string_or_null(json_key(out, "owner"),
                                owner != NULL ? slice_of(owner->member.address) : self);
    }
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}
