/* Searches the trips' documents in OpenSearch, from the event loop. */
#pragma once

#include <uv.h>

#include "feed/opensearch.h"
#include "feed/trip_query.h"

/* Gets the page; or else ERR_UNAVAILABLE, which `detail` words. */
typedef void finder_done(void *context, enum err err, struct slice json, const char *detail);

/* Borrows the options. */
struct finder;
enum err finder_new(const struct opensearch_options *options, const struct aws_options *aws,
                    struct finder **out, struct diag *diag);
void finder_start(struct finder *finder, uv_loop_t *loop);

/* `done` is called later, and only after OK. */
enum err finder_search(struct finder *finder, const struct slice terms[TERM_COUNT],
                       finder_done *done, void *context, struct diag *diag);

/* Undoes finder_start(), and ends the searches under way. Free it, or NULL, once the loop has run
 * on. */
void finder_close(struct finder *finder);
void finder_free(struct finder *finder);
