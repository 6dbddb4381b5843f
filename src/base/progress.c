#include "base/progress.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/system.h"

enum { REDRAW_US = 100000, LOG_US = 10000000, BAR_WIDTH = 20 };

#define WIPE "\r\033[K"
/* A line that wrapped could not be wiped, so the terminal is told to cut it. */
#define UNWRAPPED(text) "\033[?7l" text "\033[?7h"

static atomic_bool is_drawn;

/* A log hears nothing of work that ends within its first period. */
static bool is_due(bool *is_terminal)
{
    static int64_t due_us;
    int64_t now_us = system_steady_us();
    if (now_us < due_us)
        return false;
    bool is_first = due_us == 0;
    *is_terminal = isatty(STDERR_FILENO);
    due_us = now_us + (*is_terminal ? REDRAW_US : LOG_US);
    return *is_terminal || !is_first;
}

void progress_show(uint64_t done, uint64_t total, const char *format, ...)
{
    bool is_terminal;
    if (!is_due(&is_terminal))
        return;
    char words[256], bar[BAR_WIDTH + 32] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(words, sizeof words, format, args);
    va_end(args);

    if (total > 0) {
        int percent = (int)(100 * MIN(done, total) / total);
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%% ", BAR_WIDTH, percent * BAR_WIDTH / 100,
                 "####################", percent);
    }
    fprintf(stderr, is_terminal ? WIPE UNWRAPPED("%s%s") : "%s%s\n", bar, words);
    is_drawn = is_terminal;
}

void progress_clear(void)
{
    if (atomic_exchange(&is_drawn, false))
        fputs(WIPE, stderr);
}
