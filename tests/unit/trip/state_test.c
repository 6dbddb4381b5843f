#include "base/rng.h"
#include "test.h"
#include "trip/claim.h"
#include "trip/trip.h"

TEST(the_table_allows_these_moves_and_no_others)
{
    struct buf moves = {0};
    for (enum trip_state from = 0; from < TRIP_STATE_COUNT; from++)
        for (enum trip_event event = 0; event < TRIP_EVENT_COUNT; event++)
            if (trip_state_after(from, event) != TRIP_NONE)
                buf_printf(&moves, "%s %s %s\n", trip_state_name(from).data,
                           trip_event_name(event).data,
                           trip_state_name(trip_state_after(from, event)).data);
    assert_string_equal(moves.data, "NONE booked REQUESTED\n"
                                    "REQUESTED offered OFFERED\n"
                                    "REQUESTED assigned OFFERED\n"
                                    "REQUESTED fenced REQUESTED\n"
                                    "REQUESTED no_driver UNFULFILLED\n"
                                    "REQUESTED rider_cancelled CANCELLED\n"
                                    "REQUESTED service_cancelled CANCELLED\n"
                                    "OFFERED accepted ACCEPTED\n"
                                    "OFFERED declined REQUESTED\n"
                                    "OFFERED offer_timeout REQUESTED\n"
                                    "OFFERED rider_cancelled CANCELLED\n"
                                    "OFFERED service_cancelled CANCELLED\n"
                                    "ACCEPTED arrived ARRIVING\n"
                                    "ACCEPTED driver_cancelled REQUESTED\n"
                                    "ACCEPTED driver_silent REQUESTED\n"
                                    "ACCEPTED rider_cancelled CANCELLED\n"
                                    "ACCEPTED service_cancelled CANCELLED\n"
                                    "ARRIVING started IN_TRANSIT\n"
                                    "ARRIVING driver_cancelled REQUESTED\n"
                                    "ARRIVING driver_silent REQUESTED\n"
                                    "ARRIVING no_show CANCELLED\n"
                                    "ARRIVING rider_cancelled CANCELLED\n"
                                    "ARRIVING service_cancelled CANCELLED\n"
                                    "IN_TRANSIT completed COMPLETED\n"
                                    "IN_TRANSIT service_cancelled CANCELLED\n"
                                    "COMPLETED billed BILLED\n");
    buf_fini(&moves);
}

TEST(a_status_is_read_back_as_written_and_tells_of_earlier_passes)
{
    struct rng rng = {1};
    struct arena arena = {0};
    struct buf json = {0};
    struct buf again = {0};
    for (int walk = 0; walk < 2000; walk++) {
        struct trip trip = {.status.rider = SLICE("r\"1")};
        while (!trip_state_is_final(trip.status.state)) {
            enum trip_event event = rng_below(&rng, TRIP_EVENT_COUNT);
            if (trip_state_after(trip.status.state, event) == TRIP_NONE)
                continue;
            struct trip_status next = trip_status_after(&trip.status, event, 1000 + walk);
            if (next.state == TRIP_OFFERED)
                next.driver = SLICE("d\n1");
            if (rng_below(&rng, 4) == 0)
                next.reason = SLICE("fenced"); /* A caller's words are never taken for the event. */
            assert_int_equal(trip_status_follows_passes(&next), trip.passes.len > 0);

            struct trip_status read;
            json.len = again.len = 0;
            trip_status_put_json(&json, &next);
            struct cell cell = {.key.ref = next.ref, .body = buf_slice(&json)};
            assert_int_equal(trip_status_parse(&cell, &arena, &read, NULL), OK);
            trip_status_put_json(&again, &read);
            assert_slice(buf_slice(&again), buf_slice(&json));
            assert_int_equal(read.event, event);
            trip_advance(&trip, &read, &arena);
        }
        arena_clear(&arena);
    }
    arena_fini(&arena);
    buf_fini(&json);
    buf_fini(&again);
}

TEST(only_cells_from_its_ref_on_can_close_a_claim)
{
    const struct slice me = SLICE("me");
    const struct trip_status statuses[] = {
        {.ref = 1, .state = TRIP_REQUESTED},
        {.ref = 2, .state = TRIP_OFFERED, .driver = me},
        {.ref = 3, .state = TRIP_REQUESTED, .driver = me},
        {.ref = 4, .state = TRIP_OFFERED, .driver = me},
        {.ref = 5, .state = TRIP_ACCEPTED, .driver = me},
        {.ref = 6, .state = TRIP_CANCELLED, .driver = me},
    };
    assert_int_equal(claim_judge(&(struct claim){.status_ref = 4}, me, statuses, 3), CLAIM_PENDING);
    assert_int_equal(claim_judge(&(struct claim){.status_ref = 4}, me, statuses, 5), CLAIM_BINDS);
    assert_int_equal(claim_judge(&(struct claim){.status_ref = 4}, me, statuses, 6), CLAIM_CLOSED);
    assert_int_equal(claim_judge(&(struct claim){.status_ref = 2}, me, statuses, 5), CLAIM_CLOSED);
    assert_int_equal(claim_judge(&(struct claim){.status_ref = 4}, SLICE("you"), statuses, 5),
                     CLAIM_CLOSED);
}

TEST(ids_are_version_7_and_have_one_spelling)
{
    struct trip_name name;
    struct trip_id id = trip_id_make(0x017F22E279B0, 0xCC3, 0x18C4DC0C0C07398FULL << 2);
    assert_slice(trip_id_format(id, &name), SLICE("trip_017f22e2-79b0-7cc3-98c4-dc0c0c07398f"));
    struct trip_id read;
    assert_true(trip_id_parse(slice_of(name.text), &read));
    assert_memory_equal(&read, &id, sizeof id);
    for (size_t i = 0; i < TRIP_ID_LEN; i++) {
        struct trip_name wrong = name;
        wrong.text[i] = i % 2 ? 'F' : 'g';
        assert_false(trip_id_parse(slice_of(wrong.text), &read));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_allows_these_moves_and_no_others),
        cmocka_unit_test(a_status_is_read_back_as_written_and_tells_of_earlier_passes),
        cmocka_unit_test(only_cells_from_its_ref_on_can_close_a_claim),
        cmocka_unit_test(ids_are_version_7_and_have_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
