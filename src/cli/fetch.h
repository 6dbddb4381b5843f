/* One GET from a running server, for the commands that show what it knows. */
#pragma once

#include "cli/settings.h"

/* Asks the server at --url, and blocks. `target` is encoded already. Any answer but a 200 with a
 * JSON object is an error, in the server's own words. The caller frees `body`, in either case. */
enum err fetch_json(const struct settings *settings, const char *target, struct buf *body,
                    struct diag *diag);

/* Add to a target: "/segment", and "?name=value" or "&name=value" unless `value` is NULL. */
void fetch_put_segment(struct buf *target, const char *segment);
void fetch_put_parameter(struct buf *target, const char *name, const char *value);
