/* Plays a small fleet, keeps a random beginning of each row, and mends that. */
#include "export/restore/mend.h"

#include "base/mem.h"
#include "base/rng.h"
#include "test.h"
#include "trip/claim.h"

enum { DRIVERS = 3, TRIPS = 6, ROWS = TRIPS + DRIVERS, MOVES = 60, CELLS_MAX = 2 * MOVES + ROWS };

static const struct slice drivers[DRIVERS] = {SLICE_INIT("0"), SLICE_INIT("1"), SLICE_INIT("2")};

struct history {
    struct trip_status statuses[TRIPS][MOVES + 2];
    size_t status_count[TRIPS];
    struct claim last_claim[DRIVERS];
    uint32_t claim_count[DRIVERS];
};

struct world {
    struct rng rng;
    struct arena arena;
    struct buf body;
    struct history history;
    struct cell cells[CELLS_MAX];
    size_t row_of[CELLS_MAX];
    size_t count;
};

static struct trip_id id_of(size_t trip)
{
    return trip_id_make((int64_t)trip, 0, 0);
}

static size_t number_of(struct trip_id id)
{
    return id.bytes[5];
}

/* Clocks disagree, so a later cell may have an earlier time. */
static void append(struct world *world, size_t row, struct slice column, uint64_t ref)
{
    struct trip_name *name = arena_alloc(&world->arena, sizeof *name);
    world->row_of[world->count] = row;
    world->cells[world->count] = (struct cell){
        {row < TRIPS ? trip_id_format(id_of(row), name) : drivers[row - TRIPS], column, ref},
        arena_copy(&world->arena, buf_slice(&world->body)),
        .added_id = world->count + 1,
        .created_at_ms = (int64_t)world->count / 4 + rng_below(&world->rng, 5),
    };
    world->count++;
    world->body.len = 0;
}

static enum claim_verdict verdict_of(const struct history *history, size_t driver)
{
    const struct claim *claim = &history->last_claim[driver];
    size_t trip = number_of(claim->trip);
    if (history->claim_count[driver] == 0)
        return CLAIM_CLOSED;
    return claim_judge(claim, drivers[driver], history->statuses[trip],
                       history->status_count[trip]);
}

static void play(struct world *world, size_t trip, size_t driver)
{
    static const enum trip_event events[] = {ON_BOOK,   ON_OFFER, ON_DECLINE, ON_ACCEPT,
                                             ON_ARRIVE, ON_START, ON_COMPLETE};
    struct history *history = &world->history;
    size_t count = history->status_count[trip];
    struct trip_status last = count > 0 ? history->statuses[trip][count - 1]
                                        : (struct trip_status){.rider = SLICE("rider")};
    size_t at = rng_below(&world->rng, ARRAY_LEN(events));
    while (last.state != TRIP_COMPLETED && trip_state_after(last.state, events[at]) == TRIP_NONE)
        at = (at + 1) % ARRAY_LEN(events);
    if (last.state == TRIP_COMPLETED ||
        (events[at] == ON_OFFER && verdict_of(history, driver) != CLAIM_CLOSED))
        return;

    struct trip_status next = trip_status_after(&last, events[at], 1);
    if (events[at] == ON_BOOK) {
        buf_put(&world->body, SLICE("{}"));
        append(world, trip, COLUMN_REQUEST, 1);
    } else if (events[at] == ON_OFFER) {
        next.driver = drivers[driver];
        next.claim = ++history->claim_count[driver];
        history->last_claim[driver] = (struct claim){id_of(trip), next.ref};
        claim_put_json(&world->body, &history->last_claim[driver]);
        append(world, TRIPS + driver, COLUMN_CLAIM, next.claim);
    }
    history->statuses[trip][history->status_count[trip]++] = next;
    trip_status_put_json(&world->body, &next);
    append(world, trip, COLUMN_STATUS, next.ref);
}

