/* One line per event on standard error, from any thread. Control characters become '?', so that
 * users' text cannot forge a line. */
#pragma once

#include "base/macros.h"

void log_line(const char *level, const char *format, ...) PRINTF_LIKE(2, 3);

#define LOG_INFO(...) log_line("info", __VA_ARGS__)
#define LOG_ERROR(...) log_line("error", __VA_ARGS__)
