/* One GET from a running server, for the commands that show what it knows. */
#pragma once

#include "base/json_read.h"

/* Blocks. `path` is encoded already. The results live in `arena`. Any answer but a 200 with a JSON
 * object is an error, in the server's own words. */
enum err fetch_json(const char *url, const char *path, struct arena *arena, struct slice *body,
                    yyjson_val **object, struct diag *diag);
