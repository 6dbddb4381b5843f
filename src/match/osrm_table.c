#include "match/osrm_table.h"

#include "base/json_read.h"
#include "base/json_write.h"

/* OSRM moves each point to the nearest road of its map, however far that is. */
#define SNAP_MAX_M 500.0

struct osrm_legs osrm_legs_after(struct osrm_legs legs, size_t count)
{
    return (struct osrm_legs){legs.items + count, legs.eta_ms + count,
                              legs.road_m != NULL ? legs.road_m + count : NULL, legs.count - count};
}

/* Its index, or the count if it is absent. */
static size_t index_of(const struct osrm_points *points, struct point point)
{
    size_t i = 0;
    while (i < points->count && memcmp(&points->items[i], &point, sizeof point) != 0)
        i++;
    return i;
}

static bool add_leg(struct osrm_table *table, const struct eta_leg *leg)
{
    size_t row = index_of(&table->sources, leg->from);
    size_t column = index_of(&table->destinations, leg->to);
    size_t rows = MAX(table->sources.count, row + 1);
    size_t columns = MAX(table->destinations.count, column + 1);
    if (rows + columns > OSRM_POINTS_MAX || rows * columns > OSRM_CELLS_MAX)
        return false;
    table->sources.items[row] = leg->from;
    table->sources.count = rows;
    table->destinations.items[column] = leg->to;
    table->destinations.count = columns;
    return true;
}

void osrm_table_init(struct osrm_table *table, struct osrm_legs legs)
{
    table->legs = legs;
    table->legs.count = table->sources.count = table->destinations.count = 0;
    while (table->legs.count < legs.count && add_leg(table, &legs.items[table->legs.count]))
        table->legs.count++;
}

static void put_points(struct buf *out, const struct osrm_points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        json_put_decimal(out, points->items[i].lng_e7 / 10, 6);
        buf_put_char(out, ',');
        json_put_decimal(out, points->items[i].lat_e7 / 10, 6);
        buf_put_char(out, ';');
    }
}

static void put_indexes(struct buf *out, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buf_put_char(out, i == 0 ? '=' : ';');
        buf_put_int(out, (int64_t)(first + i));
    }
}

void osrm_table_put_target(const struct osrm_table *table, struct buf *out)
{
    buf_put(out, SLICE("/table/v1/driving/"));
    put_points(out, &table->sources);
    put_points(out, &table->destinations);
    out->len--;
    buf_put(out, SLICE("?sources"));
    put_indexes(out, 0, table->sources.count);
    buf_put(out, SLICE("&destinations"));
    put_indexes(out, table->sources.count, table->destinations.count);
    buf_put(out, SLICE("&generate_hints=false"));
    if (table->legs.road_m != NULL)
        buf_put(out, SLICE("&annotations=duration,distance"));
}

/* Lists the rows of a matrix, if it has the table's shape. */
static bool list_rows(const struct osrm_table *table, yyjson_val *matrix, yyjson_val **rows)
{
    if (yyjson_arr_size(matrix) != table->sources.count)
        return false;
    yyjson_arr_iter iter = yyjson_arr_iter_with(matrix);
    for (size_t i = 0; i < table->sources.count; i++) {
        rows[i] = yyjson_arr_iter_next(&iter);
        if (yyjson_arr_size(rows[i]) != table->destinations.count)
            return false;
    }
    return true;
}

static void mark_strays(yyjson_val *waypoints, bool *is_stray)
{
    yyjson_arr_iter iter = yyjson_arr_iter_with(waypoints);
    for (size_t i = 0; i < OSRM_POINTS_MAX; i++)
        is_stray[i] =
            yyjson_get_num(yyjson_obj_get(yyjson_arr_iter_next(&iter), "distance")) > SNAP_MAX_M;
}

static bool is_amount(yyjson_val *value)
{
    return yyjson_is_num(value) && yyjson_get_num(value) >= 0 && yyjson_get_num(value) < 1e9;
}

static enum osrm_verdict read_matrices(const struct osrm_table *table, yyjson_val *reply)
{
    const struct osrm_legs *legs = &table->legs;
    yyjson_val *durations[OSRM_POINTS_MAX] = {0}, *distances[OSRM_POINTS_MAX] = {0};
    if (!list_rows(table, yyjson_obj_get(reply, "durations"), durations))
        return OSRM_UNREADABLE;
    bool has_distances =
        legs->road_m != NULL && list_rows(table, yyjson_obj_get(reply, "distances"), distances);
    bool is_stray_row[OSRM_POINTS_MAX], is_stray_column[OSRM_POINTS_MAX];
    mark_strays(yyjson_obj_get(reply, "sources"), is_stray_row);
    mark_strays(yyjson_obj_get(reply, "destinations"), is_stray_column);

    for (size_t i = 0; i < legs->count; i++) {
        size_t row = index_of(&table->sources, legs->items[i].from);
        size_t column = index_of(&table->destinations, legs->items[i].to);
        if (is_stray_row[row] || is_stray_column[column])
            continue;
        yyjson_val *seconds = yyjson_arr_get(durations[row], column);
        yyjson_val *meters = yyjson_arr_get(distances[row], column);
        if (yyjson_is_null(seconds))
            legs->eta_ms[i] = UINT32_MAX;
        else if (is_amount(seconds))
            legs->eta_ms[i] = (uint32_t)MIN(yyjson_get_num(seconds) * 1000 + 0.5, UINT32_MAX);
        if (has_distances && is_amount(meters))
            legs->road_m[i] = (float)yyjson_get_num(meters);
    }
    return OSRM_ANSWERED;
}

enum osrm_verdict osrm_table_read(const struct osrm_table *table, struct slice reply,
                                  struct arena *arena)
{
    yyjson_val *object = json_parse(reply, arena);
    yyjson_val *code = yyjson_obj_get(object, "code");
    if (yyjson_equals_str(code, "NoSegment") || yyjson_equals_str(code, "NoTable") ||
        yyjson_equals_str(code, "TooBig"))
        return OSRM_ASK_FOR_LESS;
    return yyjson_equals_str(code, "Ok") ? read_matrices(table, object) : OSRM_UNREADABLE;
}
