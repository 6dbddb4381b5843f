#include "cli/field.h"

#include <inttypes.h>
#include <time.h>

#include "base/json_read.h"
#include "base/json_scan.h"
#include "cli/terminal.h"

static struct slice find_member(struct slice object, struct slice name)
{
    struct json_scan scan = json_scan_begin(object);
    struct slice found = {0};
    bool is_object = json_scan_enter(&scan, '{');
    for (struct slice quoted; is_object && found.len == 0 && json_scan_member(&scan, &quoted);) {
        struct slice value = json_scan_value(&scan);
        if (quoted.len >= 2 && slice_eq((struct slice){quoted.data + 1, quoted.len - 2}, name))
            found = value;
    }
    (void)json_scan_end(&scan, NULL);
    return slice_eq(found, SLICE("null")) ? (struct slice){0} : found;
}

struct slice field_find(struct slice record, const char *path)
{
    struct slice choices = slice_of(path), value;
    do {
        value = record;
        for (struct slice names = slice_cut(&choices, '|'); names.len > 0;)
            value = find_member(value, slice_cut(&names, '.'));
    } while (value.len == 0 && choices.len > 0);
    return value;
}

static void put_text(struct buf *out, struct slice value)
{
    struct arena arena = {0};
    struct slice text;
    if (value.len > 0 && json_unquote(value, &arena, &text))
        terminal_put_text(out, text);
    else
        terminal_put_json(out, value);
    arena_fini(&arena);
}

static void put_time(struct buf *out, struct slice value)
{
    uint64_t at_ms;
    struct tm utc;
    char text[64];
    if (slice_to_u64(value, &at_ms) && gmtime_r(&(time_t){(time_t)(at_ms / 1000)}, &utc) != NULL)
        buf_put(out, (struct slice){text, strftime(text, sizeof text, "%FT%TZ", &utc)});
}

/* By ISO 4217. `currency` is in its quotes. */
static int decimals_of(struct slice currency)
{
    static const char none[] = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF";
    static const char three[] = "BHD IQD JOD KWD LYD OMR TND";
    if (currency.len != sizeof "\"USD\"" - 1)
        return 2;
    if (memmem(none, sizeof none, currency.data + 1, 3) != NULL)
        return 0;
    return memmem(three, sizeof three, currency.data + 1, 3) != NULL ? 3 : 2;
}

static void put_fare(struct buf *out, struct slice fare)
{
    static const uint64_t units[] = {1, 10, 100, 1000};
    struct slice currency = field_find(fare, "currency");
    uint64_t minor;
    if (!slice_to_u64(field_find(fare, "total_minor"), &minor))
        return;
    int decimals = decimals_of(currency);
    buf_printf(out, "%" PRIu64, minor / units[decimals]);
    if (decimals > 0)
        buf_printf(out, ".%0*" PRIu64, decimals, minor % units[decimals]);
    buf_put_char(out, ' ');
    put_text(out, currency);
}

static void put_place(struct buf *out, struct slice place)
{
    struct slice address = field_find(place, "street_address");
    put_text(out, field_find(place, "latitude"));
    buf_put_char(out, ',');
    put_text(out, field_find(place, "longitude"));
    if (address.len > 0) {
        buf_put(out, SLICE("  "));
        put_text(out, address);
    }
}

static void put_body(struct buf *out, struct slice cell)
{
    struct slice body = field_find(cell, "body");
    if (slice_eq(field_find(cell, "is_deleted"), SLICE("true")))
        buf_put(out, SLICE("(deleted)"));
    else
        terminal_put_json(out, body.len > 0 ? body : SLICE("null"));
}

void field_put(struct buf *out, const struct field *field, struct slice record)
{
    static void (*const writers[])(struct buf *out, struct slice value) = {
        [FIELD_TEXT] = put_text, [FIELD_JSON] = terminal_put_json, [FIELD_TIME] = put_time,
        [FIELD_FARE] = put_fare, [FIELD_PLACE] = put_place,        [FIELD_BODY] = put_body,
    };
    struct slice value = field_find(record, field->path);
    if (value.len > 0)
        writers[field->kind](out, value);
}
