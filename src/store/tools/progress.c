#include "store/tools/progress.h"

#include "base/log.h"
#include "base/system.h"

void progress_show(struct progress *progress, const char *doing, const char *what, uint64_t done,
                   uint64_t total)
{
    int64_t now_us = system_steady_us();
    if (now_us < progress->due_us)
        return;
    progress->due_us = now_us + 1000000;
    LOG_INFO("%s %s: %u%%", doing, what, done < total ? (unsigned)(100 * done / total) : 100);
}
