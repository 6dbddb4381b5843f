/* How far long work has got: one line on standard error, redrawn in place. It is for people, so
 * anything but a terminal gets nothing. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

/* From one thread, as often as is handy: it draws ten times a second. Without a `total`, the line
 * is only the words. */
void progress_show(uint64_t done, uint64_t total, const char *format, ...) PRINTF_LIKE(3, 4);

/* Wipes the line, if it is there, to make way for other output. From any thread. */
void progress_clear(void);