/* Backwards, and then again. */
static size_t archive(struct world *world, struct stage *stage, bool is_whole)
{
    size_t ends[ROWS], kept = 0;
    for (size_t row = 0; row < ROWS; row++)
        ends[row] = is_whole ? world->count : rng_below(&world->rng, 2 * (uint32_t)world->count);
    for (enum arrival expected = ARRIVAL_NEW; expected <= ARRIVAL_REPEAT; expected++) {
        for (size_t i = world->count; i-- > 0;) {
            if (i < ends[world->row_of[i]]) {
                assert_int_equal(stage_add(stage, &world->cells[i]), expected);
                kept += expected == ARRIVAL_NEW;
            }
        }
    }
    return kept;
}

static void read_back(struct world *world, const struct cell *cell, struct history *out)
{
    struct trip_id id;
    if (slice_eq(cell->key.column, COLUMN_CLAIM)) {
        size_t driver = (size_t)(cell->key.row.data[0] - '0');
        assert_true(cell->key.ref > out->claim_count[driver]);
        out->claim_count[driver] = (uint32_t)cell->key.ref;
        struct claim *last = &out->last_claim[driver];
        *last = (struct claim){0};
        if (!slice_eq(cell->body, CLAIM_VOID))
            assert_int_equal(claim_parse(cell, &world->arena, last, NULL), OK);
    } else if (slice_eq(cell->key.column, COLUMN_STATUS) && trip_id_parse(cell->key.row, &id)) {
        size_t trip = number_of(id), at = out->status_count[trip]++;
        assert_int_equal(cell->key.ref, at + 1);
        assert_int_equal(trip_status_parse(cell, &world->arena, &out->statuses[trip][at], NULL),
                         OK);
    }
}

static void assert_safe(const struct history *history)
{
    for (size_t driver = 0; driver < DRIVERS; driver++) /* Dispatch never meets a void claim. */
        assert_true(history->claim_count[driver] == 0 ||
                    history->last_claim[driver].status_ref > 0);
    for (size_t trip = 0; trip < TRIPS; trip++) {
        size_t count = history->status_count[trip];
        if (count == 0 || !trip_state_binds(history->statuses[trip][count - 1].state))
            continue;
        size_t driver = (size_t)(history->statuses[trip][count - 1].driver.data[0] - '0');
        assert_int_equal(verdict_of(history, driver), CLAIM_BINDS);
        assert_int_equal(number_of(history->last_claim[driver].trip), trip);
    }
    for (size_t driver = 0; driver < DRIVERS; driver++) {
        const struct claim *claim = &history->last_claim[driver];
        size_t trip = number_of(claim->trip);
        if (verdict_of(history, driver) != CLAIM_PENDING)
            continue;
        assert_int_equal(history->status_count[trip],
                         claim->status_ref - 1); /* It can be fenced. */
        assert_int_equal(history->statuses[trip][claim->status_ref - 2].state, TRIP_REQUESTED);
    }
}

static uint64_t closed_in(uint64_t seed, bool is_whole)
{
    struct world *world = NEW(struct world);
    struct stage *stage = stage_new();
    world->rng.state = seed;
    for (size_t i = 0; i < MOVES; i++) {
        size_t trip = rng_below(&world->rng, TRIPS);
        play(world, trip, rng_below(&world->rng, DRIVERS));
    }
    struct restore_report report = {0};
    size_t kept = archive(world, stage, is_whole);
    mend(stage, &report);

    world->history = (struct history){0};
    for (struct cell cell; stage_next(stage, LIST_ALL, &cell); report.cells++)
        read_back(world, &cell, &world->history);
    assert_int_equal(stage_check(stage, NULL), OK);
    assert_safe(&world->history);
    assert_true(!is_whole || report.cells == kept);

    stage_free(stage);
    arena_fini(&world->arena);
    buf_fini(&world->body);
    free(world);
    return report.closed;
}

TEST(a_whole_archive_is_left_alone)
{
    for (uint64_t seed = 0; seed < 50; seed++)
        assert_int_equal(closed_in(seed, true), 0);
}

TEST(a_ragged_archive_leaves_no_driver_twice_booked_or_stuck)
{
    uint64_t closed = 0;
    for (uint64_t seed = 0; seed < 300; seed++)
        closed += closed_in(seed, false);
    assert_true(closed > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_archive_is_left_alone),
        cmocka_unit_test(a_ragged_archive_leaves_no_driver_twice_booked_or_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
