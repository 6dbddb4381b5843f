/* Which web pages may call, by way of their visitors' browsers. */
#pragma once

#include "api/call.h"

enum err origin_check_options(const struct access_options *options, struct diag *diag);

/* Lets an allowed page read the reply. Without a secret, refuses every other page but our own. */
enum err origin_check(struct call *call);

bool origin_is_preflight(const struct request *request);
handler answer_preflight;
