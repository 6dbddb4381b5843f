#include "ring/owners.h"

#include <stdio.h>

#include "base/macros.h"
#include "test.h"

enum { NODES = 20, AREAS = 10000, RINGS = 10 };

static void name_nodes(uint64_t *ids, size_t count, int ring)
{
    for (size_t i = 0; i < count; i++) {
        char address[64];
        snprintf(address, sizeof address, "10.0.%d.%zu:7946", ring, i + 1);
        ids[i] = owner_id(address);
    }
}

TEST(the_busiest_of_twenty_nodes_owns_little_more_than_its_share)
{
    for (int ring = 0; ring < RINGS; ring++) {
        uint64_t ids[NODES];
        unsigned owned[NODES] = {0};
        name_nodes(ids, NODES, ring);
        for (uint32_t area = 0; area < AREAS; area++)
            owned[owner_of(ids, NODES, area)]++;
        for (size_t i = 0; i < NODES; i++)
            assert_in_range(owned[i], 1, AREAS / NODES * 115 / 100);
    }
}

TEST(a_newcomer_takes_its_share_and_nothing_else_moves)
{
    uint64_t ids[NODES];
    name_nodes(ids, NODES, 0);
    unsigned moved = 0;
    for (uint32_t area = 0; area < AREAS; area++) {
        size_t owner = owner_of(ids, NODES, area);
        if (owner == NODES - 1)
            moved++;
        else
            assert_int_equal(owner, owner_of(ids, NODES - 1, area));
    }
    assert_in_range(moved, AREAS / NODES * 85 / 100, AREAS / NODES * 115 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_busiest_of_twenty_nodes_owns_little_more_than_its_share),
        cmocka_unit_test(a_newcomer_takes_its_share_and_nothing_else_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
