/* Checks JSON and finds where each value starts and ends, for text that must be kept as given.
 *
 * It takes exactly the grammar of RFC 8259, in UTF-8. Unlike a parser it converts nothing, so it
 * has no quarrel with 1e999, half a surrogate pair, or any depth of nesting. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Of arrays and objects within each other, in what clients send. We recurse on none of it, but
 * those who read it back do. */
enum { JSON_DEPTH_MAX = 256 };

/* Words that limit, and returns ERR_INVALID. */
enum err json_refuse_depth(struct diag *diag);

struct json_scan {
    const char *start, *at, *end;
    bool is_malformed; /* Then `at` stays at the fault, and every call finds nothing. */
    struct buf open;   /* The brackets that the value under way has yet to close. */
    size_t deepest;    /* Of the values passed. */
};

/* Borrows `text`. */
struct json_scan json_scan_begin(struct slice text);

/* Releases the scan. ERR_INVALID if it met a fault, or if more than white space is left. */
enum err json_scan_end(struct json_scan *scan, struct diag *diag);

/* Passes one whole value, and gives its text. */
struct slice json_scan_value(struct json_scan *scan);

/* Passes `bracket`, '[' or '{', if it comes next. Then call one of the next two until it returns
 * false, passing a value after each call that does not. */
bool json_scan_enter(struct json_scan *scan, char bracket);
bool json_scan_item(struct json_scan *scan);

/* `*name` is as written, with its quotes. */
bool json_scan_member(struct json_scan *scan, struct slice *name);
