#include "match/surge_json.h"

#include <h3api.h>
#include <math.h>

enum { DAY_MS = 24 * 3600 * 1000, MULTIPLIER_MAX = 20, HEX_DIGITS = 15 };

static enum err read_hex(yyjson_val *value, struct hex *out, struct diag *diag)
{
    struct slice text = json_slice(value);
    if (text.len != HEX_DIGITS || stringToH3(text.data, &out->index) != E_SUCCESS ||
        !surge_takes_hex(*out))
        return FAIL(diag, ERR_INVALID,
                    "h3_index: expected a hexagon of resolution %d to %d, such as "
                    "\"8828308281fffff\"",
                    SURGE_RESOLUTION_MIN, HEX_RESOLUTION);
    return OK;
}

static enum err read_change(yyjson_val *item, int64_t now_ms, struct surge_change *out,
                            struct diag *diag)
{
    enum { HEX, MULTIPLIER, EXPIRY, COUNT };
    static const struct slice names[COUNT] = {
        SLICE_INIT("h3_index"), SLICE_INIT("surge_multiplier"), SLICE_INIT("expires_at_epoch_ms")};
    yyjson_val *values[COUNT];
    TRY(json_pick_strictly(item, "the item", names, values, COUNT, diag));
    for (size_t i = 0; i < COUNT; i++)
        if (json_is_absent(values[i]))
            return FAIL(diag, ERR_INVALID, "%s: required", names[i].data);

    double multiplier = 1;
    TRY(read_hex(values[HEX], &out->hex, diag));
    TRY(json_get_double(values[MULTIPLIER], names[MULTIPLIER].data, 1, MULTIPLIER_MAX, &multiplier,
                        diag));
    out->multiplier = (uint32_t)lround(multiplier * 1000);
    TRY(json_get_int(values[EXPIRY], names[EXPIRY].data, 0, INT64_C(1) << 53, &out->expires_ms,
                     diag));
    if (now_ms != 0 && llabs(out->expires_ms - now_ms) > DAY_MS)
        return FAIL(diag, ERR_INVALID,
                    "expires_at_epoch_ms: expected milliseconds within a day of the server's "
                    "clock, %lld",
                    (long long)now_ms);
    return OK;
}

enum err surge_changes_parse(yyjson_val *array, int64_t now_ms, struct arena *arena,
                             struct surge_changes *out, struct diag *diag)
{
    size_t count = yyjson_arr_size(array);
    if (!yyjson_is_arr(array))
        return FAIL(diag, ERR_INVALID, "multipliers: expected an array");
    if (count > SURGE_CHANGES_MAX)
        return FAIL(diag, ERR_TOO_LARGE, "multipliers: expected at most %d in one call",
                    SURGE_CHANGES_MAX);

    struct surge_change *items = arena_alloc(arena, count * sizeof *items);
    yyjson_arr_iter iter = yyjson_arr_iter_with(array);
    for (size_t i = 0; i < count; i++) {
        struct diag why;
        if (read_change(yyjson_arr_iter_next(&iter), now_ms, &items[i], &why) != OK)
            return FAIL(diag, ERR_INVALID, "multipliers[%zu]: %s", i, why.text);
    }
    *out = (struct surge_changes){items, count};
    return OK;
}

void surge_changes_put(struct buf *out, struct surge_changes changes)
{
    buf_put_char(out, '[');
    for (size_t i = 0; i < changes.len; i++) {
        json_item(out);
        buf_put_char(out, '{');
        json_put_hex(json_key(out, "h3_index"), changes.items[i].hex.index);
        json_put_decimal(json_key(out, "surge_multiplier"), changes.items[i].multiplier, 3);
        buf_put_int(json_key(out, "expires_at_epoch_ms"), changes.items[i].expires_ms);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
}
