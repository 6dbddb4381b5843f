/* What GET /v1/dispatch/search needs of whoever starts the server. */
#pragma once

#include "feed/finder.h"

/* Borrows `finder`. With NULL, as at first, the route says what to configure. */
void api_search_with(struct finder *finder);
