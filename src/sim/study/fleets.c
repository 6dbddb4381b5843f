#include "sim/study/fleets.h"

static bool add(struct fleets *fleets, uint32_t drivers)
{
    size_t place = 0;
    while (place < fleets->count && fleets->drivers[place] < drivers)
        place++;
    if (place < fleets->count && fleets->drivers[place] == drivers)
        return true;
    if (fleets->count == FLEETS_MAX)
        return false;
    for (size_t i = fleets->count++; i > place; i--)
        fleets->drivers[i] = fleets->drivers[i - 1];
    fleets->drivers[place] = drivers;
    return true;
}

/* "1,500" is far more likely to mean 1500 than two fleets, and "2,000" cannot mean two. */
static bool has_thousands_comma(struct slice text)
{
    struct slice head = slice_cut(&text, ',');
    uint64_t number;
    return head.len == 1 && text.len == 3 && slice_to_u64(text, &number);
}

static bool parse_size(struct slice text, uint64_t *out)
{
    text = slice_trim(text);
    return slice_to_u64(text, out) && text.data[0] != '0' && *out <= FLEET_DRIVERS_MAX;
}

static enum err parse_item(struct slice item, struct fleets *out, struct diag *diag)
{
    uint64_t from, to, step = 1;
    if (!parse_size(slice_cut(&item, ':'), &from))
        return FAIL(diag, ERR_INVALID, "expected sizes from 1 to %d, as in 2000 or 1500,2000,2600",
                    FLEET_DRIVERS_MAX);
    to = from;
    if (item.len > 0 &&
        (!parse_size(slice_cut(&item, ':'), &to) || !parse_size(item, &step) || to < from))
        return FAIL(diag, ERR_INVALID, "expected a rising FROM:TO:STEP, as in 1000:3000:250");
    for (; from <= to; from += step)
        if (!add(out, (uint32_t)from))
            return FAIL(diag, ERR_INVALID, "expected at most %d sizes", FLEETS_MAX);
    return OK;
}

enum err fleets_parse(struct slice text, struct fleets *out, struct diag *diag)
{
    if (has_thousands_comma(text))
        return FAIL(diag, ERR_INVALID, "a comma separates two fleets; write thousands without one");
    out->count = 0;
    do
        TRY(parse_item(slice_cut(&text, ','), out, diag));
    while (text.len > 0);
    return OK;
}
