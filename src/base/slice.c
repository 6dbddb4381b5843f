#include "base/slice.h"

#include <ctype.h>
#include <math.h>

#include "base/macros.h"
#include "base/mem.h"

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool slice_eq_nocase(struct slice a, struct slice b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (lower(a.data[i]) != lower(b.data[i]))
            return false;
    return true;
}

int slice_compare(struct slice a, struct slice b)
{
    size_t shared = MIN(a.len, b.len);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : ORDER_OF(a.len, b.len);
}

bool slice_take_prefix(struct slice *text, struct slice prefix)
{
    if (text->len < prefix.len || !slice_eq((struct slice){text->data, prefix.len}, prefix))
        return false;
    *text = (struct slice){text->data + prefix.len, text->len - prefix.len};
    return true;
}

struct slice slice_cut(struct slice *rest, char separator)
{
    struct slice head = *rest;
    const char *at = head.len > 0 ? memchr(head.data, separator, head.len) : NULL;
    if (at == NULL) {
        *rest = (struct slice){0};
        return head;
    }
    head.len = (size_t)(at - head.data);
    *rest = (struct slice){at + 1, rest->len - head.len - 1};
    return head;
}

struct slice slice_trim(struct slice text)
{
    while (text.len > 0 && isspace((unsigned char)text.data[text.len - 1]))
        text.len--;
    while (text.len > 0 && isspace((unsigned char)text.data[0]))
        text = (struct slice){text.data + 1, text.len - 1};
    return text;
}

bool slice_is_utf8(struct slice text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;

    for (size_t i = 0; i < text.len;) {
        uint32_t code = bytes[i++];
        if (code < 0x80)
            continue;
        size_t more = (size_t)(code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
        if (more == 0 || code > 0xF4 || more > text.len - i)
            return false;
        code &= 0x3FU >> more;
        for (size_t end = i + more; i < end; i++) {
            if ((bytes[i] & 0xC0) != 0x80)
                return false;
            code = code << 6 | (bytes[i] & 0x3FU);
        }
        if (code < smallest[more] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
            return false;
    }
    return true;
}

struct slice slice_take_character(struct slice *text)
{
    enum { UTF8_LEN_MAX = 4 };
    for (struct slice head = {text->data, 1}; head.len <= text->len && head.len <= UTF8_LEN_MAX;
         head.len++)
        if (slice_is_utf8(head) && slice_take_prefix(text, head))
            return head;
    *text = (struct slice){text->data + 1, text->len - 1};
    return SLICE("\uFFFD");
}

bool slice_to_u64(struct slice text, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *out = value;
    return text.len > 0;
}

/* Reads the usual kind of number, like -41.015. Its digits and their power of ten are both exact
 * in a double, so one division rounds just as strtod() would, in a fraction of the time. */
static bool read_short_decimal(struct slice text, double *out)
{
    enum { EXACT_DIGITS_MAX = 15 };
    bool is_negative = slice_take_prefix(&text, SLICE("-"));
    if (text.len == 0 || text.len > EXACT_DIGITS_MAX)
        return false;
    int64_t digits = 0, divisor = 0; /* Zero before the point. */
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit <= 9) {
            digits = digits * 10 + digit;
            divisor *= 10;
        } else if (text.data[i] == '.' && divisor == 0 && i > 0) {
            divisor = 1;
        } else {
            return false;
        }
    }
    double magnitude = (double)digits / (double)MAX(divisor, 1);
    *out = is_negative ? -magnitude : magnitude;
    return true;
}

bool slice_to_double(struct slice text, double *out)
{
    if (read_short_decimal(text, out))
        return true;
    char copy[64];
    if (text.len == 0 || text.len >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    if (strspn(copy, "0123456789+-.eE") != text.len)
        return false;

    char *end;
    *out = strtod(copy, &end);
    return *end == '\0' && isfinite(*out);
}

char *slice_own(struct slice *const *slices, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += slices[i]->len;

    char *block = mem_alloc(size);
    char *at = block;
    for (size_t i = 0; i < count; i++) {
        if (slices[i]->len > 0)
            memcpy(at, slices[i]->data, slices[i]->len);
        slices[i]->data = at;
        at += slices[i]->len;
    }
    return block;
}
