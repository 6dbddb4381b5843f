#include "cluster/redis_writer.h"

#include "base/system.h"
#include "cluster/redis_limits.h"

/* Few enough that a record is still in the cache when its glance is shown. */
enum { GLANCES = 256 };

void redis_writer_init(struct redis_writer *writer, const struct redis_scope *scope)
{
    *writer = (struct redis_writer){0};
    redis_copies_init(&writer->copies, scope);
}

void redis_writer_fini(struct redis_writer *writer)
{
    redis_copies_fini(&writer->copies);
    tracker_fini(&writer->tracker);
}

static bool is_in_pass(const struct redis_writer *writer)
{
    return writer->tracker.cursor != 0 || writer->unsettled > 0;
}

static size_t walk_drivers(struct redis_writer *writer, int64_t now_ms)
{
    struct glance glances[GLANCES];
    size_t count =
        tracker_walk(&writer->tracker, writer->copies.scope->supply, now_ms, glances, GLANCES);
    size_t work = GLANCES + redis_copies_show(&writer->copies, glances, count);
    if (writer->tracker.cursor == 0)
        writer->unsettled = writer->copies.all.len;
    return work;
}

static size_t settle_area(struct redis_writer *writer)
{
    redis_copies_settle(&writer->copies, --writer->unsettled);
    return REDIS_AREA_WORK;
}

/* Begins a pass or goes on with one, but does not go past its end. */
static void take_turn(struct redis_writer *writer)
{
    struct redis_copies *copies = &writer->copies;
    copies->now_ms = system_steady_ms();
    int64_t epoch_ms = system_epoch_ms();
    if (!is_in_pass(writer))
        writer->pass_began_ms = copies->now_ms;
    int64_t pass_ms = MIN(copies->now_ms - writer->pass_began_ms, copies->scope->ttl_ms);
    copies->lease_ms = REDIS_LEASE_MS + 2 * MAX(pass_ms, writer->last_pass_ms);

    size_t work = 0;
    do
        work += writer->unsettled > 0 ? settle_area(writer) : walk_drivers(writer, epoch_ms);
    while (is_in_pass(writer) && work < REDIS_TURN_WORK);
    redis_copies_enter(copies);
    if (!is_in_pass(writer))
        writer->last_pass_ms = pass_ms;
}

int64_t redis_writer_step(struct redis_writer *writer)
{
    enum { SOON_MS = 1, BACKLOG_POLL_MS = 2 };
    if (writer->copies.is_frozen)
        return REDIS_PASS_MS;
    if (redis_client_backlog(writer->copies.scope->client) > REDIS_BACKLOG_PAUSE)
        return BACKLOG_POLL_MS;
    if (is_in_pass(writer) || system_steady_ms() >= writer->pass_began_ms + REDIS_PASS_MS)
        take_turn(writer);
    int64_t wait_ms = writer->pass_began_ms + REDIS_PASS_MS - system_steady_ms();
    return is_in_pass(writer) ? SOON_MS : MAX(wait_ms, SOON_MS);
}

void redis_writer_finish(struct redis_writer *writer)
{
    writer->copies.is_frozen = true;
    while (is_in_pass(writer))
        take_turn(writer);
    do
        take_turn(writer);
    while (is_in_pass(writer));
}
