#include "feed/runner.h"

#include "base/log.h"
#include "base/system.h"
#include "feed/side_list.h"

enum {
    PAGE_CELLS = 4096,
    LEASE_MS = 3000,
    RENEW_MS = LEASE_MS / 3,
    STANDBY_MS = 250, /* Between tries for the lease, and after any failure. */
    SAVE_MS = 250,    /* For a checkpoint that brings no changes. */
    FIRST_BACKOFF_MS = 100,
    BACKOFF_DOUBLINGS = 7,
    STORE_DOUBLINGS = 2,
    NARROW_WINDOW = 64, /* Such a one must not wait a beat for each task. */
    /* After storing changes, rest this many times as long as that took. Under load the batches
     * grow, and share more pages; at ease the index lags by a beat. */
    REST_FACTOR = 2,
    REST_MAX_MS = 250,
};

struct job {
    struct task task;
    struct runner *runner; /* NULL once it has lost the lease. */
    struct list link;
    struct position before;
    uint64_t added_id;
    int64_t created_at_ms;
    bool is_running;
    unsigned failures;
    int64_t failing_since_ms, due_ms;
    char work[];
};

struct runner {
    struct runner_options options;
    enum { STANDBY, ACTIVE, STOPPED } phase;
    bool had_lease; /* When it was stopped. */
    bool is_reading, is_saving;
    int64_t rest_until_ms, asked_ms, saved_ms;
    struct diag trouble;

    struct position saved, read_to;
    int64_t read_until_ms; /* Epoch time: it has read every cell from before this. */
    int64_t set_aside;
    bool has_more;
    struct changes changes;
    struct list jobs; /* Unfinished, in the order of the feed. */
    size_t job_count;

    /* A reader thread's, while it has `read`. */
    struct read read;
    struct position found_from, found_to;
    int64_t found_until_ms;
    struct changes found_changes;
    struct list found_jobs;
    size_t found_job_count;
    bool found_more;
    struct buf work;

    struct write write;
    struct index_update update;
    struct changes saving;
};

static void free_jobs(struct list *jobs)
{
    while (!list_is_empty(jobs)) {
        struct job *job = CONTAINER_OF(list_shift(jobs), struct job, link);
        job->runner = NULL;
        if (!job->is_running)
            free(job);
    }
}

/* Forgets all that is not saved. Whoever takes the lease next starts from the checkpoint. */
static void stand_by(struct runner *runner)
{
    free_jobs(&runner->jobs);
    runner->job_count = 0;
    changes_fini(&runner->changes);
    runner->read_to = runner->saved;
    runner->rest_until_ms = system_steady_ms() + STANDBY_MS;
    if (runner->phase == ACTIVE)
        runner->phase = STANDBY;
}

static void on_task_done(struct task *task, enum err err, const char *detail)
{
    struct job *job = CONTAINER_OF(task, struct job, task);
    struct runner *runner = job->runner;
    job->is_running = false;
    if (runner == NULL) {
        free(job);
        return;
    }
    if (err != OK) {
        int64_t now = system_steady_ms();
        if (job->failures == 0 || err == ERR_UNAVAILABLE)
            job->failing_since_ms = now;
        unsigned doublings = err == ERR_UNAVAILABLE ? STORE_DOUBLINGS : BACKOFF_DOUBLINGS;
        job->due_ms = now + (FIRST_BACKOFF_MS << MIN(job->failures, doublings));
        job->failures++;
        if (now - job->failing_since_ms < runner->options.patience_ms || runner->phase == STOPPED)
            return;
        side_list_add(&runner->changes, runner->options.trigger, job->added_id, detail);
        runner->set_aside++;
    }
    list_remove(&job->link);
    runner->job_count--;
    free(job);
    if (runner->options.trigger->window <= NARROW_WINDOW)
        runner_beat(runner);
}

static void start_jobs(struct runner *runner, int64_t now)
{
    const struct trigger *trigger = runner->options.trigger;
    size_t room = trigger->window;
    for (struct list *link = runner->jobs.next; link != &runner->jobs && room > 0;
         link = link->next, room--) {
        struct job *job = CONTAINER_OF(link, struct job, link);
        if (!job->is_running && job->due_ms <= now) {
            job->is_running = true;
            trigger->handle(trigger, &job->task);
        }
    }
}

