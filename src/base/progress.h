/* How far long work has got, on standard error. A terminal gets one line, redrawn in place ten
 * times a second. Anything else gets a new line every ten seconds. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

/* From one thread, as often as is handy. Without a `total`, the line is only the words. */
void progress_show(uint64_t done, uint64_t total, const char *format, ...) PRINTF_LIKE(3, 4);

/* Wipes the line, if it is there, to make way for other output. From any thread. */
void progress_clear(void);
