/* Pings in JSON, over HTTP and on the driver's socket. */
#pragma once

#include "base/json_read.h"
#include "supply/supply.h"

/* Checks the types; the values are supply's to judge. The ping borrows from `object`. */
enum err ping_from_json(yyjson_val *object, struct ping *out, struct diag *diag);

struct slice driver_status_name(enum driver_status status);
bool driver_status_parse(struct slice name, enum driver_status *out);