static void on_saved(struct write *write)
{
    struct runner *runner = CONTAINER_OF(write, struct runner, write);
    runner->is_saving = false;
    changes_fini(&runner->saving);
    if (write->result != OK) {
        runner->had_lease = false;
        stand_by(runner);
        return;
    }
    int64_t now = system_steady_ms();
    runner->saved = runner->update.to;
    runner->saved_ms = runner->asked_ms; /* The lease runs from no earlier than this. */
    if (runner->phase == STANDBY)
        runner->phase = ACTIVE;
    if (runner->has_more)
        runner_beat(runner);
    else if (runner->update.count > 0)
        runner->rest_until_ms = now + MIN((now - runner->asked_ms) * REST_FACTOR, REST_MAX_MS);
}

static struct position finished_to(const struct runner *runner)
{
    if (list_is_empty(&runner->jobs))
        return runner->read_to;
    return CONTAINER_OF(runner->jobs.next, const struct job, link)->before;
}

static void save(struct runner *runner, uint32_t lease_ms)
{
    runner->saving = runner->changes;
    runner->changes = (struct changes){0};
    runner->update = (struct index_update){
        .shard = runner->options.shard,
        .follower = runner->options.trigger->follower,
        .from = runner->saved,
        .to = finished_to(runner),
        .holder = runner->options.holder,
        .lease_ms = lease_ms,
        .changes = runner->saving.list.items,
        .count = runner->saving.list.len,
    };
    runner->write = (struct write){.update = &runner->update, .done = on_saved};
    runner->is_saving = true;
    runner->asked_ms = system_steady_ms();
    store_write(runner->options.store, &runner->write);
}

static enum err read_place(struct read *read, struct reader *reader)
{
    struct runner *runner = CONTAINER_OF(read, struct runner, read);
    const struct trigger *trigger = runner->options.trigger;
    enum err err = read_checkpoint(reader, trigger->follower, &runner->found_from);
    runner->found_to = runner->found_from;
    if (err == ERR_NOT_FOUND)
        return trigger->skips_history ? read_head(reader, &runner->found_to) : OK;
    return err;
}

static void on_place(struct read *read)
{
    struct runner *runner = CONTAINER_OF(read, struct runner, read);
    runner->is_reading = false;
    if (read->result != OK || runner->phase == STOPPED) {
        stand_by(runner);
        return;
    }
    runner->saved = runner->found_from;
    runner->read_to = runner->found_to;
    save(runner, LEASE_MS);
}

static enum err read_page(struct read *read, struct reader *reader)
{
    struct runner *runner = CONTAINER_OF(read, struct runner, read);
    struct finding finding = {&runner->found_changes, &runner->work};
    struct cells cells;
    TRY(read_feed(reader, runner->found_from, runner->options.trigger->column, PAGE_CELLS, &cells));
    for (size_t i = 0; i < cells.len; i++) {
        TRY(trigger_scan(runner->options.trigger, reader, &cells.items[i], &finding));
        if (runner->work.len == 0)
            continue;
        struct job *job = mem_alloc(sizeof *job + runner->work.len);
        *job = (struct job){
            .task = {{job->work, runner->work.len}, on_task_done},
            .runner = runner,
            .before = i > 0 ? cell_position(&cells.items[i - 1]) : runner->found_from,
            .added_id = cells.items[i].added_id,
            .created_at_ms = cells.items[i].created_at_ms,
        };
        memcpy(job->work, runner->work.data, runner->work.len);
        list_push(&runner->found_jobs, &job->link);
        runner->found_job_count++;
    }
    runner->found_to =
        cells.len > 0 ? cell_position(&cells.items[cells.len - 1]) : runner->found_from;
    runner->found_until_ms = cells.len > 0 ? cells.items[cells.len - 1].created_at_ms : 0;
    runner->found_more = cells.has_more;
    return OK;
}

