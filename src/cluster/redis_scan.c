#include "cluster/redis_scan.h"

#include "base/mem.h"
#include "cluster/redis_limits.h"

static void on_page(const struct redis_answer *answer);

static void ask(struct redis_scan *scan, uint64_t cursor)
{
    struct redis_key key = redis_key_of(scan->scope->prefix, scan->kind, scan->area);
    redis_call(scan->scope->client, (struct redis_route){key.slot, on_page, scan, 0},
               "%s %s %llu COUNT %d", scan->kind == REDIS_RECORDS ? "HSCAN" : "ZSCAN", key.text,
               (unsigned long long)cursor, REDIS_SCAN_PAGE);
}

/* [the next cursor, [name, value, name, value...]] */
static void on_page(const struct redis_answer *answer)
{
    struct redis_scan *scan = answer->context;
    const redisReply *reply = answer->reply;
    uint64_t cursor = 0;
    bool is_page = reply != NULL && reply->elements == 2 &&
                   slice_to_u64(redis_text(reply->element[0]), &cursor);
    if (is_page) {
        const redisReply *items = reply->element[1];
        scan->paged(scan,
                    &(struct redis_page){items->element, items->elements / 2, answer->now_ms});
    }
    if (is_page && cursor != 0) {
        ask(scan, cursor);
    } else {
        scan->ended(scan, is_page);
        free(scan);
    }
}

void redis_scan_start(const struct redis_scan *scan)
{
    struct redis_scan *copy = NEW(struct redis_scan);
    *copy = *scan;
    ask(copy, 0);
}
