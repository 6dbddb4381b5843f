#include "base/json_scan.h"

#include <ctype.h>

#include "base/json_write.h"

static bool fault(struct json_scan *scan)
{
    scan->is_malformed = true;
    scan->end = scan->at;
    return false;
}

static char peek(const struct json_scan *scan)
{
    return scan->at < scan->end ? *scan->at : '\0';
}

static bool take(struct json_scan *scan, char c)
{
    if (peek(scan) != c)
        return false;
    scan->at++;
    return true;
}

static bool is_space(char c)
{
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

static void pass_space(struct json_scan *scan)
{
    while (is_space(peek(scan)))
        scan->at++;
}

static bool pass_digits(struct json_scan *scan)
{
    const char *first = scan->at;
    while (peek(scan) >= '0' && peek(scan) <= '9')
        scan->at++;
    return scan->at > first;
}

static bool pass_number(struct json_scan *scan)
{
    take(scan, '-');
    if (!take(scan, '0') && !pass_digits(scan))
        return false;
    if (take(scan, '.') && !pass_digits(scan))
        return false;
    if (!take(scan, 'e') && !take(scan, 'E'))
        return true;
    if (!take(scan, '+'))
        take(scan, '-');
    return pass_digits(scan);
}

static bool pass_word(struct json_scan *scan, const char *word)
{
    while (*word != '\0' && take(scan, *word))
        word++;
    return *word == '\0';
}

/* What follows a backslash. */
static bool pass_escape(struct json_scan *scan)
{
    if (take(scan, 'u')) {
        for (int i = 0; i < 4; i++, scan->at++)
            if (!isxdigit((unsigned char)peek(scan)))
                return false;
        return true;
    }
    return peek(scan) != '\0' && strchr("\"\\/bfnrt", peek(scan)) && take(scan, peek(scan));
}

/* Passes the bytes of a string that stand for themselves, a word at a time where it can. */
static bool pass_plain(struct json_scan *scan)
{
    const char *at = scan->at;
    uint64_t seen = 0;
    for (uint64_t word; scan->end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        seen |= word;
        uint64_t special = json_special_bytes(word);
        if (special != 0) {
            at += __builtin_ctzll(special) / 8;
            break;
        }
    }
    for (; at < scan->end && (unsigned char)*at >= ' ' && *at != '"' && *at != '\\'; at++)
        seen |= (unsigned char)*at;

    struct slice plain = {scan->at, (size_t)(at - scan->at)};
    if ((seen & 0x8080808080808080) != 0 && !slice_is_utf8(plain))
        return false;
    scan->at = at;
    return true;
}

static bool pass_string(struct json_scan *scan)
{
    if (!take(scan, '"'))
        return false;
    while (pass_plain(scan)) {
        if (!take(scan, '\\'))
            return take(scan, '"');
        if (!pass_escape(scan))
            break;
    }
    return false;
}

static bool pass_scalar(struct json_scan *scan)
{
    switch (peek(scan)) {
    case '"':
        return pass_string(scan);
    case 't':
        return pass_word(scan, "true");
    case 'f':
        return pass_word(scan, "false");
    case 'n':
        return pass_word(scan, "null");
    default:
        return pass_number(scan);
    }
}

/* Passes the comma before a container's next element, or else the container's end. */
static bool has_next(struct json_scan *scan, char opener, char closer)
{
    bool is_first = scan->at[-1] == opener;
    pass_space(scan);
    if (scan->is_malformed || take(scan, closer))
        return false;
    return is_first || take(scan, ',') || fault(scan);
}

bool json_scan_item(struct json_scan *scan)
{
    return has_next(scan, '[', ']');
}

bool json_scan_member(struct json_scan *scan, struct slice *name)
{
    if (!has_next(scan, '{', '}'))
        return false;
    pass_space(scan);
    name->data = scan->at;
    if (!pass_string(scan))
        return fault(scan);
    name->len = (size_t)(scan->at - name->data);
    pass_space(scan);
    return take(scan, ':') || fault(scan);
}

bool json_scan_enter(struct json_scan *scan, char bracket)
{
    pass_space(scan);
    return take(scan, bracket);
}

struct slice json_scan_value(struct json_scan *scan)
{
    struct buf *open = &scan->open;
    struct slice name;
    pass_space(scan);
    const char *first = scan->at;
    do {
        pass_space(scan);
        if (take(scan, '{') || take(scan, '['))
            buf_put_char(open, scan->at[-1]);
        else if (!pass_scalar(scan))
            fault(scan);
        scan->deepest = MAX(scan->deepest, open->len);
        while (open->len > 0 && !(open->data[open->len - 1] == '{' ? json_scan_member(scan, &name)
                                                                   : json_scan_item(scan)))
            open->len--;
    } while (open->len > 0);
    return (struct slice){first, scan->is_malformed ? 0 : (size_t)(scan->at - first)};
}

enum err json_refuse_depth(struct diag *diag)
{
    return FAIL(diag, ERR_INVALID, "expected JSON that is nested at most %d deep", JSON_DEPTH_MAX);
}

struct json_scan json_scan_begin(struct slice text)
{
    const char *start = text.len > 0 ? text.data : "";
    return (struct json_scan){.start = start, .at = start, .end = start + text.len};
}

enum err json_scan_end(struct json_scan *scan, struct diag *diag)
{
    buf_fini(&scan->open);
    pass_space(scan);
    if (scan->is_malformed || scan->at < scan->end)
        return FAIL(diag, ERR_INVALID, "malformed JSON at byte %td", scan->at - scan->start);
    return OK;
}
