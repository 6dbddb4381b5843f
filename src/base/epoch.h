/* Times that come from a peer or from a store. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Within nine thousand years of 1970, so that no sum or difference of such times can overflow. */
static inline bool epoch_ms_is_sane(int64_t ms)
{
    return ms > -(INT64_C(1) << 48) && ms < INT64_C(1) << 48;
}
