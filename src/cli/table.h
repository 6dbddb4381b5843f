/* JSON records as columns of text, on standard output. */
#pragma once

#include "base/arena.h"
#include "base/mem.h"
#include "cli/field.h"

enum { TABLE_FIELDS_MAX = 8 };

/* Set `fields`, and zero the rest. */
struct table {
    const struct field *fields;
    size_t rows;
    size_t widths[TABLE_FIELDS_MAX];
    VEC(struct slice) waiting; /* Row by row, until there are enough to align. */
    struct arena arena;
};

/* Long values are cut. */
void table_add(struct table *table, struct slice record);

/* Prints what is waiting, and releases the table. One with no rows prints nothing. */
void table_finish(struct table *table);

/* One record, whole: a line for each field that it has. */
void table_print_record(const struct field *fields, struct slice record);
