/* Selections from MySQL. */
#pragma once

#include "store/mysql/link.h"

/* These, and then the body, make a row that row_cell() reads. */
#define SQL_CELL_FIELDS                                                                            \
    "row_key, column_name, ref_key, added_id, is_deleted, is_copy,"                                \
    " TIMESTAMPDIFF(MICROSECOND, '1970-01-01', created_at) DIV 1000"

/* Borrows from the row. */
struct cell row_cell(struct row row);

/* As `select` in db.h. */
enum err link_select(struct mysql_link *link, const struct query *query, db_visit *visit,
                     void *context, struct diag *diag);
