/* The loop only copies each node's readings. A planet's take a tenth of a second to sift and word,
 * which is done on libuv's pool. */
#include "node/heatmap.h"

#include <h3api.h>
#include <math.h>

#include "base/json_write.h"
#include "base/system.h"
#include "geo/trig.h"
#include "node/parts.h"

enum { MAPS_MAX = 8 }; /* Under way. */

struct reading {
    uint64_t hex;
    uint32_t supply;
    uint32_t demand; /* In hundredths. */
};

struct mapping {
    struct errand errand;
    uv_work_t work;
    struct node *node;
    struct mapper *mapper;
    struct listing listing;
    struct buf readings, geojson;
};

bool node_answer_heat(struct node *node, struct slice body, struct buf *out)
{
    (void)body;
    const struct heat *heat = balance_heat(node->balance);
    int64_t now_ms = system_epoch_ms();
    for (size_t i = 0; i < heat_size(heat); i++) {
        struct heat_reading read = heat_read(heat, now_ms, i);
        struct reading reading = {read.hex.index, read.supply,
                                  (uint32_t)MIN(read.demand * 100 + 0.5, UINT32_MAX)};
        if (reading.supply > 0 || reading.demand > 0)
            WIRE_PUT(out, reading);
    }
    return true;
}

static int by_hex(const void *left, const void *right)
{
    const struct reading *a = left;
    const struct reading *b = right;
    return ORDER_OF(a->hex, b->hex);
}

static int busiest_first(const void *left, const void *right)
{
    const struct reading *a = left;
    const struct reading *b = right;
    uint64_t a_sum = a->supply * UINT64_C(100) + a->demand;
    uint64_t b_sum = b->supply * UINT64_C(100) + b->demand;
    return a_sum != b_sum ? ORDER_OF(b_sum, a_sum) : by_hex(a, b);
}

static bool is_wanted(const struct listing *listing, uint64_t hex)
{
    LatLng center;
    return isValidCell(hex) && cellToLatLng(hex, &center) == E_SUCCESS &&
           listing_covers(listing, (struct point){(int32_t)lrint(center.lat / RADIANS_PER_E7),
                                                  (int32_t)lrint(center.lng / RADIANS_PER_E7)});
}

/* Each driver is with one node, but every node hears of every request since it started. */
static size_t merge(struct reading *readings, size_t count, const struct listing *listing)
{
    qsort(readings, count, sizeof *readings, by_hex);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && readings[kept - 1].hex == readings[i].hex) {
            readings[kept - 1].supply += readings[i].supply;
            readings[kept - 1].demand = MAX(readings[kept - 1].demand, readings[i].demand);
        } else if (is_wanted(listing, readings[i].hex)) {
            readings[kept++] = readings[i];
        }
    }
    return kept;
}

/* A hexagon on the antimeridian runs past 180 degrees, and so stays in one piece. */
static void put_ring(struct buf *out, uint64_t hex)
{
    struct point corners[HEX_CORNERS_MAX];
    size_t count = hex_corners((struct hex){hex}, corners);
    for (size_t i = 0; i <= count; i++) {
        struct point first = corners[0], corner = corners[i < count ? i : 0];
        json_item(out);
        buf_put_char(out, '[');
        json_put_decimal(out, (first.lng_e7 + point_east_e7(first, corner)) / 10, 6);
        buf_put_char(out, ',');
        json_put_decimal(out, corner.lat_e7 / 10, 6);
        buf_put_char(out, ']');
    }
}

static void put_feature(struct buf *out, const struct reading *reading)
{
    json_item(out);
    buf_put(out, SLICE("{\"type\":\"Feature\",\"properties\":{"));
    json_put_hex(json_key(out, "h3_index"), reading->hex);
    buf_put_int(json_key(out, "supply"), reading->supply);
    json_put_decimal(json_key(out, "demand"), reading->demand, 2);
    buf_put(out, SLICE("},\"geometry\":{\"type\":\"Polygon\",\"coordinates\":[["));
    put_ring(out, reading->hex);
    buf_put(out, SLICE("]]}}"));
}

static void draw(uv_work_t *work)
{
    struct mapping *mapping = CONTAINER_OF(work, struct mapping, work);
    struct reading *readings = (struct reading *)mapping->readings.data;
    size_t count = merge(readings, mapping->readings.len / sizeof *readings, &mapping->listing);
    qsort(readings, count, sizeof *readings, busiest_first);

    struct buf *out = &mapping->geojson;
    buf_put(out, SLICE("{\"type\":\"FeatureCollection\",\"features\":["));
    for (size_t i = 0; i < MIN(count, mapping->listing.room); i++)
        put_feature(out, &readings[i]);
    buf_put_char(out, ']');
    if (count > mapping->listing.room)
        json_put_bool(json_key(out, "truncated"), true);
    if (mapping->errand.has_missed)
        json_put_bool(json_key(out, "partial"), true);
    buf_put_char(out, '}');
}

static void on_drawn(uv_work_t *work, int status)
{
    (void)status;
    struct mapping *mapping = CONTAINER_OF(work, struct mapping, work);
    mapping->node->heatmaps--;
    mapping->mapper->done(mapping->mapper, buf_slice(&mapping->geojson));
    buf_fini(&mapping->readings);
    buf_fini(&mapping->geojson);
    free(mapping);
}

static void ask_all(struct errand *errand)
{
    CONTAINER_OF(errand, struct mapping, errand)->readings.len = 0;
    errand_ask_all(errand, ASK_HEAT, (struct slice){0});
}

static bool on_readings(struct errand *errand, struct slice answer)
{
    if (answer.len % sizeof(struct reading) != 0)
        return false;
    buf_put(&CONTAINER_OF(errand, struct mapping, errand)->readings, answer);
    return true;
}

static void on_gathered(struct errand *errand)
{
    struct mapping *mapping = CONTAINER_OF(errand, struct mapping, errand);
    node_answer_heat(mapping->node, (struct slice){0}, &mapping->readings);
    uv_queue_work(mapping->node->balance_timer.loop, &mapping->work, draw, on_drawn);
}

enum err node_map_heat(struct node *node, const struct listing *listing, struct mapper *mapper,
                       struct diag *diag)
{
    if (node->heatmaps >= MAPS_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "%d heatmaps are being drawn, which is the limit",
                    MAPS_MAX);
    node->heatmaps++;
    struct mapping *mapping = mem_alloc(sizeof *mapping);
    *mapping = (struct mapping){
        .errand = {.send = ask_all, .heard = on_readings, .done = on_gathered},
        .node = node,
        .mapper = mapper,
        .listing = *listing,
    };
    buf_grow(&mapping->readings, 1); /* So that even none have an address. */
    if (node_has_peers(node))
        errand_start(node->cluster, &mapping->errand);
    else
        on_gathered(&mapping->errand);
    return OK;
}
