/* One value of a JSON record, in words for a person.
 *
 * Records are scanned and not parsed, since a cell's body may be JSON that no parser takes. */
#pragma once

#include "base/buf.h"

enum field_kind {
    FIELD_TEXT, /* A string without its quotes, and any other value as it is. */
    FIELD_JSON,
    FIELD_TIME,  /* Epoch milliseconds, shown in UTC. */
    FIELD_FARE,  /* An object with a currency and a total. */
    FIELD_PLACE, /* An object with a position, and perhaps an address. */
    FIELD_BODY,  /* A cell, of which the body is shown. */
};

/* An array of them ends with one whose title is NULL. */
struct field {
    const char *title;
    enum field_kind kind;
    const char *path; /* As for field_find(). */
};

/* The text of the value at "member.member", or of the first of "path|path" that has one. Empty if
 * it is absent or null. The empty path gives the record. */
struct slice field_find(struct slice record, const char *path);

/* Writes text that is safe for a terminal, or nothing if the record has no such value. */
void field_put(struct buf *out, const struct field *field, struct slice record);
