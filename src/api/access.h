/* Who is calling, and whether they may. */
#pragma once

#include "api/routes.h"

/* Sets `call->who`. A route that anyone may call looks at no token; NULL is no such route. */
enum err access_identify(struct call *call, const struct route *route);

enum err access_check(struct call *call, const struct route *route);