static void on_page(struct read *read)
{
    struct runner *runner = CONTAINER_OF(read, struct runner, read);
    const struct changes *found = &runner->found_changes;
    runner->is_reading = false;
    if (runner->phase != ACTIVE) { /* A save has failed meanwhile, or the runner has stopped. */
        free_jobs(&runner->found_jobs);
    } else if (read->result == OK) {
        for (size_t i = 0; i < found->list.len; i++)
            changes_add(&runner->changes, found->list.items[i].index, found->list.items[i].entry,
                        found->list.items[i].is_removal);
        list_splice(&runner->jobs, &runner->found_jobs);
        runner->job_count += runner->found_job_count;
        runner->read_to = runner->found_to;
        runner->read_until_ms = MAX(runner->read_until_ms, runner->found_until_ms);
        runner->has_more = runner->found_more;
        runner->trouble.text[0] = '\0';
    } else {
        if (read->result != ERR_UNAVAILABLE && runner_trouble(runner) == NULL) {
            diag_set(&runner->trouble, "%.*s has stopped: %s",
                     SLICE_ARG(runner->options.trigger->name), read->diag.text);
            LOG_ERROR("%s", runner->trouble.text);
        }
        free_jobs(&runner->found_jobs);
        runner->rest_until_ms = system_steady_ms() + STANDBY_MS;
    }
    changes_fini(&runner->found_changes);
    runner->found_job_count = 0;
    if (runner->changes.list.len > 0 || runner->job_count > 0 || runner->has_more)
        runner_beat(runner);
}

static void start_read(struct runner *runner, enum err (*run)(struct read *, struct reader *),
                       void (*done)(struct read *))
{
    arena_clear(&runner->read.arena);
    runner->read.run = run;
    runner->read.done = done;
    runner->found_from = runner->read_to;
    runner->is_reading = true;
    store_read(runner->options.store, &runner->read);
}

static bool should_save(const struct runner *runner, int64_t now)
{
    int64_t age_ms = now - runner->saved_ms;
    return runner->changes.list.len > 0 ||
           (age_ms >= SAVE_MS && finished_to(runner).added_id != runner->saved.added_id) ||
           (age_ms >= RENEW_MS && store_is_shared(runner->options.store));
}

static bool has_read_all(const struct runner *runner)
{
    return runner->read_to.added_id >= runner->options.head->added_id;
}

/* Indexes are written at a low priority, so on a busy machine a save can take seconds. That should
 * hold back a trigger's changes, and not its tasks: billing would fall ever further behind. */
static bool must_await_save(const struct runner *runner)
{
    return runner->is_saving &&
           (runner->phase != ACTIVE || runner->saving.list.len > 0 || runner->changes.list.len > 0);
}

void runner_beat(struct runner *runner)
{
    if (runner->phase == ACTIVE && has_read_all(runner))
        runner->read_until_ms = system_epoch_ms();
    int64_t now = system_steady_ms();
    bool has_lease = !store_is_shared(runner->options.store) || now - runner->saved_ms < LEASE_MS;
    if (runner->phase == ACTIVE && has_lease)
        start_jobs(runner, now);
    if (runner->is_reading || must_await_save(runner) || runner->phase == STOPPED)
        return;

    if (runner->phase == ACTIVE && !runner->is_saving && should_save(runner, now))
        save(runner, LEASE_MS);
    else if (now < runner->rest_until_ms)
        return;
    else if (runner->phase == STANDBY)
        start_read(runner, read_place, on_place);
    else if (!has_read_all(runner) && runner->job_count <= runner->options.trigger->window)
        start_read(runner, read_page, on_page);
}

struct runner *runner_new(const struct runner_options *options)
{
    struct runner *runner = NEW(struct runner);
    runner->options = *options;
    runner->read.shard = options->shard;
    list_init(&runner->jobs);
    list_init(&runner->found_jobs);
    runner_beat(runner);
    return runner;
}

void runner_stop(struct runner *runner)
{
    runner->had_lease = runner->phase == ACTIVE;
    runner->phase = STOPPED;
}

void runner_leave(struct runner *runner)
{
    if (runner->had_lease)
        save(runner, 0);
}

void runner_free(struct runner *runner)
{
    stand_by(runner);
    arena_fini(&runner->read.arena);
    buf_fini(&runner->work);
    free(runner);
}

bool runner_is_active(const struct runner *runner)
{
    return runner->phase == ACTIVE;
}

struct lag runner_lag(const struct runner *runner)
{
    uint64_t finished = finished_to(runner).added_id;
    if (runner->phase != ACTIVE || finished >= runner->options.head->added_id)
        return (struct lag){0};
    struct lag lag = {(int64_t)(runner->options.head->added_id - finished), runner->read_until_ms};
    if (!list_is_empty(&runner->jobs))
        lag.since_ms = CONTAINER_OF(runner->jobs.next, const struct job, link)->created_at_ms;
    return lag;
}

int64_t runner_set_aside(const struct runner *runner)
{
    return runner->set_aside;
}

const char *runner_trouble(const struct runner *runner)
{
    return runner->trouble.text[0] != '\0' ? runner->trouble.text : NULL;
}
