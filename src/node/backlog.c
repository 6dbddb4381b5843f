#include "node/backlog.h"

static struct backlog_mark *mark(struct backlog *backlog, uint32_t index)
{
    return &backlog->marks[index % BACKLOG_MARKS];
}

int64_t backlog_delay_ms(struct backlog *backlog, int64_t now_ms, uint64_t entered, uint64_t left)
{
    if (entered <= left) {
        backlog->first = backlog->end;
        return 0;
    }
    while (backlog->first != backlog->end && mark(backlog, backlog->first)->entered <= left)
        backlog->first++;
    if (backlog->end - backlog->first < BACKLOG_MARKS)
        mark(backlog, backlog->end++)->at_ms = now_ms;
    mark(backlog, backlog->end - 1)->entered = entered;
    return now_ms - mark(backlog, backlog->first)->at_ms;
}
