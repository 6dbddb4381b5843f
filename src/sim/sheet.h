/* Delimited text as rows of fields, with the line that each row starts on. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/* Borrowed, until the visitor returns. Fields are unquoted and trimmed, and the last is never
 * empty: spreadsheets pad rows with separators. */
struct sheet_row {
    const struct slice *fields;
    size_t count;
    size_t line;
};

/* Empty past the end of the row. */
static inline struct slice sheet_field(const struct sheet_row *row, size_t index)
{
    return index < row->count ? row->fields[index] : (struct slice){0};
}

/* Shows `visit` each row that is not blank, for as long as it returns true. Fails if a quote is
 * never closed, since that swallows every row after it. */
enum err sheet_read(struct slice text, char separator,
                    bool (*visit)(void *context, const struct sheet_row *row), void *context,
                    struct diag *diag);
